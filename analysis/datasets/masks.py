"""Reading masks, and choosing among their classes."""

import io
from collections.abc import Collection
from pathlib import Path

import numpy as np
from PIL import ImageOps

from analysis.datasets.images import decoding, open_image, suffix_of
from analysis.datasets.tiffs import TIFF_SUFFIXES, read_tiff
from analysis.datasets.volumes import file_of, read_slice
from analysis.errors import InputError
from flimcore import Array

# Pascal VOC's index for the outlines around objects, which are of no class.
_VOID = 255
_MOST_CLASSES = 32


def read_mask(path: Path, classes: Collection[str] = ()) -> tuple[Array, list[str]]:
    """Return where a mask marks one of ``classes``, or else any; and the classes that it has.

    A class is a value, such as ``2``, or in a colour mask a colour, such as ``#ff0000``.
    """
    values = _read_values(path)
    if values.shape[2] > 3:
        raise InputError(f"{path} has {values.shape[2]} channels. Save the mask with one.")
    is_colour = values.shape[2] == 3 and values.dtype == np.uint8 and np.ptp(values, axis=2).any()
    codes = values @ np.array([1 << 16, 1 << 8, 1], np.int32) if is_colour else values.max(axis=2)
    marked = codes > 0
    if not marked.any():
        return marked, []
    names = {
        f"#{code:06x}" if is_colour else f"{code:g}": code
        for code in np.unique(codes[marked]).tolist()
    }
    if classes:
        marked = np.isin(codes, [code for name, code in names.items() if name in classes])
    return marked, list(names)[:_MOST_CLASSES]


def _read_values(path: Path) -> Array:
    """Return a mask as ``(height, width, channels)``, with 0 for its background."""
    if file_of(path) != path:
        return read_slice(path)
    with decoding(path):
        if suffix_of(path) in TIFF_SUFFIXES:
            return read_tiff(path, indices=True)
        file = open_image(io.BytesIO(path.read_bytes()), path)
        image = ImageOps.exif_transpose(file)
        values = np.atleast_3d(np.asarray(image))
    if file.format == "JPEG":  # Its edges ring.
        levels = values.max(axis=2, keepdims=True)
        return np.uint8(255) * (levels > levels.max() / 2)
    if image.mode == "P":
        return _from_palette(values, np.asarray(image.convert("RGB")))
    if image.mode in ("RGBA", "LA"):
        colours, alpha = values[..., :-1], values[..., -1:]
        return alpha if np.ptp(alpha) and not colours.any() else colours * (alpha > 0)
    return values


def _from_palette(indices: Array, colours: Array) -> Array:
    """Return the indices, unless an optimizer has moved black from index 0: then the colours."""
    black = ~colours.any(axis=2, keepdims=True)
    if indices[black].any() and colours[indices[..., 0] == 0].any():
        return colours
    has_classes = ((indices > 0) & (indices < _VOID)).any()
    return indices * (indices < _VOID) if has_classes else indices
