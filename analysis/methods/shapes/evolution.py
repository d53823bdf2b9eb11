"""Evolving a contour under the image's force and the prior's."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from analysis.methods.shapes.levels import curvature, level_set, restored
from analysis.methods.shapes.poses import Pose
from analysis.methods.shapes.prior import Prior
from flimcore import Array

BETA = 5
STEPS_PER_FRAME = 10

_MOST_STEP, _MOST_FRAMES = 0.2, 8
# Forces are compared within so many pixels of the contour.
_BAND = 4
_CURVATURE = 0.3
# A contour has settled when a frame changes under this share of its pixels.
_SETTLED = 0.015


@dataclass(frozen=True, eq=False)
class Frame:
    """A moment of an evolution. Once the prior acts, it has a pose and the shapes' weights."""

    mask: Array
    pose: Pose | None = None
    weights: Array | None = None


def evolve(
    start: Array, data_force: Array, prior: Prior, feature: Array | None, beta: float = BETA
) -> Iterator[Frame]:
    """Yield a frame every few steps from a mask, until the contour settles or vanishes.

    The prior's force is scaled to ``beta`` times the greatest of the data's. With no ``feature``,
    all training shapes are alike beforehand. Like the feature, the pose is of the start alone:
    a pose that follows the contour drifts off the object with it.
    """
    if start.all() or not start.any():
        return
    level, mask = level_set(start), start
    leaning, data_force = prior.leaning(feature), data_force / (np.abs(data_force).max() or 1)
    # Legendre's moments are by definition those of the centred, scaled shape.
    by_moments = prior.distance == "legendre"
    pose = Pose.of(start, upright=prior.upright) if by_moments else prior.align(start, leaning)
    for _ in range(_MOST_FRAMES):
        band = np.abs(level) < _BAND
        for _ in range(STEPS_PER_FRAME):
            pull, weights = prior.force(pose.into_frame(level) / pose.scale, leaning)
            force = beta * _scaled(pose.out_of_frame(pull, level.shape), band)
            force += data_force + _CURVATURE * curvature(level)
            level = level + _MOST_STEP * _scaled(force, band).clip(-1, 1)
        level = restored(level)
        before, mask = mask, level < 0
        yield Frame(mask, pose, weights)
        if mask.all() or not mask.any() or (mask != before).sum() <= _SETTLED * mask.sum():
            return


def _scaled(force: Array, band: Array) -> Array:
    return force / (np.abs(force[band]).max() or 1)
