"""Pairing images with files of their own, by the words in their paths.

Words such as *images*, *masks* and *gt* say what role a file has. With them taken out, an
image and its truth have the same name, and lie in like folders.
"""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import combinations, takewhile
from pathlib import PurePosixPath

from analysis.datasets.images import suffix_of

SEEDS_ENDING = "-seeds.txt"


def _words(text: str) -> frozenset[str]:
    return frozenset(word + plural for word in text.split() for plural in ("", "s"))


_TRUTH_WORDS = _words("mask label gt truth groundtruth annotation ann anno seg segmentation")
_IMAGE_WORDS = _words("image img orig original raw frame photo picture input jpegimage")
_FILLER_WORDS = _words("ground class binary yolo voc xml txt png jpg jpeg tif tiff")
_MARKER_WORDS = _words("marker seed scribble")
_ROLE_WORDS = _TRUTH_WORDS | _IMAGE_WORDS | _FILLER_WORDS
_SPLIT_WORDS = _words("train training val valid validation test testing set data")
_WORD = re.compile(r"[A-Z]+s?(?![a-z])|[A-Z]?[^\W\dA-Z_]+|\d+")


@dataclass(frozen=True)
class File:
    """A file's path, with the role words taken out of its name and its folders."""

    path: str
    suffix: str
    exact_name: str
    name: tuple[str, ...]
    folders: tuple[tuple[str, ...], ...]
    truth_words: frozenset[str]
    in_truth_folder: bool

    @property
    def marked_as_truth(self) -> bool:
        """Whether its name or a folder has a word such as *mask*."""
        return bool(self.truth_words)


def shared_start(paths: list[list[str]]) -> int:
    """Count the leading folders that all paths have in common."""
    levels = zip(*paths, strict=False)
    return len(list(takewhile(lambda level: len(set(level)) == 1, levels)))


def describe(path: str, around: int = 0) -> File:
    """Read the words of a path. Its first ``around`` folders give it no role."""
    file = PurePosixPath(unicodedata.normalize("NFC", path))
    suffix = SEEDS_ENDING if path.lower().endswith(SEEDS_ENDING) else suffix_of(path)
    stem = file.name[: len(file.name) - len(suffix)]
    name = _split(stem)
    folders = [_split(part) for part in file.parent.parts]
    if suffix == SEEDS_ENDING:
        folders = [[word for word in words if word not in _MARKER_WORDS] for words in folders]
    by_folder = _TRUTH_WORDS.intersection(word for words in folders[around:] for word in words)
    marks = by_folder | _TRUTH_WORDS.intersection([*name[:1], *name[-1:]])
    places = tuple(filter(None, map(_without_roles, folders)))
    return File(path, suffix, stem, _without_roles(name), places, marks, bool(by_folder))


def _split(text: str) -> list[str]:
    return [word.casefold() for word in _WORD.findall(text)]


def _without_roles(words: list[str]) -> tuple[str, ...]:
    return tuple(word for word in words if word not in _ROLE_WORDS)


def match(
    images: list[File], others: list[File], role: str, complain: Callable[[str], None]
) -> Iterator[tuple[File, File]]:
    """Yield each image with the other file of its name whose folders fit it best."""

    def best(fits: dict[File, tuple[int, ...]], claim: str) -> File:
        first, *rest = sorted(fits, key=fits.__getitem__, reverse=True)
        if rest and fits[rest[0]] == fits[first]:
            complain(
                f"both {first.path} and {rest[0].path} could be {claim}. "
                f"Keep one of them, or give each image and its {role} a name of their own."
            )
        return first

    by_place = defaultdict(list)
    for other in others:
        by_place[other.name, other.folders].append(other)
    claims = defaultdict(list)
    for image in images:
        # The image may lie in folders that its truth does not, such as one of an unknown name.
        fits = {
            other: _fit(image, other)
            for count in range(len(image.folders) + 1)
            for folders in combinations(image.folders, count)
            for other in by_place.get((image.name, folders), ())
        }
        if fits:
            claims[best(fits, f"the {role} of {image.path}")].append(image)
    for other, rivals in claims.items():
        yield best({i: _fit(i, other) for i in rivals}, f"the image of {other.path}"), other


def _fit(image: File, truth: File) -> tuple[int, ...]:
    """Rank a pairing: by like folders, then an equal name, a contained one, and equal folders."""
    return (
        len(truth.folders) - len(image.folders),
        truth.exact_name == image.exact_name,
        image.exact_name in truth.exact_name,
        len(set(image.path.split("/")[:-1]) & set(truth.path.split("/")[:-1])),
    )


def names_a_split(folder: str) -> bool:
    """Tell a folder such as *train* or *seg_test* from one whose name says what it holds."""
    words = _without_roles(_split(folder))
    return bool(words) and _SPLIT_WORDS.issuperset(words)


def patients(images: list[File]) -> list[str | None]:
    """Return each image's patient: the first folder in which the images' paths differ."""
    paths = [
        [" ".join(words) for words in image.folders if not _SPLIT_WORDS.issuperset(words)]
        for image in images
    ]
    shared = shared_start(paths)
    return [path[shared] if len(path) > shared else None for path in paths]
