"""What the fitted decoder has learned: a logistic regression on the channels of several layers."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from flimcore import Array
from flimcore.layers import Layer, Saliency


@dataclass(frozen=True, eq=False)
class Readout:
    """The object's log-odds are ``bias + weights · (channels - means)``.

    The channels are those of all layers from the first, in one row.
    """

    weights: Array
    means: Array
    bias: float

    def without(self, channels: Sequence[int]) -> Readout:
        """Return the readout with some channels held at their means."""
        weights = self.weights.copy()
        weights[list(channels)] = 0
        return replace(self, weights=weights)

    def __call__(self, layers: Sequence[Layer]) -> Saliency:
        """Return the probability of the object, on the first layer's grid.

        Interpolation is linear, so each layer is summed to one map before it is enlarged.
        """
        ends = np.cumsum([layer.features.shape[2] for layer in layers])
        weights, first = np.split(self.weights, ends[:-1]), layers[0]
        odds = first.summed(weights[0]) + np.float32(self.bias - self.weights @ self.means)
        for layer, own in zip(layers[1:], weights[1:], strict=True):
            odds += layer.grid.resample(layer.summed(own), odds.shape, first.grid)
        return Saliency((1 + np.tanh(odds / 2)) / 2, first.grid, weights[-1], is_probability=True)
