"""Drawing markers on a folder's images. Each stroke goes straight to the image's seeds file."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Annotated, Literal

import cv2
import numpy as np
from filelock import FileLock
from pydantic import Field

from analysis.datasets.appearance import appearance_of
from analysis.datasets.images import read_pixels
from analysis.datasets.intensity import choose_preprocessing, profile_of
from analysis.datasets.layout import Layout, find_layout
from analysis.datasets.seeds import read_seeds, seeds_names, seeds_text
from analysis.datasets.volumes import file_of
from analysis.drilldown.pictures import levels
from analysis.errors import InputError
from analysis.files import Stamp, atomic, is_within, stamp, write_new
from analysis.models.model import Model
from analysis.models.training import train_layout
from analysis.settings import DataSettings, ModelSettings, Record
from analysis.tasks import Workers
from flimcore import BACKGROUND, OBJECT, UNKNOWN, Array

# Suggestions come from this many images, spread evenly over the folder.
_LOOKED_AT = 120
_Coordinate = Annotated[float, Field(ge=-1e5, le=1e5)]


class Stroke(Record):
    """A brush drawn along ``(x, y)`` points: 1 for object, 0 for background, -1 to erase."""

    image: str
    label: Literal[1, 0, -1]
    radius: Annotated[float, Field(gt=0, le=2000)]
    points: Annotated[list[tuple[_Coordinate, _Coordinate]], Field(min_length=1)]


@dataclass(frozen=True, eq=False)
class Change:
    """The pixels that a stroke changed, as flat indices, with what they held before."""

    image: str
    pixels: Array
    before: Array


class Easel:
    """A folder of images, open for drawing. Markers go to ``marker_folder``, or its ``markers``."""

    def __init__(
        self, root: Path, marker_folder: Path | None = None, fence: Sequence[Path] | None = None
    ) -> None:
        self.root, self.fence = root, fence
        self.marker_folder = marker_folder or root / "markers"
        layout = find_layout(root, marker_folder, fence)
        if layout.marker_problems:
            raise InputError(layout.marker_problems[0])
        self._sources = layout.sources
        self.names = [source.image for source in self._sources]
        if not self.names:
            raise InputError(f"{root} holds no image that can be read. Try flimboard check.")
        new = seeds_names(self.names)
        self._files = {
            s.image: root / s.markers if s.markers else self.marker_folder / new[s.image]
            for s in self._sources
        }
        self._counts: dict[Stamp, Array] = {}
        self._found = set(self.marked())
        owners: dict[Path, str] = {}
        for name, file in self._files.items():
            if owners.setdefault(file, name) != name:
                raise InputError(
                    f"{owners[file]} and {name} would share their markers. Rename one."
                )

    @property
    def can_save(self) -> bool:
        """Whether the markers' folder can be written to, or made."""
        folder = self.marker_folder.absolute()
        nearest = next(each for each in (folder, *folder.parents) if each.exists())
        # An administrator may write anywhere, but a folder marked read-only is meant to stay so.
        return os.access(nearest, os.W_OK) and bool(nearest.stat().st_mode & 0o222)

    def copied_to(self, folder: Path) -> Easel:
        """Return an easel that keeps its markers in a folder, which starts with copies of these."""
        names = seeds_names(self.names)
        for name, file in ({} if folder.exists() else self.marked()).items():
            write_new(folder / names[name], file.path.read_bytes())
        return Easel(self.root, folder, self.fence)

    def pixels(self, name: str) -> Array:
        """Return an image's stored values."""
        return _pixels(self.root / name, stamp(file_of(self.root / name)))

    def picture(self, name: str) -> Array:
        """Return an image as 8-bit RGB, its brightest value white."""
        pixels = self.pixels(name)
        rule = choose_preprocessing([profile_of(pixels, name)], DataSettings())
        return levels(rule.picture(pixels))

    def drawn(self, name: str) -> Array:
        """Return the class map of an image's markers."""
        height, width, _ = self.pixels(name).shape
        if not self._files[name].exists():
            return np.full((height, width), UNKNOWN, np.int8)
        return read_seeds(self._files[name], (height, width))

    def marked(self) -> dict[str, Stamp]:
        """Return the images that have a seeds file, each with a value that changes when it does."""
        return {name: stamp(file) for name, file in self._files.items() if file.exists()}

    def marked_pixels(self) -> tuple[int, int]:
        """Return how many pixels are marked as object and as background, over all images."""
        for name, file in (marked := self.marked()).items():
            if file not in self._counts:
                drawn = self.drawn(name)
                self._counts[file] = np.array([(drawn == c).sum() for c in (OBJECT, BACKGROUND)])
        objects, background = sum((self._counts[f] for f in marked.values()), np.zeros(2, int))
        return int(objects), int(background)

    def draw(self, stroke: Stroke) -> Change:
        """Add a stroke to an image's markers, and save them."""
        if stroke.image not in self._files:
            raise InputError(f"{self.root} has no image {stroke.image}.")
        brushed = np.zeros(self.pixels(stroke.image).shape[:2], np.uint8)
        path = np.floor([stroke.points[0], *stroke.points]).astype(np.int32)
        cv2.polylines(brushed, [path], False, 1, max(round(2 * stroke.radius), 1))
        return self._set(stroke.image, np.flatnonzero(brushed), np.array(stroke.label))

    def undo(self, change: Change) -> None:
        """Take a stroke back, leaving what others have drawn elsewhere since."""
        self._set(change.image, change.pixels, change.before)

    def train(self, settings: ModelSettings) -> Model:
        """Return the model that ``flimboard train`` makes of the markers alone."""
        marked = self.marked()
        sources = [
            replace(s, truth=None, truth_format=None, markers=str(marked[s.image].path))
            for s in self._sources
            if s.image in marked
        ]
        drawn = settings.model_copy(update={"markers": "drawn"})
        return train_layout(Layout(self.root, self.fence, sources), drawn, Workers()).model

    def suggestions(self, count: int) -> list[str]:
        """Return unmarked images, each the least like those marked or suggested before it.

        With none marked, the first is the most typical image.
        """
        colours, marked = self._colours, list(self.marked())
        colours |= {name: self._colours_of(name) for name in marked if name not in colours}
        free = [name for name in colours if name not in marked]
        chosen: list[str] = []
        while free and len(chosen) < count:
            if known := [colours[name] for name in marked + chosen]:
                gaps = [np.linalg.norm(known - colours[name], axis=1).min() for name in free]
            else:
                typical = np.median(list(colours.values()), axis=0)
                gaps = [-np.linalg.norm(typical - colours[name]) for name in free]
            chosen.append(free.pop(int(np.argmax(gaps))))
        return chosen

    @cached_property
    def _colours(self) -> dict[str, Array]:
        names = self.names[:: -(-len(self.names) // _LOOKED_AT)]

        def look(name: str) -> Array | None:
            try:
                return self._colours_of(name)
            except InputError, OSError:
                return None  # It is not suggested, and says what is wrong when it is opened.

        looks = Workers().map("Looking", look, names)
        return {name: own for name, own in zip(names, looks, strict=True) if own is not None}

    def _colours_of(self, name: str) -> Array:
        return appearance_of(read_pixels(self.root / name)).colours

    def _set(self, name: str, pixels: Array, labels: Array) -> Change:
        file = self._files[name]
        if not is_within(file, self.fence):
            raise InputError(f"The markers of {name} lie outside the folders that are shared.")
        file.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(file.parent / ".lock"):
            drawn = self.drawn(name)
            change = Change(name, pixels, drawn.flat[pixels])
            # A file from before this visit is kept, since undo lasts only for the visit.
            original = file.with_name(f"{file.name}.original")
            if name in self._found and file.exists() and not original.exists():
                write_new(original, file.read_bytes())
            drawn.flat[pixels] = labels
            if (drawn == UNKNOWN).all():
                file.unlink(missing_ok=True)
            else:
                with atomic(file) as handle:
                    handle.write(seeds_text(drawn).encode())
        return change


@lru_cache(4)
def _pixels(path: Path, _: Stamp) -> Array:
    return read_pixels(path)
