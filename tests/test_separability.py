import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage
from scipy.spatial.distance import cdist
from sklearn import metrics
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.model_selection import PredefinedSplit, cross_val_score
from sklearn.neighbors import NearestNeighbors

import flimboard
from analysis import separability as measures
from flimcore.kernels import kernel_angles

CHANCE = {"neighbourhood_hit": 0.5, "silhouette": 0, "fisher_ratio": 0, "probe_auc": 0.5}
OTHERS = ~np.eye(80, dtype=bool)
ONES = np.ones((1, 80))
SEEDS = st.integers(0, 999)


def cloud(seed):
    is_object = np.arange(80) < 40
    return np.random.default_rng(seed).normal(size=(80, 3)) + is_object[:, None], is_object


@given(SEEDS)
def test_neighbourhood_hit_equals_scikit_learns_neighbours(seed):
    points, is_object = cloud(seed)
    near = NearestNeighbors(n_neighbors=10).fit(points).kneighbors(return_distance=False)
    hits = measures.neighbourhood_hits(cdist(points, points), is_object, OTHERS, ONES)[0]
    np.testing.assert_allclose(hits, (is_object[near] == is_object[:, None]).mean(axis=1))


@given(SEEDS)
def test_silhouette_equals_scikit_learns(seed):
    points, is_object = cloud(seed)
    ours = measures.silhouettes(cdist(points, points), is_object, OTHERS, ONES)[0]
    np.testing.assert_allclose(ours, metrics.silhouette_samples(points, is_object))


@given(SEEDS)
def test_fisher_ratio_equals_scikit_learns_variance_ratio(seed):
    points, is_object = cloud(seed)
    expected = 2 * metrics.calinski_harabasz_score(points, is_object) / (80 - 2)
    assert measures.fisher_ratios(points, is_object, ONES) == pytest.approx([expected])


@given(SEEDS)
def test_probe_auc_equals_scikit_learns_cross_validation(seed):
    points, is_object = cloud(seed)
    points, folds = points / points.std(axis=0), np.arange(80) % 4
    probe = LinearDiscriminantAnalysis("lsqr", shrinkage=0.05)
    scores = cross_val_score(probe, points, is_object, cv=PredefinedSplit(folds), scoring="roc_auc")
    assert measures.probe_placements(points, is_object, OTHERS, folds).mean() == pytest.approx(
        scores.mean()
    )


@given(SEEDS, st.integers(1, 40))
def test_each_cell_has_as_many_voters_of_each_class_as_it_can(seed, objects):
    rng = np.random.default_rng(seed)
    allowed, is_object = rng.random((80, 80)) < 0.4, np.arange(80) < objects
    voters = measures.balanced_voters(allowed, is_object, rng)
    most = np.minimum(allowed[:, is_object].sum(axis=1), allowed[:, ~is_object].sum(axis=1))
    assert not (voters & ~allowed).any()
    for own in (is_object, ~is_object):
        np.testing.assert_array_equal(voters[:, own].sum(axis=1), most)


@pytest.mark.parametrize("layer", [1, 3])
def test_shuffled_labels_give_chance_and_true_ones_do_not(schisto_run, layer):
    cells = flimboard.features(schisto_run, schisto_run.manifest.shown["schisto"]).layers[layer]
    features, classes = cells.features.reshape(*cells.shape, -1), cells.labels.reshape(cells.shape)
    true = flimboard.separability(features, classes)
    shuffles = [np.random.default_rng(seed).permutation(cells.labels) for seed in range(20)]
    shuffled = [flimboard.separability(features, each.reshape(cells.shape)) for each in shuffles]
    for name, chance in CHANCE.items():
        assert np.mean([each[name].value for each in shuffled]) == pytest.approx(chance, abs=0.03)
        assert chance + 0.15 < true[name].low <= true[name].value <= true[name].high


def test_near_copies_do_not_make_a_meaningless_object_look_easy():
    classes = np.zeros((60, 60), int)
    classes[20:28, 20:28] = 1
    hits = {0: [], 4: []}
    for seed in range(15):
        noise = np.random.default_rng(seed).normal(size=(60, 60, 16))
        features = ndimage.uniform_filter(noise, (5, 5, 1))
        for gap, values in hits.items():
            values.append(
                flimboard.separability(features, classes, gap=gap)["neighbourhood_hit"].value
            )
    assert np.mean(hits[0]) > 0.7
    assert np.mean(hits[4]) < 0.57


def test_intervals_cover_the_true_values():
    classes = (np.arange(60) < 25).astype(int)[None].repeat(60, axis=0)
    noise = np.random.default_rng(0).normal(size=(100, 60, 60, 1))
    found = [flimboard.separability(each + classes[..., None], classes) for each in noise]
    # Two unit Gaussians one apart have the AUC Φ(1 / √2), and the Fisher ratio 1 / 2.
    true = {name: np.mean([each[name].value for each in found]) for name in CHANCE}
    assert (true["probe_auc"], true["fisher_ratio"]) == pytest.approx((0.7602, 0.5), abs=0.02)
    for name, value in true.items():
        assert np.mean([each[name].low < value < each[name].high for each in found]) >= 0.88, name


def test_constant_features_give_chance_and_a_clean_split_gives_one():
    classes = (np.arange(30) < 12).astype(int)[None].repeat(30, axis=0)
    for features, expected in (
        (np.ones((30, 30, 2)), [0.5, 0, 0.5]),
        (classes[..., None], [1] * 3),
    ):
        found = flimboard.separability(features, classes)
        values = [found[name].value for name in ("neighbourhood_hit", "silhouette", "probe_auc")]
        assert values == pytest.approx(expected)


@pytest.mark.parametrize("objects", [0, 1, 100])
def test_too_little_of_a_class_is_not_measured(objects):
    classes = (np.arange(100) < objects).reshape(10, 10)
    found = flimboard.separability(np.random.default_rng(0).random((10, 10, 3)), classes)
    assert all(np.isnan(estimate.value) for estimate in found.values())


def test_kernel_angles_by_hand():
    kernels = np.array([[1, 0], [0, 1], [-1, 0], [0, 0]], float)
    assert kernel_angles(kernels, np.arange(4) < 1) == pytest.approx((135, 90))
    assert np.isnan(kernel_angles(kernels, np.ones(4, bool))).all()
