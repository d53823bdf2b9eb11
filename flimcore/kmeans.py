"""Seeded k-means for the many small problems of markers and kernels."""

import cv2
import numpy as np

from flimcore import Array

_STOP = (cv2.TERM_CRITERIA_MAX_ITER | cv2.TERM_CRITERIA_EPS, 30, 1e-4)


def kmeans(points: Array, count: int, rng: np.random.Generator) -> tuple[Array, Array]:
    """Return at most ``count`` distinct centres, and the index of each point's centre.

    Fewer distinct points than ``count`` gives fewer centres. The result does not depend on
    the number of threads.
    """
    points = np.ascontiguousarray(points, dtype=np.float32)
    centres: Array = points
    labels: Array = np.arange(len(points))
    if len(points) > count:
        cv2.setRNGSeed(int(rng.integers(1, 2**31)))  # OpenCV keeps one generator for each thread.
        _, labels, centres = cv2.kmeans(
            points, count, np.empty(0, np.int32), _STOP, 1, cv2.KMEANS_PP_CENTERS
        )
    # Means of equal points differ by rounding, so twins are found within a tolerance.
    gaps = np.array([np.abs(centres - centre).max(axis=1) for centre in centres])
    twin = np.argmax(gaps <= 1e-4 * np.abs(centres).max(), axis=1)
    kept, merged = np.unique(twin, return_inverse=True)
    return centres[kept], merged[labels.ravel()]
