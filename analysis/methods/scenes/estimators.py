"""Diverse Density and EM-DD, as scikit-learn classifiers of bags."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from itertools import islice
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from analysis.errors import InputError
from analysis.methods.scenes.density import Bags, loss_of_bags, loss_of_instances
from analysis.rprop import rprop
from flimcore import Array

type Loss = Callable[[Array], tuple[Array, Array]]
type SomeBags = Sequence[ArrayLike] | Array

# At the start, an instance that is one deviation away in every feature lies at this distance.
_REACH = 4
_FIRST_STEP, _MOST_STEP = 0.1, 0.5
# So many steps tell the promising starts, and pass between two of EM-DD's picks.
_ROUND = 5
_BAGS_AT_ONCE = 200


class DiverseDensity(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Finds points, and scales for the features, near to all positive bags and no negative one.

    The search begins at up to ``starts`` instances of positive bags. It follows ``maxima`` of them
    for some more ``steps``: the best of each bag in turn, since those of one bag tend to meet.
    ``penalty`` holds a concept's scales together, which few bags could not.

    A bag's distance is averaged over the ``kept`` best maxima. By default that is all of them,
    unless the best alone makes under half their errors on the training bags, as one sharp concept
    does among flukes.

    After `fit`, ``points_`` and ``scales_`` have a row for each maximum, the best first, in the
    features' own units. The positive class is the greater one of ``classes_``.
    """

    def __init__(
        self,
        *,
        starts: int = 250,
        maxima: int = 40,
        kept: int | None = None,
        steps: int = 40,
        penalty: float = 0.3,
        random_state: int = 0,
    ) -> None:
        self.starts, self.maxima, self.kept, self.steps = starts, maxima, kept, steps
        self.penalty, self.random_state = penalty, random_state

    def fit(self, bags: SomeBags, labels: ArrayLike) -> Self:
        """Learn from bags, each of shape ``(instances, features)``, and a label for each."""
        given, (self.classes_, kinds) = _checked(bags), np.unique(labels, return_inverse=True)
        if len(self.classes_) != 2 or kinds.shape != (len(given),):
            raise InputError(
                "Give one label for each bag, with both a positive and a negative bag."
            )
        # In a fixed order, neither rounding nor the choice of starts depends on the given one.
        given = [bag[np.lexsort(bag.T)] for bag in given]
        order = sorted(range(len(given)), key=lambda n: (kinds[n], given[n].tobytes()))
        raw, positive = Bags.of([given[n] for n in order]), kinds[order] == 1
        self.mean_, spread = raw.instances.mean(axis=0), raw.instances.std(axis=0, dtype=float)
        self.spread_ = np.where(np.ptp(raw.instances, axis=0) > 0, spread, 1)
        own = self._standardized(raw)
        concepts = self._search(own, positive)[: self.kept]
        least = own.least(own.distances(concepts))
        alone, together = (
            _errors(each, positive)[1].min() for each in (least[0], least.mean(axis=0))
        )
        if self.kept is None and 2 * alone < together:
            concepts, least = concepts[:1], least[:1]
        self.concepts_ = concepts
        self.points_ = self.mean_ + self.spread_ * concepts[:, 0]
        self.scales_ = np.exp(concepts[:, 1]) / self.spread_
        self.threshold_ = best_threshold(least.mean(axis=0), positive)
        return self

    def match(self, bags: SomeBags) -> tuple[Array, Array]:
        """Return the `decision_function`, and each bag's instance that is nearest to the maxima."""
        check_is_fitted(self)
        means, best = [], []
        for first in range(0, len(bags), _BAGS_AT_ONCE):
            own = self._standardized(Bags.of(_checked(bags[first : first + _BAGS_AT_ONCE], first)))
            distances = own.distances(self.concepts_)
            means += own.least(distances).mean(axis=0).tolist()
            best += [part.argmin() for part in np.split(distances.sum(axis=0), own.starts[1:])]
        return self.threshold_ - np.array(means), np.array(best)

    def decision_function(self, bags: SomeBags) -> Array:
        """Return by how much each bag's least distance, over the maxima, is under the threshold."""
        return self.match(bags)[0]

    def predict(self, bags: SomeBags) -> Array:
        """Return each bag's label."""
        is_positive = self.decision_function(bags) > 0
        return self.classes_[is_positive.astype(int)]

    def _standardized(self, bags: Bags) -> Bags:
        if (width := bags.instances.shape[1]) != len(self.mean_):
            raise InputError(f"These bags have {width} features, not {len(self.mean_)}.")
        values = (bags.instances - self.mean_) / self.spread_.astype(np.float32)
        return Bags(values.astype(np.float32, copy=False), bags.sizes)

    def _search(self, bags: Bags, positive: Array) -> Array:
        def best_first(concepts: Array) -> Array:
            loss = partial(loss_of_bags, bags=bags, positive=positive)
            return self._penalized(loss, concepts)[0].argsort(kind="stable")

        owners = np.arange(len(positive)).repeat(bags.sizes)
        rng = np.random.default_rng(self.random_state)
        rows = rng.permutation(np.flatnonzero(positive[owners]))[: self.starts]
        points = bags.instances[rows]
        scales = np.full_like(points, np.log(_REACH / points.shape[1]) / 2)
        concepts = self._climb(np.stack([points, scales], axis=1), bags, positive, _ROUND)
        order = best_first(concepts)
        turns = np.tril(owners[rows[order], None] == owners[rows[order]]).sum(axis=1)
        kept = concepts[order[turns.argsort(kind="stable")[: self.maxima]]]
        concepts = self._climb(kept, bags, positive, self.steps)
        return concepts[best_first(concepts)]

    def _climb(self, concepts: Array, bags: Bags, positive: Array, steps: int) -> Array:
        return self._descend(partial(loss_of_bags, bags=bags, positive=positive), concepts, steps)

    def _descend(self, loss: Loss, concepts: Array, steps: int) -> Array:
        points = rprop(partial(self._penalized, loss), concepts, _FIRST_STEP, _MOST_STEP)
        return next(islice(points, steps, None))[0]

    def _penalized(self, loss: Loss, concepts: Array) -> tuple[Array, Array]:
        losses, gradient = loss(concepts)
        apart = concepts[:, 1] - concepts[:, 1].mean(axis=1, keepdims=True)
        gradient[:, 1] += 2 * self.penalty * apart
        return losses + self.penalty * (apart**2).sum(axis=1), gradient


