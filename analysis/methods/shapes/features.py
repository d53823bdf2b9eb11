"""What an object looks like, from an image in [0, 1] and its mask."""

from collections.abc import Callable

import numpy as np

from flimcore import Array

_BINS = 8


def mean_inside(image: Array, mask: Array) -> Array:
    """Return each channel's mean in a mask, or 0 for an empty one."""
    return image[mask].sum(axis=0, dtype=float) / max(int(mask.sum()), 1)


def histograms(image: Array, mask: Array) -> Array:
    """Return the channels' histograms in a mask. A value is shared by its two nearest bins."""
    shares = np.maximum(1 - np.abs((_BINS - 1) * image[mask][..., None] - np.arange(_BINS)), 0)
    return shares.sum(axis=0).ravel() / max(len(shares), 1)


# By the number of the setting that uses it.
FEATURES: dict[int, tuple[str, Callable[[Array, Array], Array]]] = {
    1: ("object intensity", lambda image, mask: mean_inside(image, mask).mean(keepdims=True)),
    2: ("object colour", histograms),
    3: ("background colour", lambda image, mask: histograms(image, ~mask)),
}
