"""UMAP on umap-learn's optimizer, from the shared neighbour graph and the landmarks' layout."""

import threading
import warnings

import numpy as np

from analysis.projection.effort import Effort
from analysis.projection.neighbours import Graph, neighbour_graph
from analysis.projection.pca import principal_plane
from flimcore import Array

# umap-learn's default of 15 counts the point itself.
_NEIGHBOURS = 14
_COARSE_EPOCHS = 200

# Numba's simplest threading layer aborts when two threads enter it.
_ONE_AT_A_TIME = threading.Lock()


def umap(points: Array, effort: Effort, rng: np.random.Generator, start: Array | None) -> Array:
    """Lay out points by UMAP (McInnes, Healy and Melville, 2018), from coarse to fine."""
    graph = neighbour_graph(points, _NEIGHBOURS, effort.probes, rng)
    if landmarks := graph.landmarks:
        coarse_start = None if start is None else landmarks.gather(start)
        layout = landmarks.spread(umap(landmarks.centres, effort, rng, coarse_start))
        return _optimize(graph, layout, effort.epochs, rng)
    return _optimize(
        graph, principal_plane(points) if start is None else start, _COARSE_EPOCHS, rng
    )


def _optimize(graph: Graph, layout: Array, epochs: int, rng: np.random.Generator) -> Array:
    from umap import UMAP  # It compiles on first use, which only those who pick it should wait for.

    count = len(graph.points)
    indices = np.column_stack([np.arange(count), graph.indices]).astype(np.int32)
    distances = np.column_stack([np.zeros(count), graph.distances]).astype(np.float32)
    shaken = layout / (layout.std() or 1) + rng.normal(0, 2e-4, layout.shape)
    model = UMAP(
        n_neighbors=min(_NEIGHBOURS + 1, count - 1),
        n_epochs=epochs,
        init=shaken.astype(np.float32),
        precomputed_knn=(indices, distances),
        force_approximation_algorithm=True,
        compatibility_layout=False,  # The only layout that is both seeded and parallel.
        random_state=int(rng.integers(2**31)),
    )
    with _ONE_AT_A_TIME, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "precomputed_knn.2.")  # Only transform needs an index.
        return model.fit_transform(graph.points)
