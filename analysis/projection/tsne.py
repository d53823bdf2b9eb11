"""t-SNE from coarse to fine: landmarks are laid out first, and all points refined from there."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
from openTSNE.affinity import joint_probabilities_nn

from analysis.projection.effort import Effort
from analysis.projection.forces import Attraction, repulsion
from analysis.projection.neighbours import FEW_POINTS, allowed_threads, neighbour_graph
from analysis.projection.pca import principal_plane
from flimcore import Array

_MOMENTUM = 0.8
_LONGEST_STEP = 5
_EARLY_EXAGGERATION = 4
# The deviation of a converged layout is about this times the root of its number of points.
_SPREAD = 0.125


def tsne(points: Array, effort: Effort, rng: np.random.Generator, start: Array | None) -> Array:
    """Lay out points by t-SNE (van der Maaten and Hinton, 2008).

    The coarsest level begins at ``start``, or else on its principal plane.
    """
    count = len(points)
    graph = neighbour_graph(points, effort.neighbours, effort.probes, rng)
    iterations = round(effort.iterations * np.clip(np.sqrt(40_000 / count), 1, 2))
    perplexity = min(effort.perplexity, max((count - 1) / 3, 1))
    # Affinities depend only on a row's differences; at this scale their search starts close.
    excess = np.square(graph.distances) - np.square(graph.distances[:, :1])
    distances = 4 * np.sqrt(excess / (excess[:, -1:] + 1e-30))
    affinities = joint_probabilities_nn(
        graph.indices, distances, [perplexity], n_jobs=allowed_threads()
    )
    attraction = Attraction(affinities, rng)
    if landmarks := graph.landmarks:
        coarse_start = None if start is None else landmarks.gather(start)
        layout = landmarks.spread(tsne(landmarks.centres, effort, rng, coarse_start))
        layout = _with_deviation(layout, _SPREAD * np.sqrt(count), rng)
        return _descend(layout, attraction, [1] * iterations, effort.spacing, padding=1.2)
    layout = _with_deviation(principal_plane(points) if start is None else start, 1, rng)
    exaggerations = [_EARLY_EXAGGERATION] * (iterations // 3) + [1] * iterations
    return _descend(layout, attraction, exaggerations, effort.spacing, padding=2)


def _with_deviation(layout: Array, deviation: float, rng: np.random.Generator) -> Array:
    """Scale a layout, and shake it so that points that coincide can part."""
    centred = layout - layout.mean(axis=0)
    return centred * (deviation / (centred.std() or 1)) + rng.normal(0, 0.01, layout.shape)


def _descend(
    layout: Array, attraction: Attraction, exaggerations: list[int], spacing: float, padding: float
) -> Array:
    """Descend with momentum and a gain for each coordinate, by openTSNE's rule.

    openTSNE's own loop takes three times as long a step; `docs/projections.md` has the profile.
    """
    layout = layout.astype(np.float32, order="C")
    positions = layout.view(np.complex64).ravel()
    step, gains = np.zeros_like(layout), np.ones_like(layout)
    share_work = allowed_threads() > 1 and len(layout) > FEW_POINTS
    with ThreadPoolExecutor(1) as helper:
        for exaggeration in exaggerations:
            push = partial(repulsion, positions, spacing, padding)
            pushed = helper.submit(push).result if share_work else push
            gradient = attraction(positions) + pushed() / exaggeration
            gradient = gradient.view(np.float32).reshape(-1, 2)
            gains = np.where(step * gradient < 0, gains + 0.2, gains * 0.8 + 0.01)
            step = _MOMENTUM * step - len(layout) * gains * gradient
            layout += np.clip(step, -_LONGEST_STEP, _LONGEST_STEP, out=step)
    return layout
