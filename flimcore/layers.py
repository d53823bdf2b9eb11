"""Layers of pixel features, and how their cells map to the image's pixels."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import cv2
import numpy as np

from flimcore import Array


@dataclass(frozen=True)
class Grid:
    """Where a layer's cells lie: cell ``i`` is centred on pixel ``offset + i * stride``."""

    stride: int = 1
    offset: float = 0.0

    def pooled(self, size: int, stride: int) -> "Grid":
        """Return the grid after pooling that pads ``(size - 1) // 2`` cells at the top and left."""
        shift = 0.0 if size % 2 else 0.5
        return Grid(self.stride * stride, self.offset + self.stride * shift)

    def shape_for(self, image: tuple[int, ...]) -> tuple[int, int]:
        """Return the rows and columns of cells that an image of some shape has."""
        return -(-image[0] // self.stride), -(-image[1] // self.stride)

    def thinned(self, shape: tuple[int, ...], most: int) -> "Grid":
        """Return the grid of every second, third … cell, that leaves about ``most`` of a shape."""
        return Grid(self.stride * math.ceil(math.sqrt(shape[0] * shape[1] / most)), self.offset)

    def cells(self, pixels: Array, length: int) -> Array:
        """Return the nearest of ``length`` cells for each pixel coordinate; ties go down."""
        nearest = np.ceil((pixels - self.offset) / self.stride - 0.5)
        return np.clip(nearest, 0, length - 1).astype(np.intp)

    def pixels(self, count: int) -> Array:
        """Return the pixel at the centre of each of the first ``count`` cells along an axis."""
        return int(self.offset) + self.stride * np.arange(count)

    def sample(self, values: Array, shape: tuple[int, ...], source: "Grid | None" = None) -> Array:
        """Return what a map holds at the centres of a layer's cells.

        The map lies on the grid ``source``, or by default on the image's pixels.
        """
        source = source or Grid()
        rows, columns = (source.cells(self.pixels(shape[a]), values.shape[a]) for a in (0, 1))
        return values[np.ix_(rows, columns)]

    def enlarge(self, values: Array, shape: tuple[int, ...]) -> Array:
        """Interpolate a 2-D map on this grid to an image's ``shape``, bicubically.

        A plain resize assumes that cells tile the image. Pooling centres them on every
        ``stride``-th pixel instead, which at stride 8 lies 3.5 pixels away.
        """
        scale, shift = 1 / self.stride, -self.offset / self.stride
        return cv2.warpAffine(
            values,
            np.array([[scale, 0, shift], [0, scale, shift]]),
            (shape[1], shape[0]),
            flags=cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP,
            borderMode=cv2.BORDER_REPLICATE,
        )


@dataclass(frozen=True, eq=False)
class Layer:
    """The features of one image at one stage of a method.

    ``field`` is the side, in pixels, of the square that one cell depends on.
    """

    name: str
    features: Array
    grid: Grid
    field: int = 1

    @property
    def gap(self) -> int:
        """Within this many cells, two cells see over a quarter of the same field. At least 2."""
        return max(2, math.ceil(0.75 * self.field / self.grid.stride) - 1)

    def thinned(self, most: int) -> "Layer":
        """Return an even share of the cells, of about ``most`` if there are more."""
        grid = self.grid.thinned(self.features.shape, most)
        step = grid.stride // self.grid.stride
        return Layer(self.name, self.features[::step, ::step], grid, self.field)

    @property
    def points(self) -> Array:
        """The features as ``(cells, channels)``, row by row."""
        return self.features.reshape(-1, self.features.shape[2])


class SaliencyMethod(Protocol):
    """All that boxes, metrics, projections and views ask of a method."""

    def encode(self, image: Array) -> list[Layer]:
        """Return the layers of an image."""

    def decode(self, layers: Sequence[Layer], decoder: str) -> Array:
        """Return a non-negative saliency map on the grid of the last of ``layers``."""
