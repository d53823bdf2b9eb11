"""Reading image files at their full depth."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageOps

from analysis.errors import InputError
from flimcore import Array

IMAGE_SUFFIXES = frozenset(
    {".png", ".jpg", ".jpeg", ".tif", ".tiff", ".bmp", ".pgm", ".ppm", ".pnm", ".webp"}
)

cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)


def read_pixels(path: Path) -> Array:
    """Return the stored values as ``(height, width, 1 or 3)``: RGB, upright, without alpha."""
    data = path.read_bytes()
    with _decoding(path):
        if data.startswith(b"\x89PNG"):
            Image.open(io.BytesIO(data)).verify()  # libpng would print its own complaint.
        flags = cv2.IMREAD_ANYDEPTH | cv2.IMREAD_ANYCOLOR
        whole, pages = cv2.imdecodemulti(np.frombuffer(data, np.uint8), flags)
        if not whole:
            raise OSError
    if len(pages) > 1:
        raise InputError(f"{path} holds {len(pages)} pages. Save each as an image of its own.")
    pixels = np.atleast_3d(pages[0])[..., ::-1]
    if pixels.dtype.kind == "f" and not np.isfinite(pixels).all():
        raise InputError(f"{path} has pixels that are NaN or infinite. Replace them with numbers.")
    return pixels


def read_mask(path: Path) -> Array:
    """Return where a mask file marks the object.

    That is above 0, or above half of the maximum in a JPEG, whose edges ring. A palette mask
    is read by its indices, and one that is a single colour by its transparency.
    """
    with _decoding(path), Image.open(path) as file:
        values = np.atleast_3d(np.asarray(ImageOps.exif_transpose(file)))
        lossy, has_alpha = file.format == "JPEG", file.mode in ("RGBA", "LA")
    if has_alpha:
        colours, alpha = values[..., :-1], values[..., -1:]
        values = alpha if np.ptp(alpha) and not colours.any() else colours * (alpha > 0)
    values = values.max(axis=2)
    return values > (values.max() / 2 if lossy else 0)


@contextmanager
def _decoding(path: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, SyntaxError, ValueError, cv2.error, Image.DecompressionBombError):
        raise InputError(
            f"{path} cannot be decoded: it is cut short, damaged or no image. "
            "Copy it again, or take it out of the folder."
        ) from None
