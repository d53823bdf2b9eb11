"""A finished run: its tables, encoders, and any image's features."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property, lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from PIL import Image

from analysis.datasets.dataset import Example
from analysis.datasets.images import read_pixels
from analysis.errors import InputError
from analysis.files import Stamp, atomic, locked, read_csv, stamp
from analysis.manifest import MANIFEST, Manifest, read_finished, read_manifest, write_manifest
from analysis.methods import FLIM
from analysis.scoring import Contender
from analysis.steps import steps_of
from analysis.storage import read_markers
from analysis.tasks import Workers
from flimcore import Array
from flimcore.encoder import Encoder
from flimcore.layers import Layer, as_layers
from flimcore.markers import Markers
from flimcore.preprocessing import Preprocessing

METRICS = "metrics.csv"
IMAGE_SCORES = "images.parquet"
DETECTIONS = "detections.parquet"

# More cells than this are thinned for views and projections.
MOST_CELLS = 300_000
# Nine encoders' features of a larger image would take gigabytes.
_MOST_STORED_PIXELS = 2_000_000
_ROW_KEY = ("dataset", "seed", "variant", "layer", "decoder")


@dataclass(frozen=True)
class Space:
    """A feature space: the cells of one image at one layer of one encoder."""

    dataset: str
    image: str
    variant: str
    layer: int
    seed: int = 0


@dataclass(frozen=True, eq=False)
class Run:
    """A run folder. Features that it does not store are computed from the images on demand."""

    folder: Path
    manifest: Manifest
    # Where to keep new projections, if not in the run.
    scratch: Path | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        """Another process opens the folder itself, once for all its tasks."""
        fence = self.manifest.datasets[0].fence
        return _reopened, (stamp(self.folder / MANIFEST), fence, self.scratch)

    @property
    def name(self) -> str:
        """Its folder's name."""
        return self.folder.resolve().name

    @cached_property
    def metrics(self) -> pd.DataFrame:
        """A row for each result."""
        return self._finished(read_csv(self.folder / METRICS).astype({"detached": "boolean"}))

    def result_row(self, **key: object) -> dict[Any, Any]:
        """Return the one row of `metrics` with a key, with None where a cell is empty."""
        row = self._rows[tuple(key[name] for name in _ROW_KEY)]
        return {name: None if pd.isna(value) else value for name, value in row.items()}

    def image_scores(self, **key: object) -> pd.DataFrame:
        """Return a row for each result and scored image, where the columns have these values."""
        return self._table(IMAGE_SCORES, key)

    def detections(self, **key: object) -> pd.DataFrame:
        """Return a row for each detected box, where the columns have these values."""
        return self._table(DETECTIONS, key)

    def contender(self, dataset: str, variant: str, seed: int = 0) -> Contender:
        """Return a variant as it was fitted and scored."""
        loaders = self._loaders(dataset, seed)
        if variant not in loaders:
            raise InputError(f"This run has no variant {variant!r}. It has {', '.join(loaders)}.")
        return loaders[variant]()

    def encoder(self, dataset: str, variant: str, seed: int = 0) -> Encoder:
        """Return a fitted FLIM encoder."""
        if not isinstance(method := self.contender(dataset, variant, seed).method, Encoder):
            raise InputError(f"A run of {self.manifest.method} has no FLIM encoders.")
        return method

    def preprocessing(self, dataset: str, variant: str) -> Preprocessing:
        """Return the rule that prepares images for a variant."""
        intensity = self.contender(dataset, variant).intensity
        return replace(self.manifest.dataset(dataset).preprocessing, intensity=intensity)

    def prepared(self, dataset: str, image: str, variant: str) -> Array:
        """Return an image as a variant's encoders take it."""
        return self._load(dataset, image).prepared(self.preprocessing(dataset, variant).intensity)

    def markers(self, dataset: str, ratio: str, seed: int = 0) -> dict[str, Markers]:
        """Return each training image's markers at a ratio. Those at 1:1 are the disks."""
        return read_markers(self.folder / self.manifest.trial(dataset, seed).markers, ratio)

    def layers(self, dataset: str, image: str, variant: str, seed: int = 0) -> list[Layer]:
        """Return an image's features at every layer of one encoder."""
        method = self.contender(dataset, variant, seed).method
        geometry = method.geometry(self.manifest.dataset(dataset).entry(image).size)
        paths = [self._features_path(dataset, variant, n + 1) for n in range(len(geometry))]
        if (image, seed) != (self.manifest.shown[dataset], 0) or not paths[-1].exists():
            return self._encodings(method, dataset, image, variant)
        return as_layers([np.load(path, mmap_mode="r") for path in paths], geometry)

    def layer(self, space: Space) -> Layer:
        """Return the cells of one space: all of its layer's, or an even share of very many."""
        layers = self.layers(space.dataset, space.image, space.variant, space.seed)
        return layers[space.layer - 1].thinned(MOST_CELLS)

    def spaces(self, dataset: str, image: str, seed: int = 0) -> list[Space]:
        """Return an image's spaces at every variant and scored layer."""
        variants, numbers = self.manifest.settings.variants, self.manifest.settings.scored_layers
        return [Space(dataset, image, v.name, n, seed) for v in variants for n in numbers]

    def shown_spaces(self) -> list[Space]:
        """Return the spaces whose features the run stores."""
        return [space for shown in self.manifest.shown.items() for space in self.spaces(*shown)]

    def picture(self, dataset: str, image: str) -> Array:
        """Return an image as 8-bit RGB."""
        if image != self.manifest.shown[dataset]:
            return self._load(dataset, image).picture
        return self._pictures(self._stored(dataset) / "image.png")

    def classes(self, dataset: str, image: str) -> Array:
        """Return an image's class map."""
        if image != self.manifest.shown[dataset]:
            return self._load(dataset, image).classes
        return np.load(self._stored(dataset) / "classes.npy")

    def store_features(self, workers: Workers) -> None:
        """Store each data set's shown image, its classes, and its features at the first seed."""
        examples = {name: self._load(name, image) for name, image in self.manifest.shown.items()}
        for dataset, example in examples.items():
            with atomic(self._stored(dataset) / "image.png") as file:
                Image.fromarray(example.picture).save(file, "PNG", compress_level=1)
            with atomic(self._stored(dataset) / "classes.npy") as file:
                np.save(file, example.classes)

        def store(job: tuple[str, str]) -> None:
            image = examples[job[0]].prepared(self.preprocessing(*job).intensity)
            for number, layer in enumerate(self.contender(*job).method.encode(image), 1):
                with atomic(self._features_path(*job, number)) as file:
                    np.save(file, np.ascontiguousarray(layer.features))

        variants = [variant.name for variant in self.manifest.settings.variants]
        small = [d for d, each in examples.items() if each.classes.size <= _MOST_STORED_PIXELS]
        workers.map("Storing features", store, [(d, v) for d in small for v in variants])

    def fenced(self, folders: Sequence[Path], scratch: Path | None) -> Run:
        """Return the run, reading images only within some folders."""
        fence = {"fence": tuple(folders)}
        datasets = tuple(dataset.model_copy(update=fence) for dataset in self.manifest.datasets)
        return Run(self.folder, self.manifest.model_copy(update={"datasets": datasets}), scratch)

    def _finished(self, table: pd.DataFrame) -> pd.DataFrame:
        """While a run gains seeds, its tables are replaced a moment before its record."""
        return table[table["seed"] < self.manifest.settings.seeds]

    def _load(self, dataset: str, image: str) -> Example:
        return self._examples(dataset, image)

    @cached_property
    def _examples(self) -> Callable[[str, str], Example]:
        """Views and projections ask for one image many times in a row."""
        return lru_cache(4)(lambda dataset, image: self.manifest.dataset(dataset).load(image))

    @cached_property
    def _encodings(self) -> Callable[..., list[Layer]]:
        """An encoding gives all layers, which are asked for one after another."""
        return lru_cache(2)(lambda method, *image: method.encode(self.prepared(*image)))

    @cached_property
    def _loaders(self) -> Callable[[str, int], dict[str, Callable[[], Contender]]]:
        manifest, folder = self.manifest, self.folder
        return cache(
            lambda name, seed: steps_of(manifest.method).contenders_of(
                folder, manifest.dataset(name), manifest.settings, manifest.trial(name, seed)
            )
        )

    @cached_property
    def _rows(self) -> dict[tuple[object, ...], dict[Any, Any]]:
        rows = self.metrics.to_dict("records")
        return {tuple(row[name] for name in _ROW_KEY): row for row in rows}

    @cached_property
    def _pictures(self) -> Callable[[Path], Array]:
        return lru_cache(4)(lambda path: np.ascontiguousarray(read_pixels(path)))

    @cached_property
    def _tables(self) -> Callable[[str, tuple[tuple[str, object], ...]], pd.DataFrame]:
        def read(name: str, key: tuple[tuple[str, object], ...]) -> pd.DataFrame:
            filters = [(column, "==", value) for column, value in key]
            return self._finished(pd.read_parquet(self.folder / name, filters=filters or None))

        return lru_cache(64)(read)

    def _stored(self, dataset: str) -> Path:
        return self.folder / "features" / dataset

    def _features_path(self, dataset: str, variant: str, layer: int) -> Path:
        name = re.sub(r"\W", "-", variant.replace(":", "to"))
        return self._stored(dataset) / f"{name}-layer{layer}.npy"

    def _table(self, name: str, key: dict[str, object]) -> pd.DataFrame:
        return self._tables(name, tuple(key.items())).copy(deep=False)


