"""`project`: checks and tidies the points, and hands them to a method."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from analysis.errors import InputError
from analysis.projection.effort import EFFORTS, Effort
from analysis.projection.neighbours import standardized
from analysis.projection.pca import principal_plane
from analysis.projection.tsne import tsne
from analysis.projection.umap import umap
from flimcore import Array

MOST_POINTS = 4_000_000
_FIT_IN_A_PLANE = 3


# Each takes distinct points, and a layout to start from or None.
_NEIGHBOUR_METHODS: dict[
    str, Callable[[Array, Effort, np.random.Generator, Array | None], Array]
] = {
    "tsne": tsne,
    "umap": umap,
}
METHODS = (*_NEIGHBOUR_METHODS, "pca")


def project(
    features: ArrayLike,
    method: str = "tsne",
    quality: str = "final",
    seed: int = 0,
    *,
    like: ArrayLike | None = None,
) -> Array:
    """Project ``(n, d)`` features to float32 coordinates of shape ``(n, 2)``.

    ``method`` is ``"tsne"``, ``"umap"`` or ``"pca"``.
    ``quality`` is ``"final"``, or ``"preview"`` for a third of the time. Equal rows get equal
    coordinates, and equal seeds equal results. ``like`` is another ``(n, 2)`` layout of the
    same points: the result starts from it and is turned to match it, so that the two can stand
    side by side.
    """
    for name, choice, family in (("method", method, METHODS), ("quality", quality, EFFORTS)):
        if choice not in family:
            raise InputError(f"{name} must be one of {', '.join(family)}, not {choice!r}.")
    points = _checked(features, "features")
    guide = None if like is None else _checked(like, "like")
    if guide is not None and guide.shape != (len(points), 2):
        raise InputError(f"like must have shape ({len(points)}, 2), not {guide.shape}.")
    if not len(points):
        return np.empty((0, 2), np.float32)
    first, copy_of = _distinct_rows(points)
    if method == "pca" or len(first) <= _FIT_IN_A_PLANE:
        layout = principal_plane(points)[first]
    else:
        start = None if guide is None else guide[first]
        rng = np.random.default_rng(seed)
        layout = _NEIGHBOUR_METHODS[method](
            standardized(points[first]), EFFORTS[quality], rng, start
        )
    layout = layout[copy_of]
    return (layout if guide is None else turned_to(layout, guide)).astype(np.float32)


def turned_to(layout: Array, guide: Array) -> Array:
    """Centre a layout, and rotate or mirror it to lie as near to another as it can."""
    centred = layout - layout.mean(axis=0, dtype=float)
    left, _, right = np.linalg.svd(np.einsum("ni,nj->ij", centred, guide))
    return np.einsum("ni,ij->nj", centred, left @ right)


def _checked(values: ArrayLike, name: str) -> Array:
    array = np.asarray(values)
    if array.ndim != 2 or not array.shape[1] or array.dtype.kind not in "fiub":
        raise InputError(
            f"{name} must be numbers of shape (points, channels), not {array.dtype} of shape "
            f"{array.shape}. For a layer, pass features.reshape(-1, features.shape[-1])."
        )
    if len(array) > MOST_POINTS:
        raise InputError(
            f"{name} has {len(array):,} points, and the limit is {MOST_POINTS:,}. Pass a sample."
        )
    if not (finite := np.isfinite(array)).all():
        row, column = np.argwhere(~finite)[0]
        raise InputError(
            f"{name} has NaN or infinite values, first at row {row}, column {column}. "
            "Drop or fill them."
        )
    return array


def _distinct_rows(points: Array) -> tuple[Array, Array]:
    """Return the first row of each kind, and for every row which of those it equals."""
    hashes = pd.util.hash_pandas_object(pd.DataFrame(points + 0), index=False)  # 0 for -0.
    copy_of = pd.factorize(hashes)[0]
    return np.unique(copy_of, return_index=True)[1], copy_of
