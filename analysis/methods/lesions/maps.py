"""The seven feature maps. The source gives no formulas, so these are our own."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from scipy.ndimage import gaussian_filter

from analysis.methods.lesions.frames import Lesson, in_view
from flimcore import Array
from flimcore.preprocessing import brightness_of

MAP_NAMES = (
    *(
        f"{kind} {what}"
        for kind in ("strong", "moderate")
        for what in ("colour", "smoothness", "clearness")
    ),
    "red dominance",
)
MODERATE_COLOUR = 3

_BINS = 32
# For strong and moderate colours: by how many bins to smooth, and what makes a region.
_SMOOTHING, _LEVELS = (1, 2.5), (0.8, 0.5)
# A colour that is as rare as this in all frames counts as a normal one.
_UNSEEN = 1e-7
_AROUND = np.ones((3, 3), np.uint8)


@dataclass(frozen=True, eq=False)
class Palette:
    """How like a lesion each colour is, strongly and moderately; the usual gradient; the field."""

    likeness: Array
    gradient: Array
    field: Array

    @classmethod
    def fit(cls, lessons: Sequence[Lesson], field: Array) -> Palette:
        """Count colours on lesions and away from them. Each frame weighs the same."""
        counts, gradients = np.zeros((2, _BINS**3)), []
        for each in lessons:
            view, bins = in_view(field, each.lesion.shape), _bins(each.picture)
            normal = view.copy()
            for x0, y0, x1, y1 in each.boxes.round().astype(int):
                normal[y0:y1, x0:x1] = False
            for own, where in zip(counts, (each.lesion & view, normal), strict=True):
                own += np.bincount(bins[where], minlength=_BINS**3) / max(where.sum(), 1)
            gradients.append(_gradient(each.picture / np.float32(255), view)[view][::17])
        shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
        likeness = []
        for bins_wide in _SMOOTHING:
            on, off = (gaussian_filter(s.reshape([_BINS] * 3), bins_wide).ravel() for s in shares)
            likeness.append(on / (on + off + _UNSEEN))
        usual = np.array([max(np.median(np.concatenate(gradients)), 1e-3)], np.float32)
        return cls(np.array(likeness, np.float32), usual, field)

    def stack(self, picture: Array) -> Array:
        """Return a frame's red, green and blue in [0, 1], and its seven maps."""
        view = in_view(self.field, picture.shape)
        colours = cv2.copyTo(picture, view.view(np.uint8)) / np.float32(255)
        gradient, bins = _gradient(colours, view) / self.gradient[0], _bins(picture)
        smooth, planes = np.exp(-cv2.blur(gradient, (7, 7))), list(cv2.split(colours))
        red, green, blue = planes
        for table, level in zip(self.likeness, _LEVELS, strict=True):
            like = table[bins] * view
            planes += [like, like * smooth, _clearness(like > level, gradient)]
        planes.append(np.maximum(red - np.maximum(green, blue), 0) / np.maximum(red, 1 / 255))
        return cv2.merge(planes)


def _bins(picture: Array) -> Array:
    red, green, blue = cv2.split(picture // (256 // _BINS))
    return (red.astype(np.int32) * _BINS + green) * _BINS + blue


def _gradient(colours: Array, view: Array) -> Array:
    """The edge of the field is no contour."""
    grey = brightness_of(colours)
    across, down = (cv2.Sobel(grey, cv2.CV_32F, dx, 1 - dx, scale=1 / 8) for dx in (1, 0))
    # OpenCV's magnitude rounds otherwise from call to call, which training would magnify.
    return np.sqrt(across**2 + down**2) * cv2.erode(view.view(np.uint8), _AROUND)


def _clearness(regions: Array, gradient: Array) -> Array:
    """Fill each region by the mean gradient along its boundary."""
    count, labels = cv2.connectedComponents(regions.view(np.uint8))
    edge = regions & (cv2.erode(regions.view(np.uint8), _AROUND) == 0)
    lengths, sums = (np.bincount(labels[edge], own, count) for own in (None, gradient[edge]))
    return -np.expm1(-sums / np.maximum(lengths, 1)).astype(np.float32)[np.asarray(labels)]
