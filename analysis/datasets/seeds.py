"""Drawn markers in the FLIM lab's files: ``count width height``, then rows of ``x y -1 label``."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from analysis.datasets.box_files import Size, check_drawn_on, read_number
from analysis.datasets.names import without_suffix
from analysis.datasets.roles import SEEDS_ENDING, describe, shared_start
from analysis.datasets.text import read_text
from analysis.errors import InputError
from flimcore import BACKGROUND, OBJECT, UNKNOWN, Array


def read_seeds(path: Path, size: Size) -> Array:
    """Return the class map that a seeds file draws on an image of ``size``."""
    lines = enumerate(re.sub(r"#.*", "", read_text(path)).split("\n"), 1)
    rows = [(n, cells) for n, line in lines if (cells := re.sub("[,;]", " ", line).split())]
    if not rows or len(rows[0][1]) not in (3, 4) or rows[0][1][2] == "-1":
        raise InputError(f"{path} does not start with the header: count width height.")
    count, *sides = (round(read_number(cell, f"{path}, header")) for cell in rows[0][1][:3])
    # The lab's tools differ in the order of the sides.
    check_drawn_on(path, size if tuple(sides) == size else (sides[1], sides[0]), size)
    if count != len(rows) - 1:
        raise InputError(
            f"{path} has {len(rows) - 1:,} marked pixels, but its header says {count:,}. "
            "Copy it again, or mend the header."
        )
    drawn = np.full(size, UNKNOWN, np.int8)
    for number, cells in rows[1:]:
        where = f"{path}, line {number}"
        if len(cells) not in (4, 5):
            raise InputError(
                f"{where} has {len(cells)} values. A row is x y -1 label, and maybe 0."
            )
        x, y, _, label = (read_number(cell, where) for cell in cells[:4])
        if not (0 <= x < size[1] and 0 <= y < size[0]):
            raise InputError(
                f"{where}: x {x:g}, y {y:g} lies outside the image. Mend or remove it."
            )
        if label not in (BACKGROUND, OBJECT):
            raise InputError(
                f"{where} has the label {label:g}. Use 1 for object, 0 for background."
            )
        drawn[int(y), int(x)] = label
    return drawn


def seeds_names(images: Sequence[str]) -> dict[str, str]:
    """Name each image's seeds file by its path, less a folder such as *orig* that all share."""
    shared = min(shared_start([name.split("/")[:-1] for name in images]), 1)
    if shared and describe(images[0].split("/")[0] + "/").name:
        shared = 0
    return {n: without_suffix(n).split("/", shared)[-1] + SEEDS_ENDING for n in images}


def seeds_text(drawn: Array) -> str:
    """Return a class map's marked pixels as a seeds file of five columns."""
    rows, columns = np.nonzero(drawn != UNKNOWN)
    pixels = zip(columns.tolist(), rows.tolist(), drawn[rows, columns].tolist(), strict=True)
    header = f"{len(rows)} {drawn.shape[1]} {drawn.shape[0]}\n"
    return header + "".join(f"{x} {y} -1 {label} 0\n" for x, y, label in pixels)
