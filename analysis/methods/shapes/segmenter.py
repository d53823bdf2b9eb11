"""The joint prior and its four baselines, as learned from some training cases."""

from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np

from analysis.methods.shapes.cases import Cases
from analysis.methods.shapes.evolution import BETA, Frame, evolve
from analysis.methods.shapes.features import FEATURES
from analysis.methods.shapes.levels import chan_vese, region_force
from analysis.methods.shapes.prior import Prior
from flimcore import Array

JOINT, CHAN_VESE = "joint", "chan-vese"
METHODS = (JOINT, "kim", "foulonneau", "chen", CHAN_VESE)

# The first contour is a circle in the middle, of this share of the side in radius.
_START = 0.3
_PUSH = 0.6
_BINS, _LEAST_SHARE = 32, 1e-3


@dataclass(frozen=True, eq=False)
class Segmenter:
    """What all methods learn from the ``training`` cases. ``setting`` names the feature.

    Chan and Vese assume two flat colours. For ``cluttered`` pictures, colours are whitened by
    their spread within a side, and the contour is pushed away from where no training object was.
    """

    training: Cases
    setting: int
    distance: str = "l2"
    upright: bool = False
    beta: float = BETA
    cluttered: bool = False

    @cached_property
    def prior(self) -> Prior:
        """The training shapes, with their features."""
        cases = self.training
        features = [self._feature(cases.image(n), mask) for n, mask in enumerate(cases.masks)]
        return Prior.learn(cases.masks, np.array(features), self.distance, upright=self.upright)

    def evolution(self, image: Array, method: str) -> list[Frame]:
        """Return a method's frames for an image in [0, 1]. All begin with Chan and Vese's."""
        offsets = np.indices(image.shape[:2]) - (len(image) - 1) / 2
        colours, push = (image @ self._whitening, self._push) if self.cluttered else (image, 0)
        masks = chan_vese(colours, np.hypot(*offsets) < _START * len(image), push)
        frames, seen = list(map(Frame, masks)), masks[-1]
        if method == CHAN_VESE:
            return frames
        force = self._likelihood_force(image) if method == "chen" else region_force(colours, seen)
        prior = self._moment_prior if method == "foulonneau" else self.prior
        # The feature is taken once: later contours hold some of what hides the object.
        feature = self._feature(image, seen) if method == JOINT else None
        return [*frames, *evolve(seen, force + push, prior, feature, self.beta)]

    def _feature(self, image: Array, mask: Array) -> Array:
        return FEATURES[self.setting][1](image, mask)

    @cached_property
    def _whitening(self) -> Array:
        cases = self.training
        sides = (cases.image(n)[own] for n, mask in enumerate(cases.masks) for own in (mask, ~mask))
        scatter = sum(np.atleast_2d(np.cov(side.T, bias=True)) * len(side) for side in sides)
        spreads, axes = np.linalg.eigh(scatter)
        return (axes / np.sqrt(spreads / (spreads.max() or 1) + 0.01)).astype(np.float32)

    @cached_property
    def _push(self) -> Array:
        covered = cv2.GaussianBlur(self.training.masks.mean(axis=0, dtype=np.float32), (0, 0), 3)
        return _PUSH * np.maximum(np.log(0.25 / (covered + 0.005)), 0)

    @cached_property
    def _moment_prior(self) -> Prior:
        return replace(self.prior, distance="legendre")

    @cached_property
    def _log_odds(self) -> Array:
        """By channel and level, log q_out − log q_in of the training pixels."""
        levels, masks = self.training.images // (256 // _BINS), self.training.masks
        outside, inside = (
            np.array(
                [
                    np.bincount(channel, minlength=_BINS) / max(len(channel), 1)
                    for channel in levels[own].T
                ]
            )
            for own in (~masks, masks)
        )
        return np.log((outside + _LEAST_SHARE) / (inside + _LEAST_SHARE)).astype(np.float32)

    def _likelihood_force(self, image: Array) -> Array:
        levels = np.rint(255 * image).astype(int) // (256 // _BINS)
        return self._log_odds[np.arange(image.shape[2]), levels].sum(axis=2)
