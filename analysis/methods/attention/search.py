"""Fixations with inhibition of return, and how soon they find a target."""

from collections.abc import Callable

import cv2
import numpy as np

from analysis.datasets.truth import Truth
from flimcore import OBJECT, Array
from flimcore.layers import Grid, Saliency

# A search that has not hit by then counts this many false fixations.
MOST_FIXATIONS = 20
# A search is unsuccessful if none of so many fixations hits.
PATIENCE = 5
# By the suffix of their columns: whether a fixation so far from a target hits, given the radius.
RULES: dict[str, Callable[[Array, float], Array]] = {
    "": lambda distances, radius: distances <= radius,
    "_strict": lambda distances, _: distances == 0,
}


def radius_for(shape: tuple[int, ...]) -> float:
    """Return the radius of the focus of attention in an image."""
    return min(shape[:2]) / 6


def fixations(saliency: Saliency, shape: tuple[int, ...], blur: float = 0) -> Array:
    """Return the ``x, y`` of up to `MOST_FIXATIONS`, while anything stands out of the map.

    Each is at the maximum of what the discs around the earlier ones have left. A ``blur``, in
    cells, draws a fixation to the middle of a broad peak, and away from a lone cell.
    """
    values, grid = saliency.values - saliency.values.min(), saliency.grid
    if values.max() <= 1e-6 * saliency.values.max():
        return np.empty((0, 2), int)
    if blur:
        values = cv2.GaussianBlur(values, (0, 0), blur, borderType=cv2.BORDER_CONSTANT)
    rows, columns = (np.minimum(grid.pixels(values.shape[a]), shape[a] - 1) for a in (0, 1))
    path: list[tuple[Array, Array]] = []
    while len(path) < MOST_FIXATIONS and values.max() > 0:
        row, column = np.unravel_index(values.argmax(), values.shape)
        path.append((columns[column], rows[row]))
        values[
            np.hypot(rows[:, None] - rows[row], columns - columns[column]) <= radius_for(shape)
        ] = 0
    return np.array(path, int).reshape(-1, 2)


def target_of(truth: Truth, shape: tuple[int, ...]) -> Array:
    """Return which pixels are a target's: the mask's objects, or all that lies in the boxes."""
    if truth.classes is not None:
        return truth.classes == OBJECT
    target = np.zeros(shape[:2], bool)
    for box in truth.boxes:
        (x0, y0), (x1, y1) = np.floor(box[:2]).astype(int), np.ceil(box[2:]).astype(int)
        target[y0:y1, x0:x1] = True
    return target


def pooled(target: Array, grid: Grid) -> Array:
    """Return which cells of a tiling grid hold any of a target, so that small ones survive."""
    for axis in (0, 1):
        target = np.maximum.reduceat(target, np.arange(0, target.shape[axis], grid.stride), axis)
    return target


def false_fixations(path: Array, target: Array) -> dict[str, float]:
    """Return, for each of the `RULES`, how many fixations come before the first that hits."""
    if not target.any():
        return dict.fromkeys(RULES, np.nan)
    # From outside, the nearest pixel of a target is on its outline.
    outlines, _ = cv2.findContours(target.view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)
    outline = np.concatenate(outlines)[:, 0]
    distances = np.array(
        [0 if target[y, x] else np.hypot(*(outline - (x, y)).T).min() for x, y in path]
    )
    radius = radius_for(target.shape)
    return {
        name: float(np.append(np.flatnonzero(hits(distances, radius)), MOST_FIXATIONS)[0])
        for name, hits in RULES.items()
    }