def open_run(folder: str | Path) -> Run:
    """Open the run that a study wrote to a folder."""
    if not isinstance(manifest := read_finished(Path(folder)), Manifest):
        raise InputError(
            f"{folder} is a run of {manifest.method}, which has no pixel features or boxes. "
            "flimboard app and flimboard figures open it."
        )
    return Run(Path(folder), manifest)


@lru_cache(2)
def _reopened(record: Stamp, fence: tuple[Path, ...] | None, scratch: Path | None) -> Run:
    run = open_run(record.path.parent)
    return run if fence is None else run.fenced(fence, scratch)


def relocate(run: Run, dataset: str, root: Path) -> Run:
    """Record where a data set now is, once the files there prove to be the run's."""
    moved = run.manifest.dataset(dataset).model_copy(update={"root": root.resolve()})
    moved.load(run.manifest.shown[dataset])
    with locked(run.folder):
        latest = open_run(run.folder).manifest
        datasets = tuple(moved if each.name == dataset else each for each in latest.datasets)
        write_manifest(run.folder, manifest := latest.model_copy(update={"datasets": datasets}))
    return Run(run.folder, manifest)


def find_runs(folder: Path) -> list[Path]:
    """Return the folder itself if it is a run, or else the finished runs in it, newest first."""
    if (folder / MANIFEST).is_file():
        return [folder]
    records = {path.parent: stamp(path) for path in folder.glob(f"*/{MANIFEST}")}
    newest_first = sorted(records, key=lambda run: (-records[run].times[1], run))
    return [run for run in newest_first if _glance(records[run])[1]]


def method_of(folder: Path) -> str:
    """Return a run's method."""
    return _glance(stamp(folder / MANIFEST))[0]


@lru_cache(1024)
def _glance(record: Stamp) -> tuple[str, bool]:
    """Return a run's method, and whether it is finished."""
    try:
        manifest = read_manifest(record.path.parent)
    except InputError:
        return FLIM, True  # A damaged run is listed, and says what is wrong when it is opened.
    return manifest.method, manifest.complete
