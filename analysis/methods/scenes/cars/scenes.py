"""The car set's files, and its rule for a hit (Agarwal, Awan and Roth, 2004)."""

import re
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

import numpy as np

from analysis.datasets.layout import find_images
from analysis.datasets.text import read_text
from analysis.errors import InputError
from analysis.methods.scenes.cars.relations import HEIGHT, WIDTH
from analysis.metrics import take_nearest
from flimcore import Array

LOCATIONS = "trueLocations.txt"

_CORNER = r"\( ?(-?\d{1,6}) ?, ?(-?\d{1,6}) ?\)"
_LINE = re.compile(rf"(\d{{1,9}}) ?:((?: ?{_CORNER},?)*)")


@dataclass(frozen=True)
class CarSet:
    """The patches with a car and without, and for each scene the ``x, y`` of its cars' windows."""

    positives: list[str]
    negatives: list[str]
    corners: dict[str, Array]


def locations_in(root: Path) -> Path | None:
    """Return a folder's file of true locations, if it has one."""
    return next((p for p in sorted(root.glob("*")) if p.name.lower() == LOCATIONS.lower()), None)


def read_car_set(root: Path) -> CarSet:
    """Tell patches by ``pos`` and ``neg`` at the start of their names, and scenes by numbers."""
    names = find_images(root)[1]
    positives, negatives = (
        [name for name in names if PurePosixPath(name).name.lower().startswith(start)]
        for start in ("pos", "neg")
    )
    if not ((path := locations_in(root)) and positives and negatives):
        raise InputError(
            f"{root} is no car set. It needs patches such as pos-0.pgm and neg-0.pgm, scenes such "
            f"as test-0.pgm, and {LOCATIONS}."
        )
    scenes: dict[int, list[str]] = {}
    for name in sorted(set(names) - {*positives, *negatives}):
        if number := re.search(r"\d+$", PurePosixPath(name).stem):
            scenes.setdefault(int(number[0]), []).append(name)
    corners = {}
    for place, line in enumerate(read_text(path).split("\n"), 1):
        where, text = f"{path}, line {place}", " ".join(line.partition("#")[0].split())
        if not text:
            continue
        if not (found := _LINE.fullmatch(text)):
            raise InputError(f"{where} is unclear. Write a scene's cars as 7: (48,26) (50,140).")
        if len(fits := scenes.get(int(found[1]), [])) != 1 or fits[0] in corners:
            raise InputError(f"{where}: scene {found[1]} needs one image, and one line.")
        corners[fits[0]] = np.array(re.findall(_CORNER, found[2]), int).reshape(-1, 2)[:, ::-1]
    if not any(map(len, corners.values())):
        raise InputError(f"{path} lists no car. Write a scene's cars as 7: (48,26) (50,140).")
    return CarSet(positives, negatives, corners)


def credit(boxes: Array, corners: Array) -> Array:
    """Tell which boxes, best first, have their corner in the ellipse of a car not yet found."""
    gaps = (((boxes[:, None, :2] - corners) / (WIDTH / 4, HEIGHT / 4)) ** 2).sum(axis=2)
    return take_nearest(np.where(gaps <= 1, gaps, np.inf))
