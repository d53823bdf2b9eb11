"""Random search for the thresholds, on frames that their models did not learn from."""

from collections.abc import Sequence

import numpy as np
from numpy.random import Generator

from analysis.methods.lesions.points import Outputs, credit
from flimcore import Array

_FRAME_DRAWS, _POINT_DRAWS = 20_000, 300
_APART = (0.1, 1.5)


def frame_thresholds(best: Array, truth: Array, rng: Generator) -> Array:
    """Return a threshold for each size's ``best`` logit, with the fewest frames wrong."""
    draws = _draws(best, _FRAME_DRAWS, rng)
    errors = np.zeros(len(draws), int)
    for own, has_lesion in zip(best, truth, strict=True):
        errors += (own >= draws).any(axis=1) != has_lesion
    return _typical(draws[errors == errors.min()])


def point_thresholds(
    flagged: Sequence[tuple[Outputs, Array]], rng: Generator
) -> tuple[Array, float]:
    """Return thresholds, and how far apart points must be, with the fewest false and missed.

    It is given the outputs and the true boxes of the frames that count as positive.
    """
    best = np.array([outputs.best for outputs, _ in flagged])
    draws = np.column_stack([_draws(best, _POINT_DRAWS, rng), rng.uniform(*_APART, _POINT_DRAWS)])
    errors = np.zeros(len(draws), int)
    for outputs, boxes in flagged:
        for number, draw in enumerate(draws):
            hits = credit(outputs.points(draw[:-1], draw[-1]), boxes)
            errors[number] += len(hits) + len(boxes) - 2 * hits.sum()
    *thresholds, apart = _typical(draws[errors == errors.min()])
    return np.array(thresholds), float(apart)


def _draws(best: Array, count: int, rng: Generator) -> Array:
    """Draw each size's thresholds from among, and a little beyond, the frames' best logits."""
    columns = [np.quantile(own, rng.random(count)) for own in best.T]
    return np.transpose(columns) + rng.normal(0, 0.1 * best.std() + 1e-3, (count, best.shape[1]))


def _typical(ties: Array) -> Array:
    """Return the draw nearest to the middle of those that did equally well."""
    return ties[np.abs(ties - np.median(ties, axis=0)).sum(axis=1).argmin()]
