"""Two dark circles of like radius, level and low in a window."""

from itertools import product

import cv2
import numpy as np

from flimcore import Array

_RADII = (5, 6, 7, 8)
_ROWS, _SIDES = slice(24, 37), (slice(12, 36), slice(64, 88))
_UNEVEN = 2


def _circle(radius: int) -> Array:
    """Return the kernel that takes a disc's mean from that of the ring around it."""
    distances = np.hypot(*np.ogrid[-radius - 3 : radius + 4, -radius - 3 : radius + 4])
    disc, ring = distances <= radius, (distances > radius) & (distances <= radius + 3)
    return (ring / ring.sum() - disc / disc.sum()).astype(np.float32)


_CIRCLES = [_circle(radius) for radius in _RADII]
_RADIUS, _ROW = np.array(list(product(_RADII, range(_ROWS.start, _ROWS.stop)))).T
_PAIRED = (abs(_RADIUS[:, None] - _RADIUS) <= 1) & (abs(_ROW[:, None] - _ROW) <= _UNEVEN)


def wheels(window: Array) -> tuple[float, Array]:
    """Return how dark the best pair is, for the window's contrast, and each one's ``x, y, r``."""
    darkness = np.vstack([cv2.filter2D(window, -1, circle)[_ROWS] for circle in _CIRCLES])
    left, right = (darkness[:, side].max(axis=1) for side in _SIDES)
    pairs = np.where(_PAIRED, left[:, None] + right, -np.inf)
    best = np.unravel_index(pairs.argmax(), pairs.shape)
    circles = [
        (side.start + darkness[n, side].argmax(), _ROW[n], _RADIUS[n])
        for n, side in zip(best, _SIDES, strict=True)
    ]
    return float(pairs[best] / (window.std() + 0.02)), np.array(circles)
