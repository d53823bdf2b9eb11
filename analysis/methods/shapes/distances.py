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

    ``force`` takes a shape's vector and the training shapes' weighted mean one. It is the change
    of the level set that raises the density, but for the factor of one over the squared width.
    """

    describe: Callable[[Array], Array]
    squares: Callable[[Array, Array], Array]
    force: Callable[[Array, Array], Array]


def squared_lengths(own: Array, others: Array) -> Array:
    """Return the squared Euclidean distance from a vector to each of some rows."""
    gaps = others - own
    return np.einsum("ij,ij->i", gaps, gaps)


def _squared_areas(own: Array, others: Array) -> Array:
    return np.abs(others - own).sum(axis=1) ** 2


def _moments(level: Array) -> Array:
    return (_KEPT * (_BASIS.T @ inside_of(level) @ _BASIS)).ravel()


DISTANCES = {
    "l2": Distance(np.ravel, squared_lengths, lambda own, mean: (mean - own).reshape(SIDE, SIDE)),
    "area": Distance(
        lambda level: inside_of(level).ravel(),
        _squared_areas,
        lambda _, mean: (1 - 2 * mean).reshape(SIDE, SIDE),
    ),
    "legendre": Distance(
        _moments,
        squared_lengths,
        lambda own, mean: _BASIS @ (own - mean).reshape(_KEPT.shape) @ _BASIS.T,
    ),
}
