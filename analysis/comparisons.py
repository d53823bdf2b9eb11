"""Whether one encoder really differs from another: paired differences with intervals."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy import stats

from analysis.resampling import REPLICATES, image_weights, reweighted, scored_units
from analysis.run import Run
from analysis.variants import BALANCED, Variant
from flimcore import Array

HIGHER, LOWER, UNCLEAR, TOO_FEW_UNITS = "higher", "lower", "no difference shown", "too few to tell"
LEAST_UNITS = 5
MEAN = "mean"


def against_balanced(variants: Sequence[Variant]) -> list[tuple[str, str]]:
    """Pair each other variant with 1:1, if that is among them."""
    names = [variant.name for variant in variants]
    return [(name, BALANCED) for name in names if name != BALANCED and BALANCED in names]


def against_attached(variants: Sequence[Variant]) -> list[tuple[str, str]]:
    """Pair each detached variant with the attached one of its ratio."""
    attached = {variant.ratio: variant.name for variant in variants if variant.detached is False}
    return [(v.name, attached[v.ratio]) for v in variants if v.detached and v.ratio in attached]


def resampled_scores(run: Run, results: pd.DataFrame, metric: str) -> Array:
    """Return a metric as ``(replicates, results)``; the first replicate is the data.

    ``results`` are rows of the run's metrics, all of one data set and decoder.
    """
    dataset = run.manifest.dataset(results["dataset"].iloc[0])
    weights = image_weights(dataset.images, REPLICATES, np.random.default_rng(0))
    return reweighted(run, results, weights, [metric])[metric]


def compare(
    run: Run, results: pd.DataFrame, scores: Array, pairs: Sequence[tuple[str, str]]
) -> pd.DataFrame:
    """Return each pair's difference in `resampled_scores`, by layer and averaged over layers.

    ``q`` is ``p`` adjusted for the number of rows, by Benjamini and Hochberg's rule.
    """
    dataset = run.manifest.dataset(results["dataset"].iloc[0])
    units, layers = len(scored_units(run, dataset.name)[0]), results["layer"].unique()
    rows = []
    for variant, other in pairs:
        first, second = (scores[:, results["variant"] == name] for name in (variant, other))
        gaps = (first - second).reshape(len(scores), -1, len(layers))
        scopes = {str(layer): gaps[..., place] for place, layer in enumerate(layers)}
        if len(layers) > 1:
            scopes[MEAN] = gaps.mean(axis=2)
        key = {"dataset": dataset.name, "variant": variant, "against": other}
        rows += [key | {"layer": n} | paired_interval(gap, units) for n, gap in scopes.items()]
    table = pd.DataFrame(rows)
    table[["low", "high"]] = table[["low", "high"]].clip(-1, 1)
    verdicts = [table["low"] > 0, table["high"] < 0, table["p"].notna()]
    return table.assign(
        q=stats.false_discovery_control(table["p"]) if units >= LEAST_UNITS else np.nan,
        verdict=np.select(verdicts, [HIGHER, LOWER, UNCLEAR], TOO_FEW_UNITS),
        seeds=results["seed"].nunique(),
        units=units,
    )


def paired_interval(gaps: Array, units: int) -> dict[str, float]:
    """Return the mean of differences of shape ``(replicates, seeds)``, its 95% interval, and p.

    The first replicate is the data; the others have their ``units`` reweighted. The variances
    from seeds and from units are added, and the degrees of freedom are Satterthwaite's. A
    percentile interval would be too short with the handful of seeds that studies have.
    """
    difference, seeds = float(gaps[0].mean()), gaps.shape[1]
    if units < LEAST_UNITS:
        return {"difference": difference, "low": np.nan, "high": np.nan, "p": np.nan}
    freedoms = np.array([max(seeds - 1, 1), units - 1])
    # Bayesian weights give a mean (n - 1) / (n + 1) of its unbiased variance.
    variances = np.array([gaps[0].var(), gaps[1:].mean(axis=1).var() * (units + 1)]) / freedoms
    variances += 1e-24  # Encoders that agree on every image differ by nothing, with p = 1.
    error = np.sqrt(variances.sum())
    freedom = variances.sum() ** 2 / (variances**2 / freedoms).sum()
    reach = float(stats.t.ppf(0.975, freedom) * error)
    return {
        "difference": difference,
        "low": difference - reach,
        "high": difference + reach,
        "p": float(2 * stats.t.sf(abs(difference) / error, freedom)),
    }
