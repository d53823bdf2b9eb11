"""Reading a table of bags: a row for each instance, of its bag, its name, features and a label."""

import csv
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from analysis.datasets.box_files import read_number
from analysis.datasets.text import read_text
from analysis.errors import InputError
from flimcore import Array

TABLE_SUFFIXES = (".data", ".csv", ".tsv")

_LABELS = dict.fromkeys(("1", "true", "yes"), True) | dict.fromkeys(
    ("0", "-1", "false", "no"), False
)
_FORM = "Each row holds a bag's name, an instance's name, the features, and a label of 0 or 1."


def read_bags(path: Path) -> tuple[dict[str, Array], Array]:
    """Return the bags by name, and which are positive: those with a positive row."""
    rows, positive, width = defaultdict(list), set(), 0
    for where, cells in _rows(path):
        bag, instance, *features, label = cells
        if len(cells) != (width := width or len(cells)):
            raise InputError(f"{where} has {len(cells)} cells, and the first row {width}. {_FORM}")
        if not bag or ("." in instance and instance.lstrip("-").replace(".", "", 1).isdecimal()):
            raise InputError(f"{where} does not begin with two names. {_FORM}")
        if (kind := _LABELS.get(_plain(label))) is None:
            raise InputError(f"{where} ends in {label!r}, which is no label. {_FORM}")
        rows[bag].append([read_number(cell, where) for cell in features])
        positive |= {bag} if kind else set()
    if not rows:
        raise InputError(f"{path} holds no bags. {_FORM}")
    names = sorted(rows)
    return {name: np.array(rows[name]) for name in names}, np.isin(names, list(positive))


def _plain(label: str) -> str:
    whole, _, decimals = label.casefold().lstrip("+").partition(".")
    return label if decimals.strip("0") else whole


def _rows(path: Path) -> Iterator[tuple[str, list[str]]]:
    """Yield the rows below any title and header. Beside semicolons, a comma is the decimal mark."""
    text = read_text(path)
    delimiter = ";" if 3 * text.count(";") > text.count(",") else max(",\t", key=text.count)
    reader, begun = csv.reader(text.split("\n"), delimiter=delimiter, skipinitialspace=True), False
    header: list[str] = []
    try:
        for row in reader:
            where, cells = f"{path}, line {reader.line_num}", [cell.strip() for cell in row]
            while cells and not cells[-1]:
                cells.pop()
            if not cells or cells == header or cells[0].startswith("#"):
                continue
            begun = begun or _plain(cells[-1]) in _LABELS or cells[-1].isdecimal()
            if not begun:
                header = cells
            elif len(cells) < 4:
                raise InputError(f"{where} has too few cells. {_FORM}")
            else:
                yield (
                    where,
                    [
                        cells[0],
                        *(c.replace(",", ".") if delimiter == ";" else c for c in cells[1:]),
                    ],
                )
    except csv.Error as error:
        raise InputError(f"{path}, line {reader.line_num}: {error}.") from None
