"""The hypothesis classes: ways to make a bag of a reduced image."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import combinations, product

import cv2
import numpy as np

from flimcore import Array

SIDE = 8
CELLS = "flim"

# The top and left of each blob of 2×2 pixels; and of those that tile the image, each pair.
PLACES = np.array(list(product(range(SIDE - 1), repeat=2)))
BLOB_BOXES = np.hstack([PLACES[:, ::-1], PLACES[:, ::-1] + 2])
_PAIRS = np.array(list(combinations(np.flatnonzero((PLACES % 2 == 0).all(axis=1)), 2)))


@dataclass(frozen=True, eq=False)
class Matches:
    """Each image's score, and where it matches, as ``(images, parts, 4)`` in the 8×8 cells."""

    scores: Array
    boxes: Array
    note: str = ""


def reduced(picture: Array) -> Array:
    """Smooth an 8-bit RGB picture of any shape, and reduce it to 8×8."""
    small = cv2.resize(picture, (4 * SIDE,) * 2, interpolation=cv2.INTER_AREA) / np.float32(255)
    return cv2.resize(cv2.blur(small, (3, 3)), (SIDE, SIDE), interpolation=cv2.INTER_AREA)


def _rows(images: Array) -> Array:
    means = images.mean(axis=2)
    own = means[:, 1:-1]
    return np.concatenate([own, means[:, :-2] - own, means[:, 2:] - own], axis=2)


def _blobs(images: Array) -> Array:
    rows, columns = PLACES.T[..., None] + [[[0, 0, 1, 1]], [[0, 1, 0, 1]]]
    return images[:, rows, columns].reshape(len(images), len(PLACES), 12)


def blobs_with_neighbours(images: Array) -> Array:
    """Return each blob's mean colour, and how the four beside it differ. Borders continue."""
    padded = np.pad(images, [(0, 0), (2, 2), (2, 2), (0, 0)], "edge")
    pairs = padded[:, 1:] + padded[:, :-1]
    means = (pairs[:, :, 1:] + pairs[:, :, :-1]) / 4
    rows, columns = PLACES.T[..., None] + [[[2, 0, 4, 2, 2]], [[2, 2, 2, 0, 4]]]
    five = means[:, rows, columns]
    five[:, :, 1:] -= five[:, :, :1]
    return five.reshape(len(images), len(PLACES), 15)


def _in_pairs(blobs: Array) -> Array:
    apart = np.diff(PLACES[_PAIRS], axis=1)[:, 0].astype(np.float32)
    both = blobs[:, _PAIRS].reshape(len(blobs), len(_PAIRS), -1)
    return np.concatenate([both, np.broadcast_to(apart, (*both.shape[:2], 2))], axis=2)


@dataclass(frozen=True, eq=False)
class Hypothesis:
    """``bags`` makes a bag of each of some images. ``boxes`` holds where each instance lies.

    Its shape is ``(instances, parts, 4)``, in the pixels of the reduced image.
    """

    bags: Callable[[Array], Array]
    boxes: Array


HYPOTHESES = {
    "row": Hypothesis(_rows, np.array([[(0, y, SIDE, y + 1)] for y in range(1, SIDE - 1)])),
    "blob": Hypothesis(_blobs, BLOB_BOXES[:, None]),
    "blob-neighbours": Hypothesis(blobs_with_neighbours, BLOB_BOXES[:, None]),
    "two-blobs": Hypothesis(lambda images: _in_pairs(_blobs(images)), BLOB_BOXES[_PAIRS]),
    "two-blobs-neighbours": Hypothesis(
        lambda images: _in_pairs(blobs_with_neighbours(images)), BLOB_BOXES[_PAIRS]
    ),
    # Its images are not reduced ones, but 8×8 cells of a FLIM layer.
    CELLS: Hypothesis(
        lambda cells: cells.reshape(len(cells), SIDE * SIDE, -1),
        np.array([[(x, y, x + 1, y + 1)] for y, x in product(range(SIDE), repeat=2)]),
    ),
}
