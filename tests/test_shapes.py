"""Level sets, the prior's force and weights, alignment, and the scores."""

import gzip
import math

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from scipy.special import logsumexp
from skimage.metrics import hausdorff_distance

from analysis.datasets import painting
from analysis.errors import InputError
from analysis.methods.shapes import scores
from analysis.methods.shapes.cases import band_across
from analysis.methods.shapes.digits import idx_files, read_idx
from analysis.methods.shapes.distances import DISTANCES
from analysis.methods.shapes.evolution import evolve
from analysis.methods.shapes.features import histograms
from analysis.methods.shapes.levels import chan_vese, level_set, region_force
from analysis.methods.shapes.prior import Prior, kernel_width
from tests.helpers import write

SIDE = 70
OUTLINES = {
    "ell": [(-12, -20), (-2, -20), (-2, 10), (16, 10), (16, 20), (-12, 20)],
    "tee": [(-18, -18), (18, -18), (18, -8), (5, -8), (5, 20), (-5, 20), (-5, -8), (-18, -8)],
    "wedge": [(-18, 16), (18, 16), (0, -20)],
}


def drawn(name, x=35, y=35, scale=1, degrees=0):
    turn = cv2.getRotationMatrix2D((0, 0), degrees, scale)[:, :2]
    corners = np.rint(np.array(OUTLINES[name]) @ turn.T + (x, y)).astype(np.int32)
    return cv2.fillPoly(np.zeros((SIDE, SIDE), np.uint8), [corners], 1).astype(bool)


def prior_of(distance="l2", features=(0, 1, 2)):
    masks = np.array([drawn(name, scale=s) for name in OUTLINES for s in (0.9, 1, 1.1)])
    return Prior.learn(masks, np.repeat(features, 3)[:, None] * 1.0, distance, upright=False)


def frames_of(seen, prior, feature):
    force = region_force(seen[..., None].astype(np.float32), seen)
    return list(evolve(seen, force, prior, feature))


def test_a_level_set_is_the_distance_to_a_circle():
    radii = np.hypot(*np.indices((SIDE, SIDE)) - 34.5)
    assert np.abs(level_set(radii < 20) - (radii - 20)).max() < 0.8


def test_chan_vese_finds_a_noisy_shape_from_a_poor_start():
    truth, rng = drawn("tee"), np.random.default_rng(0)
    image = rng.normal(0.3 + 0.4 * truth[..., None], 0.1).astype(np.float32)
    assert scores.dice(chan_vese(image, drawn("wedge"))[-1], truth) > 0.98


@pytest.mark.parametrize("distance", DISTANCES)
def test_the_force_is_the_gradient_of_the_log_density(distance):
    """L2 acts on the level set itself, and the others through what lies inside the contour."""
    prior, leaning = prior_of(distance), -np.linspace(0, 2, 9)
    prior.__dict__["shape_width"] = width = 20 * prior.shape_width
    level = prior.shapes.mean(axis=0, dtype=float) + 0.013
    kind = DISTANCES[distance]

    def log_density(own):
        squares = kind.squares(kind.describe(own), prior.described)
        return logsumexp(leaning - squares / (2 * width**2))

    places, numerical = np.argwhere(np.abs(level) < 0.45)[::4], []
    for place in places:
        nudge = np.zeros_like(level)
        nudge[tuple(place)] = 1e-4
        numerical.append((log_density(level + nudge) - log_density(level - nudge)) / 2e-4)
    force = prior.force(level, leaning)[0][tuple(places.T)]
    assert len(places) > 10
    assert force == pytest.approx(numerical, abs=1e-3 * np.abs(numerical).max())


def test_a_constant_feature_gives_kims_result():
    seen = drawn("ell") & ~band_across(drawn("ell"), 0.3, np.random.default_rng(0))
    prior = prior_of(features=(1, 1, 1))
    joint, kim = (frames_of(seen, prior, feature) for feature in (np.array([7.0]), None))
    assert len(joint) == len(kim) > 1
    assert np.array_equal(joint[-1].mask, kim[-1].mask)


