"""Minimizing by the gradient's signs (Riedmiller and Braun, 1993)."""

from collections.abc import Callable, Iterator

import numpy as np

from flimcore import Array

_GROW, _SHRINK = 1.2, 0.5
_LEAST_STEP = 1e-8


def rprop[Error](
    objective: Callable[[Array], tuple[Error, Array]],
    start: Array,
    first_step: float,
    most_step: float,
) -> Iterator[tuple[Array, Error]]:
    """Yield each point with its error, without end. ``objective`` gives that and the gradient.

    Each coordinate has a step of its own, so one array may hold many separate searches.
    """
    point, steps, last = start, np.full_like(start, first_step), np.zeros_like(start)
    factors = np.array([_SHRINK, 1, _GROW], start.dtype)
    while True:
        error, gradient = objective(point)
        yield point, error
        signs = np.sign(gradient)
        turns = (signs * last).astype(np.intp)
        steps = (steps * factors[turns + 1]).clip(_LEAST_STEP, most_step)
        last = signs * (turns >= 0)
        point = point - last * steps
