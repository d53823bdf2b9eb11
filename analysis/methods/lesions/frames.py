"""Frames at their working size, and the field of view that they share."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from analysis.datasets.dataset import Dataset
from flimcore import OBJECT, Array
from flimcore.layers import Grid

_FRAME_PER_PATCH = 3.5
_FIELD_SIDE, _LIT, _USUALLY = 64, 10, 0.97
_MOSTLY = 0.95


@dataclass(frozen=True, eq=False)
class Lesson:
    """A training frame as 8-bit RGB, with its lesions' boxes and their pixels."""

    picture: Array
    boxes: Array
    lesion: Array


def grid_for(shape: tuple[int, ...], side: int) -> Grid:
    """Return the grid of an image's frame, for a network that takes patches of some side."""
    return Grid().shrunk(max(round(min(shape[:2]) / (_FRAME_PER_PATCH * side)), 1))


def working(image: Array, side: int) -> Array:
    """Return a prepared RGB image at its working size, in 8 bits."""
    size = grid_for(image.shape, side).shape_for(image.shape)[::-1]
    small = cv2.resize(np.ascontiguousarray(image), size, interpolation=cv2.INTER_AREA)
    return np.rint(255 * small.clip(0, 1)).astype(np.uint8)


def lesson_of(side: int, dataset: Dataset, name: str) -> Lesson:
    """Read a training frame. Where truth is boxes, the ellipse in each stands for its lesion."""
    example = dataset.load(name)
    picture, grid = working(example.image, side), grid_for(example.pixels.shape, side)
    boxes, lesion = example.truth.boxes / grid.stride, np.zeros(picture.shape[:2], bool)
    if example.truth.classes is not None:
        lesion = grid.sample(example.truth.classes == OBJECT, picture.shape)
    y, x = np.indices(lesion.shape) + 0.5
    for x0, y0, x1, y1 in boxes:
        if example.truth.classes is None:
            lesion |= np.hypot((2 * x - x0 - x1) / (x1 - x0), (2 * y - y0 - y1) / (y1 - y0)) <= 1
        elif not lesion[int(y0) : int(y1) + 1, int(x0) : int(x1) + 1].any():
            lesion[int(y0 + y1) // 2, int(x0 + x1) // 2] = True
    return Lesson(picture, boxes, lesion)


def field_of(lessons: Sequence[Lesson]) -> Array:
    """Return the part of a frame that is lit in nearly all, unless lesions lie outside it.

    Cameras differ in their borders and lettering, and a set's lesions often come from other
    cameras than its normal frames. Blacking out all but this field hides which it was.
    """
    size, whole = (_FIELD_SIDE, _FIELD_SIDE), np.ones((_FIELD_SIDE, _FIELD_SIDE), np.uint8)
    lit = np.mean([cv2.resize(each.picture, size).max(axis=2) > _LIT for each in lessons], axis=0)
    usual = cv2.morphologyEx((lit >= _USUALLY).astype(np.uint8), cv2.MORPH_OPEN, whole[:7, :7])
    if not usual.any():
        return whole
    field = cv2.fillConvexPoly(0 * whole, cv2.convexHull(cv2.findNonZero(usual)), 1)
    field = cv2.erode(field, whole[:3, :3], borderType=cv2.BORDER_CONSTANT, borderValue=[0])
    seen = [in_view(field, e.lesion.shape)[e.lesion].any() for e in lessons if e.lesion.any()]
    return field if sum(seen) >= _MOSTLY * len(seen) else whole


def in_view(field: Array, shape: tuple[int, ...]) -> Array:
    """Return which pixels of a frame lie in a field."""
    return cv2.resize(field * np.float32(1), shape[1::-1]) > 0.5
