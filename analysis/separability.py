"""How well object and background cells are told apart, in features or in a projection.

Each measure weighs the two classes equally. Cells that are near in the image see the same
pixels and are near copies, so none is ever judged by another within ``gap`` cells of it.
"""

from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from analysis.projection.pca import principal_plane
from flimcore import BACKGROUND, OBJECT, Array

MEASURES = ("neighbourhood_hit", "silhouette", "fisher_ratio", "probe_auc")
CLASS_SAMPLE = 300
HIT_NEIGHBOURS = 10

_FOLDS = 4
_SHRINKAGE = 0.05
_REPLICATES = 200


@dataclass(frozen=True)
class Estimate:
    """A value with its 95% interval. All are NaN where there is too little to measure."""

    value: float = np.nan
    low: float = np.nan
    high: float = np.nan


def separability(
    features: Array, classes: Array, *, gap: int = 2, seed: int = 0
) -> dict[str, Estimate]:
    """Measure ``(rows, columns, channels)`` features against a class map of the same cells.

    The measures use a seeded sample of up to `CLASS_SAMPLE` cells of each class. Intervals come
    from a Bayesian bootstrap of square blocks of cells. By chance the neighbourhood hit and
    the AUC are 0.5, and the others 0.
    """
    rng = np.random.default_rng(seed)
    samples = [
        rng.permutation(np.flatnonzero(classes == label))[:CLASS_SAMPLE]
        for label in (OBJECT, BACKGROUND)
    ]
    if min(map(len, samples)) < 2:
        return dict.fromkeys(MEASURES, Estimate())
    cells = np.column_stack(np.unravel_index(np.concatenate(samples), classes.shape))
    is_object = np.arange(len(cells)) < len(samples[0])
    points = features[cells[:, 0], cells[:, 1]].astype(float)
    apart = cdist(cells, cells, "chebyshev") > gap
    distances = cdist(points, points)
    blocks = np.unique(cells // (2 * gap + 1), axis=0, return_inverse=True)[1].ravel()
    draws = rng.exponential(size=(_REPLICATES, blocks.max() + 1))[:, blocks]
    weights = np.vstack([np.ones(len(cells)), draws])
    for own in (is_object, ~is_object):
        weights[:, own] /= weights[:, own].mean(axis=1, keepdims=True)
    voters = balanced_voters(apart, is_object, rng)
    hits = neighbourhood_hits(distances, is_object, voters, weights)
    placements = probe_placements(points, is_object, apart, _strips(cells, is_object))
    auc = _balanced_mean(np.broadcast_to(placements, weights.shape), is_object, weights)
    replicates = {
        "neighbourhood_hit": _balanced_mean(hits, is_object, weights),
        "silhouette": _balanced_mean(
            silhouettes(distances, is_object, apart, weights), is_object, weights
        ),
        "fisher_ratio": fisher_ratios(points, is_object, weights),
        # Each class's mean placement is the whole AUC, so their errors add up (DeLong, 1988).
        "probe_auc": np.clip(2 * auc - auc[0], 0, 1),
    }
    return {name: _estimate(replicates[name]) for name in MEASURES}


def balanced_voters(allowed: Array, is_object: Array, rng: np.random.Generator) -> Array:
    """Thin each row of allowed cells at random, until it has as many of one class as the other."""
    parts = [allowed & own for own in (is_object, ~is_object)]
    counts = [np.maximum(part.sum(axis=1, keepdims=True), 1) for part in parts]
    fewest = np.minimum(*(part.sum(axis=1, keepdims=True) for part in parts))
    turned = [(p.cumsum(axis=1) + rng.integers(n)) % n for p, n in zip(parts, counts, strict=True)]
    return (parts[0] & (turned[0] < fewest)) | (parts[1] & (turned[1] < fewest))


def neighbourhood_hits(distances: Array, is_object: Array, voters: Array, weights: Array) -> Array:
    """Return the share of each cell's nearest voters that have its class, by row of weights.

    Voters at the distance of the last neighbour share its vote, so ties favour no class.
    """
    distances = np.where(voters, distances, np.inf)
    neighbours = np.minimum(voters.sum(axis=1) // 2, HIT_NEIGHBOURS)
    reach = np.sort(distances, axis=1)[np.arange(len(distances)), np.maximum(neighbours - 1, 0)]
    nearer, level = distances < reach[:, None], distances == reach[:, None]
    votes = nearer + level * ((neighbours - nearer.sum(axis=1)) / level.sum(axis=1))[:, None]
    own, other = _class_sums(votes, is_object, weights)
    return _divide(own, own + other)


def silhouettes(distances: Array, is_object: Array, allowed: Array, weights: Array) -> Array:
    """Return each cell's silhouette (Rousseeuw, 1987) among allowed cells, by row of weights."""
    totals, counts = (
        _class_sums(each, is_object, weights) for each in (distances * allowed, allowed)
    )
    own, other = map(_divide, totals, counts, strict=True)
    return (other - own) / np.maximum(np.maximum(own, other), np.finfo(float).tiny)


def _class_sums(pairs: Array, is_object: Array, weights: Array) -> tuple[Array, Array]:
    """Return each cell's weighted sum over partners of its own class, and of the other."""
    objects, background = (weights[:, own] @ pairs[:, own].T for own in (is_object, ~is_object))
    return np.where(is_object, objects, background), np.where(is_object, background, objects)


def fisher_ratios(points: Array, is_object: Array, weights: Array) -> Array:
    """Return |μ₁ − μ₀|² over the two classes' summed variances, for each row of weights."""
    means, variance = [], np.zeros(len(weights))
    for own in (is_object, ~is_object):
        shares = weights[:, own] / weights[:, own].sum(axis=1, keepdims=True)
        origin = points[own][0]  # Measured from one of them, equal points have no variance.
        offsets = points[own] - origin
        shift = shares @ offsets
        variance += shares @ np.square(offsets).sum(axis=1) - np.square(shift).sum(axis=1)
        means.append(origin + shift)
    return _divide(np.square(means[0] - means[1]).sum(axis=1), variance)


def probe_placements(points: Array, is_object: Array, allowed: Array, folds: Array) -> Array:
    """Return the share of the other class in its fold that a linear probe ranks each cell past.

    The mean of these over a class is the fold's AUC. The probe is a linear discriminant,
    fitted to the cells that are allowed for every cell of the fold.
    """
    placements = np.full(len(points), np.nan)
    deviations = points.std(axis=0)
    points = (points - points.mean(axis=0)) / np.where(deviations > 0, deviations, 1)
    for fold in np.unique(folds):
        test = folds == fold
        train = allowed[test].all(axis=0)
        objects, background = test & is_object, test & ~is_object
        sizes = (train & is_object).sum(), (train & ~is_object).sum()
        if min(sizes) < 2 or not (objects.any() and background.any()):
            continue
        probe = LinearDiscriminantAnalysis("lsqr", shrinkage=_SHRINKAGE, priors=[0.5, 0.5])
        # With no spread within the classes there is no discriminant, but the means still differ.
        axis = probe.fit(points[train], is_object[train]).coef_[0]
        scores = (points * (axis if axis.any() else probe.means_[1] - probe.means_[0])).sum(axis=1)
        wins = (1 + np.sign(scores[objects, None] - scores[background])) / 2
        placements[objects], placements[background] = wins.mean(axis=1), wins.mean(axis=0)
    return placements


def _strips(cells: Array, is_object: Array) -> Array:
    """Cut each class into folds of equal size, across the direction in which it is longest."""
    folds = np.empty(len(cells), int)
    for own in (is_object, ~is_object):
        along = principal_plane(cells[own])[:, 0]
        folds[own] = along.argsort().argsort() * _FOLDS // len(along)
    return folds


def _balanced_mean(values: Array, is_object: Array, weights: Array) -> Array:
    known = ~np.isnan(values[0])
    means = [
        _divide((weights * values)[:, own].sum(axis=1), weights[:, own].sum(axis=1))
        for own in (known & is_object, known & ~is_object)
    ]
    return (means[0] + means[1]) / 2


def _estimate(replicates: Array) -> Estimate:
    """Take the first replicate, of equal weights, for the value."""
    return Estimate(float(replicates[0]), *np.quantile(replicates[1:], [0.025, 0.975]).tolist())


def _divide(top: Array, bottom: Array) -> Array:
    return top / np.where(bottom > 0, bottom, np.nan)
