"""Attention's maps, fusions and search, on arrays."""

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage
from scipy.optimize import approx_fprime

from analysis.methods.attention import search, variadic
from analysis.methods.attention.fusions import FUSIONS, Lesson, Linear, Superposition
from analysis.methods.attention.maps import MAP_NAMES, feature_maps, normalized
from analysis.methods.attention.settings import AttentionSettings
from flimcore.layers import Grid, Layer, Saliency

PLACES = [(x, y) for x in range(80, 640, 120) for y in range(80, 480, 110)]
SETTINGS = AttentionSettings(epochs=150)


def display(draw, odd):
    image = np.full((480, 640, 3), 0.2, np.float32)
    for place in PLACES:
        draw(image, place, place == odd)
    return image


def disc(image, place, odd):
    cv2.circle(image, place, 20, (0.9, 0.1, 0.1) if odd else (0.1, 0.9, 0.1), -1)


def bar(image, place, odd):
    reach = np.array([20, -20] if odd else [0, 28])
    cv2.line(image, (place - reach).tolist(), (place + reach).tolist(), (1, 1, 1), 9)


def path_of(fusion, image):
    maps = feature_maps(image)
    terms = Layer("", fusion.terms(maps.features), maps.grid)
    return search.fixations(fusion.saliency(terms), image.shape, SETTINGS.blur)


def lesson(odd):
    maps, target = feature_maps(display(disc, odd)), np.zeros((480, 640), np.uint8)
    target = cv2.circle(target, odd, 20, 1, -1) > 0
    return Lesson(maps.features, search.pooled(target, maps.grid), np.empty((0, 4)))


@pytest.fixture(scope="module")
def fitted():
    lessons = list(map(lesson, PLACES[1::5]))
    return {name: kind.fit(lessons, SETTINGS, 0) for name, kind in FUSIONS.items()}


@pytest.mark.parametrize("odd", PLACES[::3])
@pytest.mark.parametrize("draw", [disc, bar])
def test_the_odd_one_out_takes_the_first_fixation(draw, odd):
    first = path_of(Superposition.fit([], SETTINGS, 0), display(draw, odd))[0]
    assert np.hypot(*(first - odd)) < 25


def test_the_multiplicative_fusion_is_a_weighted_product(fitted):
    fusion, maps = fitted["multiplicative"], lesson(PLACES[0]).maps
    product = np.prod((maps + 0.01) ** fusion.weights, axis=2)
    assert 0.01 * np.exp(fusion.fuse(fusion.terms(maps))) == pytest.approx(product, rel=1e-4)


@pytest.mark.parametrize("name", ["linear", "fuzzy", "variadic"])
def test_a_learned_fusion_finds_the_target_where_it_never_was(fitted, name):
    assert np.hypot(*(path_of(fitted[name], display(disc, PLACES[9]))[0] - PLACES[9])) < 25


@pytest.mark.parametrize("colour", [(0, 0, 0), (1, 0, 0), (0.3, 0.5, 0.7), (1, 1, 1), (0.4,)])
def test_a_uniform_image_gives_no_saliency(fitted, colour):
    image = np.full((123, 217, len(colour)), colour, np.float32)
    assert not feature_maps(image).features.any()
    assert not fitted["superposition"].terms(feature_maps(image).features).any()
    assert [len(path_of(fusion, image)) for fusion in fitted.values()] == [0] * 5


