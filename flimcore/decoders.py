"""Decoders: from a layer's channels to one saliency map."""

from collections.abc import Callable, Sequence
from typing import TypeAlias

import numpy as np

from flimcore import Array
from flimcore.otsu import otsu_threshold

# From a layer's features, and which of its kernels are the object's, to a weight for each channel.
Decoder: TypeAlias = Callable[[Array, Array], Array]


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


def label_weights(_: Array, is_object: Array) -> Array:
    """Weigh the object's kernels up and the background's down, each class by 1 in all."""
    counts = np.where(is_object, is_object.sum(), -(~is_object).sum())
    return (1 / counts).astype(np.float32)


def decode(features: Array, is_object: Array, decoder: str, off: Sequence[int] = ()) -> Array:
    """Return the saliency that a decoder finds in a layer, but for the channels ``off``."""
    return _weighted_sum(features, channel_weights(features, is_object, decoder, off))


def channel_weights(
    features: Array, is_object: Array, decoder: str, off: Sequence[int] = ()
) -> Array:
    """Return a decoder's weight for each channel. It does not see those that are ``off``."""
    if not off:
        return DECODERS[decoder](features, is_object)
    on, weights = np.setdiff1d(np.arange(len(is_object)), off), np.zeros(len(is_object), np.float32)
    weights[on] = DECODERS[decoder](features[..., on], is_object[on])
    return weights


def _weighted_sum(features: Array, weights: Array) -> Array:
    """Return ReLU(Σ weight × channel), for each unit of positive weight.

    Images differ in how many channels they add up. Dividing that out leaves the boxes as
    they are, and makes their confidences comparable between images.
    """
    weights = weights / (weights[weights > 0].sum() or 1)
    saliency = weights @ features.transpose(2, 0, 1).reshape(len(weights), -1)
    return np.maximum(saliency, 0).reshape(features.shape[:2])


DECODERS: dict[str, Decoder] = {
    "adaptive": lambda features, _: adaptive_signs(features),  # João et al., VISAPP 2024
    "label": label_weights,  # Soares et al., arXiv 2504.20872
}
