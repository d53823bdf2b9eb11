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
    return mask_of(_read_values(path), classes, path)


def mask_of(values: Array, classes: Collection[str], source: object) -> tuple[Array, list[str]]:
    """Do what `read_mask` does, for ``(height, width, channels)`` values."""
    if values.shape[2] > 4:
        raise InputError(f"{source} has {values.shape[2]} channels. Save the mask with one.")
    if values.shape[2] in (2, 4):
        colours, alpha = values[..., :-1], values[..., -1:]
        values = alpha if np.ptp(alpha) and not colours.any() else colours * (alpha > 0)
    is_colour = values.shape[2] == 3 and values.dtype == np.uint8 and np.ptp(values, axis=2).any()
    codes = values @ np.array([1 << 16, 1 << 8, 1], np.int32) if is_colour else values.max(axis=2)
    marked = codes > 0
    names = {
        f"#{code:06x}" if is_colour else f"{code:g}": code
        for code in np.unique(codes[marked]).tolist()
    }
    if classes:
        marked = np.isin(codes, [code for n, code in (names | {"0": 0}).items() if n in classes])
    return marked, list(names)[:_MOST_CLASSES]


def border_share(marked: Array) -> float:
    """Return how much of an image's border a mask marks."""
    return float(np.concatenate([marked[0], marked[-1], marked[:, 0], marked[:, -1]]).mean())


def _read_values(path: Path) -> Array:
    """Return a mask as ``(height, width, channels)``, with 0 for its background."""
    if file_of(path) != path:
        return read_slice(path)
    with decoding(path):
        if suffix_of(path) in TIFF_SUFFIXES:
            return _stored_or_shown(read_tiff(path, as_stored=True), read_tiff(path))
        file = open_image(io.BytesIO(path.read_bytes()), path)
        image = ImageOps.exif_transpose(file)
        values = np.atleast_3d(np.asarray(image))
    if file.format == "JPEG":  # Its edges ring.
        levels = values.max(axis=2, keepdims=True)
        return np.uint8(255) * (levels > levels.max() / 2)
    if image.mode != "P":
        return values
    has_classes = ((values > 0) & (values < _VOID)).any()
    indices = values * (values < _VOID) if has_classes else values
    return _stored_or_shown(indices, np.asarray(image.convert("RGBA"))[..., :3])


def _stored_or_shown(stored: Array, shown: Array) -> Array:
    """Choose between a mask's values and its colours: by which leaves the border background.

    ImageJ shows the background's 0 as white, and an optimizer may move black from index 0.
    """
    if stored.shape[2] > 1:
        return stored
    return min(stored, shown, key=lambda values: border_share(values.max(axis=2) > 0) > 0.5)
