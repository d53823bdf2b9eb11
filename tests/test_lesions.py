"""The seven maps, the windows and patches, the network's start, thresholds and points."""

from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from analysis.methods.lesions.frames import Lesson, field_of, in_view
from analysis.methods.lesions.maps import Palette
from analysis.methods.lesions.model import LesionModel, LesionRecipe
from analysis.methods.lesions.patches import Patches
from analysis.methods.lesions.points import Outputs, credit
from analysis.methods.lesions.thresholds import frame_thresholds, point_thresholds
from analysis.methods.lesions.windows import cut, windows_of
from flimcore.boxes import Cut
from flimcore.preprocessing import Preprocessing

RED, PINK, SHAPE = (200, 20, 50), (180, 140, 120), (100, 100)
WHOLE = np.ones((64, 64), np.uint8)


def lesson(box=None, radius=200):
    """A pink frame in a round field, maybe with a red lesion."""
    rng, lesion = np.random.default_rng(radius), np.zeros(SHAPE, bool)
    if box:
        lesion[box[1] : box[3], box[0] : box[2]] = True
    picture = np.where(lesion[..., None], RED, PINK) + rng.integers(-3, 4, (*SHAPE, 3))
    picture[np.hypot(*np.indices(SHAPE) - 49.5) > radius] = 0
    return Lesson(picture.astype(np.uint8), np.reshape(box or [], (-1, 4)), lesion)


def test_the_maps_tell_colour_smoothness_contour_and_red():
    own = lesson((20, 30, 60, 70))
    palette = Palette.fit([own, lesson()], WHOLE)
    maps = palette.stack(own.picture)[..., 3:]
    inside, edge, outside = maps[50, 40], maps[50, 20], maps[5, 90]
    assert inside[[0, 2, 3, 5]].min() > 0.95
    assert outside[:6].max() < 0.05
    assert edge[1] < inside[1] / 4
    assert [inside[6], outside[6]] == pytest.approx([150 / 200, 40 / 180], abs=0.04)
    blunt = replace(palette, gradient=np.float32([0.02]))
    sharp, soft = (blunt.stack(cv2.blur(own.picture, (n, n)))[50, 40, 5] for n in (1, 15))
    assert soft < sharp - 0.3


def test_borders_and_lettering_never_reach_the_maps():
    lessons = [lesson((30, 30, 50, 50), 200), lesson(radius=48), lesson(radius=52)]
    palette, lettered = (
        Palette.fit(lessons, field_of(lessons)),
        lesson((30, 30, 50, 50), 200).picture,
    )
    lettered[np.hypot(*np.indices(SHAPE) - 49.5) > 48] = 0
    cv2.putText(lettered, "A", (1, 10), cv2.FONT_HERSHEY_SIMPLEX, 0.3, (255, 255, 255))
    assert np.array_equal(palette.stack(lettered), palette.stack(lessons[0].picture))
    assert in_view(palette.field, SHAPE).mean() > 0.6
    assert field_of([lesson((0, 0, 9, 9)), *lessons[1:]]).all()


@given(st.integers(20, 90), st.integers(20, 90))
def test_windows_cover_a_frame_and_their_maps_give_their_values_back(height, width):
    windows = windows_of((height, width))
    values = np.arange(len(windows.sizes))
    for size in range(4):
        boxes = windows.boxes[windows.sizes == size]
        assert [*boxes.min(axis=0)[:2], *boxes.max(axis=0)[2:]] == pytest.approx(
            [0, 0, width, height]
        )
    assert np.array_equal(windows.of_maps(windows.as_maps(values)), values)


def test_a_square_frame_has_the_sources_windows_and_a_patch_is_its_crop():
    assert np.bincount(windows_of((200, 200)).sizes).tolist() == [361, 81, 36, 9]
    stack = np.random.default_rng(0).random((50, 60, 10), np.float32)
    assert cut(stack, np.array([[30, 20, 16]]), 16)[0] == pytest.approx(stack[12:28, 22:38])


