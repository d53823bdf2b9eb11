import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from flimcore import BACKGROUND, OBJECT, UNKNOWN
from flimcore.disks import place_disks
from flimcore.grabcut import classes_from_boxes
from flimcore.layers import Grid
from flimcore.markers import Markers, achieved_ratio, weight_to_ratio
from flimcore.scribbles import grow_scribbles


def scene(seed, side=90, radius=22):
    rng = np.random.default_rng(seed)
    classes = cv2.circle(np.zeros((side, side), np.int8), (side // 2, side // 2), radius, 1, -1)
    return rng.random((side, side, 3), np.float32) + classes[..., None], classes, rng


@given(st.integers(0, 999), st.sampled_from([50, 10, 1, 0.1, 0.02]), st.floats(-0.3, 0.3))
def test_every_marker_pixel_lies_in_its_class_and_in_one_marker(seed, ratio, level):
    rng = np.random.default_rng(seed)
    field = ndimage.gaussian_filter(rng.standard_normal((50, 70)), 4)
    field /= field.std()
    classes = np.select([field > level + 0.2, field < level], [OBJECT, BACKGROUND], UNKNOWN)
    disks = place_disks(field[..., None].astype(np.float32), classes, rng)
    (scribbles,) = grow_scribbles([disks], [classes], ratio, rng)
    for markers in (disks.markers, scribbles):
        assert min(markers.rows.min(), markers.columns.min()) >= 0
        assert (classes[markers.rows, markers.columns] == markers.is_object).all()
        assert len(set(zip(markers.rows, markers.columns, strict=True))) == len(markers.rows)
    drawn = np.full(classes.shape, -1)
    drawn[scribbles.rows, scribbles.columns] = scribbles.ids
    assert (drawn[disks.markers.rows, disks.markers.columns] == disks.markers.ids).all()
    assert all(ndimage.label(drawn == marker, np.ones((3, 3)))[1] == 1 for marker in range(10))


@pytest.mark.parametrize("ratio", [50, 10, 2, 1, 0.5, 0.1, 0.02])
def test_achieved_ratio_is_within_five_percent_where_there_is_room(ratio):
    scenes = [scene(seed, 300, 95) for seed in range(3)]
    disks = [place_disks(*each) for each in scenes]
    markers = grow_scribbles(disks, [each[1] for each in scenes], ratio, np.random.default_rng(0))
    objects = sum(each.is_object.sum() for each in markers)
    background = sum((~each.is_object).sum() for each in markers)
    assert objects / background == pytest.approx(ratio, rel=0.05)
    assert min(objects, background) == 3 * 5 * 49


def test_a_small_object_is_filled_and_the_ratio_falls_short():
    image, classes, rng = scene(0)
    (markers,) = grow_scribbles([place_disks(image, classes, rng)], [classes], 50, rng)
    assert 0.8 < markers.is_object.sum() / classes.sum() <= 1
    assert achieved_ratio([markers]) < 7


def test_an_image_with_no_object_gets_background_disks_and_the_ratio_holds():
    image, classes, rng = scene(0, 200, 60)
    maps = [classes, np.zeros_like(classes)]
    disks = [place_disks(image, each, rng) for each in maps]
    assert disks[1].is_object.tolist() == [False] * 5
    assert achieved_ratio(grow_scribbles(disks, maps, 10, rng)) == pytest.approx(10, rel=0.05)


@pytest.mark.parametrize(("thickness", "radius"), [(9, 4), (5, 2), (3, 1), (1, 0)])
def test_the_radius_shrinks_for_both_classes_where_the_object_is_thin(thickness, radius):
    classes = np.zeros((40, 160), np.int8)
    classes[10 : 10 + thickness] = OBJECT
    disks = place_disks(classes[..., None].astype(np.float32), classes, np.random.default_rng(0))
    assert disks.radius == radius
    assert achieved_ratio([disks.markers]) == 1


def test_each_distinct_region_gets_a_disk_at_its_centre():
    image = np.repeat(np.arange(5, dtype=np.float32), 21)[None, :, None].repeat(21, axis=0)
    disks = place_disks(image, np.ones((21, 105), np.int8), np.random.default_rng(0))
    assert sorted(disks.centres.tolist()) == [[10, column] for column in range(10, 105, 21)]


def test_with_fewer_clusters_than_disks_the_largest_takes_the_rest():
    image = np.zeros((60, 150, 1), np.float32)
    image[:, 90:] = 1
    disks = place_disks(image, np.ones((60, 150), np.int8), np.random.default_rng(0), clusters=2)
    assert (disks.centres[:, 1] < 90).sum() == 3


def test_a_pooled_cell_counts_once_and_goes_to_its_main_marker():
    ids = np.array([0, 1, 1, 1, 0])
    markers = Markers(
        np.array([0, 0, 1, 1, 3]), np.array([0, 1, 0, 1, 3]), ids, ids == 1, ids + 1.0
    )
    pooled = markers.on_grid(Grid(2), (2, 2))
    assert (pooled.rows.tolist(), pooled.ids.tolist()) == ([0, 1], [1, 0])


@given(st.floats(0.001, 1000))
def test_weights_give_any_ratio_exactly(ratio):
    (markers,) = weight_to_ratio([place_disks(*scene(0)).markers], ratio)
    weights = markers.weights
    assert weights[markers.is_object].sum() / weights[~markers.is_object].sum() == pytest.approx(
        ratio
    )


def test_grabcut_finds_a_disc_in_its_box_and_leaves_the_corners_unknown():
    image, disc, _ = scene(0)
    classes = classes_from_boxes((image * 120).astype(np.uint8), np.array([[22.0, 22, 69, 69]]))
    assert ((classes == OBJECT) == disc).mean() > 0.99
    assert classes[23, 23] == UNKNOWN
    assert (classes == BACKGROUND).sum() == 90**2 - 47**2


@pytest.mark.parametrize("box", [(10, 10, 30, 30), (0, 0, 40, 40), (5, 5, 6, 6)])
def test_a_box_in_which_nothing_stands_out_still_has_an_object(box):
    classes = classes_from_boxes(np.full((40, 40, 3), 90, np.uint8), np.array([box], float))
    assert classes[(box[1] + box[3]) // 2, (box[0] + box[2]) // 2] == OBJECT
