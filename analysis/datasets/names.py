"""Finding images by the names that lists and tables call them."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from analysis.datasets.images import IMAGE_SUFFIXES, suffix_of
from analysis.datasets.roles import describe
from analysis.datasets.text import read_text
from analysis.errors import first_of


class NameIndex:
    """Knows an image by its path, any end of it, or a longer path; with or without its ending."""

    def __init__(self, names: Iterable[str]) -> None:
        self._by_stem = defaultdict(list)
        for name in names:
            self._by_stem[_parts(name)[-1]].append(name)

    def find(self, text: str) -> list[str]:
        """Return the images that fit a name best: none, one, or several if it is unclear."""
        wanted = _parts(text)
        fits = {
            name: (_shared_ending(wanted, _parts(name)), suffix_of(name) == suffix_of(text))
            for name in self._by_stem.get(wanted[-1], ())
            if not _in_other_folders(text, name)
        }
        return [name for name, fit in fits.items() if fit == max(fits.values())]


def read_list(path: Path, names: list[str], needed: str) -> list[str]:
    """Return the images that a file lists, one on each line. ``needed`` says what they must be."""
    if problems := list_problems(path, names, needed):
        raise first_of(problems, "flimboard check lists them all.")
    return sorted({found[0] for _, _, found in _lines(path, names)})


def list_problems(path: Path, names: list[str], needed: str) -> list[str]:
    """Return a message for each line of a list that does not name just one image."""
    if not (lines := _lines(path, names)):
        return [f"{path} names no images. List them in it, one on each line."]
    return [
        f"{path}, line {number}: {text!r} "
        + (f"fits {len(found)} images" if found else f"is no {needed} here")
        + f". Give each image's path, as in {names[0]}."
        for number, text, found in lines
        if len(found) != 1
    ]


def _lines(path: Path, names: list[str]) -> list[tuple[int, str, list[str]]]:
    index = NameIndex(names)
    texts = (line.strip().rstrip(",;").strip('"') for line in read_text(path).splitlines())
    return [(n, t, index.find(t)) for n, t in enumerate(texts, 1) if t and not t.startswith("#")]


def without_suffix(name: str) -> str:
    """Return an image's path without its ending."""
    return name[: -len(suffix_of(name))] if suffix_of(name) in IMAGE_SUFFIXES else name


def _parts(text: str) -> list[str]:
    plain = unicodedata.normalize("NFC", text).casefold().replace("\\", "/")
    return without_suffix(plain).split("/")


def _in_other_folders(first: str, second: str) -> bool:
    """Tell day1/7.png from day2/7.png. A folder such as *images* says nothing."""
    one, other = (describe("/".join(_parts(path)[-2:])).folders for path in (first, second))
    return bool(one and other and one != other)


def _shared_ending(first: list[str], second: list[str]) -> int:
    lengths = range(1, min(len(first), len(second)) + 1)
    return sum(first[-length:] == second[-length:] for length in lengths)
