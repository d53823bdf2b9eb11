"""The 42 feature maps of Itti, Koch and Niebur (1998), and their conspicuity maps."""

import math
from functools import cache
from itertools import product

import cv2
import numpy as np

from flimcore import Array
from flimcore.layers import Grid, Layer
from flimcore.preprocessing import brightness_of

ANGLES = (0, 45, 90, 135)
FEATURES = ("intensity", "red–green", "blue–yellow", *(f"{angle}°" for angle in ANGLES))
# The pyramid levels of a centre and of its surround.
SCALES = tuple((centre, centre + gap) for centre in (2, 3, 4) for gap in (3, 4))
SCALE_NAMES = tuple(f"{centre}–{surround}" for centre, surround in SCALES)
MAP_NAMES = tuple(map(" ".join, product(FEATURES, SCALE_NAMES)))
CONSPICUITIES = ("intensity", "colour", "orientation")

# An image of 640×480 has so many cells, at this level.
_CELLS, _LEVEL = 30 * 40, 4
# Rounding leaves ripples below the first, and lesser peaks than the second are no rivals.
_FLAT, _LEAST_PEAK = 1e-5, 0.1
# At the border, a surround lies half outside the image. So many cells there are faded.
_FADED = 2


def geometry(shape: tuple[int, ...]) -> tuple[Grid, int]:
    """Return the maps' grid, of about 30×40 cells that tile an image, and a cell's field.

    Surrounds span much of the image, so the field is that of the centres.
    """
    stride = max(round(math.sqrt(shape[0] * shape[1] / _CELLS)), 1)
    return Grid().shrunk(stride), 4 * stride


def feature_maps(image: Array) -> Layer:
    """Return the centre–surround contrasts of a grey or RGB image in [0, 1], as `MAP_NAMES`."""
    grid, field = geometry(image.shape)
    rows, columns = grid.shape_for(image.shape)
    levels, level = {}, _opponents(_at_working_size(image, grid))
    for number in range(1, SCALES[-1][1] + 1):
        level = _halved(level)
        if number >= SCALES[0][0]:
            levels[number] = [level, _orientations(np.ascontiguousarray(level[..., 0]))]
    contrasts = [
        np.dstack([_contrast(*pair, (columns, rows)) for pair in zip(*ends, strict=True)])
        for ends in ((levels[centre], levels[surround]) for centre, surround in SCALES)
    ]
    maps = np.stack(contrasts, axis=3).reshape(rows, columns, len(MAP_NAMES))
    maps *= (maps.max(axis=(0, 1)) > _FLAT) * np.outer(_fade(rows), _fade(columns))[..., None]
    return Layer("1", maps, grid, field)


def _stretched(maps: Array) -> Array:
    """Scale each channel to [0, 1]. A flat one gives 0."""
    raised = maps - maps.min(axis=(0, 1))
    spans = raised.max(axis=(0, 1))
    return raised / np.where(spans > _FLAT, spans, np.inf)


def normalized(maps: Array) -> Array:
    """Return N(·) of each channel, which promotes a map that has one peak above its others."""
    maps = _stretched(maps)
    rows, columns, _ = maps.shape
    padded, is_peak = np.pad(maps, [(1, 1), (1, 1), (0, 0)]), maps >= _LEAST_PEAK
    for place, (down, along) in enumerate(product(range(3), repeat=2)):
        neighbours = padded[down : down + rows, along : along + columns]
        # Of equal neighbours only the first counts, so that a flat top is one peak.
        is_peak &= maps > neighbours if place < 4 else maps >= neighbours
    others = np.maximum(is_peak.sum(axis=(0, 1)) - 1, 1).astype(np.float32)
    rivalry = ((maps * is_peak).sum(axis=(0, 1)) - maps.max(axis=(0, 1))) / others
    return maps * (1 - rivalry) ** 2


def conspicuities(maps: Array) -> Array:
    """Return N(·) of the three `CONSPICUITIES`."""
    sums = normalized(maps).reshape(*maps.shape[:2], len(FEATURES), len(SCALES)).sum(axis=3)
    parts = [sums[..., 0], sums[..., 1:3].sum(axis=2), normalized(sums[..., 3:]).sum(axis=2)]
    return normalized(np.dstack(parts))


def _at_working_size(image: Array, grid: Grid) -> Array:
    """Scale an image so that each cell of the grid is a pixel of the maps' level."""
    below, right = (-side % grid.stride for side in image.shape[:2])
    if below or right:
        image = cv2.copyMakeBorder(image, 0, below, 0, right, cv2.BORDER_REFLECT)
    size = [cells << _LEVEL for cells in grid.shape_for(image.shape)[::-1]]
    shrinks = grid.stride > 1 << _LEVEL
    return cv2.resize(image, size, interpolation=cv2.INTER_AREA if shrinks else cv2.INTER_LINEAR)


def _opponents(image: Array) -> Array:
    """Return intensity, R − G and B − Y. Hue is not judged where the image is dark."""
    if image.ndim == 2:
        return cv2.merge([image, np.zeros_like(image), np.zeros_like(image)])
    intensity, (r, g, b) = brightness_of(image), cv2.split(image)
    lit = intensity > max(intensity.max() / 10, _FLAT)
    gain = lit / np.maximum(intensity, np.float32(_FLAT))
    red, green, blue = (np.maximum(1.5 * (own - intensity), 0) for own in (r, g, b))
    yellow = np.maximum(np.minimum(r, g) - b, 0)
    return cv2.merge([intensity, gain * (red - green), gain * (blue - yellow)])


def _fade(cells: int) -> Array:
    inward = np.minimum(np.arange(cells), np.arange(cells)[::-1]) + 1
    return np.minimum(inward / (_FADED + 1), 1).astype(np.float32)


def _halved(level: Array) -> Array:
    """Return a pyramid's next level. Unlike OpenCV's own, it stays centred on the image."""
    size = [(side + 1) // 2 for side in level.shape[1::-1]]
    return cv2.resize(cv2.GaussianBlur(level, (5, 5), 0), size, interpolation=cv2.INTER_AREA)


def _orientations(intensity: Array) -> Array:
    """OpenCV's own magnitude rounds by where its input lies in memory, so it would not repeat."""
    energies = [
        sum(cv2.filter2D(intensity, -1, kernel) ** 2 for kernel in _gabor_pair(angle))
        for angle in ANGLES
    ]
    return np.sqrt(np.dstack(energies))


@cache
def _gabor_pair(angle: int) -> list[Array]:
    """Return zero-mean kernels for bars at an angle, anticlockwise from the horizontal."""
    across = math.radians(90 - angle)
    pair = [cv2.getGaborKernel((9, 9), 2.33, across, 7, 1, phase) for phase in (0, np.pi / 2)]
    return [(centred := k - k.mean()) / np.abs(centred).sum() for k in pair]


def _contrast(centre: Array, surround: Array, size: tuple[int, int]) -> Array:
    difference = cv2.absdiff(centre, cv2.resize(surround, centre.shape[1::-1]))
    return cv2.resize(difference, size, interpolation=cv2.INTER_AREA)
