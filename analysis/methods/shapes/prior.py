"""A kernel density over training shapes and their features, and aligning a contour with it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product

import cv2
import numpy as np
from scipy.special import logsumexp, softmax

from analysis.methods.shapes.distances import DISTANCES, squared_lengths
from analysis.methods.shapes.levels import inside_of, level_set
from analysis.methods.shapes.poses import SIDE, Pose
from flimcore import Array

# A kernel is no narrower than this share of the typical distance between training examples.
_FLOOR = 0.07
# Poses are compared by overlap, at half the frame's size, with a kernel of this width.
_COARSE, _OVERLAP_WIDTH = SIDE // 2, 0.3
# What a part of a training shape costs where the contour lacks it. It may well be hidden.
_HIDDEN_COST = 0.4
# A search's first steps: pixels of the frame along and down, the scale's logarithm, the angle.
_STEPS = np.array([3, 3, 0.1, math.radians(15)])
_EACH_WAY = np.vstack([np.zeros(4), np.diag(_STEPS), -np.diag(_STEPS)])
_FINER = [share * _EACH_WAY for share in (1, 0.5, 0.5, 0.25, 0.25)]


def kernel_width(squares: Array) -> float:
    """Return the width at which examples, so far apart, are likeliest when left out in turn."""
    others = squares[~np.eye(len(squares), dtype=bool)].reshape(len(squares), -1)
    if not others.any():
        return 1
    # Classes of examples give the likelihood two peaks, so no local search would do.
    widths = math.sqrt(others.mean()) * np.geomspace(_FLOOR, 1.2, 40)
    fits = [logsumexp(-others / (2 * w**2), axis=1).mean() - math.log(w) for w in widths]
    return float(widths[np.argmax(fits)])


def _framed(mask: Array, pose: Pose) -> Array:
    return level_set(pose.into_frame(mask.astype(np.float32), outside=0) >= 0.5)


@dataclass(frozen=True, eq=False)
class Prior:
    """Aligned training ``shapes``, each with a row of ``features``. Upright ones turn little."""

    shapes: Array
    features: Array
    distance: str = "l2"
    upright: bool = False

    @classmethod
    def learn(cls, masks: Array, features: Array, distance: str, *, upright: bool) -> Prior:
        """Align masks by their moments, and then each with the others that have like features."""
        poses = [Pose.of(mask, upright=upright) for mask in masks]
        rough = cls(
            np.array(list(map(_framed, masks, poses, strict=True))), features, distance, upright
        )
        if len(masks) == 1:
            return rough
        for place, mask in enumerate(masks):
            leaning = rough.leaning(features[place])
            leaning[place] = -np.inf
            poses[place] = rough._search(mask, leaning, poses[place], _FINER, missing_cost=1)
        return replace(rough, shapes=np.array(list(map(_framed, masks, poses, strict=True))))

    @cached_property
    def described(self) -> Array:
        """The vector of each training shape."""
        return np.array(list(map(DISTANCES[self.distance].describe, self.shapes)))

    @cached_property
    def shape_width(self) -> float:
        """The width of the shapes' kernel."""
        squares, described = DISTANCES[self.distance].squares, self.described
        return kernel_width(np.array([squares(own, described) for own in described], float))

    @cached_property
    def feature_width(self) -> float:
        """The width of the features' kernel."""
        return kernel_width(np.array([squared_lengths(f, self.features) for f in self.features]))

    def leaning(self, feature: Array | None) -> Array:
        """Return the logarithm of each training shape's weight by its feature, at most 0."""
        if feature is None:
            return np.zeros(len(self.shapes))
        squares = squared_lengths(feature, self.features)
        return (squares.min() - squares) / (2 * self.feature_width**2)

    def force(self, level: Array, leaning: Array) -> tuple[Array, Array]:
        """Return the force on a level set in the frame, and the weight of each training shape."""
        distance = DISTANCES[self.distance]
        own, variance = distance.describe(level), self.shape_width**2
        weights = softmax(leaning - distance.squares(own, self.described) / (2 * variance))
        return distance.force(own, self.described, weights.astype(own.dtype)) / variance, weights

    def align(self, mask: Array, leaning: Array) -> Pose:
        """Return the pose in which a mask overlaps the likely shapes best.

        The mask's own centre and size would misplace an object that is partly hidden.
        """
        turns = (-1, 0, 1) if self.upright else range(24)
        around = _STEPS * list(product((-1, 0, 1), (-1, 0, 1), (-1, 0.5, 2), turns))
        start = Pose.of(mask, upright=self.upright)
        return self._search(mask, leaning, start, [around, *_FINER], _HIDDEN_COST)

    def _search(
        self, mask: Array, leaning: Array, pose: Pose, rounds: Sequence[Array], missing_cost: float
    ) -> Pose:
        """Take the best of each round's moves."""
        soft, sizes = cv2.GaussianBlur(mask.astype(np.float32), (0, 0), 1), self._coarse.sum(axis=1)
        for moves in rounds:
            poses = [pose.moved(*move) for move in moves.tolist()]
            views = np.array([each.into_frame(soft, _COARSE, 0).ravel() for each in poses])
            areas = soft.sum() / np.array([[each.scale * SIDE / _COARSE] for each in poses]) ** 2
            shared = views @ self._coarse.T
            overlaps = shared / (areas + missing_cost * (sizes - shared))
            fits = leaning - (1 - overlaps) ** 2 / (2 * _OVERLAP_WIDTH**2)
            pose = poses[logsumexp(fits, axis=1).argmax()]
        return pose

    @cached_property
    def _coarse(self) -> Array:
        halved = inside_of(self.shapes).reshape(-1, _COARSE, 2, _COARSE, 2).mean(axis=(2, 4))
        return halved.reshape(len(halved), -1)
