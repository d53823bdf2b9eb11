"""Pairing a folder's images with their truth files, by the words in their paths.

Words such as *images*, *masks* and *gt* say what role a file has. With them taken out, an
image and its truth have the same name, and lie in like folders.
"""

import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations, takewhile
from pathlib import Path, PurePosixPath

from analysis.datasets.images import IMAGE_SUFFIXES
from analysis.datasets.truth import TRUTH_FORMATS
from analysis.errors import InputError


def _words(text: str) -> frozenset[str]:
    return frozenset(word + plural for word in text.split() for plural in ("", "s"))


_TRUTH_WORDS = _words("mask label gt truth groundtruth annotation ann anno seg segmentation")
_IMAGE_WORDS = _words("image img orig original raw frame photo picture input jpegimage")
_FILLER_WORDS = _words("ground class binary yolo voc xml txt png jpg jpeg tif tiff")
_ROLE_WORDS = _TRUTH_WORDS | _IMAGE_WORDS | _FILLER_WORDS
_SPLIT_WORDS = _words("train training val valid validation test testing set data")
_SUFFIXES = {suffix for form in TRUTH_FORMATS.values() for suffix in form.suffixes}
_WORD = re.compile(r"[A-Z]+s?(?![a-z])|[A-Z]?[^\W\dA-Z_]+|\d+")


@dataclass(frozen=True)
class Pair:
    """An image and its truth file, as paths within the data folder."""

    image: str
    truth: str
    truth_format: str
    patient: str | None


@dataclass(frozen=True)
class Layout:
    """The pairs of a folder in order of name, and the files that found no partner."""

    pairs: list[Pair]
    images_without_truth: list[str]
    masks_without_image: list[str]


@dataclass(frozen=True)
class _File:
    """A file's path, with the role words taken out of its name and its folders."""

    path: str
    suffix: str
    exact_name: str
    name: tuple[str, ...]
    folders: tuple[tuple[str, ...], ...]
    marked_as_truth: bool


def find_layout(root: Path) -> Layout:
    """Pair the images below ``root`` with their masks, Pascal VOC files or YOLO files."""
    if not root.is_dir():
        problem = "is a file" if root.exists() else "does not exist"
        raise InputError(
            f"{root} {problem}. Give the folder that holds the images and their truth."
        )
    paths = [
        path for path in sorted(_walk(root)) if PurePosixPath(path).suffix.lower() in _SUFFIXES
    ]
    # A folder around everything, such as an unpacked "tumour-segmentation", gives no file a role.
    around = _shared_start([path.split("/")[:-1] for path in paths if _is_image(path)])
    files = [_describe(path, around) for path in paths]
    images = [f for f in files if f.suffix in IMAGE_SUFFIXES and not f.marked_as_truth]
    if not images:
        raise InputError(
            f"{root} holds no images. Give a folder with PNG, JPEG, TIFF, BMP or PGM files, "
            "in it or in folders below it."
        )
    truths: dict[_File, tuple[_File, str]] = {}
    for name, form in reversed(TRUTH_FORMATS.items()):
        candidates = [
            file
            for file in files
            if file.suffix in form.suffixes
            and (file.marked_as_truth or file.suffix not in IMAGE_SUFFIXES)
        ]
        truths |= {image: (truth, name) for image, truth in _match(root, images, candidates)}
    if not truths:
        raise InputError(
            f"{root} has no truth for its images, such as {images[0].path}. Put masks, Pascal VOC "
            "or YOLO files of the same names in a folder called masks, annotations or labels, "
            "and give the folder that holds both."
        )
    paired = [image for image in images if image in truths]
    used = {truth for truth, _ in truths.values()}
    return Layout(
        [
            Pair(image.path, truths[image][0].path, truths[image][1], patient)
            for image, patient in zip(paired, _patients(paired), strict=True)
        ],
        [image.path for image in images if image not in truths],
        [
            f.path
            for f in files
            if f.marked_as_truth and f.suffix in IMAGE_SUFFIXES and f not in used
        ],
    )


def _walk(root: Path) -> Iterator[str]:
    """Yield the files below ``root``, without hidden ones, run folders or loops of links."""
    for folder, children, names in os.walk(root, followlinks=True):
        here = Path(folder)
        within = here.relative_to(root)
        above = {(root / parent).resolve() for parent in within.parents}
        if here.resolve() in above or ("run.json" in names and here != root):
            children.clear()
            continue
        children[:] = [name for name in children if not name.startswith((".", "__MACOSX"))]
        yield from ((within / name).as_posix() for name in names if not name.startswith("."))


def _is_image(path: str) -> bool:
    return PurePosixPath(path).suffix.lower() in IMAGE_SUFFIXES


def _shared_start(paths: list[list[str]]) -> int:
    """Count the leading folders that all paths have in common."""
    levels = zip(*paths, strict=False)
    return len(list(takewhile(lambda level: len(set(level)) == 1, levels)))


def _describe(path: str, around: int) -> _File:
    file = PurePosixPath(unicodedata.normalize("NFC", path))
    name = _split(file.stem)
    folders = [_split(part) for part in file.parent.parts]
    telling = [*name[:1], *name[-1:], *(word for words in folders[around:] for word in words)]
    marked = not _TRUTH_WORDS.isdisjoint(telling)
    places = tuple(filter(None, map(_without_roles, folders)))
    return _File(path, file.suffix.lower(), file.stem, _without_roles(name), places, marked)


def _split(text: str) -> list[str]:
    return [word.casefold() for word in _WORD.findall(text)]


def _without_roles(words: list[str]) -> tuple[str, ...]:
    return tuple(word for word in words if word not in _ROLE_WORDS)


def _match(root: Path, images: list[_File], truths: list[_File]) -> Iterator[tuple[_File, _File]]:
    """Yield each image with the truth file of its name whose folders fit it best."""
    by_place = defaultdict(list)
    for truth in truths:
        by_place[truth.name, truth.folders].append(truth)
    claims = defaultdict(list)
    for image in images:
        # The image may lie in folders that its truth does not, such as one of an unknown name.
        fits = {
            truth: _fit(image, truth)
            for count in range(len(image.folders) + 1)
            for folders in combinations(image.folders, count)
            for truth in by_place.get((image.name, folders), ())
        }
        if fits:
            truth = _best(root, fits, f"could be the truth of {image.path}")
            claims[truth].append(image)
    for truth, rivals in claims.items():
        fits = {image: _fit(image, truth) for image in rivals}
        yield _best(root, fits, f"could be the image of {truth.path}"), truth


def _fit(image: _File, truth: _File) -> tuple[int, bool, bool]:
    """Rank a pairing: by like folders, then by an equal name, then by a contained one."""
    return (
        len(truth.folders) - len(image.folders),
        truth.exact_name == image.exact_name,
        image.exact_name in truth.exact_name,
    )


def _best(root: Path, fits: dict[_File, tuple[int, bool, bool]], claim: str) -> _File:
    first, *others = sorted(fits, key=fits.__getitem__, reverse=True)
    if others and fits[others[0]] == fits[first]:
        raise InputError(
            f"In {root}, both {first.path} and {others[0].path} {claim}. "
            "Keep one of them, or give each image and its truth a name of their own."
        )
    return first


def _patients(images: list[_File]) -> list[str | None]:
    """Return each image's patient: the first folder in which the images' paths differ."""
    paths = [
        [" ".join(words) for words in image.folders if not _SPLIT_WORDS.issuperset(words)]
        for image in images
    ]
    shared = _shared_start(paths)
    return [path[shared] if len(path) > shared else None for path in paths]
