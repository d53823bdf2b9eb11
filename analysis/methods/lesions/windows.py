"""The windows that slide over a frame, and cutting patches from it.

A *square* is ``x, y, side``, about its centre, in a frame's pixels.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property, lru_cache

import cv2
import numpy as np

from flimcore import Array

SIZES, OVERLAPS = (0.1, 0.2, 0.33, 0.5), (0.5, 0.5, 0.5, 0.25)


@dataclass(frozen=True, eq=False)
class Windows:
    """The windows of a frame's ``shape``: for each size, where their rows and columns lie."""

    shape: tuple[int, ...]
    lines: list[list[Array]]

    @cached_property
    def sizes(self) -> Array:
        """The number of each window's size."""
        return np.arange(len(SIZES)).repeat([len(ys) * len(xs) for ys, xs in self.lines])

    @cached_property
    def squares(self) -> Array:
        """Each window, by size and then row by row."""
        centres = [(x, y) for ys, xs in self.lines for y in ys for x in xs]
        return np.column_stack([centres, min(self.shape) * np.take(SIZES, self.sizes)])

    @cached_property
    def boxes(self) -> Array:
        """Each window as a box."""
        centres, half = self.squares[:, :2], self.squares[:, 2:] / 2
        return np.hstack([centres - half, centres + half])

    def as_maps(self, values: Array) -> Array:
        """Return a map for each size, in which a pixel has the value of its nearest window."""
        maps = []
        for size, lines in enumerate(self.lines):
            nearest = (
                np.abs(np.arange(length)[:, None] + 0.5 - line).argmin(axis=1)
                for length, line in zip(self.shape, lines, strict=True)
            )
            maps.append(values[self.sizes == size].reshape(len(lines[0]), -1)[np.ix_(*nearest)])
        return np.dstack(maps)

    def of_maps(self, maps: Array) -> Array:
        """Return the values that `as_maps` was given."""
        x, y = self.squares[:, :2].T.astype(int)
        return maps[y, x, self.sizes]


@lru_cache(16)
def windows_of(shape: tuple[int, ...]) -> Windows:
    """Spread windows evenly over a frame's height and width, at their overlaps or more."""

    def line(length: int, side: float, overlap: float) -> Array:
        steps = math.ceil((length - side) / (side * (1 - overlap)) - 1e-6)
        return np.linspace(side / 2, length - side / 2, steps + 1)

    pairs = zip(SIZES, OVERLAPS, strict=True)
    return Windows(
        shape, [[line(n, s * min(shape), overlap) for n in shape] for s, overlap in pairs]
    )


def cut(stack: Array, squares: Array, side: int, warps: Iterable[Array] | None = None) -> Array:
    """Return squares of a frame's channels, each ``side`` pixels wide.

    A warp is a homography of the square from -1 to 1.
    """
    patches = np.empty((len(squares), side, side, stack.shape[2]), np.float32)
    inward = np.array([[2 / side, 0, 1 / side - 1], [0, 2 / side, 1 / side - 1], [0, 0, 1]])
    warps = [np.eye(3)] * len(squares) if warps is None else warps
    for patch, (x, y, width), warp in zip(patches, squares, warps, strict=True):
        outward = np.array([[width / 2, 0, x - 0.5], [0, width / 2, y - 0.5], [0, 0, 1]])
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        cv2.warpPerspective(stack, outward @ warp @ inward, (side, side), patch, flags)
    return patches
