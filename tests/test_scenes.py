"""Bags, Diverse Density, templates, and the parts of the car detector."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import approx_fprime
from sklearn.model_selection import cross_val_score

import flimboard
from analysis.methods.scenes import density
from analysis.methods.scenes.bags.table import read_bags
from analysis.methods.scenes.cars.relations import relations, scan
from analysis.methods.scenes.cars.scenes import credit
from analysis.methods.scenes.cars.wheels import wheels
from analysis.methods.scenes.extraction import extract
from analysis.methods.scenes.hypotheses import HYPOTHESES
from analysis.methods.scenes.retrieval import Examples, Matches, after_feedback
from analysis.methods.scenes.templates import WRITTEN, read_template
from tests.helpers import write

ESTIMATORS = [flimboard.DiverseDensity, flimboard.EMDD]


def planted(seed, count=60):
    """Bags of six features, of which each positive has an instance at 1 and -1 in the first two."""
    rng, labels = np.random.default_rng(seed), np.arange(count) % 2
    bags = [rng.uniform(-3, 3, (rng.integers(4, 9), 6)) for _ in labels]
    for bag in bags[1::2]:
        bag[0, :2] = rng.normal((1, -1), 0.05)
    return bags, labels


@pytest.mark.parametrize("kind", ESTIMATORS)
def test_a_planted_concept_and_its_dimensions_are_recovered(kind):
    found = kind().fit(*planted(0))
    assert found.points_[0, :2] == pytest.approx([1, -1], abs=0.15)
    assert found.scales_[0, :2].min() > 4 * found.scales_[0, 2:].max()
    assert cross_val_score(kind(), *planted(1), cv=3).mean() > 0.85


@given(st.integers(0, 1000))
def test_the_loss_is_the_formula_and_its_gradient_matches_finite_differences(seed):
    rng, positive = np.random.default_rng(seed), np.array([True, False, True])
    bags, concept = [rng.normal(size=(n, 3)) for n in (1, 4, 3)], rng.normal(0, 0.4, (1, 2, 3))
    point, scales = concept[0, 0], np.exp(concept[0, 1])
    chances = [0.999 * np.exp(-(((bag - point) * scales) ** 2).sum(axis=1)) for bag in bags]
    some = np.array([-np.expm1(np.log1p(-own).sum()) for own in chances])
    joined, chosen = density.Bags.of(bags), np.array([[bag[0] for bag in bags]])
    expected = -np.log(np.where(positive, some, 1 - some)).sum()
    assert density.loss_of_bags(concept, joined, positive)[0] == pytest.approx(expected, abs=1e-3)
    for loss, data in ((density.loss_of_bags, joined), (density.loss_of_instances, chosen)):
        numerical = approx_fprime(
            concept.ravel(), lambda x, f=loss, d=data: f(x.reshape(1, 2, 3), d, positive)[0][0]
        )
        assert loss(concept, data, positive)[1].ravel() == pytest.approx(numerical, abs=1e-3)


@pytest.mark.parametrize("kind", ESTIMATORS)
def test_the_order_of_bags_and_instances_does_not_matter(kind):
    (bags, labels), rng = planted(2, 20), np.random.default_rng(0)
    order = rng.permutation(len(bags))
    shuffled = [rng.permutation(bags[n]) for n in order]
    first, second = kind(starts=9).fit(bags, labels), kind(starts=9).fit(shuffled, labels[order])
    assert np.array_equal(first.points_, second.points_)
    assert second.decision_function(shuffled) == pytest.approx(
        first.decision_function(bags)[order], abs=1e-4
    )


def test_large_and_far_bags_do_not_underflow():
    bags, concept = (
        density.Bags.of([np.ones((50_000, 1)), np.full((10, 1), 40.0)]),
        np.zeros((1, 2, 1)),
    )
    loss, gradient = density.loss_of_bags(concept, bags, np.array([False, True]))
    assert loss == pytest.approx(-50_000 * np.log1p(-np.exp(-1.001)) + 1600 - np.log(10), abs=0.01)
    assert np.isfinite(gradient).all()
    assert density.loss_of_bags(concept, bags, np.array([True, True]))[1][0, 0] == pytest.approx(
        -80, 1e-4
    )


def test_bad_bags_are_named():
    with pytest.raises(flimboard.InputError, match="Bag 1 is"):
        flimboard.EMDD().fit([np.ones((2, 3)), np.full((2, 3), np.nan)], [0, 1])
    with pytest.raises(flimboard.InputError, match="both a positive and a negative"):
        flimboard.EMDD().fit([np.ones((2, 3))] * 2, [1, 1])


def test_instances_are_what_their_boxes_hold():
    image = np.random.default_rng(0).random((8, 8, 3))
    bags = {name: own.bags(image[None])[0] for name, own in HYPOTHESES.items()}
    assert [bag.shape[1] for bag in bags.values()] == [9, 12, 15, 26, 32, 3]
    for name in ("row", "blob-neighbours", "two-blobs-neighbours", "flim"):
        for instance, (x0, y0, x1, y1) in zip(
            bags[name], HYPOTHESES[name].boxes[:, 0], strict=True
        ):
            assert instance[:3] == pytest.approx(image[y0:y1, x0:x1].mean(axis=(0, 1)))
    own, above = image[3:5, 2:4].mean(axis=(0, 1)), image[1:3, 2:4].mean(axis=(0, 1))
    assert bags["blob-neighbours"][3 * 7 + 2, 3:6] == pytest.approx(above - own)


def test_feedback_adds_the_pools_worst_mistakes():
    matches, truth = Matches(-np.arange(8.0), np.empty(0)), np.array([1, 0, 0, 1, 0, 1, 0, 1], bool)
    pool = np.array([1, 0, 1, 1, 1, 1, 1, 0], bool)
    after = after_feedback(lambda _: matches, Examples((0,), (2,)), truth, pool, [(1, 1)])
    assert after == Examples((0, 5), (2, 4))


def test_a_template_scores_the_least_margin_of_its_best_placement(tmp_path):
    text = "Patch A at 1 0 size 1 2\r\npatch b at 1 4 size 1 1 # below\r\nmove a b by 3 0\r\n"
    write(tmp_path / "t.txt", f"{text}a.red>b.red+.1\r\n0.5 < b.blue".encode("utf-16"))
    image = np.zeros((1, 8, 8, 3), np.float32)
    image[0, :2, 3, 0], image[0, 4, 3] = (0.9, 0.7), (0.4, 0, 0.9)
    found = read_template(tmp_path / "t.txt").match(image)
    assert found.scores == pytest.approx([0.3])
    assert found.boxes.tolist() == [[[3, 0, 4, 2], [3, 4, 4, 5]]]


def test_each_written_template_holds_for_its_own_scene_alone():
    field, waterfall, mountain = images = np.full((3, 8, 8, 3), 0.25, np.float32)
    field[:4], field[4:], waterfall[:, 3] = (0.4, 0.6, 0.9), (0.2, 0.5, 0.1), 0.9
    mountain[:2], mountain[2:4] = (0.3, 0.5, 0.9), 0.95
    templates = [
        read_template(WRITTEN / f"{n}.txt") for n in ("field", "waterfall", "snowy-mountain")
    ]
    assert np.array_equal([own.match(images).scores > 0 for own in templates], np.eye(3))


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("sky.blue >", "is no patch, move or rule"),
        ("sea.blue > 0.5", "'sea' is no patch"),
        ("sky.pink > 0.5", "'pink' is no quantity"),
        ("sky.blue > 128", "from 0 to 1"),
        ("patch sky at 0 0 size 1 1", "already"),
        ("patch sea at 7 0 size 2 1", "within the 8×8"),
        ("move sky by 999 999", "over 20,000 placements"),
    ],
)
def test_a_malformed_template_names_its_line(tmp_path, line, message):
    write(tmp_path / "t.txt", f"patch sky at 0 0 size 2 2\n\nmove sky by 7 7\n{line}\n")
    with pytest.raises(flimboard.InputError, match=f"t.txt, line 4: .*{message}"):
        read_template(tmp_path / "t.txt")


def test_extraction_keeps_what_recurs_in_its_order_and_says_when_it_relaxes():
    def scene(top, bottom, shift=0):
        image = np.full((8, 8, 3), 0.5, np.float32)
        image[2:4, 2 + shift : 4 + shift], image[4:6, 2 + shift : 4 + shift] = top, bottom
        return image

    red, blue = (1, 0, 0), (0, 0, 1)
    positives = [scene(red, blue, shift) for shift in (0, 1, 2, 1)]
    template = extract(np.array(positives))
    same, swapped = template.match(np.array([scene(red, blue, 2), scene(blue, red)])).scores
    assert (template.note, same) == ("", pytest.approx(0, abs=1e-6))
    assert swapped < -0.1
    assert "template is of 4" in extract(np.array([*positives, np.ones((8, 8, 3))])).note


@pytest.mark.parametrize(
    "text",
    [
        "b,1,0.5,2,1.\nb,2,1.5,3,1.\na,1,7,8,0.\n",
        "\ufeffMy bags\r\n\r\nbag;id;f1;f2;class\r\n"
        "b;1;0,5;2;0\r\na;1;7;8;-1;;\r\nb;2;1,5;3;TRUE\r\n",
    ],
)
def test_a_table_of_bags_is_read_as_it_was_saved(tmp_path, text):
    write(tmp_path / "bags.csv", text)
    bags, positive = read_bags(tmp_path / "bags.csv")
    assert {n: bag.tolist() for n, bag in bags.items()} == {
        "a": [[7, 8]],
        "b": [[0.5, 2], [1.5, 3]],
    }
    assert positive.tolist() == [False, True]
    for row, message in [
        ("c,1,2,0", "4 cells"),
        ("c,1,2,x,0", "no number"),
        ("c,1,2,3,7", "no label"),
    ]:
        write(tmp_path / "bad.csv", f"a,1,7,8,0\n{row}")
        with pytest.raises(flimboard.InputError, match=f"line 2.*{message}"):
            read_bags(tmp_path / "bad.csv")


def test_a_scan_is_each_windows_weighted_sum():
    rng = np.random.default_rng(0)
    patches, weights = relations(rng.random((50, 120), np.float32)), rng.normal(size=(10, 25, 19))
    plain = [
        [(patches[y : y + 10, x : x + 25] * weights).sum() for x in range(6)] for y in range(3)
    ]
    assert scan(patches, weights) == pytest.approx(np.array(plain))


def test_wheels_must_be_level():
    def window(second_row):
        y, x = np.indices((40, 100))
        return np.float32((np.hypot(x - 22, y - 33) > 6) & (np.hypot(x - 77, y - second_row) > 6))

    darkness, circles = wheels(window(33))
    assert circles.tolist() == [[22, 33, 6], [77, 33, 6]]
    assert wheels(window(24))[0] < 0.7 * darkness


def test_each_car_is_credited_once_within_its_ellipse():
    corners = np.array([[0, 9], [20, 8], [24, 0], [3, 0], [200, 11]])
    hits = credit(np.hstack([corners, corners + 1]), np.array([[0, 0], [200, 0]]))
    assert hits.tolist() == [True, False, False, False, False]
    assert credit(np.array([[24, 0, 124, 40]]), np.array([[0, 0]])).tolist() == [True]
