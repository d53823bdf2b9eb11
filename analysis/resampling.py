"""Metrics under reweighted images, for intervals and folds that respect patients."""

from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cache

import numpy as np
import pandas as pd
from scipy import sparse

from analysis.datasets.dataset import Entry
from analysis.metrics import AP_PERCENTS, average_precision, f2_score
from analysis.run import Run
from flimcore import Array

REWEIGHTED = ("f2_50", "f2_75", "ap_50", "ap_75", "mean_ap", "dice")
REPLICATES = 500

_RESULT = ["seed", "variant", "layer"]


def units_of(entries: Sequence[Entry]) -> Array:
    """Return a number for each image's independent unit: its patient, or else the image itself."""
    return pd.factorize(np.array([entry.patient or f"/{entry.name}" for entry in entries]))[0]


def scored_units(run: Run, dataset: str) -> tuple[Array, Array]:
    """Return the units that some seed scores: those with an object, and those with none."""
    entries = run.manifest.dataset(dataset).images
    trials = [trial for trial in run.manifest.trials if trial.dataset == dataset]
    names = {name for trial in trials for name in trial.split.scored}
    units, scored = units_of(entries), np.array([entry.name in names for entry in entries])
    with_objects = np.unique(units[scored & np.array([bool(entry.boxes) for entry in entries])])
    return with_objects, np.setdiff1d(units[scored], with_objects)


def image_weights(entries: Sequence[Entry], replicates: int, rng: np.random.Generator) -> Array:
    """Return Bayesian bootstrap weights as ``(1 + replicates, images)``; the first row is ones.

    A patient's images share one weight. Unlike counts, weights never drop all objects.
    """
    units = units_of(entries)
    draws = rng.exponential(size=(replicates, units.max() + 1))
    return np.vstack([np.ones(len(entries)), draws[:, units]])


def weighted_means(values: Array, weights: Array) -> Array:
    """Return the mean of the values that are not NaN, for each row of weights."""
    known = ~np.isnan(values)
    if not known.any():
        return np.full(len(weights), np.nan)
    return weights[:, known] @ values[known] / weights[:, known].sum(axis=1)


def reweighted(
    run: Run, results: pd.DataFrame, weights: Array, names: Collection[str] = REWEIGHTED
) -> dict[str, Array]:
    """Return metrics as ``(rows of weights, results)``, for weights over a data set's images.

    ``results`` are rows of the run's metrics, all of one data set and decoder.
    """
    key = {name: results[name].iloc[0] for name in ("dataset", "decoder")}
    all_images = pd.Index(list(run.manifest.dataset(key["dataset"]).entries))
    images, detections = run.image_scores(**key), run.detections(**key)
    scored, found = (table.groupby(_RESULT).indices for table in (images, detections))
    # Plain arrays, with numbers for the images' names, are far quicker to cut into results.
    by_image, by_box = (
        {str(name): table[name].to_numpy() for name in table.select_dtypes("number")}
        | {"image": all_images.get_indexer(pd.Index(table["image"]))}
        for table in (images, detections)
    )
    values = []
    for result in results[_RESULT].itertuples(index=False, name=None):
        own = {name: column[scored[result]] for name, column in by_image.items()}
        boxes = {name: column[found.get(result, [])] for name, column in by_box.items()}
        values.append(weighted_metrics(own, boxes, weights[:, own["image"]], names))
    # Rounding lets sums that differ only in their order tie.
    return {name: np.column_stack([each[name] for each in values]).round(12) for name in names}


def weighted_metrics(
    images: Mapping[str, Array],
    detections: Mapping[str, Array],
    weights: Array,
    names: Collection[str] = REWEIGHTED,
) -> dict[str, Array]:
    """Return one result's pooled metrics for each row of weights over its ``images``.

    Both tables are given as arrays by column.
    """
    order = np.argsort(-detections["score"], kind="stable")
    sources = pd.Index(images["image"]).get_indexer(pd.Index(detections["image"]))[order]
    objects, found = (weights @ images[name] for name in ("objects", "detections"))

    def hit_places(percent: int) -> Array:
        return np.flatnonzero(detections[f"match_{percent}"][order] >= 0)

    def f2(percent: int) -> Array:
        return f2_score(weights[:, sources[hit_places(percent)]].sum(axis=1), found, objects)

    @cache
    def ap(percent: int) -> Array:
        places = hit_places(percent)
        # Only the precision at hits bears on AP, so boxes are counted in runs that end at one.
        runs = np.searchsorted(places, np.arange(len(sources)))
        counts = sparse.csr_array(
            (np.ones(len(runs)), (runs, sources)), (len(places) + 1, weights.shape[1])
        )
        taken = (counts @ weights.T).T.cumsum(axis=1)[:, :-1]
        hits = weights[:, sources[places]].cumsum(axis=1)
        totals = (np.where(each > 0, each, 1) for each in (taken, objects[:, None]))
        return average_precision(*(hits / total for total in totals))

    recipes: dict[str, Callable[[], Array]] = {
        "f2_50": lambda: f2(50),
        "f2_75": lambda: f2(75),
        "ap_50": lambda: ap(50),
        "ap_75": lambda: ap(75),
        "mean_ap": lambda: np.mean([ap(percent) for percent in AP_PERCENTS], axis=0),
        "dice": lambda: weighted_means(images["dice"], weights),
    }
    return {name: recipes[name]() for name in names}
