"""Attention's own part of a study: fitting the fusions, and searching the scored images."""

from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from itertools import product
from pathlib import Path
from typing import BinaryIO

import numpy as np
import pandas as pd

from analysis.datasets.appearance import Appearance
from analysis.datasets.dataset import Dataset, Example, Shelf
from analysis.datasets.split import split_dataset
from analysis.errors import InputError
from analysis.files import digest
from analysis.leaving_out import merit, tally
from analysis.manifest import Manifest, Trial
from analysis.methods.attention import search
from analysis.methods.attention.fusions import FUSIONS, Fusion, Lesson
from analysis.methods.attention.maps import feature_maps
from analysis.methods.attention.model import FusionModel, FusionRecipe
from analysis.methods.attention.scores import SEARCH, search_scores
from analysis.methods.attention.settings import AttentionSettings
from analysis.metrics import match_boxes
from analysis.models.detector import load_model
from analysis.run import Run
from analysis.scoring import Contender
from analysis.settings import DataSettings
from analysis.tasks import Task, Workers
from analysis.version import VERSION
from flimcore.boxes import Cut, detect
from flimcore.layers import Grid, Layer, Saliency

_THRESHOLDS, _PROMINENCES = (0.1, 0.2, 0.35, 0.5, 0.7), (0, 0.9)
# Cuts are tried on maps that are enlarged only so many times.
_TRIAL_STRIDE = 4


def plan_trials(
    dataset: Dataset, looks: Sequence[Appearance], settings: AttentionSettings
) -> list[Trial]:
    """Split a data set in half for each seed, and name its fusions by all that each depends on."""
    _check(dataset)
    own = settings.model_dump(exclude={*DataSettings.model_fields, "seeds", "fusions"})
    trials = []
    for seed in range(settings.seeds):
        split_seed = settings.split_seed + seed * settings.resplit
        split = split_dataset(dataset, looks, split_seed, use_list=False, share="half")
        images = [(entry.name, entry.digest) for entry in map(dataset.entry, split.training)]
        shared = (VERSION, images, dataset.preprocessing, split.box_floor, own, seed)
        files = {name: f"encoders/{digest(shared, name)}.npz" for name in settings.fusions}
        trials.append(Trial(dataset=dataset.name, seed=seed, encoders=files, split=split))
    return trials


def fit_trials(folder: Path, plan: Manifest, workers: Workers) -> None:
    """Fit each trial's fusions, the slowest first, and store them as models."""
    settings, tasks = plan.settings_as(AttentionSettings), []
    for dataset in plan.datasets:
        trials = [trial for trial in plan.trials if trial.dataset == dataset.name]
        shelf = Shelf(dataset, lesson_of, len(dataset.images))
        tasks += [
            Task(folder / trial.encoders[name], partial(_fit, shelf, settings, trial, name))
            for name, trial in product(reversed(settings.fusions), trials)
        ]
    workers.run("Fitting fusions", tasks)


def contenders_of(
    folder: Path, dataset: Dataset, settings: AttentionSettings, trial: Trial
) -> dict[str, Callable[[], Contender]]:
    """Return, for each fusion, a call that loads it."""
    return {name: partial(_contender, folder / file) for name, file in trial.encoders.items()}


def own_tables(run: Run) -> dict[str, pd.DataFrame]:
    """Return the scores of the search."""
    return {SEARCH: search_scores(run)}


def _check(dataset: Dataset) -> None:
    rule = dataset.preprocessing
    if len(rule.channels) not in (1, 3):
        raise InputError(
            f"Attention needs grey or RGB images, but {dataset.root} has {len(rule.channels)} "
            "channels. Choose one or three with --channels."
        )


def lesson_of(dataset: Dataset, name: str) -> Lesson:
    """Return what a fusion learns from, of one image."""
    example = dataset.load(name)
    maps, target = feature_maps(example.image), search.target_of(example.truth, example.image.shape)
    boxes = example.truth.boxes / maps.grid.stride
    return Lesson(maps.features, search.pooled(target, maps.grid), boxes)


def _fit(
    shelf: Shelf[Lesson], settings: AttentionSettings, trial: Trial, name: str, file: BinaryIO
) -> None:
    lessons = list(map(shelf.load, trial.split.training))
    fusion = FUSIONS[name].fit(lessons, settings, trial.seed)
    recipe = FusionRecipe(
        fusion=name,
        preprocessing=shelf.dataset.preprocessing,
        cut=_best_cut(fusion, lessons, trial.split.box_floor),
        blur=settings.blur,
        training_images=trial.split.training,
    )
    file.write(FusionModel(fusion, recipe).to_bytes())


def _best_cut(fusion: Fusion, lessons: Sequence[Lesson], floor: float) -> Cut:
    """Return the cut whose boxes suit the training images best. Otsu's threshold wins a tie."""
    thresholds = (None, *_THRESHOLDS * fusion.is_probability)
    cuts = [Cut(floor, threshold, 0, p) for p, threshold in product(_PROMINENCES, thresholds)]
    tallies = []
    for each in lessons:
        terms = Layer("", fusion.terms(each.maps), Grid().shrunk(_TRIAL_STRIDE))
        saliency, truth = fusion.saliency(terms), _TRIAL_STRIDE * each.boxes
        shape = tuple(_TRIAL_STRIDE * side for side in each.target.shape)
        found = (detect(saliency, shape, cut).boxes for cut in cuts)
        tallies.append([tally(match_boxes(boxes, truth), len(truth)) for boxes in found])
    return cuts[int(merit(np.sum(tallies, axis=0)).argmax())]


@lru_cache(64)
def _contender(path: Path) -> Contender:
    model = load_model(path)
    assert isinstance(model, FusionModel)
    searched = partial(_search, model.recipe.blur)
    return Contender(model, "range", model.recipe.cut, feature_maps, searched)


def _search(blur: float, saliency: Saliency, example: Example) -> dict[str, float]:
    """Count an image's false fixations under each rule, and tell if its centre would hit."""
    height, width, _ = shape = example.pixels.shape
    target = search.target_of(example.truth, shape)
    own, guess = (
        search.false_fixations(path, target)
        for path in (search.fixations(saliency, shape, blur), np.array([[width // 2, height // 2]]))
    )
    return {f"false{rule}": number for rule, number in own.items()} | {
        f"centre_false{rule}": number for rule, number in guess.items()
    }
