"""Reading and checking every file of a folder, once."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np

from analysis.datasets.appearance import Appearance, appearance_of
from analysis.datasets.dataset import SYNTHETIC_NOTICE, Dataset, Entry, read_source
from analysis.datasets.images import read_pixels
from analysis.datasets.intensity import Profile, choose_preprocessing, profile_of
from analysis.datasets.layout import Layout, Source, find_layout
from analysis.datasets.masks import border_share
from analysis.datasets.seeds import read_seeds
from analysis.datasets.truth import MASKS
from analysis.errors import InputError, first_of
from analysis.files import digest
from analysis.settings import DataSettings
from analysis.tasks import Workers
from flimcore import BACKGROUND, OBJECT, UNKNOWN

# Which images to read: those with truth, those with drawn markers, those with either, or all.
type Wanted = Literal["truth", "markers", "either", "all"]

# A stroke may stray a little over an object's edge.
_DISAGREEMENT = 0.02


@dataclass(frozen=True)
class _Reading:
    """What one reading of an image tells."""

    entry: Entry
    profile: Profile
    appearance: Appearance
    labels: tuple[tuple[str, ...], ...]
    on_border: float


@dataclass(frozen=True)
class Inspection:
    """A folder's sound images as a data set, how each looks, and what is wrong with the rest."""

    dataset: Dataset | None
    looks: list[Appearance]
    problems: list[str]

    def sound(self) -> Dataset:
        """Return the data set, unless there is a problem."""
        if self.problems:
            raise first_of(self.problems, "flimboard check lists them all.")
        assert self.dataset
        return self.dataset


def read_dataset(
    root: Path,
    settings: DataSettings | None = None,
    *,
    name: str | None = None,
    workers: Workers | None = None,
    wanted: Wanted = "truth",
    fence: Sequence[Path] | None = None,
) -> tuple[Dataset, list[Appearance]]:
    """Return a folder's data set and how each image looks, or raise its first problem."""
    chosen = settings or DataSettings()
    layout = find_layout(root, chosen.marker_folder, fence)
    found = inspect(layout, chosen, name=name, workers=workers, wanted=wanted)
    return found.sound(), found.looks


def inspect(
    layout: Layout,
    settings: DataSettings,
    *,
    name: str | None = None,
    workers: Workers | None = None,
    wanted: Wanted = "truth",
) -> Inspection:
    """Read the wanted images of a layout, going on past any problem."""
    root, name = layout.root, name or layout.root.resolve().name
    sources = [source for source in layout.sources if _is_wanted(source, wanted)]
    layout.problems += layout.marker_problems if wanted != "truth" else []
    if not sources and not layout.problems:
        layout.problems.append(_nothing_to_read(layout, wanted))

    def read(source: Source) -> tuple[_Reading | None, list[str]]:
        own = Layout(root)
        return _read(own, source, settings, with_markers=wanted != "truth"), own.problems

    results = (workers or Workers()).map(f"Reading {name}", read, sources)
    layout.problems += [problem for _, problems in results for problem in problems]
    readings = [reading for reading, _ in results if reading]
    dataset = None
    with layout.noting():
        if readings:
            dataset = Dataset(
                name=name,
                root=root.resolve(),
                synthetic=(root / SYNTHETIC_NOTICE).exists(),
                settings=settings,
                preprocessing=choose_preprocessing([r.profile for r in readings], settings),
                classes=_classes(root, readings, settings),
                images_without_truth=tuple(s.image for s in layout.sources if not s.truth),
                unused=tuple(layout.unused),
                fence=None if layout.fence is None else tuple(layout.fence),
                images=tuple(reading.entry for reading in readings),
            )
    return Inspection(
        dataset,
        [reading.appearance for reading in readings],
        list(dict.fromkeys(layout.problems)),
    )


def _is_wanted(source: Source, wanted: Wanted) -> bool:
    has = {"truth": source.truth, "markers": source.markers}
    return wanted == "all" or bool(any(has.values()) if wanted == "either" else has[wanted])


def no_markers(root: Path, example: str) -> str:
    """Say that a folder has no drawn markers, and how to get some."""
    return (
        f"{root} has no markers for its images, such as {example}. Draw some on the Draw page of "
        "flimboard app, or put NAME-seeds.txt files in a folder called markers."
    )


def _nothing_to_read(layout: Layout, wanted: Wanted) -> str:
    example = layout.sources[0].image
    if wanted == "markers":
        return no_markers(layout.root, example)
    return (
        f"{layout.root} has no truth for its images, such as {example}. Put masks, Pascal VOC or "
        "YOLO files of the same names in a folder called masks, annotations or labels, or add a "
        "COCO file or a CSV of image,x0,y0,x1,y1, and give the folder that holds both."
    )


def _read(
    notes: Layout, source: Source, settings: DataSettings, with_markers: bool
) -> _Reading | None:
    """Read an image's files. The truth and the markers may each have a problem to note."""
    root, drawn, size = notes.root, None, None
    with notes.noting():
        pixels, truth, content = read_source(root, source, settings)
        size = pixels.shape[:2]
    if with_markers and source.markers:
        with notes.noting():
            height, width = size or read_pixels(root / source.image).shape[:2]
            drawn = read_seeds(root / source.markers, (height, width))
    if notes.problems:
        return None
    marked = 0 if drawn is None else int((drawn != UNKNOWN).sum())
    wrong = 0
    if marked and truth.classes is not None:
        wrong = int((drawn + truth.classes == OBJECT + BACKGROUND).sum())
    entry = Entry(
        name=source.image,
        truth=source.truth,
        truth_format=source.truth_format,
        key=source.key,
        markers=source.markers if marked else None,
        drawn=digest(drawn.data) if marked and drawn is not None else None,
        contradicted=wrong * (wrong > _DISAGREEMENT * marked),
        patient=source.patient if settings.patients else None,
        digest=content,
        height=pixels.shape[0],
        width=pixels.shape[1],
        boxes=truth.boxes.tolist(),
        specks=truth.specks,
    )
    on_border = 0 if truth.classes is None else border_share(truth.classes == OBJECT)
    profile = profile_of(pixels, root / source.image)
    return _Reading(entry, profile, appearance_of(pixels), truth.labels, on_border)


def _classes(root: Path, readings: list[_Reading], settings: DataSettings) -> tuple[str, ...]:
    """Return the classes that the truth has, provided that the chosen ones are among them."""
    labels = {names for reading in readings for names in reading.labels}
    found = tuple(sorted({names[0] for names in labels}, key=lambda name: (len(name), name)))
    shares = [reading.on_border for reading in readings if reading.entry.boxes]
    if not settings.classes and shares and np.mean(np.array(shares) > 0.9) > 0.8:
        raise InputError(
            f"The masks in {root} mark the images' whole borders, so they seem to mark the "
            f"background. Say which value is the object with --classes: 0, or one of "
            f"{', '.join(found[:20])}."
        )
    known = {"0"} if any(reading.entry.truth_format == MASKS for reading in readings) else set()
    known |= {name.casefold() for names in labels for name in names}
    if labels and (strangers := [name for name in settings.classes if name not in known]):
        raise InputError(
            f"The setting classes asks for {strangers[0]!r}, but the truth in {root} has "
            f"{', '.join(found[:20])}."
        )
    return found