class EMDD(DiverseDensity):
    """Zhang and Goldman's fast variant: it fits to each bag's nearest instance, and picks anew."""

    def _climb(self, concepts: Array, bags: Bags, positive: Array, steps: int) -> Array:
        for _ in range(math.ceil(steps / _ROUND)):
            chosen = bags.instances[bags.nearest(concepts)]
            loss = partial(loss_of_instances, chosen=chosen, positive=positive)
            concepts = self._descend(loss, concepts, _ROUND)
        return concepts


def _checked(bags: SomeBags, first: int = 0) -> list[Array]:
    arrays = [np.asarray(bag) for bag in bags]
    for number, bag in enumerate(arrays, first):
        fits = bag.ndim == 2 and bag.size and bag.shape[1] == arrays[0].shape[1]
        if not (fits and bag.dtype.kind in "biuf" and np.isfinite(bag).all()):
            raise InputError(
                f"Bag {number} is {bag.dtype} of shape {bag.shape}. Each must be finite numbers of "
                "shape (instances, features), with the same features."
            )
    return [bag if bag.dtype.kind == "f" else bag.astype(float) for bag in arrays]


def best_threshold(distances: Array, positive: Array) -> float:
    """Return the middle one of the distances that part the training bags with fewest errors."""
    cuts, errors = _errors(distances, positive)
    best = cuts[errors == errors.min()]
    return float(best[len(best) // 2])


def _errors(distances: Array, positive: Array) -> tuple[Array, Array]:
    """Return the cuts between the bags' distances, and how many bags each gets wrong."""
    order = distances.argsort(kind="stable")
    ends, steps = distances[order], np.where(positive[order], -1, 1)
    return (ends[1:] + ends[:-1]) / 2, positive.sum() + steps.cumsum()[:-1]
