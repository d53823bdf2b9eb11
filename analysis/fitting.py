"""FLIM's own part of a study: the tasks that draw markers and fit encoders."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import BinaryIO

import numpy as np
import pandas as pd

from analysis.datasets.appearance import Appearance
from analysis.datasets.dataset import Dataset, Example, Shelf
from analysis.datasets.reading import no_markers
from analysis.datasets.split import Split, split_dataset
from analysis.errors import InputError
from analysis.files import digest
from analysis.manifest import Manifest, Trial
from analysis.scoring import Contender
from analysis.settings import DataSettings, Settings, Tuning
from analysis.storage import load_encoder, read_markers, write_encoder, write_markers
from analysis.tasks import Task, Workers
from analysis.variants import BALANCED, Variant, ratio_value
from analysis.version import VERSION
from flimcore import Array
from flimcore.boxes import Cut
from flimcore.decoders import FITTED
from flimcore.disks import Disks, place_disks
from flimcore.encoder import Encoder, fit_encoder
from flimcore.lazy import Lazy
from flimcore.markers import Markers, markers_of, weight_to_ratio
from flimcore.preprocessing import Intensity
from flimcore.regression import Sample, features_at, fit_readouts, sample_pixels
from flimcore.scribbles import grow_scribbles

# More training images than this are read and encoded again whenever they are needed.
_MOST_IMAGES_HELD = 10


def plan_trials(dataset: Dataset, looks: Sequence[Appearance], settings: Settings) -> list[Trial]:
    """Return a trial for each seed. They share one split, unless each is to have its own."""
    if settings.drawn and not any(entry.markers for entry in dataset.images):
        raise InputError(no_markers(dataset.root, dataset.images[0].name))
    splits = [
        split_dataset(dataset, looks, settings.split_seed + seed, use_list=not settings.resplit)
        for seed in range(settings.seeds if settings.resplit else 1)
    ]
    return [
        plan_trial(dataset, settings, n, splits[n % len(splits)]) for n in range(settings.seeds)
    ]


def plan_trial(dataset: Dataset, settings: Settings, seed: int, split: Split) -> Trial:
    """Name a trial's markers and encoders by all that each depends on."""
    markers = digest(
        VERSION,
        [(e.name, e.digest, e.drawn) for e in map(dataset.entry, split.training)],
        dataset.settings.model_dump(include={"disks", "clusters", "radius"}),
        dataset.preprocessing,
        settings.ratios,
        settings.weighted,
        seed,
    )
    shared = (markers, settings.layers, settings.epsilon, FITTED in settings.decoders)
    encoders = {
        variant.name: f"encoders/{digest(shared, variant, settings.of_variant(variant.name))}.npz"
        for variant in settings.variants
    }
    return Trial(
        dataset=dataset.name,
        seed=seed,
        markers=f"markers/{markers}.parquet",
        encoders=encoders,
        split=split,
    )


def fit_trials(folder: Path, plan: Manifest, workers: Workers) -> None:
    """Draw each trial's disks and the markers of every ratio, then fit its encoders."""
    settings, drawings, fits = plan.flim, [], []
    for dataset in plan.datasets:
        trials = [trial for trial in plan.trials if trial.dataset == dataset.name]
        names = {name for trial in trials for name in trial.split.training}
        shelf = Shelf(dataset.only(names), Dataset.load, _MOST_IMAGES_HELD)
        for trial in trials:
            markers, given = folder / trial.markers, (shelf, settings, trial.seed)
            drawings.append(Task(markers, partial(_draw, *given, trial.split.training)))
            fits += [
                Task(folder / trial.encoders[each.name], partial(_fit, *given, markers, each))
                for each in settings.variants
            ]
    workers.run("Drawing markers", drawings)
    workers.run("Fitting encoders", fits)


def contenders_of(
    folder: Path, dataset: Dataset, settings: Settings, trial: Trial
) -> dict[str, Callable[[], Contender]]:
    """Return, for each variant, a way to get its fitted encoder that is ready to be scored."""
    return {
        name: partial(
            _contender,
            folder / file,
            _intensity(dataset, settings, name),
            _cut(settings, trial, name),
        )
        for name, file in trial.encoders.items()
    }


def _contender(encoder: Path, intensity: Intensity, cut: Cut) -> Contender:
    return Contender(load_encoder(encoder), intensity, cut)


def own_tables(run: object) -> dict[str, pd.DataFrame]:
    """The shared tables say all that a FLIM study finds."""
    return {}


def _intensity(dataset: Dataset, settings: Settings, variant: str) -> Intensity:
    return settings.of_variant(variant).intensity or dataset.preprocessing.intensity


