import subprocess
import sys

import numpy as np
import openTSNE
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from scipy.spatial import procrustes
from sklearn.datasets import load_digits
from sklearn.decomposition import PCA
from sklearn.manifold import trustworthiness
from sklearn.neighbors import NearestNeighbors
from threadpoolctl import threadpool_limits

import flimboard
from analysis.errors import InputError
from analysis.projection.forces import Attraction, repulsion
from analysis.projection.methods import METHODS
from analysis.projection.neighbours import neighbour_graph, standardized
from analysis.projection.quality import neighbour_recall

RNG = np.random.default_rng(0)


def nearest(points, count):
    return NearestNeighbors(n_neighbors=count).fit(points).kneighbors(return_distance=False)


def overlap(first, second):
    return (first[:, :, None] == second[:, None]).any(axis=2).mean()


@pytest.fixture(scope="module")
def egg(schisto_run):
    """The 10,000 cells of a real second layer."""
    return flimboard.features(schisto_run, schisto_run.manifest.shown["schisto"]).layers[2]


@given(st.integers(0, 99))
def test_attraction_equals_the_sum_over_pairs(seed):
    rng = np.random.default_rng(seed)
    half = sparse.random_array((60, 60), density=0.1, rng=rng)
    affinities = (half + half.T).tocsr()
    positions = rng.normal(0, 3, (60, 2)) @ (1, 1j)
    gaps = positions[:, None] - positions
    expected = (affinities.toarray() * gaps / (1 + abs(gaps) ** 2)).sum(axis=1)
    pulls = Attraction(affinities, rng)(positions.astype(np.complex64))
    np.testing.assert_allclose(pulls, expected, atol=1e-5)


def test_thinned_edges_pull_the_same_on_average():
    rng = np.random.default_rng(0)
    half = rng.exponential(size=(400, 400))
    positions = rng.normal(0, 3, (400, 2)) @ (1, 1j)
    gaps = positions[:, None] - positions
    expected = ((half + half.T) * gaps / (1 + abs(gaps) ** 2)).sum(axis=1)
    affinities = sparse.csr_array(half + half.T)
    pulls = [Attraction(affinities, rng)(positions.astype(np.complex64)) for _ in range(30)]
    assert np.linalg.norm(np.mean(pulls, axis=0) - expected) < 0.02 * np.linalg.norm(expected)


@pytest.mark.parametrize(("spacing", "error"), [(0.2, 0.01), (0.65, 0.1)])
def test_repulsion_approaches_the_sum_over_pairs(spacing, error):
    positions = np.random.default_rng(0).normal(0, 6, (1500, 2)) @ (1, 1j)
    gaps = positions[:, None] - positions
    kernel = 1 / (1 + abs(gaps) ** 2)
    expected = -(kernel**2 * gaps).sum(axis=1) / (kernel.sum() - len(kernel))
    pushes = repulsion(positions.astype(np.complex64), spacing, padding=2)
    assert np.linalg.norm(pushes - expected) < error * np.linalg.norm(expected)


def test_the_graph_finds_nearly_all_true_neighbours(egg):
    points = standardized(np.unique(egg.features, axis=0))
    graph = neighbour_graph(points, 20, 10, np.random.default_rng(0))
    assert overlap(graph.indices, nearest(points, 20)) > 0.95
    true = np.linalg.norm(points[graph.indices] - points[:, None], axis=2)
    np.testing.assert_allclose(graph.distances, true, atol=1e-3)


def assert_as_good_as_opentsne(points):
    theirs = np.asarray(openTSNE.TSNE(n_jobs=-1, random_state=0).fit(points))
    ours, true = flimboard.project(points), nearest(points, 30)
    assert overlap(nearest(ours, 30), true) > 0.95 * overlap(nearest(theirs, 30), true)
    trust = [trustworthiness(points, layout, n_neighbors=10) for layout in (ours, theirs)]
    assert trust[0] > trust[1] - 0.002


def test_tsne_of_pixels_is_as_good_as_opentsnes(egg):
    assert_as_good_as_opentsne(egg.features[2000:5000])


def test_tsne_of_digits_is_as_good_as_opentsnes():
    assert_as_good_as_opentsne(load_digits().data)


def test_pca_equals_scikit_learns():
    points = load_digits().data
    np.testing.assert_allclose(
        flimboard.project(points, "pca"), PCA(2).fit_transform(points), atol=1e-3
    )


@pytest.mark.parametrize("method", ["tsne", "umap"])
def test_a_seed_gives_one_layout_on_any_number_of_threads(egg, method):
    first = flimboard.project(egg.features, method, "preview", seed=1)
    with threadpool_limits(1):
        np.testing.assert_array_equal(flimboard.project(egg.features, method, "preview", 1), first)
    assert not np.array_equal(flimboard.project(egg.features, method, "preview", 2), first)
    assert flimboard.projection_quality(egg.features, first)["trustworthiness"] > 0.96


