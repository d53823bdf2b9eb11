"""Decoders: from a layer's channels to one saliency map."""

from collections.abc import Callable, Sequence
from typing import TypeAlias

import numpy as np

from flimcore import Array
from flimcore.layers import Layer
from flimcore.otsu import otsu_threshold

# Takes the layers up to the one to decode, and which of that one's kernels are the object's.
Decoder: TypeAlias = Callable[[Sequence[Layer], Array], Array]


def adaptive_signs(features: Array) -> Array:
    """Return +1 for the channels that are rarely active, -1 for the often active, else 0.

    Objects are taken to be smaller than their background. Each channel's mean is measured
    with the channel scaled to [0, 1], and the means are parted at their Otsu threshold, with
    a neutral band as wide as their variance on each side. Flat channels get 0.
    """
    low, high = features.min(axis=(0, 1)), features.max(axis=(0, 1))
    live = high > low
    signs = np.zeros(len(live), np.float32)
    if live.any():
        means = (features.mean(axis=(0, 1)) - low)[live] / (high - low)[live]
        cut, band = otsu_threshold(means), means.var()
        signs[live] = np.select([means <= cut - band, means >= cut + band], [1, -1])
    return signs


def adaptive(layers: Sequence[Layer], _: Array) -> Array:
    """Decode with weights found anew for each image (João et al., VISAPP 2024)."""
    features = layers[-1].features
    return _weighted_sum(features, adaptive_signs(features))


def _weighted_sum(features: Array, weights: Array) -> Array:
    """Return ReLU(Σ weight × channel), for each unit of positive weight.

    Images differ in how many channels they add up. Dividing that out leaves the boxes as
    they are, and makes their confidences comparable between images.
    """
    weights = weights / (weights[weights > 0].sum() or 1)
    saliency = weights @ features.transpose(2, 0, 1).reshape(len(weights), -1)
    return np.maximum(saliency, 0).reshape(features.shape[:2])


DECODERS: dict[str, Decoder] = {"adaptive": adaptive}
