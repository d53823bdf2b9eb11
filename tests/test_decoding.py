import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from skimage.filters import threshold_otsu
from skimage.measure import label, regionprops

from flimcore.boxes import components, detect
from flimcore.decoders import adaptive_signs, decode
from flimcore.layers import Grid
from flimcore.otsu import otsu_threshold


@given(st.integers(0, 999))
def test_otsu_parts_values_as_scikit_image_does(seed):
    values = np.random.default_rng(seed).gamma(2, 20, 200).astype(int)
    assert ((values > otsu_threshold(values)) == (values > threshold_otsu(values))).all()


def channels(*shares):
    return np.dstack([(np.arange(100) < share).reshape(10, 10) for share in shares]).astype("f4")


def test_rare_channels_add_common_ones_subtract_and_flat_ones_do_neither():
    assert adaptive_signs(channels(5, 10, 80, 90, 0, 100)).tolist() == [1, 1, -1, -1, 0, 0]


def test_a_mean_within_one_variance_of_the_threshold_is_neutral():
    assert adaptive_signs(channels(*range(10, 90, 10))).tolist() == [1, 1, 1, 0, 0, -1, -1, -1]


def test_signs_come_from_scaled_channels_and_weigh_unscaled_ones():
    features = channels(5, 90) * np.float32([100, 1])
    saliency = decode(features, np.array([]), "adaptive")
    np.testing.assert_array_equal(saliency, 99 * channels(5)[..., 0])


@given(st.integers(0, 999))
def test_components_equal_scikit_images(seed):
    mask = np.random.default_rng(seed).random((20, 30)) > 0.75
    _, boxes, pixels = components(mask)
    found = {(y0, x0, y1, x1, area) for (x0, y0, x1, y1), area in zip(boxes, pixels, strict=True)}
    assert found == {(*part.bbox, part.area) for part in regionprops(label(mask, connectivity=2))}


@pytest.mark.parametrize("level", [0, 0.7])
def test_a_flat_map_has_no_boxes(level):
    found = detect(np.full((5, 5), level, np.float32), Grid(2), (10, 10))
    assert (len(found.boxes), found.mask.any()) == (0, False)


def test_boxes_are_tight_ranked_by_saliency_and_above_the_floor():
    saliency = np.zeros((10, 10), np.float32)
    saliency[0:2, 0:3], saliency[5:9, 4:8], saliency[0, 9] = 3, 4, 4
    found = detect(saliency, Grid(), (10, 10), floor=0.02)
    assert found.boxes.tolist() == [[4, 5, 8, 9], [0, 0, 3, 2]]
    assert found.scores == pytest.approx([4, 3])
    assert found.mask.sum() == 22


@pytest.mark.parametrize("stride", [2, 4, 8])
def test_a_box_is_centred_on_its_cells_at_any_stride(stride):
    saliency = np.zeros((12, 12), np.float32)
    saliency[3:8, 5:10] = 1
    ((x0, y0, x1, y1),) = detect(saliency, Grid(stride), (12 * stride, 12 * stride)).boxes
    assert ((x0 + x1 - 1) / 2, (y0 + y1 - 1) / 2) == (7 * stride, 5 * stride)
