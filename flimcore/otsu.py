"""Otsu's threshold on exact values, for samples too small or too fine for a histogram."""

import numpy as np

from flimcore import Array


def otsu_threshold(values: Array) -> float:
    """Return the cut that maximizes the variance between the values on its two sides.

    The cut lies midway between the two values that it parts, so it does not depend on bins.
    Constant values give that constant.
    """
    levels, counts = np.unique(values, return_counts=True)
    if len(levels) == 1:
        return float(levels[0])
    centred = levels.astype(np.float64) - np.average(levels, weights=counts)
    below = np.cumsum(counts)[:-1]
    between = np.cumsum(centred * counts)[:-1] ** 2 / (below * (values.size - below))
    cut = int(np.argmax(between))
    return (float(levels[cut]) + float(levels[cut + 1])) / 2
