"""A data set: what a folder holds, as found by reading each of its files once."""

from dataclasses import dataclass
from difflib import get_close_matches
from functools import cached_property
from pathlib import Path

import numpy as np

from analysis.datasets.appearance import Appearance, appearance_of
from analysis.datasets.images import read_pixels
from analysis.datasets.layout import Pair, find_layout
from analysis.datasets.truth import TRUTH_FORMATS, Truth
from analysis.errors import InputError, MissingImagesError
from analysis.files import digest
from analysis.settings import DataSettings, Record
from analysis.tasks import Workers
from flimcore import Array
from flimcore.grabcut import classes_from_boxes
from flimcore.preprocessing import Preprocessing

SYNTHETIC_NOTICE = "SYNTHETIC.txt"


class Entry(Record):
    """One image and its truth. ``name`` is the image's path within the data folder."""

    name: str
    truth: str
    truth_format: str
    patient: str | None
    digest: str
    height: int
    width: int
    boxes: tuple[tuple[float, float, float, float], ...]
    specks: int

    @property
    def box_array(self) -> Array:
        """The true boxes as ``(n, 4)``."""
        return np.array(self.boxes).reshape(-1, 4)


@dataclass(frozen=True, eq=False)
class Example:
    """An image in memory. The image that is encoded and the one shown are made on demand."""

    pixels: Array
    truth: Truth
    preprocessing: Preprocessing

    @cached_property
    def image(self) -> Array:
        """The encoder's input."""
        return self.preprocessing(self.pixels)

    @cached_property
    def picture(self) -> Array:
        """The chosen channels as 8-bit RGB, to be looked at."""
        scaled = self.preprocessing.scale(self.pixels)
        shown = scaled if scaled.shape[2] == 3 else scaled.mean(axis=2, keepdims=True).repeat(3, 2)
        return np.rint(np.clip(shown, 0, 1) * 255).astype(np.uint8)

    @cached_property
    def classes(self) -> Array:
        """The class map: the mask's, or else an estimate from the boxes."""
        if self.truth.classes is not None:
            return self.truth.classes
        return classes_from_boxes(self.picture, self.truth.boxes)


class Dataset(Record):
    """The labelled images of a folder, in order of name, and the rule that prepares them."""

    name: str
    root: Path
    synthetic: bool
    settings: DataSettings
    preprocessing: Preprocessing
    stored_channels: int
    images_without_truth: tuple[str, ...]
    masks_without_image: tuple[str, ...]
    images: tuple[Entry, ...]

    @property
    def label(self) -> str:
        """The name to show."""
        return f"{self.name} (synthetic)" if self.synthetic else self.name

    @cached_property
    def entries(self) -> dict[str, Entry]:
        """The images by name."""
        return {entry.name: entry for entry in self.images}

    def entry(self, name: str) -> Entry:
        """Return an image by its path within the data folder."""
        if name not in self.entries:
            near = get_close_matches(name, self.entries, 1, cutoff=0)[0]
            raise InputError(f"{self.name} has no image {name!r}. Did you mean {near}?")
        return self.entries[name]

    def load(self, name: str) -> Example:
        """Read one image and its truth, provided that they are as they were first found."""
        entry = self.entry(name)
        for path in (self.root / name, self.root / entry.truth):
            if not path.is_file():
                raise MissingImagesError(
                    f"{path} is missing. If the data has moved, give flimboard app its new place."
                )
        if _digest(self.root, entry.name, entry.truth) != entry.digest:
            raise InputError(
                f"{self.root / name} or its truth has changed since the study read it. "
                "Restore it, or run a new study."
            )
        pixels = read_pixels(self.root / name)
        read = TRUTH_FORMATS[entry.truth_format].read
        truth = read(self.root / entry.truth, (entry.height, entry.width), self.settings)
        return Example(pixels, truth, self.preprocessing)

    def prepare(self, path: Path) -> Array:
        """Return the encoder's input for a file from elsewhere that is stored as this set's are."""
        pixels = read_pixels(path)
        if pixels.dtype.name not in self.preprocessing.ranges:
            raise InputError(
                f"{path} is stored as {pixels.dtype.name}, but the images of {self.name} as "
                f"{' or '.join(self.preprocessing.ranges)}. Save it as they are."
            )
        if self.stored_channels == 1 and _is_coloured(pixels):
            raise InputError(f"{path} is in colour, but {self.name} is grey. Save it as grey.")
        return self.preprocessing(pixels)


