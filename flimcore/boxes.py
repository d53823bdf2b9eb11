"""From saliency maps and masks to boxes."""

from dataclasses import dataclass

import cv2
import numpy as np

from flimcore import Array
from flimcore.layers import Grid


@dataclass(frozen=True, eq=False)
class Detections:
    """What was found in one image.

    ``boxes`` are in order of falling ``scores``. ``saliency`` is the map at the image's size,
    stretched over uint8, and ``mask`` is true on the components behind the boxes.
    """

    boxes: Array
    scores: Array
    saliency: Array
    mask: Array


def components(mask: Array) -> tuple[Array, Array, Array]:
    """Return a boolean mask's 8-connected parts: labels from 1, tightest boxes, pixel counts."""
    _, labels, stats, _ = cv2.connectedComponentsWithStats(mask.view(np.uint8), connectivity=8)
    corners, sizes, pixels = stats[1:, :2], stats[1:, 2:4], stats[1:, 4]
    return labels, np.hstack([corners, corners + sizes]), pixels


def box_areas(boxes: Array) -> Array:
    """Return the area of each box."""
    return (boxes[:, 2] - boxes[:, 0]) * (boxes[:, 3] - boxes[:, 1])


def box_iou(first: Array, second: Array) -> Array:
    """Return the intersection over union of every pair of boxes, as ``(first, second)``."""
    low = np.maximum(first[:, None, :2], second[:, :2])
    high = np.minimum(first[:, None, 2:], second[:, 2:])
    shared = np.maximum(high - low, 0).prod(axis=2)
    return shared / (box_areas(first)[:, None] + box_areas(second) - shared)


def kept_boxes(shares: Array, scores: Array, floor: float, prominence: float) -> Array:
    """Tell which boxes cover ``floor`` of the image, and have ``prominence`` of the best score."""
    large = shares >= floor
    return large & (scores >= prominence * scores[large].max(initial=0))


def detect(
    saliency: Array, grid: Grid, shape: tuple[int, ...], floor: float = 0, prominence: float = 0
) -> Detections:
    """Enlarge a saliency map to an image's ``shape``, and box its parts above Otsu's threshold.

    Only the `kept_boxes` remain. A box's score is the mean saliency of its component, in the
    decoder's own units. A flat map has no boxes.
    """
    low, high = float(saliency.min()), float(saliency.max())
    mask = np.zeros(shape[:2], bool)
    if high - low <= 1e-6 * high:
        return Detections(np.empty((0, 4), np.int32), np.empty(0), mask.astype(np.uint8), mask)
    enlarged = grid.enlarge((saliency - low) * (255 / (high - low)), shape)
    levels = cv2.add(enlarged, np.zeros(1), dtype=cv2.CV_8U)  # Rounds, and clips the overshoot.
    _, above = cv2.threshold(levels, 0, 1, cv2.THRESH_OTSU)
    labels, boxes, _ = components(above)
    shares = box_areas(boxes) / mask.size

    def window(index: int) -> tuple[tuple[slice, slice], Array]:
        x0, y0, x1, y1 = boxes[index]
        return np.s_[y0:y1, x0:x1], labels[y0:y1, x0:x1] == index + 1

    windows = {index: window(index) for index in np.flatnonzero(shares >= floor).tolist()}
    scores = np.zeros(len(boxes))
    for index, (place, inside) in windows.items():
        scores[index] = (
            low + cv2.mean(enlarged[place], inside.view(np.uint8))[0] * (high - low) / 255
        )
    kept = np.flatnonzero(kept_boxes(shares, scores, floor, prominence))
    for place, inside in map(windows.__getitem__, kept.tolist()):
        mask[place] |= inside
    kept = kept[np.argsort(-scores[kept], kind="stable")]
    return Detections(boxes[kept], scores[kept], levels, mask)