def _cut(settings: Settings, trial: Trial, variant: str) -> Cut:
    own, split = settings.of_variant(variant), trial.split
    return own.cut(split.box_floor if own.box_floor is None else own.box_floor, split.object_side)


def labelled_pixels(
    dataset: Dataset, examples: Iterable[Example], markers: Mapping[str, Markers], seed: int
) -> list[Markers]:
    """Return the pixels that a fitted decoder learns from: the truth's, or else the markers'."""
    rng = np.random.default_rng([seed, 2])
    maps = (
        example.classes if dataset.entry(name).truth else own.as_map(example.pixels.shape)
        for example, (name, own) in zip(examples, markers.items(), strict=True)
    )
    return [sample_pixels(classes, rng, len(markers)) for classes in maps]


def with_readouts(encoder: Encoder, sample: Sample, tuning: Tuning, source: Path) -> Encoder:
    """Return the encoder with a fitted decoder for every layer."""
    assert tuning.ridge is not None
    require_both_classes([sample], f"training images of {source}")
    numbers = range(1, len(encoder.blocks) + 1)
    return fit_readouts(encoder, sample, tuning.ridge, tuning.balance or 0, numbers)


def bot_disks(
    examples: Iterable[Example], settings: DataSettings, seed: int, *, explain: bool = False
) -> Iterator[tuple[Disks, Array]]:
    """Yield each training image's disks and class map. A seed always gives the same ones."""
    rng = np.random.default_rng([seed, 0])
    for example in examples:
        disks = place_disks(
            example.image,
            example.classes,
            rng,
            count=settings.disks,
            clusters=settings.clusters,
            radius=settings.radius,
            explain=explain,
        )
        yield disks, example.classes


def require_both_classes(markers: Sequence[Markers | Sample], source: str) -> None:
    """Refuse markers from which nothing can be told apart."""
    marked = {bool(kind) for each in markers for kind in np.unique(each.is_object)}
    for kind, name in ((True, "object"), (False, "background")):
        if kind not in marked:
            raise InputError(f"The {source} have no {name}. Mark both classes.")


def _draw(
    shelf: Shelf[Example], settings: Settings, seed: int, names: Sequence[str], file: BinaryIO
) -> None:
    dataset = shelf.dataset
    if settings.drawn:
        markers, radii = [markers_of(dataset.drawn(name)) for name in names], [-1] * len(names)
        require_both_classes(markers, f"markers of {dataset.root}")
    else:
        placed = bot_disks(map(shelf.load, names), dataset.settings, seed)
        disks, classes = zip(*placed, strict=True)
        markers, radii = [each.markers for each in disks], [each.radius for each in disks]
    by_ratio = {}
    for ratio in dict.fromkeys((BALANCED, *settings.ratios)):
        value = float(ratio_value(ratio))
        if settings.weighted:
            by_ratio[ratio] = weight_to_ratio(markers, value)
        else:
            # A generator for each ratio keeps its scribbles the same in any company.
            rng = np.random.default_rng([seed, 1])
            by_ratio[ratio] = grow_scribbles(disks, classes, value, rng)
    write_markers(file, names, radii, by_ratio)


def _fit(
    shelf: Shelf[Example],
    settings: Settings,
    seed: int,
    markers: Path,
    variant: Variant,
    file: BinaryIO,
) -> None:
    dataset, ratio = shelf.dataset, variant.ratio or BALANCED
    disks, scribbles = read_markers(markers, BALANCED), read_markers(markers, ratio)
    weighted_to = settings.weighted_to(variant)
    intensity = _intensity(dataset, settings, variant.name)
    images = Lazy(lambda name: shelf.load(name).prepared(intensity), list(disks))
    fitted, by_layer = FITTED in settings.decoders, []
    pixels = labelled_pixels(dataset, map(shelf.load, disks), disks, seed) if fitted else []
    encoder = fit_encoder(
        list(images) if len(images) <= _MOST_IMAGES_HELD else images,
        list((disks if variant.detached else scribbles).values()),
        list(scribbles.values()),
        architecture=settings.layers,
        normalization=variant.normalization,
        epsilon=settings.epsilon,
        ratio=float(ratio_value(weighted_to)) if weighted_to else None,
        seed=seed,
        on_layer=(lambda layers: by_layer.append(features_at(layers, pixels))) if fitted else None,
    )
    if fitted:
        sample, tuning = Sample.of(pixels, by_layer), settings.of_variant(variant.name)
        encoder = with_readouts(encoder, sample, tuning, dataset.root)
    write_encoder(file, encoder)
