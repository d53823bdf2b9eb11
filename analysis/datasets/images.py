"""Reading image files at their full depth."""

import io
import struct
import warnings
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePath

import cv2
import numpy as np
from numpy.typing import ArrayLike
from PIL import Image

from analysis.datasets.limits import MOST_PIXELS, check_size
from analysis.datasets.tiffs import TIFF_SUFFIXES, read_tiff, without_alpha
from analysis.datasets.volumes import VOLUME_SUFFIXES, file_of, read_slice, slice_marks
from analysis.errors import InputError
from flimcore import Array

IMAGE_SUFFIXES = (
    frozenset({".png", ".jpg", ".jpeg", ".bmp", ".pgm", ".ppm", ".pnm", ".webp"})
    | TIFF_SUFFIXES
    | VOLUME_SUFFIXES
)

cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)
# Our own limit is lower, and says what to do.
warnings.simplefilter("ignore", Image.DecompressionBombWarning)


def suffix_of(path: str | PurePath) -> str:
    """Return a file's ending in lower case, with ``.nii.gz`` as one."""
    name = PurePath(path).name.lower()
    return ".nii.gz" if name.endswith(".nii.gz") else PurePath(name).suffix


def read_pixels(path: Path) -> Array:
    """Return the stored values as ``(height, width, channels)``: RGB, upright, without alpha."""
    if file_of(path) != path:
        return checked_pixels(read_slice(path), path)
    if suffix_of(path) in VOLUME_SUFFIXES:
        example = path.name + slice_marks(path)[0]
        raise InputError(f"{path} is a volume. Name one of its slices, as {example}.")
    with decoding(path):
        if suffix_of(path) in TIFF_SUFFIXES:
            return checked_pixels(read_tiff(path), path)
        data = path.read_bytes()
        open_image(io.BytesIO(data), path).verify()  # libpng would print its own complaint.
        pixels = cv2.imdecode(
            np.frombuffer(data, np.uint8), cv2.IMREAD_ANYDEPTH | cv2.IMREAD_ANYCOLOR
        )
        if pixels is None:
            raise OSError
    return pixels[..., None] if pixels.ndim == 2 else cv2.cvtColor(pixels, cv2.COLOR_BGR2RGB)


def checked_pixels(values: Array, source: object) -> Array:
    """Return an array as ``(height, width, channels)``, if it is an image within the limits."""
    if values.ndim not in (2, 3) or values.dtype.kind not in "biuf":
        raise InputError(
            f"{source} must be numbers of shape (height, width) or (height, width, channels), "
            f"not {values.dtype} of shape {values.shape}."
        )
    pixels = np.atleast_3d(values)
    check_size(source, pixels.shape)
    if pixels.dtype.kind == "f":
        pixels = pixels.astype(np.float32, copy=False)
        if not np.isfinite(pixels).all():
            raise InputError(
                f"{source} has pixels that are NaN or infinite. Replace them with numbers."
            )
    return pixels * np.uint8(255) if pixels.dtype == bool else pixels


def array_pixels(values: ArrayLike, source: str) -> Array:
    """Return a user's array as `read_pixels` returns a file: checked, and without alpha."""
    pixels = checked_pixels(np.asarray(values), source)
    return without_alpha(pixels) if pixels.shape[2] == 4 else pixels


def open_image(file: Path | io.BytesIO, path: Path) -> Image.Image:
    """Read an image's header alone, and check its size."""
    try:
        image = Image.open(file)
    except Image.DecompressionBombError, Image.DecompressionBombWarning:
        raise InputError(
            f"{path} has more than the limit of {MOST_PIXELS:,} pixels. Cut it into tiles."
        ) from None
    check_size(path, (image.height, image.width, 1))
    return image


@contextmanager
def decoding(path: Path) -> Iterator[None]:
    """Turn the decoders' many errors into one that names the file."""
    try:
        yield
    except InputError, FileNotFoundError, PermissionError:
        raise
    except (
        OSError,
        SyntaxError,
        ValueError,
        LookupError,
        RuntimeError,
        cv2.error,
        zlib.error,
        struct.error,
    ):
        raise InputError(
            f"{path} cannot be decoded: it is cut short, damaged or no image. "
            "Copy it again, or take it out of the folder."
        ) from None
