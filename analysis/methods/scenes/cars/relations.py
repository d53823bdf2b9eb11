"""How each small patch of a grey image relates in brightness to those around it."""

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from flimcore import Array

WIDTH, HEIGHT, PATCH = 100, 40, 4

_DIRECTIONS = 12
# Contrasts below these are noise, and are not stretched.
_FAINT_EDGE, _FAINT_SHADE = 0.02, 0.05


def relations(grey: Array) -> Array:
    """Return 19 values for each patch, all relative to the contrast around it.

    Twelve tell how much it brightens in each direction, six how much it changes either way, and
    the last by how much it is brighter than its surround.
    """
    rows, columns = (side // PATCH for side in grey.shape)
    grey = np.ascontiguousarray(grey[: rows * PATCH, : columns * PATCH])
    across, downward = (cv2.Sobel(grey, cv2.CV_32F, dx, 1 - dx, ksize=1) for dx in (1, 0))
    size, angle = cv2.cartToPolar(across, downward)
    part, whole = np.modf(angle * np.float32(_DIRECTIONS / (2 * np.pi)))
    down, along = (np.arange(side) // PATCH for side in grey.shape)
    # Two spare directions at the end save wrapping each pixel's around.
    places = ((down[:, None] * columns + along) * (_DIRECTIONS + 2) + whole.astype(int)).ravel()
    total = rows * columns * (_DIRECTIONS + 2)
    later = np.bincount(places + 1, (size * part).ravel(), total)
    sums: Array = (later + np.bincount(places, (size - size * part).ravel(), total)).astype(
        np.float32
    )
    sums = sums.reshape(rows, columns, -1) / PATCH**2
    sums[..., :2] += sums[..., _DIRECTIONS:]
    signed: Array = cv2.GaussianBlur(np.ascontiguousarray(sums[..., :_DIRECTIONS]), (3, 3), 0.55)
    signed /= cv2.blur(np.einsum("hwd->hw", signed), (3, 3))[..., None] + _FAINT_EDGE
    shade: Array = cv2.resize(grey, (columns, rows), interpolation=cv2.INTER_AREA)
    shade -= cv2.blur(shade, (5, 5))
    shade /= 4 * (cv2.blur(np.abs(shade), (3, 3)) + _FAINT_SHADE)
    return np.dstack([np.sqrt(signed), np.sqrt(sum(np.split(signed, 2, axis=2))), shade])


def scan(patches: Array, weights: Array) -> Array:
    """Return the weighted sum of the relations in the window at each patch where one fits."""
    rows, columns, depth = weights.shape
    flat, sums = weights.reshape(rows, -1).T, []
    for line in patches.reshape(len(patches), -1):
        sums.append(sliding_window_view(line, columns * depth)[::depth].copy() @ flat)
    by_row, last = np.array(sums), len(patches) - rows + 1
    return np.sum([by_row[row : row + last, :, row] for row in range(rows)], axis=0)


def window_of(grey: Array, box: Array, margin: int = 0) -> Array:
    """Return a box's content at the window's size, with a margin. The image's edges mirror."""
    steps = (box[2:] - box[:2]) / (WIDTH, HEIGHT)
    return cv2.warpAffine(
        grey,
        np.column_stack([np.diag(steps), box[:2] + (0.5 - margin) * steps - 0.5]),
        (WIDTH + 2 * margin, HEIGHT + 2 * margin),
        flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
        borderMode=cv2.BORDER_REFLECT,
    )
