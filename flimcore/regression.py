"""Fitting readouts to labelled pixels. The encoder stays as its markers made it."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from flimcore import BACKGROUND, OBJECT, Array
from flimcore.encoder import Encoder
from flimcore.layers import Layer
from flimcore.markers import Markers
from flimcore.readout import Readout

# Of each image, this many pixels of the object, of the rim around it, and of the rest.
_SAMPLED = (500, 300, 1200)
_MOST_IMAGES = 20
_RIM = np.ones((7, 7), np.uint8)
_LEAST_DEVIATION = 1e-3
_SLOPE_RIDGE = 1e-4


@dataclass(frozen=True, eq=False)
class Sample:
    """Labelled pixels with their ``features`` at all layers, and the share that each stands for."""

    features: Array
    is_object: Array
    weights: Array
    images: Array

    @classmethod
    def of(cls, pixels: Sequence[Markers], by_layer: Iterable[Array]) -> Sample:
        """Return the sample of some images' pixels, given the `features_at` them in each layer."""
        return cls(
            np.hstack(list(by_layer)),
            np.concatenate([own.is_object for own in pixels]),
            np.concatenate([own.weights for own in pixels]),
            np.repeat(np.arange(len(pixels)), [len(own.ids) for own in pixels]),
        )

    def without(self, images: Sequence[int]) -> Sample:
        """Return the sample of all but some images."""
        kept = ~np.isin(self.images, images)
        return Sample(*(values[kept] for values in vars(self).values()))


def sample_pixels(classes: Array, rng: np.random.Generator, images: int = 1) -> Markers:
    """Draw pixels from a class map, most densely where they tell most, weighted to undo that.

    Among very many ``images``, each gives fewer.
    """
    objects, background = classes == OBJECT, classes == BACKGROUND
    near = cv2.dilate(objects.view(np.uint8), _RIM).view(bool)
    strata = [np.flatnonzero(each) for each in (objects, background & near, background & ~near)]
    share = min(_MOST_IMAGES / images, 1)
    drawn = [
        rng.choice(own, min(math.ceil(most * share), len(own)), replace=False)
        for own, most in zip(strata, _SAMPLED, strict=True)
    ]
    sizes, counts = (np.array(list(map(len, each))) for each in (strata, drawn))
    rows, columns = np.divmod(np.concatenate(drawn), classes.shape[1])
    ids = np.repeat(np.arange(len(strata)), counts)
    return Markers(rows, columns, ids, ids == 0, sizes[ids] / counts[ids] / sizes.sum())


def features_at(layers: Iterable[Layer], pixels: Sequence[Markers]) -> Array:
    """Return what one layer of each of some images holds at that image's pixels."""
    pairs = zip(layers, pixels, strict=True)
    return np.concatenate([layer.at(own.rows, own.columns) for layer, own in pairs])


def fit_readouts(
    encoder: Encoder, sample: Sample, ridge: float, balance: float, layers: Iterable[int]
) -> Encoder:
    """Return the encoder with a readout after each of some ``layers``, counted from 1.

    ``ridge`` penalizes half the squared weights of the standardized channels, against the mean
    loss. A large one leaves little but the difference between the classes' means, which carries
    over best to unlike images. It also flattens the odds, so their slope is fitted again.

    ``balance`` weighs the classes: at 0 by their pixels, and at 1 alike.
    """
    share = np.average(sample.is_object, weights=sample.weights)
    weights = sample.weights * np.where(sample.is_object, (1 / share - 1) ** balance, 1)
    means, deviations = sample.features.mean(axis=0), sample.features.std(axis=0)
    deviations += _LEAST_DEVIATION
    standardized = (sample.features - means) / deviations
    blocks = list(encoder.blocks)
    for number in layers:
        own = slice(sum(len(block.kernels) for block in blocks[:number]))
        direction, _ = _logistic(standardized[:, own], sample.is_object, weights, ridge)
        odds = standardized[:, own] @ direction
        spread = odds.std() or 1
        (slope,), bias = _logistic(odds[:, None] / spread, sample.is_object, weights, _SLOPE_RIDGE)
        readout = Readout(direction * (slope / spread) / deviations[own], means[own], bias)
        blocks[number - 1] = replace(blocks[number - 1], readout=readout)
    return Encoder(tuple(blocks))


def _logistic(points: Array, labels: Array, weights: Array, ridge: float) -> tuple[Array, float]:
    # scikit-learn takes most of a second to import, which other decoders should not wait for.
    from sklearn.linear_model import LogisticRegression

    fit = LogisticRegression(alpha=ridge, solver="newton-cholesky")
    fit.fit(points, labels, weights / weights.sum())
    return fit.coef_[0].astype(np.float32), float(fit.intercept_[0])
