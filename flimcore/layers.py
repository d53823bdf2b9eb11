"""Layers of pixel features, and how their cells map to the image's pixels."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Protocol

import cv2
import numpy as np

from flimcore import Array


@dataclass(frozen=True)
class Grid:
    """Where a layer's cells lie: cell ``i`` is centred on pixel ``offset + i * stride``."""

    stride: int = 1
    offset: float = 0.0

    def pooled(self, size: int, stride: int) -> Grid:
        """Return the grid after pooling that pads ``(size - 1) // 2`` cells at the top and left."""
        shift = 0.0 if size % 2 else 0.5
        return Grid(self.stride * stride, self.offset + self.stride * shift)

    def shrunk(self, side: int) -> Grid:
        """Return the grid after averaging over squares that tile this one."""
        return Grid(self.stride * side, self.offset + self.stride * (side - 1) / 2)

    def shape_for(self, image: tuple[int, ...]) -> tuple[int, int]:
        """Return the rows and columns of cells that an image of some shape has."""
        return -(-image[0] // self.stride), -(-image[1] // self.stride)

    def thinned(self, shape: tuple[int, ...], most: int) -> Grid:
        """Return the grid of every second, third … cell, that leaves about ``most`` of a shape."""
        return Grid(self.stride * math.ceil(math.sqrt(shape[0] * shape[1] / most)), self.offset)

    def cells(self, pixels: Array, length: int) -> Array:
        """Return the nearest of ``length`` cells for each pixel coordinate; ties go down."""
        nearest = np.ceil((pixels - self.offset) / self.stride - 0.5)
        return np.clip(nearest, 0, length - 1).astype(np.intp)

    def pixels(self, count: int) -> Array:
        """Return the pixel at the centre of each of the first ``count`` cells along an axis."""
        return int(self.offset) + self.stride * np.arange(count)

    def sample(self, values: Array, shape: tuple[int, ...], source: Grid | None = None) -> Array:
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
        if self == Grid():
            return values
        first = math.ceil(self.offset)
        lead = -(-first // self.stride)
        skipped = lead * self.stride - first
        weights = _cubic_weights(self.stride, first - self.offset)
        values = cv2.copyMakeBorder(values, lead + 1, 2, lead + 1, 2, cv2.BORDER_REPLICATE)
        for length in (shape[1], shape[0]):
            # Between two cells lie a stride of pixels, each its own blend of the four nearest.
            rows = cv2.transpose(values)
            size, steps = (len(rows) - 3, 4, rows.shape[1]), (rows.strides[0], *rows.strides)
            fours = np.ndarray(size, rows.dtype, rows.data, strides=steps)
            values = (weights @ fours).reshape(-1, rows.shape[1])[skipped : skipped + length]
        return values

    def resample(self, values: Array, shape: tuple[int, ...], onto: Grid) -> Array:
        """Interpolate a 2-D map on this grid linearly, to a ``shape`` of another grid's cells."""
        if onto == self:
            return values
        scale, shift = onto.stride / self.stride, (onto.offset - self.offset) / self.stride
        return cv2.warpAffine(
            values,
            np.array([[scale, 0, shift], [0, scale, shift]]),
            (shape[1], shape[0]),
            flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
            borderMode=cv2.BORDER_REPLICATE,
        )


@cache
def _cubic_weights(stride: int, start: float) -> Array:
    """Return Keys' weights (a = -0.75) of four cells, for each pixel between the middle two."""
    gaps = np.abs((start + np.arange(stride)[:, None]) / stride - np.arange(-1, 3))
    near, far = (1.25 * gaps - 2.25) * gaps**2 + 1, -0.75 * (gaps - 1) * (gaps - 2) ** 2
    return np.where(gaps <= 1, near, far).astype(np.float32)


def in_planes(image: Array) -> Array:
    """Return an image with each channel as one plane in memory, as encoders take and give them."""
    return np.ascontiguousarray(image.transpose(2, 0, 1), np.float32).transpose(1, 2, 0)


def planes_of(features: Array) -> Array:
    """Return features as ``(channels, cells)``. For those `in_planes`, that takes no copy."""
    return features.transpose(2, 0, 1).reshape(features.shape[2], -1)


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

    def thinned(self, most: int) -> Layer:
        """Return an even share of the cells, of about ``most`` if there are more."""
        grid = self.grid.thinned(self.features.shape, most)
        step = grid.stride // self.grid.stride
        return Layer(self.name, self.features[::step, ::step], grid, self.field)

    @property
    def points(self) -> Array:
        """The features as ``(cells, channels)``, row by row."""
        return self.features.reshape(-1, self.features.shape[2])

    def summed(self, weights: Array) -> Array:
        """Return the weighted sum of the channels."""
        # A product would wake BLAS's threads, which then spin through the next image's encoding.
        return np.einsum("hwc,c->hw", self.features, weights.astype(np.float32))

    def at(self, rows: Array, columns: Array) -> Array:
        """Return the features at some of the image's pixels, interpolated linearly."""
        (top, bottom, down), (left, right, along) = (
            self._between(pixels, axis) for axis, pixels in enumerate((rows, columns))
        )
        upper, lower = (
            (1 - along) * self.features[row, left] + along * self.features[row, right]
            for row in (top, bottom)
        )
        return (1 - down) * upper + down * lower

    def _between(self, pixels: Array, axis: int) -> tuple[Array, Array, Array]:
        """Return the cells on each side of some pixels, and how far these lie along."""
        places = (pixels - self.grid.offset) / self.grid.stride
        places = np.clip(places, 0, self.features.shape[axis] - 1)
        fractions = (places % 1).astype(np.float32)[:, None]
        return places.astype(np.intp), np.ceil(places).astype(np.intp), fractions


def as_layers(outputs: Sequence[Array], geometry: Sequence[tuple[Grid, int]]) -> list[Layer]:
    """Give a method's outputs their grids and fields, and their numbers as names."""
    pairs = enumerate(zip(outputs, geometry, strict=True), 1)
    return [Layer(str(number), features, *own) for number, (features, own) in pairs]


@dataclass(frozen=True, eq=False)
class Saliency:
    """A non-negative map on a grid.

    ``weights`` tells how the decoder weighed the last layer's channels, on average over the map.
    """

    values: Array
    grid: Grid
    weights: Array
    is_probability: bool = False


class SaliencyMethod(Protocol):
    """All that boxes, metrics, projections and views ask of a method."""

    def geometry(self, shape: tuple[int, ...]) -> list[tuple[Grid, int]]:
        """Return each layer's grid and field, for an image of some shape."""

    def encode(self, image: Array) -> list[Layer]:
        """Return the layers of an image."""

    def decode(self, layers: Sequence[Layer], decoder: str) -> Saliency:
        """Return what a decoder finds in an image's layers, up to some last one."""