@pytest.mark.parametrize("method", ["tsne", "umap"])
@pytest.mark.parametrize("size", [10, 40])
def test_a_preview_keeps_a_rare_object_together_and_apart(egg, method, size):
    spread = egg.features.std(axis=0)
    rare = egg.features[7] + spread * (3 + np.random.default_rng(size).normal(0, 0.1, (size, 32)))
    layout = flimboard.project(np.vstack([rare, egg.features]), method, "preview")
    assert (nearest(layout, 9)[:size] < size).mean() > 0.9


def test_a_layout_made_like_another_lies_as_that_one_does(schisto_run, egg):
    image = schisto_run.manifest.shown["schisto"]
    other = flimboard.features(schisto_run, image, variant="1:10 detached").layers[2].features
    guide = flimboard.project(egg.features, quality="preview") @ np.array([[0, -1], [-1, 0]])
    layout = flimboard.project(other, quality="preview", like=guide)
    assert min(np.corrcoef(layout[:, axis], guide[:, axis])[0, 1] for axis in (0, 1)) > 0.6
    assert procrustes(layout, guide)[2] < 0.4


AWKWARD = {
    "constant": np.ones((500, 4)),
    "90% duplicates": np.vstack([np.zeros((27_000, 5)), RNG.random((3000, 5))]),
    "one channel": RNG.random((2500, 1)),
    "few levels": RNG.integers(0, 3, (3000, 2)),
    "a lattice": np.indices((50, 50)).reshape(2, -1).T,
    "no points": np.empty((0, 3)),
    "one point": np.ones((1, 3)),
    "three points": RNG.random((3, 4)),
    "four points": RNG.random((4, 4)),
    "sixteen points": RNG.random((16, 4)),
    "a far outlier": np.vstack([np.full(3, 1e7), RNG.random((2500, 3))]),
    "huge and shifted": 1e12 + 1e9 * RNG.random((300, 3)),
    "tiny": 1e-25 * RNG.random((300, 3)),
}


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("name", AWKWARD)
def test_awkward_features_give_finite_coordinates_and_equal_rows_equal_ones(name, method):
    points = AWKWARD[name]
    layout = flimboard.project(points, method, "preview")
    assert layout.shape == (len(points), 2)
    assert np.isfinite(layout).all()
    kinds = len(np.unique(points, axis=0))
    assert len(np.unique(np.hstack([points, layout]), axis=0)) == kinds
    assert len(np.unique(layout, axis=0)) >= 0.9 * kinds


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([[[0, 1], [2, np.nan]]], "NaN or infinite values, first at row 1, column 1"),
        ([np.zeros((4, 4, 3))], r"shape \(4, 4, 3\)"),
        ([np.zeros((4, 3)), "sne"], "one of tsne, umap, pca"),
        ([np.zeros((4, 3)), "tsne", "best"], "one of preview, final"),
        ([np.broadcast_to(0.0, (5_000_000, 3))], "limit is 4,000,000"),
    ],
)
def test_bad_input_gets_a_clear_error(arguments, message):
    with pytest.raises(InputError, match=message):
        flimboard.project(*arguments)


def test_only_umap_loads_umap():
    code = (
        "import sys, numpy, flimboard; x = numpy.random.rand(50, 3); "
        "flimboard.project(x); flimboard.project(x, 'pca'); print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert {"umap", "numba", "streamlit"}.isdisjoint(loaded)


@given(st.integers(0, 99))
def test_quality_equals_scikit_learns(seed):
    rng = np.random.default_rng(seed)
    points = rng.random((120, 5))
    layout = points[:, :2] + rng.normal(0, 0.1, (120, 2))
    assert flimboard.projection_quality(points, layout) == pytest.approx(
        {
            "trustworthiness": trustworthiness(points, layout, n_neighbors=10),
            "continuity": trustworthiness(layout, points, n_neighbors=10),
            "neighbour_recall": overlap(nearest(points, 30), nearest(layout, 30)),
        }
    )


def test_duplicates_cost_a_faithful_layout_nothing():
    points = np.random.default_rng(0).random((8, 2)).repeat(50, axis=0)
    assert set(flimboard.projection_quality(points, points[:, ::-1]).values()) == {1}


def test_a_shuffled_layout_has_the_quality_of_chance():
    rng = np.random.default_rng(0)
    points, layout = rng.random((600, 4)), rng.random((600, 2))
    assert neighbour_recall(points, layout, np.arange(600)) == pytest.approx(30 / 599, abs=0.01)
    assert flimboard.projection_quality(points, layout)["continuity"] == pytest.approx(
        0.5, abs=0.03
    )
