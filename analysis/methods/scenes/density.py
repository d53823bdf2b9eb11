"""Diverse Density's loss and its gradient, for many concepts at once.

A concept is a point and the logarithms of its scales, so an array of them has shape
``(concepts, 2, features)``.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from flimcore import Array

# No instance is surely the concept, which would make a negative bag impossible.
_NEAREST = 1e-3
# Beyond this, a bag's probability is the sum of its instances', so it can be scaled as a whole.
_FAR = 15
# Smaller probabilities count for nothing, and numbers near underflow are slow to compute with.
_FARTHEST = 50


@dataclass(frozen=True, eq=False)
class Bags:
    """The ``instances`` of some bags, one bag after another, and how many each has."""

    instances: Array
    sizes: Array

    @classmethod
    def of(cls, bags: Sequence[Array]) -> Bags:
        """Join bags."""
        return cls(np.concatenate(bags), np.array([len(bag) for bag in bags]))

    @cached_property
    def starts(self) -> Array:
        """The row at which each bag begins."""
        return self.sizes.cumsum() - self.sizes

    @cached_property
    def powers(self) -> Array:
        """Each instance's squares, its values and a 1, of which a distance is a weighted sum."""
        return np.hstack([self.instances**2, self.instances, np.ones_like(self.instances[:, :1])])

    def distances(self, concepts: Array) -> Array:
        """Return the scaled, squared distance from each concept to each instance."""
        points, weights = concepts[:, 0], np.exp(2 * concepts[:, 1])
        own = (weights * points**2).sum(axis=1, keepdims=True)
        return np.maximum(np.hstack([weights, -2 * weights * points, own]) @ self.powers.T, 0)

    def least(self, distances: Array) -> Array:
        """Return each bag's least distance from each concept."""
        return np.minimum.reduceat(distances, self.starts, axis=1)

    def nearest(self, concepts: Array) -> Array:
        """Return the row of each bag's nearest instance to each concept."""
        parts = np.split(self.distances(concepts), self.starts[1:], axis=1)
        return self.starts + np.transpose([part.argmin(axis=1) for part in parts])


def loss_of_bags(concepts: Array, bags: Bags, positive: Array) -> tuple[Array, Array]:
    """Return the negative log of each concept's Diverse Density, and its gradient."""
    loss, slopes = _noisy_or(bags.distances(concepts), bags, positive)
    squares, values, total = np.split(slopes @ bags.powers, [concepts.shape[2], -1], axis=1)
    points = concepts[:, 0]
    offsets = values - points * total
    return loss, _gradient(concepts, offsets, squares - points * (values + offsets))


def loss_of_instances(concepts: Array, chosen: Array, positive: Array) -> tuple[Array, Array]:
    """Do the same where each concept sees one ``chosen`` instance of each bag, as in EM-DD."""
    gaps = chosen - concepts[:, None, 0]
    squares = gaps**2
    distances = (squares @ np.exp(2 * concepts[:, 1, :, None]))[..., 0]
    loss, slopes = _noisy_or(distances, Bags(chosen[0], np.ones(len(positive), int)), positive)
    return loss, _gradient(concepts, *((slopes[:, None] @ own)[:, 0] for own in (gaps, squares)))


def _noisy_or(distances: Array, bags: Bags, positive: Array) -> tuple[Array, Array]:
    """Return the loss, and its slope by each distance."""
    excess = np.maximum(bags.least(distances) - _FAR, 0) * positive
    near = np.minimum(distances - excess.repeat(bags.sizes, axis=1), _FARTHEST)
    chances = np.exp(-_NEAREST - near)
    none = np.add.reduceat(np.log1p(-chances), bags.starts, axis=1)
    some = -np.expm1(none)
    loss = np.where(positive, excess - np.log(some), -none).sum(axis=1)
    blame = np.where(positive, np.exp(np.maximum(none, -_FARTHEST)) / some, -1)
    return loss, blame.repeat(bags.sizes, axis=1) * chances / (1 - chances)


def _gradient(concepts: Array, gaps: Array, squares: Array) -> Array:
    """``gaps`` and ``squares`` are summed over the instances, each weighted by its slope."""
    return 2 * np.exp(2 * concepts[:, 1:]) * np.stack([-gaps, squares], axis=1)
