"""NIfTI volumes, as axial slices. Slice 42 of ``a.nii.gz`` has the path ``a.nii.gz#042``."""

import re
import threading
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from analysis.datasets.limits import check_size
from analysis.errors import InputError
from analysis.files import Stamp, stamp
from flimcore import Array

VOLUME_SUFFIXES = frozenset({".nii", ".nii.gz"})

_SLICE = re.compile(r"(.*\.nii(?:\.gz)?)#(\d+)", re.IGNORECASE | re.DOTALL)
_MOST_LABELS = 64
# Threads ask for the slices of one volume at once, and should not each unpack it.
_LOCK = threading.Lock()


def file_of(path: Path) -> Path:
    """Return the file that holds an image: for a slice, its volume."""
    found = _SLICE.fullmatch(path.name)
    return path.with_name(found[1]) if found else path


def slice_marks(path: Path) -> list[str]:
    """Return what follows a volume's path in the paths of its slices."""
    return [f"#{index:03}" for index in range(len(_volume(path)))]


def read_slice(path: Path) -> Array:
    """Return a slice as ``(height, width, channels)``, the front at the top."""
    volume, index = _volume(file_of(path)), int(path.name.rpartition("#")[2])
    if index >= len(volume):
        raise InputError(f"{file_of(path)} has no slice {index}. It has 0 to {len(volume) - 1}.")
    return volume[index].copy()


def holds_labels(path: Path) -> bool:
    """Tell whether a volume has only a few values, all whole: a mask, whatever its name."""
    values = np.unique(_volume(path))
    return len(values) <= _MOST_LABELS and bool((values % 1 == 0).all())


def _volume(path: Path) -> Array:
    with _LOCK:
        return _load(stamp(path))


@lru_cache(4)
def _load(file: Stamp) -> Array:
    """Return ``(slices, height, width, channels)``, however the axes were stored."""
    import nibabel  # It takes a moment to import, and few data sets need it.

    try:
        image: Any = nibabel.load(file.path, mmap=False)
        sides: list[int] = [*image.shape, 1, 1]
        width, height, slices, *rest = sides
        check_size(file.path, (height, width, int(np.prod(rest))), slices)
        values = np.asarray(image.dataobj).reshape(width, height, slices, -1)
        if slices > 1:
            values = nibabel.apply_orientation(values, nibabel.io_orientation(image.affine))
        if values.dtype.kind not in "iuf":
            raise InputError(f"{file.path} holds colours or complex numbers. Save it as real ones.")
    except InputError, PermissionError:
        raise
    except Exception:  # nibabel passes on the errors of gzip, zlib and NumPy besides its own.
        raise InputError(
            f"{file.path} cannot be decoded: it is cut short, damaged or no NIfTI file. "
            "Copy it again, or take it out of the folder."
        ) from None
    storage = np.float32 if values.dtype.kind == "f" else values.dtype.newbyteorder("=")
    return np.ascontiguousarray(values[::-1, ::-1].transpose(2, 1, 0, 3), storage)
