"""Where a shape lies in an image, and moving maps between there and the shapes' own frame."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from flimcore import Array

SIDE = 70
# In the frame, a shape's pixels lie so far from its centre, as a root mean square.
RADIUS = 15


@dataclass(frozen=True)
class Pose:
    """The frame's centre lies at ``x, y``, its pixels are ``scale`` wide, and it is turned."""

    x: float
    y: float
    scale: float
    angle: float = 0

    @classmethod
    def of(cls, mask: Array, *, upright: bool) -> Pose:
        """Return the pose that a mask's moments give. Unless ``upright``, its long axis is x."""
        moments = cv2.moments(mask.view(np.uint8))
        area = moments["m00"]
        radius = math.sqrt((moments["mu20"] + moments["mu02"]) / area + 1 / 6)
        x, y = moments["m10"] / area, moments["m01"] / area
        if upright:
            return cls(x, y, radius / RADIUS)
        angle = math.atan2(2 * moments["mu11"], moments["mu20"] - moments["mu02"]) / 2
        rows, columns = np.nonzero(mask)
        along = (columns - x) * math.cos(angle) + (rows - y) * math.sin(angle)
        return cls(x, y, radius / RADIUS, angle + math.pi * bool((along**3).sum() < 0))

    def moved(self, along: float, down: float, growth: float, turn: float) -> Pose:
        """Return the pose shifted by pixels of the frame, grown by a logarithm, and turned."""
        x, y = self.x + along * self.scale, self.y + down * self.scale
        return Pose(x, y, self.scale * math.exp(growth), self.angle + turn)

    def into_frame(self, values: Array, side: int = SIDE, outside: float | None = None) -> Array:
        """Return an image's map in the frame, drawn so many pixels wide."""
        return cv2.warpAffine(
            values,
            self._matrix(side),
            (side, side),
            flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
            borderMode=cv2.BORDER_REPLICATE if outside is None else cv2.BORDER_CONSTANT,
            borderValue=[outside or 0],
        )

    def out_of_frame(self, values: Array, shape: tuple[int, ...]) -> Array:
        """Return a map of the frame as it lies in an image of some shape."""
        matrix = self._matrix(SIDE)
        return cv2.warpAffine(values, matrix, shape[1::-1], borderMode=cv2.BORDER_REPLICATE)

    def _matrix(self, side: int) -> Array:
        step, middle = self.scale * SIDE / side, (side - 1) / 2
        cos, sin = step * math.cos(self.angle), step * math.sin(self.angle)
        return np.array(
            [[cos, -sin, self.x - middle * (cos - sin)], [sin, cos, self.y - middle * (sin + cos)]]
        )
