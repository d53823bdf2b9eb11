"""The two halves of t-SNE's gradient, in single precision. Positions are complex numbers."""

from functools import lru_cache
from itertools import pairwise

import cv2
import numpy as np
from scipy import fft, sparse

from flimcore import Array

# So many edges, with their temporaries, stay within a core's cache.
_EDGES_PER_CHUNK = 24_000
# OpenCV samples at a table of positions, whose sides must each fit in 16 bits.
_TABLE_WIDTH = 256
_MARGIN = 2
# A two-point difference would halve the push between close points.
_SLOPE = np.array([[1, -8, 0, 8, -1]], np.float32) / 12


class Attraction:
    """The pull between neighbours: Σ p·d / (1 + |d|²) over a point's edges, each taken once.

    Weak edges cost as much as strong ones. So an edge below the mean strength is kept only by
    a chance in proportion to its strength, and then pulls with the mean: the same on average.
    """

    def __init__(self, affinities: sparse.csr_array, rng: np.random.Generator) -> None:
        edges = sparse.triu(affinities, 1, format="csr")
        if edges.nnz > _EDGES_PER_CHUNK:
            level = edges.data.mean()
            kept = edges.data > level * rng.random(edges.nnz)
            edges.data = np.maximum(edges.data, level) * kept
            edges.eliminate_zeros()
        self._strengths = edges.data.astype(np.float32)
        self._pulls = edges.astype(np.complex64)
        self._pulls_by_end = self._pulls.T  # The same numbers, seen by column.
        self._ends = edges.indices.astype(np.intp)
        self._degrees = np.diff(edges.indptr)
        self._ones = np.ones(edges.shape[0], np.complex64)
        cuts = np.searchsorted(edges.indptr, np.arange(0, edges.nnz, _EDGES_PER_CHUNK))
        self._chunks = [
            (slice(first, last), slice(edges.indptr[first], edges.indptr[last]))
            for first, last in pairwise([*cuts, edges.shape[0]])
        ]

    def __call__(self, positions: Array) -> Array:
        """Return the attractive part of the gradient at each point."""
        for points, edges in self._chunks:
            gaps = np.repeat(positions[points], self._degrees[points])
            gaps -= positions.take(self._ends[edges], mode="wrap")
            squares = np.square(gaps.view(np.float32))
            weights = self._strengths[edges] / (1 + squares[::2] + squares[1::2])
            np.multiply(gaps, weights, out=self._pulls.data[edges])
        return self._pulls @ self._ones - self._pulls_by_end @ self._ones


def repulsion(positions: Array, spacing: float, padding: float) -> Array:
    """Return the repulsive part of the gradient at each point: −Σ d / (1 + |d|²)² / Z.

    That is half the slope of the potential Σ 1 / (1 + |d|²), divided by the potential's sum
    over the points. So the points are spread on a mesh, one FFT convolution gives the
    potential, and its slope is read back at each point. The FFT wraps around: the mesh is
    ``padding`` times the layout's size, where 2 is exact and less makes far points feel nearer.
    """
    count = len(positions)
    table = np.zeros((2, -(-count // _TABLE_WIDTH), _TABLE_WIDTH), np.float32)
    x, y = table.reshape(2, -1)[:, :count]
    for cells, values in ((x, positions.real), (y, positions.imag)):
        cells[:] = (values - values.min()) / spacing + _MARGIN
    used = (int(y.max()) + 2 * _MARGIN, int(x.max()) + 2 * _MARGIN)
    shape = (_mesh_side(used[0] * padding), _mesh_side(used[1] * padding))
    mass = _deposit(x, y, shape)
    kernel, own = _kernel(shape, spacing)
    potential = fft.irfft2(fft.rfft2(mass) * kernel, shape, overwrite_x=True)
    inner = np.s_[: used[0], : used[1]]
    total = float((potential[inner] * mass[inner]).sum(dtype=float)) - own * count
    slopes = [cv2.filter2D(potential[inner], -1, stencil) for stencil in (_SLOPE, _SLOPE.T)]
    at_points = cv2.remap(cv2.merge(slopes), table[0], table[1], cv2.INTER_LINEAR)
    return at_points.view(np.complex64).ravel()[:count] / (2 * spacing * max(total, 0.1 * count))


def _mesh_side(cells: float) -> int:
    """Round up in steps, so that a growing layout needs few kernels."""
    return fft.next_fast_len(16 * int(cells / 16 + 1.5), real=True)


def _deposit(x: Array, y: Array, shape: tuple[int, int]) -> Array:
    """Share each point's unit mass among the four mesh nodes around it."""
    left, top = np.floor(x), np.floor(y)
    right, below = x - left, y - top
    both = right * below
    nodes = top.astype(np.intp) * shape[1] + left.astype(np.intp)
    mass = np.zeros(shape[0] * shape[1], np.float32)
    np.add.at(mass, nodes, 1 - right - below + both)
    np.add.at(mass[1:], nodes, right - both)
    np.add.at(mass[shape[1] :], nodes, below - both)
    np.add.at(mass[shape[1] + 1 :], nodes, both)
    return mass.reshape(shape)


@lru_cache(maxsize=12)
def _kernel(shape: tuple[int, int], spacing: float) -> tuple[Array, float]:
    """Return the spectrum of 1 / (1 + |d|²), and the mean potential of a point on itself.

    Depositing and reading back each blur by a squared sinc, and taking the slope by about one
    more. The spectrum undoes all five.
    """
    rows, columns = (fft.fftfreq(side, 1 / (side * spacing)).astype(np.float32) for side in shape)
    spectrum = fft.rfft2(1 / (1 + rows[:, None] ** 2 + columns**2)).real
    blur = np.outer(np.sinc(fft.fftfreq(shape[0])), np.sinc(fft.rfftfreq(shape[1]))) ** 5
    spectrum = (spectrum / blur).astype(np.float32)
    near = fft.irfft2(spectrum, shape)[:2, :2]
    shares = np.array([2 / 3, 1 / 3])
    return spectrum, float(shares @ near @ shares)
