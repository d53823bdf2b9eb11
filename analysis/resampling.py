"""Metrics under reweighted images, for intervals that respect patients."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy import sparse

from analysis.datasets.dataset import Entry
from analysis.metrics import AP_PERCENTS, average_precision, f2_score
from flimcore import Array


def image_weights(entries: Sequence[Entry], replicates: int, rng: np.random.Generator) -> Array:
    """Return Bayesian bootstrap weights as ``(1 + replicates, images)``; the first row is ones.

    A patient's images share one weight. Unlike counts, weights never drop all objects.
    """
    groups = pd.factorize(np.array([entry.patient or f"/{entry.name}" for entry in entries]))[0]
    draws = rng.exponential(size=(replicates, groups.max() + 1))
    return np.vstack([np.ones(len(entries)), draws[:, groups]])


def weighted_means(values: Array, weights: Array) -> Array:
    """Return the mean of the values that are not NaN, for each row of weights."""
    known = ~np.isnan(values)
    if not known.any():
        return np.full(len(weights), np.nan)
    return weights[:, known] @ values[known] / weights[:, known].sum(axis=1)


def weighted_metrics(
    images: pd.DataFrame, detections: pd.DataFrame, weights: Array
) -> dict[str, Array]:
    """Return one result's pooled metrics for each row of weights over its ``images``."""
    detections = detections.sort_values("score", ascending=False, kind="stable")
    sources = pd.Index(images["image"]).get_indexer(pd.Index(detections["image"]))
    objects, found = (weights @ images[name].to_numpy() for name in ("objects", "detections"))
    f2, ap = {}, {}
    for percent in AP_PERCENTS:
        places = np.flatnonzero(detections[f"match_{percent}"].to_numpy() >= 0)
        hits = weights[:, sources[places]]
        f2[percent] = f2_score(hits.sum(axis=1), found, objects)
        # Only the precision at hits bears on AP, so boxes are counted in runs that end at one.
        runs = np.searchsorted(places, np.arange(len(sources)))
        counts = sparse.csr_array(
            (np.ones(len(runs)), (runs, sources)), (len(places) + 1, len(images))
        )
        taken = (counts @ weights.T).T.cumsum(axis=1)[:, :-1]
        hits = hits.cumsum(axis=1)
        ap[percent] = average_precision(hits / taken, hits / objects[:, None])
    return {
        "f2_50": f2[50],
        "f2_75": f2[75],
        "ap_50": ap[50],
        "ap_75": ap[75],
        "mean_ap": np.mean(list(ap.values()), axis=0),
        "dice": weighted_means(images["dice"].to_numpy(), weights),
    }
