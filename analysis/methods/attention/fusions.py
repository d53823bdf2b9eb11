"""Five ways to fuse the feature maps. Each makes terms of them, and saliency of the terms."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from typing import TYPE_CHECKING, ClassVar, Self

import numpy as np
import pandas as pd

from analysis.methods.attention import variadic
from analysis.methods.attention.maps import (
    CONSPICUITIES,
    FEATURES,
    MAP_NAMES,
    SCALE_NAMES,
    conspicuities,
)
from flimcore import Array
from flimcore.layers import Layer, Saliency

if TYPE_CHECKING:
    from analysis.methods.attention.settings import AttentionSettings

# The weights get about so many updates, however many images there are.
_UPDATES, _RATE = 320, 0.05
_LOG_FLOOR = 0.01
_SETS = ("low", "middle", "high")


@dataclass(frozen=True, eq=False)
class Lesson:
    """A training image's maps, which of their cells hold a target, and its boxes in cells."""

    maps: Array
    target: Array
    boxes: Array


@dataclass(frozen=True, eq=False)
class Fusion(ABC):
    """A fitted fusion, all of whose fields are arrays. ``errors`` is its training curve."""

    is_probability: ClassVar[bool] = False
    # What its training curve counts in, and what it measures.
    curve: ClassVar[tuple[str, str]] = ("", "")

    errors: Array

    @classmethod
    @abstractmethod
    def fit(cls, lessons: Sequence[Lesson], settings: AttentionSettings, seed: int) -> Self:
        """Learn from some images."""

    @abstractmethod
    def terms(self, maps: Array) -> Array:
        """Return the non-negative channels that the fusion makes of the maps."""

    @abstractmethod
    def fuse(self, terms: Array) -> Array:
        """Return the non-negative saliency of the `terms`."""

    def saliency(self, terms: Layer) -> Saliency:
        """Return the fused map, in which all terms count."""
        values, weights = self.fuse(terms.features), np.ones(terms.features.shape[2])
        return Saliency(values, terms.grid, weights, self.is_probability)

    def learned(self) -> dict[str, pd.DataFrame]:
        """Return what it has learned, as tables by title."""
        return {}


@dataclass(frozen=True, eq=False)
class Superposition(Fusion):
    """The mean of the three conspicuity maps (Itti et al., 1998)."""

    @classmethod
    def fit(cls, lessons: Sequence[Lesson], settings: AttentionSettings, seed: int) -> Self:
        """There is nothing to learn."""
        return cls(np.empty(0))

    def terms(self, maps: Array) -> Array:
        """Return the conspicuity maps."""
        return conspicuities(maps)

    def fuse(self, terms: Array) -> Array:
        """Return their mean."""
        return terms.mean(axis=2)


@dataclass(frozen=True, eq=False)
class Linear(Fusion):
    """A weighted sum of the maps (Itti and Koch, 2001)."""

    curve: ClassVar = ("Pass", "Peaks off the target")

    weights: Array

    @classmethod
    def fit(cls, lessons: Sequence[Lesson], settings: AttentionSettings, seed: int) -> Self:
        """Raise the weight of a map by how far its peak on the target tops its peak elsewhere."""
        telling = [each for each in lessons if each.target.any() and not each.target.all()]
        gains = [
            (each.maps[each.target].max(axis=0) - each.maps[~each.target].max(axis=0))
            / np.maximum(np.ptp(each.maps, axis=(0, 1)), np.finfo(np.float32).tiny)
            for each in telling
        ]
        weights, errors, rng = np.ones(len(MAP_NAMES)), [], np.random.default_rng(seed)
        for _ in range(math.ceil(_UPDATES / len(telling)) if telling else 0):
            for place in rng.permutation(len(gains)):
                raised = np.maximum(weights + _RATE * gains[place], 0)
                weights = raised / raised.mean()
            hits = [e.target.flat[(cls._scaled(e.maps) @ weights).argmax()] for e in telling]
            errors.append(1 - np.mean(hits))
        return cls(np.array(errors), (weights / len(MAP_NAMES)).astype(np.float32))

    def terms(self, maps: Array) -> Array:
        """Return the weighted maps."""
        return self._scaled(maps) * self.weights

    def fuse(self, terms: Array) -> Array:
        """Return their sum."""
        return terms.sum(axis=2)

    def learned(self) -> dict[str, pd.DataFrame]:
        """Return the weights, by feature and by the levels of centre and surround."""
        table = pd.DataFrame(self.weights.reshape(len(FEATURES), -1), FEATURES, SCALE_NAMES)
        return {"Weights": table}

    @staticmethod
    def _scaled(maps: Array) -> Array:
        return maps


