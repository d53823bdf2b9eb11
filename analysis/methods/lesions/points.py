"""From the windows' outputs to an activation map, and from that to points."""

from dataclasses import dataclass
from functools import cached_property, lru_cache

import cv2
import numpy as np

from analysis.methods.lesions.windows import SIZES, Windows, windows_of
from analysis.metrics import take_nearest
from flimcore import Array

# An activation map has one cell for so many pixels of its frame, each way.
COARSE = 2

_BLUR = 0.03


@dataclass(frozen=True, eq=False)
class Outputs:
    """A frame's window ``logits``, and its map 4."""

    logits: Array
    colour: Array

    @property
    def windows(self) -> Windows:
        """The windows."""
        return windows_of(self.colour.shape)

    @cached_property
    def best(self) -> Array:
        """The highest logit of each size."""
        return np.array([self.logits[self.windows.sizes == n].max() for n in range(len(SIZES))])

    @cached_property
    def activation(self) -> Array:
        """The windows as discs, for and against; blurred, stretched to [0, 1], and times map 4."""
        discs, cover = _discs(self.colour.shape)
        votes = (np.tanh(self.logits / 2) @ discs).reshape(cover.shape) / cover
        # Where no window reaches, as in the corners, the vote is against.
        votes = cv2.GaussianBlur(np.where(cover > 0.5, votes, -1), (0, 0), _BLUR * min(cover.shape))
        stretched = (votes - votes.min()) / (np.ptp(votes) + 1e-6) if np.ptp(votes) > 1e-3 else 1
        return stretched * cv2.resize(self.colour, cover.shape[::-1], interpolation=cv2.INTER_AREA)

    @cached_property
    def _peaks(self) -> tuple[Array, Array]:
        """Return each window's maximum as ``x, y`` in the frame, and the windows, highest first."""
        corners = np.floor(self.windows.boxes / COARSE + [1e-6, 1e-6, 0.99, 0.99]).astype(int)
        cells = []
        for x0, y0, x1, y1 in corners.tolist():
            part = self.activation[y0:y1, x0:x1]
            down, along = divmod(int(part.argmax()), part.shape[1])
            cells.append((x0 + along, y0 + down))
        x, y = np.transpose(cells)
        return COARSE * (np.array(cells) + 0.5), np.argsort(-self.activation[y, x], kind="stable")

    def points(self, thresholds: Array, apart: float) -> Array:
        """Return the maxima of the windows past their sizes' thresholds, highest first.

        A point that is not so far ``apart`` from a higher one, in frames, merges into it.
        """
        peaks, order = self._peaks
        left, kept = peaks[order[(self.logits >= thresholds[self.windows.sizes])[order]]], []
        while len(left):
            kept.append(left[0])
            left = left[np.hypot(*(left - left[0]).T) > apart * min(self.colour.shape)]
        return np.reshape(kept, (-1, 2))


def credit(points: Array, boxes: Array) -> Array:
    """Tell which points lie in the box of a lesion that no earlier one has found."""
    inside = ((points[:, None] >= boxes[:, :2]) & (points[:, None] < boxes[:, 2:])).all(axis=2)
    # A point in two boxes takes the smaller, which is the harder to hit again.
    return take_nearest(np.where(inside, (boxes[:, 2:] - boxes[:, :2]).prod(axis=1), np.inf))


@lru_cache(4)
def _discs(shape: tuple[int, ...]) -> tuple[Array, Array]:
    """Return each window's disc as a row of cells, and how many discs cover each cell."""
    y, x = (np.indices([-(-side // COARSE) for side in shape]) + 0.5) * COARSE
    squares = windows_of(shape).squares
    discs = np.array([np.hypot(x - a, y - b) <= side / 2 for a, b, side in squares], np.float32)
    return discs.reshape(len(discs), -1), np.maximum(discs.sum(axis=0), 0.5)
