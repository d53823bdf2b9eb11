"""Marker-based normalization and its two baselines."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from flimcore import Array
from flimcore.markers import Markers


@dataclass(frozen=True, eq=False)
class Normalization:
    """Per channel, ``(x - mean) / scale``."""

    mean: Array
    scale: Array

    def __call__(self, values: Array) -> Array:
        """Normalize an array whose last axis is the channels."""
        return (values - self.mean) / self.scale


def by_markers(
    images: Sequence[Array], markers: Sequence[Markers], epsilon: float
) -> Normalization:
    """Take the statistics of the marked pixels of all images, by their weights."""
    values = np.concatenate(
        [image[each.rows, each.columns] for image, each in zip(images, markers, strict=True)]
    )
    return _z_score(values, np.concatenate([each.weights for each in markers]), epsilon)


def by_all_pixels(images: Sequence[Array], _: Sequence[Markers], epsilon: float) -> Normalization:
    """Take the statistics of every pixel: the ordinary z-score."""
    values = np.concatenate([image.reshape(-1, image.shape[2]) for image in images])
    return _z_score(values, None, epsilon)


def identity(images: Sequence[Array], _: Sequence[Markers], __: float) -> Normalization:
    """Leave the values as they are."""
    channels = images[0].shape[2]
    return Normalization(np.zeros(channels, np.float32), np.ones(channels, np.float32))


def _z_score(values: Array, weights: Array | None, epsilon: float) -> Normalization:
    values = values.astype(np.float64)
    mean = np.average(values, axis=0, weights=weights)
    deviation = np.sqrt(np.average((values - mean) ** 2, axis=0, weights=weights))
    return Normalization(mean.astype(np.float32), (deviation + epsilon).astype(np.float32))


NORMALIZATIONS: dict[str, Callable[[Sequence[Array], Sequence[Markers], float], Normalization]] = {
    "markers": by_markers,
    "all-pixels": by_all_pixels,
    "none": identity,
}