@dataclass(frozen=True)
class _Reading:
    """What one reading of an image tells."""

    entry: Entry
    storage: str
    low: float
    high: float
    coloured: bool
    appearance: Appearance


def read_dataset(
    root: Path,
    settings: DataSettings | None = None,
    *,
    name: str | None = None,
    workers: Workers | None = None,
) -> tuple[Dataset, list[Appearance]]:
    """Read and check every file of a folder. Return the data set and how each image looks."""
    chosen = settings or DataSettings()
    layout = find_layout(root)
    name = name or root.resolve().name
    readings = (workers or Workers()).map(
        f"Reading {name}", lambda pair: _read(root, pair, chosen), layout.pairs
    )
    # Grey saved as RGB is still grey.
    stored_channels = 3 if any(reading.coloured for reading in readings) else 1
    channels = chosen.channels or tuple(range(stored_channels))
    if max(channels) >= stored_channels:
        raise InputError(
            f"The setting channels asks for channel {max(channels)}, but the images of {root} "
            f"have {stored_channels}, counted from 0."
        )
    storages = sorted({reading.storage for reading in readings})
    ranges = {each: _range([s for s in readings if s.storage == each]) for each in storages}
    lab = chosen.lab and channels == (0, 1, 2)
    dataset = Dataset(
        name=name,
        root=root.resolve(),
        synthetic=(root / SYNTHETIC_NOTICE).exists(),
        settings=chosen,
        preprocessing=Preprocessing(ranges, channels, lab, chosen.intensity),
        stored_channels=stored_channels,
        images_without_truth=tuple(layout.images_without_truth),
        masks_without_image=tuple(layout.masks_without_image),
        images=tuple(reading.entry for reading in readings),
    )
    return dataset, [reading.appearance for reading in readings]


def _read(root: Path, pair: Pair, settings: DataSettings) -> _Reading:
    pixels = read_pixels(root / pair.image)
    height, width = pixels.shape[:2]
    truth = TRUTH_FORMATS[pair.truth_format].read(root / pair.truth, (height, width), settings)
    entry = Entry(
        name=pair.image,
        truth=pair.truth,
        truth_format=pair.truth_format,
        patient=pair.patient if settings.patients else None,
        digest=_digest(root, pair.image, pair.truth),
        height=height,
        width=width,
        boxes=truth.boxes.tolist(),
        specks=truth.specks,
    )
    low, high = float(pixels.min()), float(pixels.max())
    return _Reading(
        entry, pixels.dtype.name, low, high, _is_coloured(pixels), appearance_of(pixels)
    )


def _is_coloured(pixels: Array) -> bool:
    return any((pixels[..., 0] != pixels[..., c]).any() for c in range(1, pixels.shape[2]))


def _digest(root: Path, *names: str) -> str:
    return digest(*((root / name).read_bytes() for name in names))


def _range(readings: list[_Reading]) -> tuple[float, float]:
    """Return the values that become 0 and 1, for the images of one storage type.

    Unsigned integers span the fewest bits, of 8, 10, 12 …, that hold their largest value, so
    that 12-bit data in a 16-bit file fills the range. Others span their values, and 0 to 1.
    """
    low, high = min(each.low for each in readings), max(each.high for each in readings)
    if readings[0].storage.startswith("uint"):
        bits = max(8, int(high).bit_length())
        return 0.0, 2.0 ** (bits + bits % 2) - 1
    low = min(low, 0.0)
    return low, (1.0 if low == 0 and 0.1 < high <= 1 else high) if high > low else low + 1
