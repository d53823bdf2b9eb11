"""The variadic network (McGregor, 2007), whose neurons each carry a whole map, and RPROP.

A link gives ``weight * x + interaction * mean(x)`` at each cell of a map ``x``. That is the
general linear form that treats all cells alike, so one network runs at any size of map.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from analysis.rprop import rprop
from flimcore import Array

HIDDEN = 6

_FIRST_STEP, _MOST_STEP = 1e-4, 50
_BLOCK = 2048


@dataclass(frozen=True, eq=False)
class Batch:
    """The maps of several images side by side, as ``(channels, cells)``; ``sizes`` counts cells."""

    values: Array
    sizes: Array

    @classmethod
    def of(cls, maps: Sequence[Array]) -> Batch:
        """Join arrays of shape ``(rows, columns, channels)``."""
        planes = [each.reshape(-1, each.shape[2]).T for each in maps]
        values = np.ascontiguousarray(np.hstack(planes))
        return cls(values, np.array([each.shape[1] for each in planes]))

    @cached_property
    def means(self) -> Array:
        """Each channel's mean in each image."""
        return self.sums(self.values) / self.sizes.astype(self.values.dtype)

    @cached_property
    def blocks(self) -> list[slice]:
        """Runs of cells that fit the cache. Such thin products are three times quicker in them."""
        return [slice(start, start + _BLOCK) for start in range(0, self.values.shape[1], _BLOCK)]

    def sums(self, values: Array) -> Array:
        """Return each image's sums of some values by cell."""
        return np.add.reduceat(values, self.sizes.cumsum() - self.sizes, axis=1)

    def spread(self, values: Array) -> Array:
        """Return some values by image at each of its cells."""
        return np.repeat(values, self.sizes, axis=1)


def parts(links: Array) -> tuple[Array, Array, Array]:
    """Return a layer's weights, interaction weights and biases, which lie in a row per neuron."""
    inputs = links.shape[1] // 2
    return links[:, :inputs], links[:, inputs:-1], links[:, -1:]


def fire(links: Array, inputs: Batch) -> Batch:
    """Return the maps of a layer of neurons."""
    weights, interactions, biases = parts(links.astype(inputs.values.dtype))
    sums = np.hstack([weights @ inputs.values[:, block] for block in inputs.blocks])
    sums += inputs.spread(interactions @ inputs.means + biases)
    return Batch(np.tanh(sums, out=sums), inputs.sizes)


def error_and_gradient(
    layers: Sequence[Array], inputs: Batch, targets: Array, weights: Array
) -> tuple[float, list[Array]]:
    """Return the weighted squared error of the hidden and the output layer, and its gradient."""
    hidden = fire(layers[0], inputs)
    output = fire(layers[1], hidden).values
    misses = output - targets
    blame = 2 * weights * misses * (1 - output**2)
    direct, interactions, _ = parts(layers[1].astype(blame.dtype))
    shares = inputs.sums(blame) / inputs.sizes.astype(blame.dtype)
    earlier = direct.T * blame
    earlier += inputs.spread(interactions.T * shares)
    earlier *= 1 - hidden.values**2
    gradient = [_gradient(earlier, inputs), _gradient(blame, hidden)]
    return float((weights * misses**2).sum(dtype=float)), gradient


def _gradient(blame: Array, inputs: Batch) -> Array:
    sums = inputs.sums(blame)
    direct = sum(blame[:, block] @ inputs.values[:, block].T for block in inputs.blocks)
    return np.hstack([direct, sums @ inputs.means.T, sums.sum(axis=1)[:, None]])


def train(
    inputs: Batch,
    targets: Array,
    weights: Array,
    rng: np.random.Generator,
    *,
    epochs: int,
    decay: float,
    interaction_decay: float | None,
) -> tuple[list[Array], Array]:
    """Return the links of the hidden and the output layer, and the error at each epoch.

    The decays penalize the squared weights. With no ``interaction_decay``, those stay at 0.
    """
    mean, spread = inputs.values.mean(axis=1), inputs.values.std(axis=1)
    spread[spread == 0] = 1
    standard = Batch((inputs.values - mean[:, None]) / spread[:, None], inputs.sizes)
    shapes = [(HIDDEN, 2 * len(mean) + 1), (1, 2 * HIDDEN + 1)]

    def by_kind(*values: float) -> Array:
        rows = [np.repeat(values, [n // 2, n // 2, 1]) for _, n in shapes]
        return np.concatenate([*[rows[0]] * HIDDEN, rows[1]])

    def layers_of(point: Array) -> list[Array]:
        return list(map(np.reshape, np.split(point, [np.prod(shapes[0])]), shapes, strict=True))

    def objective(point: Array) -> tuple[float, Array]:
        error, gradient = error_and_gradient(layers_of(point), standard, targets, weights)
        slope = np.concatenate(gradient, axis=None) + 2 * decays * point
        return error + (decays * point**2).sum(), slope * free

    decays, free = (
        by_kind(decay, interaction_decay or 0, 0),
        by_kind(1, interaction_decay is not None, 1),
    )
    start = np.concatenate([rng.normal(0, n**-0.5, rows * n) for rows, n in shapes])
    point, errors = minimize(objective, start * free, epochs)
    hidden, output = layers_of(point)
    # Standardizing is linear, so it joins the first links, and the network takes plain maps.
    hidden[:, :-1] /= np.tile(spread, 2)
    hidden[:, -1] -= hidden[:, :-1] @ np.tile(mean, 2)
    return [hidden, output], errors


def minimize(
    objective: Callable[[Array], tuple[float, Array]], start: Array, epochs: int
) -> tuple[Array, Array]:
    """Return where RPROP ends, and its errors. It stops once they have all but ceased to fall."""
    points, errors = rprop(objective, start, _FIRST_STEP, _MOST_STEP), []
    while True:
        point, error = next(points)
        errors.append(error)
        if len(errors) == epochs or (len(errors) > 201 and errors[-100] - error < 1e-4 * error):
            return point, np.array(errors)
