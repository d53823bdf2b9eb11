"""Choosing the training images, and keeping their kin out of the scores."""

import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path, PurePosixPath

import numpy as np

from analysis.datasets.appearance import Appearance, similarities
from analysis.datasets.dataset import Dataset
from analysis.datasets.images import IMAGE_SUFFIXES
from analysis.datasets.text import read_text
from analysis.errors import InputError
from analysis.settings import Record
from flimcore import Array
from flimcore.boxes import box_areas

PAPER_BOX_FLOOR = 0.005


class Split(Record):
    """Which images train and which are scored.

    ``withheld`` images do neither: they share a patient with a training image, or nearly
    duplicate one. ``listed`` tells whether ``train.txt`` chose. ``box_floor`` is the share of
    its image below which a box is dropped.
    """

    training: tuple[str, ...]
    withheld: tuple[str, ...]
    scored: tuple[str, ...]
    listed: bool
    box_floor: float


def split_dataset(
    dataset: Dataset, looks: Sequence[Appearance], seed: int, *, use_list: bool = True
) -> Split:
    """Split a data set by its ``train.txt``, or else by picking images that look unlike."""
    has_object = np.array([bool(entry.boxes) for entry in dataset.images])
    if has_object.sum() < 2:
        raise InputError(
            f"{dataset.root} has objects in {has_object.sum()} of its {len(has_object)} images. "
            "A study needs two such images or more: one to train on and one to score."
        )
    lists = [path for path in sorted(dataset.root.iterdir()) if path.name.lower() == "train.txt"]
    listed = bool(use_list and lists and not dataset.settings.training_images)
    chosen = _listed(dataset, lists[0]) if listed else _pick(dataset, looks, has_object, seed)
    kin = np.any([_kin(dataset, looks, index) for index in chosen], axis=0)
    if not has_object[chosen].any():
        raise InputError(f"{lists[0]} names no image that has an object. Add one.")
    if not has_object[~kin].any():
        raise InputError(
            f"{dataset.root} has no object left to score: each is in a training image, in its "
            "patient's folder, or in a near-duplicate of it. Train on fewer images, or set "
            "patients = false or duplicate_similarity = 1 if those are mistaken."
        )
    names = np.array([entry.name for entry in dataset.images])
    training = np.isin(np.arange(len(names)), chosen)
    return Split(
        training=names[training].tolist(),
        withheld=names[kin & ~training].tolist(),
        scored=names[~kin].tolist(),
        listed=listed,
        box_floor=_box_floor(dataset, chosen),
    )


def _kin(dataset: Dataset, looks: Sequence[Appearance], index: int) -> Array:
    """Return which images are this one, its patient's, or its near-duplicates."""
    own = dataset.images[index]
    related = [
        entry.digest == own.digest or (own.patient is not None and entry.patient == own.patient)
        for entry in dataset.images
    ]
    similarity = np.minimum(similarities(looks[index], looks), 1)
    return related | (similarity > dataset.settings.duplicate_similarity)


def _pick(dataset: Dataset, looks: Sequence[Appearance], has_object: Array, seed: int) -> list[int]:
    """Pick images with objects, each the least like those picked before it.

    The seed draws the first pick and the two thirds of the images to pick from, so that
    other seeds give other splits. A later pick is passed over if, with its kin, it would take
    more than half of the images, or of those with objects, out of the scores.
    """
    asked = dataset.settings.training_images
    wanted = asked or max(5, round(len(looks) / 100))
    ranges = dataset.preprocessing.ranges
    colours = np.array([look.colours / np.ptp(ranges[look.storage]) for look in looks])
    order = np.random.default_rng(seed).permutation(np.flatnonzero(has_object))
    in_reserve = np.arange(len(order)) >= 2 * len(order) / 3
    gaps = np.full(len(order), np.inf)
    waiting = list(range(len(order)))
    chosen: list[int] = []
    lost = np.zeros(len(looks), bool)
    while waiting and len(chosen) < wanted:
        place = max(waiting, key=lambda each: (not in_reserve[each], gaps[each]))
        waiting.remove(place)
        index = int(order[place])
        then_lost = lost | _kin(dataset, looks, index)
        share = then_lost[has_object].mean()
        if share == 1 or (chosen and not asked and max(share, then_lost.mean()) > 0.5):
            continue
        chosen.append(index)
        lost = then_lost
        gaps = np.minimum(gaps, np.linalg.norm(colours[order] - colours[index], axis=1))
    if asked and 0 < len(chosen) < asked:
        raise InputError(
            f"training_images is {asked}, but {dataset.root} can spare only {len(chosen)} "
            "images with objects and still have one to score."
        )
    return chosen or [int(order[0])]


def _listed(dataset: Dataset, path: Path) -> list[int]:
    """Return the images that a list names, by path, by file name or without the ending."""
    by_stem = defaultdict(list)
    for index, entry in enumerate(dataset.images):
        parts = _path_parts(entry.name)
        by_stem[parts[-1]].append((index, parts))
    chosen = set()
    for number, line in enumerate(read_text(path).splitlines(), 1):
        text = line.strip().strip('"')
        if not text or text.startswith("#"):
            continue
        wanted = _path_parts(text)
        fits = {index: _shared_ending(wanted, parts) for index, parts in by_stem[wanted[-1]]}
        best = [index for index, fit in fits.items() if fit == max(fits.values())]
        if len(best) != 1:
            problem = f"fits {len(best)} images" if best else "is no image with truth here"
            raise InputError(
                f"{path}, line {number}: {text!r} {problem}. "
                f"Give each training image's path, as in {dataset.images[0].name}."
            )
        chosen.add(best[0])
    if not chosen:
        raise InputError(f"{path} names no images. List the training images in it, or delete it.")
    return sorted(chosen)


def _path_parts(text: str) -> tuple[str, ...]:
    path = PurePosixPath(unicodedata.normalize("NFC", text).casefold().replace("\\", "/"))
    return (*path.parent.parts, path.stem if path.suffix in IMAGE_SUFFIXES else path.name)


def _shared_ending(first: tuple[str, ...], second: tuple[str, ...]) -> int:
    lengths = range(1, min(len(first), len(second)) + 1)
    return sum(first[-length:] == second[-length:] for length in lengths)


def _box_floor(dataset: Dataset, training: list[int]) -> float:
    """Return the paper's floor, or less where that would hide the training images' objects."""
    if dataset.settings.box_floor is not None:
        return dataset.settings.box_floor
    entries = [dataset.images[index] for index in training]
    largest = [box_areas(e.box_array).max() / (e.height * e.width) for e in entries if e.boxes]
    return min(PAPER_BOX_FLOOR, float(min(largest)) / 2)
