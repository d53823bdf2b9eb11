"""Random search for the thresholds, on frames that their models did not learn from."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.random import Generator

from analysis.methods.lesions.points import Outputs, credit
from flimcore import Array

_ROUNDS, _FRAME_DRAWS, _POINT_DRAWS = 5, 4000, 80
_APART = (0.1, 1.5)


def frame_thresholds(best: Array, truth: Array, rng: Generator) -> Array:
    """Return a threshold for each size's ``best`` logit, with the fewest frames wrong."""

    def errors(draws: Array) -> Array:
        wrong = ((own >= draws).any(axis=1) != has for own, has in zip(best, truth, strict=True))
        return sum(wrong, np.zeros(len(draws), int))

    return _search(lambda: _draws(best, _FRAME_DRAWS, rng), errors, rng)


def point_thresholds(
    flagged: Sequence[tuple[Outputs, Array]], rng: Generator
) -> tuple[Array, float]:
    """Return thresholds, and how far apart points must be, with the fewest false and missed.

    It is given the outputs and the true boxes of the frames that count as positive.
    """
    best = np.array([outputs.best for outputs, _ in flagged])

    def draw() -> Array:
        return np.c_[_draws(best, _POINT_DRAWS, rng), rng.uniform(*_APART, _POINT_DRAWS)]

    def error(own: Array) -> int:
        found = ((credit(each.points(own[:-1], own[-1]), boxes), boxes) for each, boxes in flagged)
        return sum(len(hits) + len(boxes) - 2 * hits.sum() for hits, boxes in found)

    *thresholds, apart = _search(draw, lambda draws: np.array(list(map(error, draws))), rng)
    return np.array(thresholds), float(apart)


def _draws(best: Array, count: int, rng: Generator) -> Array:
    """Draw each size's thresholds from among, and a little beyond, the frames' best logits."""
    columns = [np.quantile(own, rng.random(count)) for own in best.T]
    return np.transpose(columns) + rng.normal(0, 0.1 * best.std() + 1e-3, (count, best.shape[1]))


def _search(draw: Callable[[], Array], errors: Callable[[Array], Array], rng: Generator) -> Array:
    """Return the best draw, or the middle one of equals.

    All values are seldom right at once, so later rounds keep about half of the best one's.
    """
    leader = None
    for _ in range(_ROUNDS):
        draws = draw()
        if leader is not None:
            draws = np.vstack([leader, np.where(rng.random(draws.shape) < 0.5, leader, draws)])
        ties = draws[(wrong := errors(draws)) == wrong.min()]
        leader = ties[np.abs(ties - np.median(ties, axis=0)).sum(axis=1).argmin()]
    return np.asarray(leader)