def test_one_patch_in_three_is_on_a_lesion_and_the_others_touch_none():
    lessons, rng = [lesson((20, 30, 45, 55)), lesson(), lesson()], np.random.default_rng(0)
    patches, palette = Patches.draw(lessons, WHOLE, 120, rng), Palette.fit(lessons, WHOLE)
    assert (len(patches.labels), patches.labels.sum()) == (120, 40)
    for rows, own in patches.plain(palette, 32):
        assert np.array_equal(own[..., 3].max(axis=(1, 2)) > 0.9, patches.labels[rows])
    (batch, labels), *_ = patches.batches(np.arange(120), palette, 32, rng)
    assert np.mean((batch[..., 6].max(axis=(1, 2)) > 0.5) == labels) > 0.9


def test_each_lesion_is_credited_once():
    boxes = np.array([[0, 0, 50, 50], [10, 10, 20, 20], [70, 70, 90, 90]])
    points = np.array([[15, 15], [16, 16], [40, 40], [60, 60], [80, 80], [81, 81]])
    assert credit(points, boxes).tolist() == [True, True, False, False, True, False]
    assert credit(points, np.empty((0, 4))).sum() == 0


def test_the_search_finds_thresholds_that_part_the_frames_and_a_point_for_each_lesion():
    rng = np.random.default_rng(0)
    best, truth = rng.normal(size=(60, 4)), np.arange(60) < 30
    best[:15, 1] += 7
    best[15:30, 3] += 7
    assert np.array_equal((best >= frame_thresholds(best, truth, rng)).any(axis=1), truth)
    boxes, centres = (
        np.array([[10, 10, 35, 35], [60, 55, 85, 80]]),
        windows_of(SHAPE).squares[:, :2],
    )
    on = [credit(centre[None], boxes)[0] for centre in centres]
    outputs = Outputs(np.where(on, 4, -4).astype("f"), np.ones(SHAPE, "f"))
    assert (
        credit(outputs.points(*point_thresholds([(outputs, boxes)], rng)), boxes).tolist()
        == [True] * 2
    )


class Voter:
    """A member that gives fixed logits, and counts the windows that it is asked about."""

    palette, asked = Palette.fit([lesson((20, 30, 60, 70))], WHOLE), 0

    def __init__(self, logits):
        self.by_square = dict(zip(map(tuple, windows_of(SHAPE).squares), logits, strict=True))

    def logits(self, _, squares):
        self.asked += len(squares)
        return np.float32([self.by_square[tuple(square)] for square in squares])


@pytest.mark.parametrize(
    ("first", "others", "largest"), [(3, -3, 0), (-3, 3, 0), (0, 0, 0), (0, 0, 9)]
)
def test_the_quick_scan_scores_a_frame_as_the_whole_ensemble_does(first, others, largest):
    rng = np.random.default_rng(0)
    logits = rng.normal(-4, 2, 487) + rng.normal([[first]] + [[others]] * 5, 0.5, (6, 487))
    logits[:, -9:] += [[-largest]] + [[largest]] * 5  # Only the first model misses a large lesion.
    recipe = LesionRecipe(
        preprocessing=Preprocessing({"uint8": (0, 255)}, (0, 1, 2)),
        backbone="mobilenetv2_100.ra_in1k",
        side=64,
        frame_thresholds=(1, 0, 0, 0),
        point_thresholds=(0, 0, 0, 0),
        apart=0.2,
        cut=Cut(),
        seconds=0,
    )
    model = LesionModel(list(map(Voter, logits)), recipe)
    margin = (logits.mean(axis=0) - (np.arange(487) < 361)).max()
    assert model.scan(lesson().picture).score == pytest.approx(1 / (1 + np.exp(-margin)), abs=1e-5)
    assert sum(member.asked for member in model.members) < 6 * 487 / 4
