"""FLIM's own part of a study: the tasks that draw markers and fit encoders."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import BinaryIO

import numpy as np

from analysis.datasets.dataset import Dataset
from analysis.datasets.split import Split
from analysis.files import digest
from analysis.manifest import Trial
from analysis.settings import Settings
from analysis.storage import read_markers, write_encoder, write_markers
from analysis.tasks import Task
from analysis.variants import BALANCED, Variant, ratio_value
from analysis.version import VERSION
from flimcore import Array
from flimcore.disks import Disks, place_disks
from flimcore.encoder import fit_encoder
from flimcore.markers import weight_to_ratio
from flimcore.scribbles import grow_scribbles


def plan_trial(dataset: Dataset, settings: Settings, seed: int, split: Split) -> Trial:
    """Name a trial's markers and encoders by all that each depends on."""
    markers = digest(
        VERSION,
        [(name, dataset.entries[name].digest) for name in split.training],
        dataset.settings,
        dataset.preprocessing,
        settings.ratios,
        settings.ratio_mode,
        seed,
    )
    encoders = {
        variant.name: f"encoders/{digest(markers, variant, settings.layers, settings.epsilon)}.npz"
        for variant in settings.variants
    }
    return Trial(
        dataset=dataset.name,
        seed=seed,
        markers=f"markers/{markers}.parquet",
        encoders=encoders,
        split=split,
    )


def marker_task(folder: Path, dataset: Dataset, settings: Settings, trial: Trial) -> Task:
    """Return the task that draws a trial's disks, and from them the markers of every ratio."""
    return Task(folder / trial.markers, partial(_draw, dataset, settings, trial))


def encoder_tasks(folder: Path, dataset: Dataset, settings: Settings, trial: Trial) -> list[Task]:
    """Return the tasks that fit a trial's encoders, once its markers are drawn."""
    fit = partial(_fit, folder / trial.markers, dataset, settings, trial.seed)
    return [Task(folder / trial.encoders[v.name], partial(fit, v)) for v in settings.variants]


def trial_disks(
    dataset: Dataset, trial: Trial, *, explain: bool = False
) -> Iterator[tuple[Disks, Array]]:
    """Yield each training image's disks and class map. A trial always gets the same ones."""
    own, rng = dataset.settings, np.random.default_rng([trial.seed, 0])
    for name in trial.split.training:
        example = dataset.load(name)
        disks = place_disks(
            example.image,
            example.classes,
            rng,
            count=own.disks,
            clusters=own.clusters,
            radius=own.radius,
            explain=explain,
        )
        yield disks, example.classes


def _draw(dataset: Dataset, settings: Settings, trial: Trial, file: BinaryIO) -> None:
    disks, classes = zip(*trial_disks(dataset, trial), strict=True)
    by_ratio = {}
    for ratio in dict.fromkeys((BALANCED, *settings.ratios)):
        value = float(ratio_value(ratio))
        if settings.ratio_mode == "weights":
            by_ratio[ratio] = weight_to_ratio([each.markers for each in disks], value)
        else:
            # A generator for each ratio keeps its scribbles the same in any company.
            rng = np.random.default_rng([trial.seed, 1])
            by_ratio[ratio] = grow_scribbles(disks, classes, value, rng)
    write_markers(file, trial.split.training, [each.radius for each in disks], by_ratio)


def _fit(
    markers: Path, dataset: Dataset, settings: Settings, seed: int, variant: Variant, file: BinaryIO
) -> None:
    ratio = variant.ratio or BALANCED
    disks, scribbles = read_markers(markers, BALANCED), read_markers(markers, ratio)
    encoder = fit_encoder(
        [dataset.load(name).image for name in disks],
        list((disks if variant.detached else scribbles).values()),
        list(scribbles.values()),
        architecture=settings.layers,
        normalization=variant.normalization,
        epsilon=settings.epsilon,
        ratio=float(ratio_value(ratio)) if settings.ratio_mode == "weights" else None,
        seed=seed,
    )
    write_encoder(file, encoder)