def test_the_maps_are_those_of_the_formulas_by_scipy():
    image = cv2.GaussianBlur(np.random.default_rng(0).random((512, 512, 3), np.float32), (0, 0), 6)
    image = cv2.resize(np.clip(8 * image - 3.5, 0, 1), (640, 480))
    intensity = image.mean(axis=2)
    r, g, b = (image / np.maximum(intensity, 1e-9)[..., None]).transpose(2, 0, 1) * (
        intensity > intensity.max() / 10
    )
    red, green, blue, yellow = np.maximum(
        [r - (g + b) / 2, g - (r + b) / 2, b - (r + g) / 2, (r + g) / 2 - abs(r - g) / 2 - b], 0
    )

    def means(values, side):
        return values.reshape(len(values) // side, side, -1, side).mean(axis=(1, 3))

    def level(values, number):
        for axis in [0, 1] * number:
            values = ndimage.correlate1d(
                values, np.array([1, 4, 6, 4, 1]) / 16, axis, mode="mirror"
            )
            values = means(values, 2) if axis else values
        return values

    maps = feature_maps(image).features
    assert maps.shape == (30, 40, 42)
    for name, values in (
        ("intensity", intensity),
        ("red–green", red - green),
        ("blue–yellow", blue - yellow),
    ):
        surround = ndimage.zoom(level(values, 5), 8, order=1, mode="nearest", grid_mode=True)
        expected = means(abs(level(values, 2) - surround), 4)
        ours = maps[..., MAP_NAMES.index(f"{name} 2–5")]
        np.testing.assert_allclose(ours[2:-2, 2:-2], expected[2:-2, 2:-2], atol=1e-4)


@pytest.mark.parametrize(
    ("angle", "reach"), [(0, (40, 0)), (45, (28, -28)), (90, (0, 40)), (135, (28, 28))]
)
def test_a_bar_excites_the_map_of_its_angle(angle, reach):
    ends = [(np.array([320, 240]) + side * np.array(reach)).tolist() for side in (-1, 1)]
    maps = feature_maps(cv2.line(np.zeros((480, 640, 1), np.float32), *ends, 1, 12)).features
    peaks = {a: maps[..., MAP_NAMES.index(f"{a}° 2–5")].max() for a in (0, 45, 90, 135)}
    assert max(peaks, key=peaks.get) == angle


@given(st.integers(1, 300), st.integers(1, 300))
def test_the_cells_tile_an_image_of_any_size(height, width):
    maps = feature_maps(np.random.default_rng(0).random((height, width, 3), np.float32))
    cells = search.pooled(np.ones((height, width), bool), maps.grid)
    assert maps.features.shape == (*cells.shape, 42)
    assert np.isfinite(maps.features).all()


def test_normalizing_counts_the_other_peaks_and_a_flat_top_once():
    maps = np.zeros((7, 7, 3), np.float32)
    maps[1, 1, 0], maps[1, 5, 0], maps[5, 3, 0] = 4, 2, 1
    maps[2:4, 2:4, 1] = 3
    maps[..., 2] = 5
    assert normalized(maps).max(axis=(0, 1)) == pytest.approx([(1 - 0.375) ** 2, 1, 0])


def test_the_linear_rule_moves_weight_to_the_map_that_peaks_on_the_target():
    maps, target = np.zeros((2, 2, 42), np.float32), np.array([[True, False], [False, False]])
    maps[0, 0, 3], maps[1, 1, 7] = 5, 0.1
    weights = Linear.fit([Lesson(maps, target, np.empty((0, 4)))] * 3, SETTINGS, 0).weights
    assert (weights.argmax(), weights[7], weights.sum()) == (3, 0, pytest.approx(1))
    assert np.ptp(np.delete(weights, [3, 7])) == 0


def test_fuzzy_rules_fire_by_one_in_all_and_hold_shares(fitted):
    fuzzy = fitted["fuzzy"]
    assert fuzzy.terms(lesson(PLACES[0]).maps).sum(axis=2) == pytest.approx(1, abs=1e-5)
    assert fuzzy.consequents.shape == (27,)
    assert 0 <= fuzzy.consequents.min() < fuzzy.consequents.max() <= 1


def random_network(rng, inputs):
    return [rng.normal(0, 0.4, (6, 2 * inputs + 1)), rng.normal(0, 0.4, (1, 13))]


def test_the_gradient_matches_finite_differences(monkeypatch):
    monkeypatch.setattr(variadic, "_BLOCK", 10)
    rng = np.random.default_rng(0)
    batch = variadic.Batch.of([rng.random((3, 4, 5)), rng.random((5, 3, 5))])
    given = batch, rng.choice([-1.0, 1.0], 27), rng.random(27)
    layers = random_network(rng, 5)

    def error(point):
        return variadic.error_and_gradient([point[:66].reshape(6, 11), point[None, 66:]], *given)[0]

    gradient = np.concatenate(variadic.error_and_gradient(layers, *given)[1], axis=None)
    assert gradient == pytest.approx(
        approx_fprime(np.concatenate(layers, axis=None), error), abs=1e-5
    )


def test_a_neuron_is_the_sum_of_its_links():
    rng = np.random.default_rng(0)
    maps, links = rng.random((3, 4, 2)), rng.normal(size=(1, 5))
    (w0, w1, t0, t1, bias), (x0, x1) = links[0], maps.transpose(2, 0, 1)
    expected = np.tanh(w0 * x0 + t0 * x0.mean() + w1 * x1 + t1 * x1.mean() + bias)
    assert variadic.fire(links, variadic.Batch.of([maps])).values[0] == pytest.approx(
        expected.ravel()
    )


@given(st.integers(0, 1000), st.sampled_from([(30, 40), (7, 3)]))
def test_one_network_runs_at_any_size_and_permuting_cells_permutes_its_output(seed, shape):
    rng = np.random.default_rng(seed)
    network = FUSIONS["variadic"](np.empty(0), *random_network(rng, 42))
    maps, order = rng.random((*shape, 42)) / 5, rng.permutation(np.prod(shape))
    plain, shuffled = (
        network.fuse(network.terms(each))
        for each in (maps, maps.reshape(-1, 42)[order].reshape(maps.shape))
    )
    assert plain.shape == shape
    assert shuffled.ravel() == pytest.approx(plain.ravel()[order])


def test_the_network_has_523_parameters_and_may_go_without_interactions(fitted):
    network = fitted["variadic"]
    assert network.hidden.size + network.output.size == 523
    assert network.errors[-1] < network.errors[0] / 5
    bare = type(network).fit(
        [lesson(PLACES[0])], AttentionSettings(epochs=9, interactions=False), 0
    )
    assert not any(variadic.parts(links)[1].any() for links in (bare.hidden, bare.output))
    assert variadic.parts(network.hidden)[1].any()


def test_rprop_finds_the_bottom_of_a_badly_scaled_bowl():
    scales, bottom = np.array([1e-4, 1, 1e4]), np.array([3, -20, 0.01])
    bowl = lambda x: (scales @ (x - bottom) ** 2, 2 * scales * (x - bottom))  # noqa: E731
    assert variadic.minimize(bowl, np.zeros(3), 400)[0] == pytest.approx(bottom, abs=1e-5)


def test_a_fixation_inhibits_its_disc():
    values = np.zeros((60, 60), np.float32)
    values[10, 10], values[10, 20], values[10, 21], values[50, 5] = 4, 3, 2, 1
    path = search.fixations(Saliency(values, Grid(), np.ones(1)), (60, 60))
    assert path.tolist() == [[10, 10], [21, 10], [5, 50]]


@given(st.integers(0, 1000))
def test_hits_agree_with_a_distance_transform(seed):
    rng = np.random.default_rng(seed)
    target = ndimage.gaussian_filter(rng.normal(size=(48, 66)), 4)
    target, path = target > np.quantile(target, 0.9), rng.integers((66, 48), size=(6, 2))
    distances = ndimage.distance_transform_edt(~target)[path[:, 1], path[:, 0]]
    firsts = [hits.argmax() if hits.any() else 20 for hits in (distances <= 8, distances == 0)]
    assert list(search.false_fixations(path, target).values()) == firsts
