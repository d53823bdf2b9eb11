"""The pixels inside vector figures: points drawn as density, and pictures cut to print size."""

import io
from collections.abc import Iterator, Mapping

import cv2
import numpy as np
from matplotlib.axes import Axes
from PIL import Image

from analysis.drilldown.pictures import shrunk
from analysis.exhibits.style import DPI
from flimcore import Array

# Leaves room for fonts and lines in a PDF of 2 MB.
_MOST_BYTES = 1_800_000


def dots(millimetres: float) -> int:
    """Return how many pixels print in a length."""
    return max(round(millimetres / 25.4 * DPI), 1)


def density(points: Array, colours: Array, front: Array, side: int, zoom: float = 1) -> Array:
    """Draw the points that lie in the unit square, on white, as a picture ``side`` pixels wide.

    Where points pile up, their colours are averaged and their opacity grows. Those in ``front``
    are solid and the rest pale, so that the two differ in grey too.
    """
    size = round(np.clip(0.85 * side * zoom / np.sqrt(len(points)), 2, max(side / 70, 2)))
    cells = np.floor(points * side).astype(int)
    inside = ((cells >= 0) & (cells < side)).all(axis=1)
    picture = np.full((side, side, 3), 255.0)
    for own, most, half in ((inside & ~front, 0.85, 1.2), (inside & front, 1, 0.2)):
        places = cells[own, 1] * side + cells[own, 0]
        sums = [np.bincount(places, weights, side**2) for weights in (*colours[own].T, None)]
        piled = cv2.boxFilter(
            np.column_stack(sums).reshape(side, side, 4).astype(float),
            -1,
            (size, size),
            normalize=False,
            borderType=cv2.BORDER_CONSTANT,
        )
        count = piled[..., 3:]
        picture += most * count / (count + half) * (piled[..., :3] / np.maximum(count, 1) - picture)
    return np.rint(picture).astype(np.uint8)


def paint(pictures: Mapping[Axes, tuple[Array, float]]) -> None:
    """Put a figure's pictures, each with its width in millimetres, into their panels.

    Where print resolution would make the file too large, they fall to 200 dpi, then to 256
    colours each, and then further.
    """
    for versions in _ever_smaller(list(pictures.values())):
        if sum(map(_packed_size, versions)) <= _MOST_BYTES:
            break
    for (axes, (picture, _)), version in zip(pictures.items(), versions, strict=True):
        limits = {"xlim": axes.get_xlim(), "ylim": axes.get_ylim()}
        extent = (0, picture.shape[1], picture.shape[0], 0)
        axes.imshow(np.asarray(version.convert("RGB")), extent=extent, aspect="auto")
        axes.set(**limits)


def _ever_smaller(pictures: list[tuple[Array, float]]) -> Iterator[list[Image.Image]]:
    def at(scale: float) -> list[Image.Image]:
        return [
            Image.fromarray(
                shrunk(picture, dots(scale * width * max(picture.shape[:2]) / picture.shape[1]))
            )
            for picture, width in pictures
        ]

    yield from (at(1), at(0.8), at(0.67))
    for step in range(10):
        yield [
            each.quantize(256, Image.Quantize.MEDIANCUT, dither=Image.Dither.NONE)
            for each in at(0.67 * 0.8**step)
        ]


def _packed_size(picture: Image.Image) -> int:
    file = io.BytesIO()
    picture.save(file, "PNG", compress_level=1)
    return file.tell()