@pytest.mark.parametrize("distance", ["l2", "area"])
@pytest.mark.parametrize("pose", [(40, 31, 0.8, 25), (31, 37, 1.2, 140), (35, 38, 1, -75)])
def test_a_shifted_turned_and_scaled_shape_is_recovered_behind_a_band(distance, pose):
    truth = drawn("tee", *pose)
    seen = truth & ~band_across(truth, 0.3, np.random.default_rng(1))
    found = frames_of(seen, prior_of(distance), np.array([1.0]))[-1]
    assert scores.dice(found.mask, truth) > 0.88 > scores.dice(seen, truth)
    assert found.weights[3:6].sum() > 0.99


@pytest.mark.parametrize("distance", DISTANCES)
def test_an_empty_contour_and_far_features_give_no_nan(distance):
    prior, speck = prior_of(distance), np.zeros((SIDE, SIDE), bool)
    assert frames_of(speck, prior, None) == frames_of(~speck, prior, None) == []
    assert not histograms(np.ones((SIDE, SIDE, 3)), speck).any()
    speck[3, 3] = True
    for seen in (speck, drawn("ell")):
        weights = frames_of(seen, prior, np.array([1e12]))[-1].weights
        assert (weights[6:].sum(), weights[:6].sum()) == pytest.approx((1, 0))


def test_the_kernel_width_is_the_likeliest_of_two_peaks():
    values = np.random.default_rng(0).normal(np.repeat(np.arange(4), 25), 0.1)
    squares = np.subtract.outer(values, values) ** 2

    def fit(width):
        return sum(
            math.log(stats.norm.pdf(np.delete(values, n), own, width).mean())
            for n, own in enumerate(values)
        )

    floor = 0.07 * math.sqrt(squares.sum() / 9900)
    assert kernel_width(squares) == pytest.approx(max(np.geomspace(floor, 3, 30), key=fit), rel=0.1)


@given(st.integers(0, 10_000), st.sampled_from([0.15, 0.3, 0.45]))
def test_a_band_hides_its_share_and_the_scores_agree_with_others(seed, share):
    rng = np.random.default_rng(seed)
    truth = cv2.resize(painting.digit(rng, seed % 10), (SIDE, SIDE)) > 127
    seen = truth & ~band_across(truth, share, rng)
    assert scores.dice(seen, truth) == pytest.approx(2 * (1 - share) / (2 - share), abs=0.01)
    other = np.roll(seen, 3, axis=1)
    assert scores.hausdorff(other, truth) == pytest.approx(hausdorff_distance(other, truth))


def test_an_interval_is_students_and_counts_a_patient_once():
    values = np.random.default_rng(0).normal(size=8)
    expected = pytest.approx(list(stats.ttest_1samp(values, 0).confidence_interval()))
    assert scores.mean_with_interval(values, np.arange(8))[1:] == expected
    assert scores.mean_with_interval(values.repeat(3), np.arange(8).repeat(3))[1:] == expected


def test_idx_files_are_read_packed_or_not_and_damage_is_named(tmp_path):
    content = bytes([0, 0, 8, 1, 0, 0, 0, 3, 7, 8, 9])
    for name, stored in {"a.gz": content, "b": gzip.compress(content)}.items():
        write(tmp_path / name, stored)
        assert read_idx(tmp_path / name, 1).tolist() == [7, 8, 9]
    for stored in (content[:-1], gzip.compress(content)[:15], b"", content[:4] + b"\xff" * 9):
        write(tmp_path / "c", stored)
        with pytest.raises(InputError, match="c is damaged"):
            read_idx(tmp_path / "c", 1)
    write(tmp_path / "t10k-images.idx3-ubyte", content)
    with pytest.raises(InputError, match="Put t10k-labels-idx1-ubyte beside it"):
        idx_files(tmp_path)
