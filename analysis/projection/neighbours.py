"""The neighbour graph that all projections share, and the landmarks that make it quick.

Landmarks are k-means centres, one for every few dozen points. A point's neighbours are sought
among the points of its nearest landmarks; where the landmarks are many, they have their own.
"""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from typing import Any

import faiss
import numpy as np
from scipy import sparse

from flimcore import Array

# Up to this many points are searched exhaustively, and laid out with no landmarks.
FEW_POINTS = 2000

_POINTS_PER_LANDMARK = 36
_SAMPLE_PER_LANDMARK = 10
_LLOYD_STEPS = 2
_LANDMARK_PROBES = 6
_QUERIES_PER_CHUNK = 2048


@dataclass(frozen=True, eq=False)
class Landmarks:
    """Centres, with each point's nearest ones and its squared distances to them."""

    centres: Array
    nearest: Array
    squared_distances: Array

    def spread(self, values: Array) -> Array:
        """Interpolate values from the landmarks to the points."""
        squared = np.maximum(self.squared_distances[:, :3].astype(float), 0)
        weights = 1 / (squared + 1e-3 * squared[:, 2:] + 1e-30) ** 2
        weights /= weights.sum(axis=1, keepdims=True)
        return np.einsum("nk,nkc->nc", weights, values[self.nearest[:, :3]])

    def gather(self, values: Array) -> Array:
        """Average values from the points onto their landmarks, the nearest counting most."""
        shares = np.tile([1, 1e-3, 1e-6], len(values))
        return _means(values, self.nearest[:, :3], shares, len(self.centres))[0]


@dataclass(frozen=True, eq=False)
class Graph:
    """Each point's nearest other points, nearest first. Few points have no ``landmarks``."""

    points: Array
    indices: Array
    distances: Array
    landmarks: Landmarks | None


def allowed_threads() -> int:
    """Return how many threads the caller allows: all cores, or one inside a study's worker."""
    return int(faiss.omp_get_max_threads())


def standardized(points: Array) -> Array:
    """Centre points and scale all channels alike, so that float32 keeps their distances."""
    centred = points - points.mean(axis=0, dtype=float)
    centred /= np.abs(centred).max() or 1
    centred /= centred.std() or 1
    return centred.astype(np.float32, order="C")


def neighbour_graph(points: Array, count: int, probes: int, rng: np.random.Generator) -> Graph:
    """Find ``count`` neighbours of each distinct point, among those of ``probes`` landmarks."""
    count = min(count, len(points) - 1)
    index, landmarks = _index(points, probes, rng)
    if landmarks is None:
        squared, found = _search(partial(index.search, k=count + 1), points)
    else:
        squared, found = _search(
            lambda rows, *lists: index.search_preassigned(rows, count + 1, *lists),
            points,
            landmarks.nearest,
            landmarks.squared_distances,
        )
        # The landmarks around an outlier may hold too few points between them.
        if (short := np.flatnonzero(found[:, -1] < 0)).size:
            squared[short], found[short] = exact_neighbours(points[short], points, count + 1)
    is_self = found == np.arange(len(points))[:, None]
    is_self[~is_self.any(axis=1), -1] = True
    distances = np.sqrt(np.maximum(squared[~is_self], 0)).reshape(-1, count)
    return Graph(points, found[~is_self].reshape(-1, count), distances, landmarks)


def exact_neighbours(queries: Array, points: Array, count: int) -> tuple[Array, Array]:
    """Return the squared distances and indices of each query's nearest points."""
    return _search(lambda rows: faiss.knn(rows, points, count), queries)


def _search(search: Callable[..., tuple[Array, Array]], *arrays: Array) -> tuple[Array, Array]:
    """Run a FAISS search on fixed chunks of rows, each on one thread.

    On its own threads, FAISS rounds distances differently for each number of them.
    """
    chunks = [
        slice(row, row + _QUERIES_PER_CHUNK) for row in range(0, len(arrays[0]), _QUERIES_PER_CHUNK)
    ]
    with ThreadPoolExecutor(
        allowed_threads(), initializer=faiss.omp_set_num_threads, initargs=(1,)
    ) as pool:
        squared, found = zip(
            *pool.map(lambda rows: search(*(a[rows] for a in arrays)), chunks), strict=True
        )
    return np.concatenate(squared), np.concatenate(found)


def _index(points: Array, probes: int, rng: np.random.Generator) -> tuple[Any, Landmarks | None]:
    """Return a FAISS index of the points, and the landmarks that divide it."""
    if len(points) <= FEW_POINTS:
        exhaustive = faiss.IndexFlatL2(points.shape[1])
        exhaustive.add(points)
        return exhaustive, None
    centres = _kmeans(points, max(len(points) // _POINTS_PER_LANDMARK, FEW_POINTS // 10), rng)
    coarse, _ = _index(centres, _LANDMARK_PROBES, rng)
    squared, nearest = _search(partial(coarse.search, k=probes), points)
    nearest = np.where(nearest < 0, nearest[:, :1], nearest)
    index: Any = faiss.IndexIVFFlat(coarse, points.shape[1], len(centres))
    own = np.ascontiguousarray(nearest[:, 0])
    index.add_core(len(points), faiss.swig_ptr(points), None, faiss.swig_ptr(own))
    index.nprobe = probes
    return index, Landmarks(centres, nearest, squared)


def _kmeans(points: Array, count: int, rng: np.random.Generator) -> Array:
    """Return rough k-means centres. FAISS's own would compare every point with every centre."""
    sample = points[rng.permutation(len(points))[: count * _SAMPLE_PER_LANDMARK]]
    centres = sample[:count]
    for _ in range(_LLOYD_STEPS):
        nearest = _search(partial(_index(centres, 2, rng)[0].search, k=1), sample)[1]
        means, used = _means(sample, nearest, np.ones(len(sample)), count)
        centres = np.where(used[:, None], means, centres).astype(np.float32)
    return centres


def _means(values: Array, groups: Array, shares: Array, count: int) -> tuple[Array, Array]:
    """Return the weighted mean of the rows that name each group, and whether any does."""
    starts = np.arange(0, groups.size + 1, groups.shape[1])
    members = sparse.csr_array((shares, groups.ravel(), starts), (len(values), count)).T
    totals = members.sum(axis=1)
    return members @ values / np.where(totals > 0, totals, 1)[:, None], totals > 0
