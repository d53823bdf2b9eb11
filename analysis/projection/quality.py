"""How faithful a projection is to the features."""

import numpy as np
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from analysis.projection.neighbours import exact_neighbours, standardized
from flimcore import Array

RANK_SAMPLE, RANK_NEIGHBOURS = 1000, 10
RECALL_SAMPLE, RECALL_NEIGHBOURS = 500, 30


def projection_quality(points: Array, layout: Array, seed: int = 0) -> dict[str, float]:
    """Return trustworthiness, continuity and neighbour recall, each 1 at best.

    The first two are of `RANK_NEIGHBOURS` neighbours within a seeded sample of `RANK_SAMPLE`
    points. Recall is of `RECALL_NEIGHBOURS` neighbours among all points, for `RECALL_SAMPLE`
    of them. Neighbours are found exactly: the projection's own graph would flatter it.
    """
    order = np.random.default_rng(seed).permutation(len(points))
    sample = order[:RANK_SAMPLE]
    before, after = (cdist(each[sample], each[sample], "sqeuclidean") for each in (points, layout))
    return {
        "trustworthiness": trustworthiness(before, after, RANK_NEIGHBOURS),
        "continuity": trustworthiness(after, before, RANK_NEIGHBOURS),
        "neighbour_recall": neighbour_recall(points, layout, order[:RECALL_SAMPLE]),
    }


def trustworthiness(before: Array, after: Array, neighbours: int) -> float:
    """Return how near the neighbours by one distance matrix were by another.

    This is the measure of Venna and Kaski (2001). With the matrices swapped it is their
    continuity. Equal distances share their best rank, so duplicates cost nothing.
    """
    count = len(before)
    neighbours = min(neighbours, (count - 1) // 2)
    if neighbours < 1:
        return np.nan
    others = np.where(np.eye(count, dtype=bool), np.inf, after)
    near = np.argpartition(others, neighbours - 1, axis=1)[:, :neighbours]
    # A point is nearer to itself than to any other, so these counts are ranks from 1.
    ranks = [
        np.count_nonzero(before < distances[:, None], axis=1)
        for distances in np.take_along_axis(before, near, axis=1).T
    ]
    excess = np.maximum(np.array(ranks) - neighbours, 0).sum()
    return float(1 - 2 * excess / (count * neighbours * (2 * count - 3 * neighbours - 1)))


def neighbour_recall(
    points: Array, layout: Array, queries: Array, neighbours: int = RECALL_NEIGHBOURS
) -> float:
    """Return the share of the queries' neighbours in the layout that are theirs in the features.

    A point as near as the last true neighbour counts, so it does not matter which duplicate is.
    """
    neighbours = min(neighbours, len(points) - 1)
    if neighbours < 1 or not len(queries):
        return np.nan
    points = standardized(points)

    def distances(found: Array) -> Array:
        return np.sort(np.square(points[found] - points[queries, None]).sum(axis=2), axis=1)

    # FAISS's distances are rounded, so it proposes a few too many, to be measured exactly.
    proposed = exact_neighbours(points[queries], points, min(neighbours + 10, len(points)))[1]
    reach = distances(proposed)[:, neighbours, None]
    shown = KDTree(layout, balanced_tree=False).query(layout[queries], neighbours + 1)[1]
    return float((distances(np.asarray(shown))[:, 1:] <= reach).mean())
