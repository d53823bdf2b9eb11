"""The paper's three settings, made of handwritten digits in MNIST's idx files."""

import colorsys
import gzip
import math
import struct
import zlib
from pathlib import Path

import cv2
import numpy as np

from analysis.errors import InputError
from analysis.methods.shapes.cases import Cases, band_across
from analysis.methods.shapes.poses import SIDE
from analysis.methods.shapes.settings import ShapeSettings
from flimcore import Array

DIGITS = 10
_NOISE = 10
_MOST_BYTES = 1 << 30
_COLOURS = 255 * np.array([colorsys.hsv_to_rgb(n / DIGITS, 0.85, 0.85) for n in range(DIGITS)])


def idx_files(root: Path) -> tuple[Path, Path] | None:
    """Return a folder's first file of digits and that of their labels, if it has such a file."""
    files = sorted(path for path in root.rglob("[!.]*idx[13]-ubyte*") if path.is_file())
    images = next((path for path in files if "idx3" in path.name), None)
    if images is None:
        return None
    stem = images.name.partition("idx3")[0].replace("images", "labels")[:-1]
    labels = next((p for p in files if p.name.startswith(stem) and "idx1" in p.name), None)
    if labels is None:
        raise InputError(f"{images} has no labels. Put {stem}-idx1-ubyte beside it.")
    return images, labels


def read_idx(path: Path, dimensions: int) -> Array:
    """Read an idx file of bytes. Browsers unpack some and keep the name, so the content tells."""
    with path.open("rb") as file:
        is_packed = file.read(2) == b"\x1f\x8b"
    try:
        with (gzip.open if is_packed else open)(path, "rb") as file:
            magic, *shape = struct.unpack(f">{dimensions + 1}I", file.read(4 * dimensions + 4))
            if magic == 0x800 + dimensions and 0 < math.prod(shape) <= _MOST_BYTES:
                return np.frombuffer(file.read(math.prod(shape)), np.uint8).reshape(shape)
    except struct.error, EOFError, ValueError, gzip.BadGzipFile, zlib.error:
        pass
    raise InputError(f"{path} is damaged, over 1 GB, or no idx file of digits. Download it again.")


def digit_cases(
    files: tuple[Path, Path], settings: ShapeSettings
) -> dict[int, tuple[Cases, Cases]]:
    """Return each setting's training and test cases. All settings have the same digits."""
    images, labels = read_idx(files[0], 3), read_idx(files[1], 1)
    if len(images) != len(labels) or labels.max() >= DIGITS:
        raise InputError(f"{files[1]} does not hold a digit for each image of {files[0].name}.")
    order = np.random.default_rng(settings.seed).permutation(len(labels))
    order = order[images.max(axis=(1, 2))[order] >= 192]
    own = [order[labels[order] == digit] for digit in np.unique(labels[order])]
    # Taking the digits in turn keeps any number of them balanced.
    training, test = (
        sorted((place, index) for each in own for place, index in enumerate(each[half::2]))
        for half in (0, 1)
    )
    if not test:
        raise InputError(f"{files[0]} needs two bright digits of a kind: to learn, and to test.")

    def cases(chosen: list[tuple[int, int]], setting: int, hidden: float) -> Cases:
        rows = []
        for _, index in chosen:
            rng, name = np.random.default_rng([settings.seed, index]), f"{labels[index]}-{index:05}"
            painted = _painted(images[index], labels[index], setting, hidden, rng)
            rows.append((name, name, str(labels[index]), *painted))
        return Cases.of(rows)

    return {
        setting: (
            cases(training[: settings.training_shapes], setting, 0),
            cases(test[: settings.test_shapes], setting, settings.hidden),
        )
        for setting in settings.settings
    }


def _painted(
    digit: Array, label: int, setting: int, hidden: float, rng: np.random.Generator
) -> tuple[Array, Array]:
    mask = cv2.resize(digit, (SIDE, SIDE), interpolation=cv2.INTER_LINEAR) >= 128
    ink, paper = {
        1: ([240 - 15 * int(label)], [0]),
        2: (_COLOURS[label], [0]),
        3: ([255], _COLOURS[label]),
    }[setting]
    image = np.where((mask & ~band_across(mask, hidden, rng))[..., None], ink, paper)
    return np.rint(rng.normal(image, _NOISE)).clip(0, 255).astype(np.uint8), mask
