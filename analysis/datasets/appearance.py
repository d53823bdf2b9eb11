"""Small summaries of how images look, to pick unlike ones and to find near-duplicates."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from more_itertools import chunked

from flimcore import Array

_SIDE = 48
# Endoscopes and scanners give all their images one frame, which says nothing of the scene.
_BORDER = 8
_AT_ONCE = 64


@dataclass(frozen=True, eq=False)
class Appearance:
    """``colours`` holds each channel's quantiles; ``structure`` a band-passed unit thumbnail.

    ``layout`` holds the colours of 6×6 parts.
    """

    storage: str
    colours: Array
    structure: Array
    layout: Array


def appearance_of(pixels: Array) -> Appearance:
    """Summarize an image's stored pixels."""
    step = max(min(pixels.shape[:2]) // 1000, 1)
    values = pixels[::step, ::step].astype(np.float32)
    if values.shape[2] not in (1, 3):  # Three bands of channels stand for the colours.
        bands = np.array_split(np.arange(max(values.shape[2], 3)) % values.shape[2], 3)
        values = np.dstack([values[..., band].mean(axis=2) for band in bands])
    small = cv2.resize(values, (_SIDE, _SIDE), interpolation=cv2.INTER_AREA)
    small = np.broadcast_to(np.atleast_3d(small), (_SIDE, _SIDE, 3))
    grey = small.mean(axis=2)
    detail = cv2.GaussianBlur(grey, (0, 0), 0.8) - cv2.GaussianBlur(grey, (0, 0), 2.5)
    detail = detail[_BORDER:-_BORDER, _BORDER:-_BORDER]
    detail = detail - detail.mean()
    norm = np.linalg.norm(detail)
    return Appearance(
        pixels.dtype.name,
        np.quantile(small, [0.02, 0.25, 0.5, 0.75, 0.98], axis=(0, 1)).ravel(),
        detail / norm if norm > 1e-4 * np.abs(grey).max() else np.zeros_like(detail),
        cv2.resize(small[_BORDER:-_BORDER, _BORDER:-_BORDER], (6, 6), interpolation=cv2.INTER_AREA),
    )


def similarities(one: Appearance, others: Sequence[Appearance]) -> Array:
    """Return the correlation of an image's structure with others', at the best turn or flip."""
    return next(all_similarities([one], others))


def all_similarities(some: Sequence[Appearance], others: Sequence[Appearance]) -> Iterator[Array]:
    """Yield the `similarities` of each of some images."""
    structures = np.array([other.structure.ravel() for other in others], np.float64)
    for block in chunked(some, _AT_ONCE):
        flat = np.vstack([_poses(one.structure) for one in block])
        yield from (flat @ structures.T).reshape(len(block), 8, -1).max(axis=1)


def colour_gaps(one: Appearance, others: Sequence[Appearance]) -> Array:
    """Return how far an image's layout is from others', at the best turn or flip.

    Frames of one scene keep their layout when things in it move, as their structure does not.
    """
    layouts = np.array([other.layout.ravel() for other in others])
    return np.linalg.norm(layouts - _poses(one.layout)[:, None], axis=2).min(axis=0)


def _poses(image: Array) -> Array:
    sides = image, image.swapaxes(0, 1)
    return np.array([np.rot90(side, k).ravel() for side in sides for k in range(4)])
