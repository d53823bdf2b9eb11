"""The ways to measure how unlike two aligned shapes are, each with the force that it gives."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.polynomial.legendre import legvander

from analysis.methods.shapes.levels import inside_of
from analysis.methods.shapes.poses import SIDE
from flimcore import Array

_ORDER = 20
# Legendre's polynomials at the frame's pixels, scaled to unit length.
_BASIS = legvander((2 * np.arange(SIDE) + 1) / SIDE - 1, _ORDER).astype(np.float32)
_BASIS /= np.linalg.norm(_BASIS, axis=0)
_KEPT = np.add.outer(np.arange(_ORDER + 1), np.arange(_ORDER + 1)) <= _ORDER


@dataclass(frozen=True)
class Distance:
    """``describe`` makes a vector of a level set, and ``squares`` measures from it to others.

    ``force`` takes a shape's vector, the training shapes', and their weights. It is the gradient
    of the log density by the level set, but for the factor of one over the squared width.
    """

    describe: Callable[[Array], Array]
    squares: Callable[[Array, Array], Array]
    force: Callable[[Array, Array, Array], Array]


def squared_lengths(own: Array, others: Array) -> Array:
    """Return the squared Euclidean distance from a vector to each of some rows."""
    gaps = others - own
    return np.einsum("ij,ij->i", gaps, gaps)


def _squared_areas(own: Array, others: Array) -> Array:
    return np.abs(others - own).sum(axis=1) ** 2


def _moments(level: Array) -> Array:
    return (_KEPT * (_BASIS.T @ inside_of(level) @ _BASIS)).ravel()


def _level_force(own: Array, others: Array, weights: Array) -> Array:
    return (weights @ others - own).reshape(SIDE, SIDE)


def _area_force(own: Array, others: Array, weights: Array) -> Array:
    pulls = weights * np.sqrt(_squared_areas(own, others))
    return (pulls.sum() - 2 * pulls @ others).reshape(SIDE, SIDE)


def _moment_force(own: Array, others: Array, weights: Array) -> Array:
    return _BASIS @ (own - weights @ others).reshape(_KEPT.shape) @ _BASIS.T


DISTANCES = {
    "l2": Distance(np.ravel, squared_lengths, _level_force),
    "area": Distance(lambda level: inside_of(level).ravel(), _squared_areas, _area_force),
    "legendre": Distance(_moments, squared_lengths, _moment_force),
}
