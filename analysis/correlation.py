"""Does separability foretell the decoder's score? Spearman's ρ over a run's results."""

from collections.abc import Iterator
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import rankdata

from analysis.resampling import REPLICATES, image_weights, reweighted, weighted_means
from analysis.run import Run
from analysis.scoring import where
from analysis.separability import MEASURES
from analysis.terms import ENOUGH_IMAGES, NO_RELATION, TOO_FEW
from flimcore import Array

_PREDICTORS = (
    *(f"{place}_{name}" for place in ("feature", "projection") for name in MEASURES),
    "kernel_angle",
    "nearest_kernel_angle",
)

_LEAST_POINTS = 5


def predictors(table: pd.DataFrame) -> list[str]:
    """Return the measures that a separability table has. Only FLIM has kernels."""
    return [name for name in _PREDICTORS if name in table]


def correlate(run: Run, table: pd.DataFrame) -> pd.DataFrame:
    """Return ρ of each measure in a separability table with each metric, by data set and decoder.

    A point is one layer of one encoder: its mean measure over the table's images, and its
    metric over all scored images. ρ is given over all layers, and within each.
    """
    rows = []
    for dataset, decoder in product(table["dataset"].unique(), run.manifest.settings.decoders):
        own = table[table["dataset"] == dataset]
        rng = np.random.default_rng(0)
        measures, metrics = _replicates(run, own, decoder, rng)
        images = own["image"].nunique()
        key = {"method": run.manifest.method, "dataset": dataset, "decoder": decoder}
        counts = {"images": images, "seeds": own["seed"].nunique()}
        rows += [
            key | row | counts | {"exploratory": images < ENOUGH_IMAGES}
            for row in relations(measures, metrics, rng, run.manifest.settings.scored_layers[0])
        ]
    return pd.DataFrame(rows)


def relations(
    measures: dict[str, Array], metrics: dict[str, Array], rng: np.random.Generator, first: int = 1
) -> Iterator[dict[str, Any]]:
    """Yield ρ and its 95% interval for arrays of shape ``(replicates, seeds, variants, layers)``.

    The first replicate is the data, and the others have their images reweighted. On top of
    that, each draws seeds, then encoders within a seed, keeping an encoder's layers together.
    ``first`` is the number of the first layer.
    """
    replicates, seeds, variants, layers = next(iter(measures.values())).shape
    drawn_seeds = rng.integers(seeds, size=(replicates, seeds, 1))
    drawn_variants = rng.integers(variants, size=(replicates, seeds, variants))
    drawn_seeds[0, :, 0], drawn_variants[0] = np.arange(seeds), np.arange(variants)
    draw = (np.arange(replicates)[:, None, None], drawn_seeds, drawn_variants)
    scopes = {"all": slice(None)} | {str(first + n): slice(n, n + 1) for n in range(layers)}
    for (layer, scope), measure, metric in product(scopes.items(), measures, metrics):
        x, y = (
            v[draw][..., scope].reshape(replicates, -1)
            for v in (measures[measure], metrics[metric])
        )
        points = int((~np.isnan(x[0] + y[0])).sum())
        rho = spearman(x, y)
        row = {"layer": layer, "measure": measure, "metric": metric, "points": points}
        if points < _LEAST_POINTS or np.isnan(rho[0]):
            yield row | {"rho": np.nan, "low": np.nan, "high": np.nan, "relation": TOO_FEW}
            continue
        # A replicate in which one side is constant shows no relation.
        low, high = np.quantile(np.nan_to_num(rho[1:]), [0.025, 0.975])
        relation = "positive" if low > 0 else "negative" if high < 0 else NO_RELATION
        yield row | {"rho": rho[0], "low": low, "high": high, "relation": relation}


def spearman(x: Array, y: Array) -> Array:
    """Return ρ for each row, over the columns where neither is NaN; NaN if one is constant."""
    known = ~np.isnan(x + y)
    middle = (known.sum(axis=1, keepdims=True) + 1) / 2
    x, y = ((rankdata(np.where(known, v, np.inf), axis=1) - middle) * known for v in (x, y))
    scale = np.sqrt((x * x).sum(axis=1) * (y * y).sum(axis=1))
    return (x * y).sum(axis=1) / np.where(scale > 0, scale, np.nan)


def _replicates(
    run: Run, table: pd.DataFrame, decoder: str, rng: np.random.Generator
) -> tuple[dict[str, Array], dict[str, Array]]:
    """Return every result's measures and metrics, under one set of reweightings of the images."""
    dataset, settings = run.manifest.dataset(table["dataset"].iloc[0]), run.manifest.settings
    weights = image_weights(dataset.images, REPLICATES, rng)
    names = pd.Index(list(dataset.entries))
    results = where(run.metrics, dataset=dataset.name, decoder=decoder)
    key = ["seed", "variant", "layer"]
    groups = table.groupby(key)
    means, measured = [], predictors(table)
    for result in results[key].itertuples(index=False, name=None):
        rows = groups.get_group(result)
        own = weights[:, names.get_indexer(pd.Index(rows["image"]))]
        means.append([weighted_means(rows[name].to_numpy(), own) for name in measured])
    # Rounding lets sums that differ only in their order tie.
    measures = dict(zip(measured, np.transpose(means, (1, 2, 0)).round(12), strict=True))
    shape = (len(weights), settings.seeds, len(settings.variants), len(settings.scored_layers))
    return (
        {name: values.reshape(shape) for name, values in measures.items()},
        {name: values.reshape(shape) for name, values in reweighted(run, results, weights).items()},
    )
