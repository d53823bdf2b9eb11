"""TIFF files, whose channels may be many, and stored in several ways."""

import logging
from pathlib import Path

import numpy as np
import tifffile
from tifffile import EXTRASAMPLE, PHOTOMETRIC

from analysis.datasets.limits import check_size
from analysis.errors import InputError
from flimcore import Array

TIFF_SUFFIXES = frozenset({".tif", ".tiff"})

logging.getLogger("tifffile").setLevel(logging.CRITICAL)


def read_tiff(path: Path, *, as_stored: bool = False) -> Array:
    """Return ``(height, width, channels)``, upright and without alpha.

    ``as_stored`` keeps the values in the file: palette indices, inverted greys and alpha.
    """
    with tifffile.TiffFile(path) as file:
        series = file.series[0]
        page, axes, shape = series.keyframe, series.axes, series.shape
        if series.kind == "shaped" and axes == "QYX":  # A saved array: its channels are the fewest.
            axes = "YXC" if shape[2] < shape[0] else "CYX"
        sizes = dict(zip(axes, shape, strict=True))
        stacked = int(
            np.prod([n for axis, n in zip(axes, shape, strict=True) if axis not in "YXCS"])
        )
        if stacked > 1:
            raise InputError(
                f"{path} holds {stacked} pages. Save each as an image of its own, or mark them as "
                "channels, as ImageJ and OME-TIFF do."
            )
        size = (sizes["Y"], sizes["X"], sizes.get("C", 1) * sizes.get("S", 1))
        check_size(path, size)
        if page.photometric == PHOTOMETRIC.SEPARATED:
            raise InputError(f"{path} is in CMYK. Save it as RGB.")
        values = np.moveaxis(series.asarray(), [axes.index("Y"), axes.index("X")], [0, 1])
        values = values.reshape(size)
        if page.photometric == PHOTOMETRIC.PALETTE and page.colormap is not None and not as_stored:
            values = (page.colormap.T >> 8 * (page.colormap.max() > 255)).astype(np.uint8)[
                values[..., 0]
            ]
        elif (
            page.photometric == PHOTOMETRIC.MINISWHITE
            and values.dtype.kind in "bu"
            and not as_stored
        ):
            values = ~values
        turn = int(page.tags.valueof("Orientation", 1))
        if {EXTRASAMPLE.ASSOCALPHA, EXTRASAMPLE.UNASSALPHA} & set(
            page.extrasamples[-1:]
        ) and not as_stored:
            values = without_alpha(values)
    values = values.transpose(1, 0, 2) if turn > 4 else values
    return values[:: -1 if turn in (3, 4, 7, 8) else 1, :: -1 if turn in (2, 3, 6, 7) else 1]


def without_alpha(values: Array) -> Array:
    """Writers call any fourth channel alpha. A true one is nearly all opaque or clear."""
    last = values[..., -1]
    return values[..., :-1] if ((last == last.max()) | (last == 0)).mean() > 0.9 else values
