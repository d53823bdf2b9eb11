"""From saliency maps and masks to boxes."""

from dataclasses import dataclass

import cv2
import numpy as np

from flimcore import Array
from flimcore.layers import Saliency
from flimcore.parts import Parts


@dataclass(frozen=True, eq=False)
class Detections:
    """What was found in one image.

    ``boxes`` are in order of falling ``scores``. ``saliency`` is the map at the image's size,
    as uint8: stretched, unless it is a probability. ``mask`` is true on the components behind
    the boxes. A method that marks ``points`` gives their ``x, y``.
    """

    boxes: Array
    scores: Array
    saliency: Array
    mask: Array
    points: Array | None = None


@dataclass(frozen=True)
class Cut:
    """How a saliency map becomes boxes.

    A probability is cut at ``threshold``, if there is one, so that an image may have no object.
    Other maps have no scale that holds between images, and are cut at Otsu's threshold.

    A box's score is the mean saliency of its component. With a ``blur``, in pixels, it is the
    peak there of the map blurred so much, which is low for specks and thin strips.

    A box is kept if it covers ``floor`` of the image, and has ``prominence`` of the best score.
    """

    floor: float = 0
    threshold: float | None = None
    blur: float = 0
    prominence: float = 0

    def keeps(self, shares: Array, scores: Array) -> Array:
        """Tell which boxes are kept, of those with these shares of their image and scores."""
        large = shares >= self.floor
        return large & (scores >= self.prominence * scores[large].max(initial=0))


PLAIN_CUT = Cut()


def box_areas(boxes: Array) -> Array:
    """Return the area of each box."""
    return (boxes[:, 2] - boxes[:, 0]) * (boxes[:, 3] - boxes[:, 1])


def box_iou(first: Array, second: Array) -> Array:
    """Return the intersection over union of every pair of boxes, as ``(first, second)``."""
    low = np.maximum(first[:, None, :2], second[:, :2])
    high = np.minimum(first[:, None, 2:], second[:, 2:])
    shared = np.maximum(high - low, 0).prod(axis=2)
    return shared / (box_areas(first)[:, None] + box_areas(second) - shared)


def detect(saliency: Saliency, shape: tuple[int, ...], cut: Cut = PLAIN_CUT) -> Detections:
    """Enlarge a saliency map to an image's ``shape``, and box its parts above the threshold.

    Scores are in the decoder's own units. A flat map has no boxes.
    """
    values, grid = saliency.values, saliency.grid
    low, high = float(values.min()), float(values.max())
    if high - low <= 1e-6 * high:
        mask = np.zeros(shape[:2], bool)
        return Detections(np.empty((0, 4), np.int32), np.empty(0), mask.astype(np.uint8), mask)
    if saliency.is_probability:
        low, high = 0, 1
    stretched = (values - low) * (255 / (high - low))
    enlarged = grid.enlarge(stretched, shape)
    levels = cv2.add(enlarged, np.zeros(1), dtype=cv2.CV_8U)  # Rounds, and clips the overshoot.
    if saliency.is_probability and cut.threshold is not None:
        _, above = cv2.threshold(levels, 255 * cut.threshold, 1, cv2.THRESH_BINARY)
    else:
        _, above = cv2.threshold(levels, 0, 1, cv2.THRESH_OTSU)
    parts = Parts(above)
    if cut.blur and len(parts.boxes):
        blurred = cv2.GaussianBlur(stretched, (0, 0), cut.blur / grid.stride)
        heights = parts.peaks(grid.enlarge(blurred, shape))
    else:
        heights = parts.means(enlarged)
    scores = low + heights.astype(float) * (high - low) / 255
    keep = cut.keeps(box_areas(parts.boxes) / levels.size, scores)
    kept = np.flatnonzero(keep)[np.argsort(-scores[keep], kind="stable")]
    return Detections(parts.boxes[kept], scores[kept], levels, parts.painted(keep))
