"""Learning the car model from patches alone."""

from collections.abc import Sequence

import numpy as np
from sklearn.linear_model import LogisticRegression

from analysis.methods.scenes.cars.model import CarModel, CarRecipe
from analysis.methods.scenes.cars.relations import PATCH, relations, window_of
from analysis.methods.scenes.cars.wheels import wheels
from analysis.tasks import Workers
from flimcore import Array

_MARGIN = 2
# Windows of each patch: on its car, beside or at the wrong size for its car, and with no car.
_ON, _OFF, _EMPTY = 4, 4, 16


def train_cars(
    patches: Sequence[Array], has_car: Array, recipe: CarRecipe, seed: int, workers: Workers
) -> CarModel:
    """Fit a logistic regression to windows that are cut from grey patches, each a bit otherwise."""

    def cut(number: int) -> list[tuple[Array, float, bool]]:
        rng, rows = np.random.default_rng([seed, number]), []
        for place, (shift, size, is_car) in enumerate(_poses(rng, has_car[number])):
            patch = np.ascontiguousarray(patches[number][:, :: (-1) ** place])
            centre, extent = (np.array(patch.shape[::-1]) * s for s in (0.5 + shift, size / 2))
            window = window_of(
                patch, np.hstack([centre - extent, centre + extent]), _MARGIN * PATCH
            )
            own = relations(window)[_MARGIN:-_MARGIN, _MARGIN:-_MARGIN]
            edge = _MARGIN * PATCH
            rows.append((own, wheels(window[edge:-edge, edge:-edge])[0], is_car))
        return rows

    cuts = workers.map("Cutting windows", cut, range(len(patches)))
    windows, darkness, labels = zip(*(row for rows in cuts for row in rows), strict=True)
    values = np.column_stack(
        [np.reshape(windows, (len(labels), -1)), np.array(darkness, np.float32)]
    )
    mean = values.mean(axis=0)
    values -= mean
    learner = LogisticRegression(max_iter=300)
    workers.map("Fitting", lambda own: learner.fit(own, labels), [values])
    weights, bias = learner.coef_[0], learner.intercept_[0] - learner.coef_[0] @ mean
    return CarModel(weights[:-1].reshape(windows[0].shape), float(weights[-1]), float(bias), recipe)


def _poses(rng: np.random.Generator, has_car: bool) -> list[tuple[Array, float, bool]]:
    """Return each window's shift and size, as shares of the patch, and whether it is on a car."""

    def pose(reach: tuple[float, float], octaves: float) -> tuple[Array, float]:
        return rng.uniform(-1, 1, 2) * reach, 2 ** rng.uniform(-octaves, octaves)

    if not has_car:
        return [(*pose((0.4, 0.4), 0.6), False) for _ in range(_EMPTY)]
    poses = [(*pose((0.02, 0.05), 0.12), True) for _ in range(_ON)]
    while len(poses) < _ON + _OFF:
        shift, size = pose((0.5, 0.5), 0.9)
        if np.hypot(*shift) > 0.3 or abs(np.log2(size)) > 0.6:
            poses.append((shift, size, False))
    return poses