@dataclass(frozen=True, eq=False)
class Multiplicative(Linear):
    """A product of the maps, each to the power of its weight (after Bahmani et al., 2008)."""

    @staticmethod
    def _scaled(maps: Array) -> Array:
        """This is log(F + 0.01), less its value at 0."""
        return np.log1p(maps / _LOG_FLOOR)


@dataclass(frozen=True, eq=False)
class Fuzzy(Fusion):
    """27 rules on three sets of each conspicuity map (after Kouchaki et al., 2011)."""

    is_probability: ClassVar[bool] = True

    consequents: Array

    @classmethod
    def fit(cls, lessons: Sequence[Lesson], settings: AttentionSettings, seed: int) -> Self:
        """Give each rule the mean of the targets, weighted by how much it fires."""
        on_target, anywhere = np.zeros((2, len(_SETS) ** len(CONSPICUITIES)))
        for each in lessons:
            firing = _firing(each.maps)
            on_target += firing[each.target].sum(axis=0)
            anywhere += firing.sum(axis=(0, 1))
        return cls(np.empty(0), (on_target / np.maximum(anywhere, 1e-30)).astype(np.float32))

    def terms(self, maps: Array) -> Array:
        """Return how much each rule fires. At any cell, that adds up to 1."""
        return _firing(maps)

    def fuse(self, terms: Array) -> Array:
        """Return the consequents' mean, weighted by firing."""
        return terms @ self.consequents

    def learned(self) -> dict[str, pd.DataFrame]:
        """Return the consequents, by the sets of intensity, and of colour and orientation."""
        rows = [f"{CONSPICUITIES[0]} {name}" for name in _SETS]
        columns = [", ".join(pair) for pair in product(_SETS, repeat=2)]
        title = f"Consequents, by {CONSPICUITIES[1]} and {CONSPICUITIES[2]}"
        return {title: pd.DataFrame(self.consequents.reshape(len(rows), -1), rows, columns)}


def _firing(maps: Array) -> Array:
    sets = np.maximum(1 - np.abs(2 * conspicuities(maps)[..., None] - np.arange(3, dtype="f")), 0)
    firing = np.einsum("hwa,hwb,hwc->hwabc", *sets.transpose(2, 0, 1, 3))
    return firing.reshape(*maps.shape[:2], -1)


@dataclass(frozen=True, eq=False)
class Variadic(Fusion):
    """A variadic network with six hidden neurons (Kouchaki and Nasrabadi, 2012)."""

    is_probability: ClassVar[bool] = True
    curve: ClassVar = ("Epoch", "Error, with decay")

    hidden: Array
    output: Array

    @classmethod
    def fit(cls, lessons: Sequence[Lesson], settings: AttentionSettings, seed: int) -> Self:
        """Train by RPROP. Each image weighs alike, whatever the size of its targets."""
        targets, share = [each.target.ravel() for each in lessons], settings.target_weight
        weights = np.concatenate(
            [np.where(t, share / max(t.sum(), 1), 1 / max((~t).sum(), 1)) for t in targets]
        )
        layers, errors = variadic.train(
            variadic.Batch.of([each.maps for each in lessons]),
            np.where(np.concatenate(targets), 1, -1).astype(np.float32),
            (weights / weights.sum()).astype(np.float32),
            np.random.default_rng(seed),
            epochs=settings.epochs,
            decay=settings.decay,
            interaction_decay=settings.interaction_decay if settings.interactions else None,
        )
        return cls(errors, *layers)

    def terms(self, maps: Array) -> Array:
        """Return the hidden neurons' maps, moved to [0, 1]."""
        return _fired(self.hidden, maps)

    def fuse(self, terms: Array) -> Array:
        """Return the output neuron's map, moved to [0, 1]."""
        return _fired(self.output, 2 * terms - 1)[..., 0]

    def learned(self) -> dict[str, pd.DataFrame]:
        """Return the links from the maps, by hidden neuron with its link to the output."""
        rows = [
            f"neuron {n} ({weight:+.2f})"
            for n, weight in enumerate(variadic.parts(self.output)[0][0])
        ]
        links = zip(("Weights", "Interaction weights"), variadic.parts(self.hidden), strict=False)
        return {title: pd.DataFrame(values, rows, MAP_NAMES) for title, values in links}


def _fired(links: Array, maps: Array) -> Array:
    values = variadic.fire(links, variadic.Batch.of([maps])).values
    return (1 + values.T.reshape(*maps.shape[:2], -1)) / 2


FUSIONS: dict[str, type[Fusion]] = {
    "superposition": Superposition,
    "linear": Linear,
    "multiplicative": Multiplicative,
    "fuzzy": Fuzzy,
    "variadic": Variadic,
}
