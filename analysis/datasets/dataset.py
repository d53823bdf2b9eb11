"""A data set: a folder's images as they were first found, and loading them again."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from difflib import get_close_matches
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import Field

from analysis.datasets.images import read_pixels
from analysis.datasets.layout import Source
from analysis.datasets.seeds import read_seeds
from analysis.datasets.truth import MASKS, TRUTH_FORMATS, Truth
from analysis.datasets.volumes import file_of
from analysis.errors import InputError, MissingImagesError
from analysis.files import digest, is_within
from analysis.settings import DataSettings, Record
from flimcore import UNKNOWN, Array
from flimcore.grabcut import classes_from_boxes
from flimcore.preprocessing import Intensity, Preprocessing

SYNTHETIC_NOTICE = "SYNTHETIC.txt"


class Entry(Record):
    """One image and its truth. ``name`` is the image's path within the data folder.

    Only an image with drawn markers may lack truth. ``drawn`` is their digest, and
    ``contradicted`` counts their pixels that the mask gives the other class, where those are many.
    """

    name: str
    truth: str | None
    truth_format: str | None
    key: str = ""
    markers: str | None = None
    drawn: str | None = None
    contradicted: int = 0
    patient: str | None
    digest: str
    height: int
    width: int
    boxes: tuple[tuple[float, float, float, float], ...]
    specks: int

    @property
    def size(self) -> tuple[int, int]:
        """Its height and width."""
        return self.height, self.width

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

    @property
    def image(self) -> Array:
        """The encoder's input."""
        return self.prepared(self.preprocessing.intensity)

    def prepared(self, intensity: Intensity) -> Array:
        """Return the input of an encoder that scales intensity in its own way."""
        if intensity not in self._prepared:
            rule = replace(self.preprocessing, intensity=intensity)
            self._prepared[intensity] = self._prepare(rule)
        return self._prepared[intensity]

    def _prepare(self, rule: Preprocessing) -> Array:
        return rule(self.pixels)

    @cached_property
    def _prepared(self) -> dict[Intensity, Array]:
        return {}

    @cached_property
    def picture(self) -> Array:
        """The chosen channels as 8-bit RGB, to be looked at."""
        return self.preprocessing.picture(self.pixels)

    @cached_property
    def classes(self) -> Array:
        """The class map: the mask's, or else an estimate from the boxes."""
        if self.truth.classes is not None:
            return self.truth.classes
        return classes_from_boxes(self.picture, self.truth.boxes)


class Dataset(Record):
    """The labelled images of a folder, in order of name, and the rule that prepares them.

    ``from_run`` is the way from a run to ``root``, which holds when the two move together.
    With a ``fence``, no file outside its folders is read.
    """

    name: str
    root: Path
    from_run: str | None = None
    synthetic: bool
    settings: DataSettings
    preprocessing: Preprocessing
    classes: tuple[str, ...]
    images_without_truth: tuple[str, ...]
    unused: tuple[str, ...]
    images: tuple[Entry, ...]
    fence: tuple[Path, ...] | None = Field(default=None, exclude=True)

    @property
    def label(self) -> str:
        """The name to show."""
        return f"{self.name} (synthetic)" if self.synthetic else self.name

    @property
    def has_estimated_classes(self) -> bool:
        """Whether some of its truth is boxes, inside which the pixels' classes are estimated."""
        return any(entry.truth_format not in (None, MASKS) for entry in self.images)

    @property
    def is_at_hand(self) -> bool:
        """Whether its folder is there, and may be read."""
        return is_within(self.root, self.fence) and self.root.is_dir()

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

    def only(self, names: Iterable[str]) -> Dataset:
        """Return the data set with just some images, as a task that needs no others takes it."""
        values = {name: getattr(self, name) for name in Dataset.model_fields}
        fewer = {"images": tuple(map(self.entry, names)), "images_without_truth": (), "unused": ()}
        return Dataset.model_validate(values | fewer)

    def load(self, name: str) -> Example:
        """Read one image and its truth, provided that they are as they were first found."""
        entry = self.entry(name)
        for path in (file_of(self.root / each) for each in (name, entry.truth) if each):
            if not (is_within(path, self.fence) and path.is_file()):
                raise MissingImagesError(
                    f"{path} is missing. If the data has moved, tell flimboard relocate where to."
                )
        source = Source(name, entry.truth, entry.truth_format, entry.key)
        pixels, truth, found = read_source(self.root, source, self.settings)
        if found != entry.digest:
            raise InputError(
                f"{self.root / name} or its truth has changed since the study read it. "
                "Restore it, or run a new study."
            )
        return Example(pixels, truth, self.preprocessing)

    def drawn(self, name: str) -> Array:
        """Read the class map of an image's drawn markers, if they are as they were first found."""
        entry = self.entry(name)
        assert entry.markers
        drawn = read_seeds(self.root / entry.markers, (entry.height, entry.width))
        if digest(drawn.data) != entry.drawn:
            raise InputError(f"{self.root / entry.markers} changed while in use. Start again.")
        return drawn


class Shelf[Made]:
    """What is made of a data set's images. The tasks of one process share the last few."""

    def __init__(self, dataset: Dataset, make: Callable[[Dataset, str], Made], room: int) -> None:
        self.dataset, self._given = dataset, (dataset, make, room)
        self.load = lru_cache(room)(lambda name: make(dataset, name))

    def __reduce__(self) -> tuple[Any, ...]:
        return Shelf, self._given


def read_source(root: Path, source: Source, settings: DataSettings) -> tuple[Array, Truth, str]:
    """Return an image's pixels, its truth, and a digest that changes when either does."""
    path = root / source.image
    pixels = read_pixels(path)
    size = (pixels.shape[0], pixels.shape[1])
    if source.truth and source.truth_format:
        truth = TRUTH_FORMATS[source.truth_format].read(
            root / source.truth, source.key, size, settings
        )
    else:
        truth = Truth(np.empty((0, 4)), np.full(size, UNKNOWN, np.int8))
    # A file counts by its bytes, as JPEG decoders differ between machines; truth by its meaning.
    content = path.read_bytes() if file_of(path) == path else pixels.tobytes()
    classes = b"" if truth.classes is None else truth.classes.data
    return pixels, truth, digest(content, truth.boxes.tolist(), classes)
