"""Principal component analysis."""

import numpy as np

from flimcore import Array


def principal_plane(points: Array) -> Array:
    """Return the points along their two directions of most variance. Missing ones give zeros."""
    centred = points - points.mean(axis=0, dtype=float)
    axes = np.linalg.eigh(centred.T @ centred)[1][:, :-3:-1]
    # An axis has no sign of its own; this is scikit-learn's choice.
    axes *= np.sign(axes[np.abs(axes).argmax(axis=0), np.arange(axes.shape[1])])
    return np.pad(centred @ axes, [(0, 0), (0, 2 - axes.shape[1])])
