"""The eight decoders, against hand-made cases and plain loops over their definitions."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.ndimage import map_coordinates
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler

from flimcore.architecture import BlockShape
from flimcore.blocks import Block
from flimcore.decoders import DECODERS
from flimcore.encoder import Encoder
from flimcore.layers import Grid, Layer
from flimcore.regression import Sample, features_at, fit_readouts, sample_pixels

UNFITTED = [name for name in DECODERS if name != "fitted"]
KINDS = np.array([True, True, False, True, False, False])


def block(is_object):
    return Block(BlockShape(), None, np.zeros((len(is_object), 1)), np.array(is_object), 1)


def decode(features, decoder, is_object=None, off=()):
    is_object = np.ones(features.shape[2], bool) if is_object is None else is_object
    return Encoder((block(is_object),)).decode([Layer("1", features, Grid())], decoder, off)


def channels(*shares):
    return np.dstack([(np.arange(100) < share).reshape(10, 10) for share in shares]).astype("f4")


def activations(seed, shape=(6, 7, 6)):
    rng = np.random.default_rng(seed)
    values = rng.normal(rng.uniform(-1, 1, shape[2]), 1, shape) * rng.uniform(1, 5, shape[2])
    return values.clip(0).astype(np.float32)


def test_rare_channels_add_common_ones_subtract_and_flat_ones_do_neither():
    weights = decode(channels(5, 10, 80, 90, 0, 100), "adaptive").weights
    assert weights.tolist() == [1, 1, -1, -1, 0, 0]


def test_a_mean_within_one_variance_of_the_threshold_is_neutral():
    weights = decode(channels(*range(10, 90, 10)), "adaptive").weights
    assert weights.tolist() == [1, 1, 1, 0, 0, -1, -1, -1]


def test_signs_come_from_scaled_channels_and_weigh_unscaled_ones():
    saliency = decode(channels(5, 90) * np.float32([100, 1]), "adaptive")
    np.testing.assert_array_equal(saliency.values, 99 * channels(5)[..., 0])


def test_tri_state_adds_under_a_tenth_active_and_subtracts_over_a_fifth():
    assert decode(channels(5, 9, 10, 80, 90), "tri-state").weights.tolist() == [1, 1, 0, -1, -1]
    assert decode(channels(1, 2, 19, 20, 21), "tri-state").weights.tolist() == [1, 1, 0, 0, -1]


def test_under_a_low_threshold_tri_state_has_no_neutral_band_below_it():
    """Means of 0.010 to 0.189 in steps of 0.001 part at 0.0995, with a variance of 0.0027."""
    features = np.zeros((10, 10, 180), np.float32) + (np.arange(180, dtype="f4") / 1000 * 100 / 98)
    features[0, 0], features[0, 1] = 0, 1
    assert (decode(features, "adaptive").weights > 0).sum() == 87
    assert (decode(features, "tri-state").weights > 0).sum() == 90


def test_label_tri_state_leaves_out_the_backgrounds_kernels():
    kinds = [True, False, True, False]
    assert decode(channels(5, 9, 80, 90), "label-tri-state", kinds).weights.tolist() == [
        1,
        0,
        -1,
        0,
    ]


def test_the_label_decoder_is_the_difference_of_the_class_means():
    features = activations(0)
    expected = features[..., KINDS].mean(axis=2) - features[..., ~KINDS].mean(axis=2)
    np.testing.assert_allclose(decode(features, "label", KINDS).values, expected.clip(0), atol=1e-5)


@given(st.integers(0, 999))
def test_attention_adds_the_channels_least_like_the_whole(seed):
    features = activations(seed).astype(float)
    whole = sum((m - m.min()) / (m.max() - m.min()) for m in (features.max(2), features.mean(2)))
    cosines = np.array(
        [
            (whole * a).sum() / np.linalg.norm(whole) / np.linalg.norm(a)
            for a in features.transpose(2, 0, 1)
        ]
    )
    low, high = cosines.mean() - cosines.std() / 2, cosines.mean() + cosines.std() / 2
    expected = 1 * (cosines < low) - (cosines > high)
    np.testing.assert_array_equal(decode(activations(seed), "attention").weights, expected)


@pytest.mark.parametrize("decoder", ["mean", "probability"])
@pytest.mark.parametrize("seed", range(3))
def test_the_per_pixel_decoders_equal_a_loop_over_the_pixels(decoder, seed):
    features = activations(seed)
    scaled = features.astype(float) / features.max(axis=(0, 1))
    padded, expected = (
        np.pad(scaled, ((1, 1), (1, 1), (0, 0)), "edge"),
        np.zeros(features.shape[:2]),
    )
    for y, x in np.ndindex(expected.shape):
        cross = padded[y + np.array([1, 0, 2, 1, 1]), x + np.array([1, 1, 1, 0, 2])]
        for value, is_object in zip(scaled[y, x], KINDS, strict=True):
            of_object, of_background = (
                own.mean()
                if decoder == "mean"
                else -((value - own.mean()) ** 2) / (2 * own.var() + 1e-12)
                for own in (cross[:, KINDS], cross[:, ~KINDS])
            )
            expected[y, x] += value * (
                1 * (of_object > of_background) if is_object else -1 * (of_object < of_background)
            )
    found = decode(features, decoder, KINDS).values
    np.testing.assert_allclose(found / found.max(), expected.clip(0) / expected.max(), atol=1e-5)


@pytest.mark.parametrize("decoder", UNFITTED)
@given(seed=st.integers(0, 999))
def test_a_channel_that_is_off_might_as_well_be_missing(decoder, seed):
    features, rest = activations(seed), [0, 2, 3, 5]
    ours = decode(features, decoder, KINDS, off=(1, 4)).values
    np.testing.assert_allclose(
        ours, decode(features[..., rest], decoder, KINDS[rest]).values, atol=1e-5
    )


@pytest.mark.parametrize("decoder", UNFITTED)
@pytest.mark.parametrize("kinds", [KINDS, KINDS | True, KINDS & False])
def test_dead_channels_and_a_missing_class_give_a_sound_map(decoder, kinds):
    assert not decode(0 * activations(0), decoder, kinds).values.any()
    values = decode(activations(0) * np.float32([0, 1, 1, 1, 0, 1]), decoder, kinds).values
    assert (np.isfinite(values) & (values >= 0)).all()


@given(st.integers(0, 999), st.integers(1, 4), st.sampled_from([0, 0.5, 1.5]))
def test_features_between_cells_equal_scipys_interpolation(seed, stride, offset):
    features = activations(seed)
    pixels = np.random.default_rng(seed).integers(0, 7 * stride, (2, 20))
    expected = [
        map_coordinates(a, (pixels - offset) / stride, order=1, mode="nearest")
        for a in features.transpose(2, 0, 1)
    ]
    found = Layer("1", features, Grid(stride, offset)).at(*pixels)
    np.testing.assert_allclose(found.T, expected, atol=1e-5)


@pytest.fixture
def lesson():
    """Two layers on different grids, and classes that depend loosely on both."""
    layers = [
        Layer("1", activations(1, (20, 24, 3)), Grid()),
        Layer("2", activations(2, (10, 12, 2)), Grid(2)),
    ]
    everywhere = np.hstack([layer.at(*np.indices((20, 24)).reshape(2, -1)) for layer in layers])
    chance = expit(everywhere @ [0.5, -0.5, 0, 1, -0.5] - 2)
    classes = (np.random.default_rng(0).random(480) < chance).reshape(20, 24).astype(np.int8)
    pixels = [sample_pixels(classes, np.random.default_rng(0))]
    sample = Sample.of(pixels, [features_at([layer], pixels) for layer in layers])
    return Encoder((block([True] * 3), block([True] * 2))), layers, sample


def test_fitted_is_a_logistic_regression_on_all_layers_so_far(lesson):
    encoder, layers, sample = lesson
    encoder = fit_readouts(encoder, sample, ridge=1e-6, balance=0, layers=[1, 2])
    everywhere = np.hstack([layer.at(*np.indices((20, 24)).reshape(2, -1)) for layer in layers])
    for depth, width in ((1, 3), (2, 5)):
        scaler = StandardScaler().fit(sample.features[:, :width])
        peer = LogisticRegression(alpha=1e-4).fit(
            scaler.transform(sample.features[:, :width]), sample.is_object, sample.weights * 480
        )
        expected = peer.predict_proba(scaler.transform(everywhere[:, :width]))[:, 1]
        np.testing.assert_allclose(
            encoder.decode(layers[:depth], "fitted").values.ravel(), expected, atol=0.01
        )


@pytest.mark.parametrize("ridge", [1e-3, 1, 100])
def test_at_any_ridge_the_probabilities_add_up_to_the_objects_pixels(lesson, ridge):
    encoder, layers, sample = lesson
    values = fit_readouts(encoder, sample, ridge, 0, [2]).decode(layers, "fitted").values
    assert values.mean() == pytest.approx(
        np.average(sample.is_object, weights=sample.weights), abs=0.01
    )
    assert values.max() > 0.8


def test_sampled_pixels_stand_for_the_whole_image_and_never_for_unknown_ones():
    classes = np.zeros((200, 300), np.int8)
    classes[:, 250:], classes[50:100, 50:100] = -1, 1
    pixels = sample_pixels(classes, np.random.default_rng(0))
    np.testing.assert_array_equal(classes[pixels.rows, pixels.columns], pixels.is_object)
    assert pixels.weights.sum() == pytest.approx(1)
    assert pixels.weights[pixels.is_object].sum() == pytest.approx(2500 / 50_000)
