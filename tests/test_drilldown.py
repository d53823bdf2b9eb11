import itertools
import time

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from skimage.color import deltaE_ciede2000, rgb2lab

import flimboard
from analysis import palette
from analysis.drilldown.colouring import COLOURINGS
from analysis.drilldown.mistakes import only_in
from analysis.drilldown.patches import patch_clouds
from analysis.drilldown.pictures import crop
from analysis.drilldown.result import Result
from analysis.drilldown.selection import Selection, channel_contrasts
from analysis.errors import InputError
from analysis.jobs import Job, Request, Status
from analysis.projection.background import Projector
from analysis.projection.cache import Projection
from analysis.run import Space
from analysis.summary import detaching_gains
from flimcore.layers import Grid, Layer
from tests.helpers import QUICK, blob_set


def result_of(run, variant="1:1", layer=1):
    ((dataset, image),) = run.manifest.shown.items()
    return Result(run, Space(dataset, image, variant, layer), "adaptive")


@given(st.integers(1, 40), st.integers(1, 40), st.integers(0, 99))
def test_a_selection_comes_back_from_its_text(rows, columns, seed):
    cells = np.random.default_rng(seed).random((rows, columns)) < 0.3
    again = Selection.from_text(Selection(Grid(4, 1.5), cells).to_text())
    assert again.grid == Grid(4, 1.5)
    np.testing.assert_array_equal(again.cells, cells)


@pytest.mark.parametrize(
    "text", ["", "x", "1~1~1~0~", "9~9~0~0~eNo", "99999~99999~1~0~eNo", "2~2~1~0~é"]
)
def test_other_text_is_no_selection(text):
    assert Selection.from_text(text) is None


def test_the_channel_that_differs_comes_first_with_its_contrast():
    features = np.random.default_rng(0).normal(size=(100, 100, 3))
    chosen = np.tri(100, dtype=bool)
    features[chosen, 1] -= 2
    top, *rest = channel_contrasts(Layer("1", features, Grid()), chosen).itertuples()
    assert (top.channel, top.contrast) == (1, pytest.approx(-2, abs=0.1))
    assert all(abs(row.contrast) < 0.1 for row in rest)


def test_outcomes_at_a_threshold_lie_on_the_curve(planes_run):
    result = result_of(planes_run)
    for point in result.confidence_curve()[::25].itertuples():
        counts = result.outcomes(point.confidence)["kind"].value_counts()
        hits = counts.get("hit", 0)
        assert hits / (hits + counts["miss"]) == pytest.approx(point.recall)
        assert hits / (hits + counts.get("false alarm", 0)) == pytest.approx(point.precision)


def test_disagreements_account_for_the_difference_in_hits(planes_run):
    first, second = (result_of(planes_run, layer=layer).outcomes() for layer in (1, 2))

    def hits(table):
        return (table["kind"] == "hit").sum()

    assert only_in(first, first).empty
    assert hits(only_in(first, second)) - hits(only_in(second, first)) == hits(first) - hits(second)
    assert only_in(first, second[:0]).shape[0] == (first["kind"] == "false alarm").sum()


def test_error_colours_add_up_to_the_images_dice(schisto_run):
    result = result_of(schisto_run)
    colouring = COLOURINGS["error"](result, 0)
    cells = {
        n: (colouring.colours == palette.rgb(c)).all(axis=2).sum()
        for n, c in colouring.legend.items()
    }
    twice = 2 * cells["true positive"]
    dice = schisto_run.image_scores(**result.key, image=result.space.image)["dice"].item()
    assert twice / (twice + cells["false positive"] + cells["false negative"]) == pytest.approx(
        dice, abs=0.02
    )


def test_a_crop_shows_the_pixels_around_its_centre():
    picture = np.random.default_rng(0).integers(0, 255, (20, 20, 3), np.uint8)
    np.testing.assert_array_equal(
        crop(picture, np.array([8.5, 5.5]), 5, 30)[3::6, 3::6], picture[3:8, 6:11]
    )


def test_normalizing_opens_the_angle_between_the_classes(schisto_run):
    raw, _, ours = patch_clouds(schisto_run, result_of(schisto_run).space).values()
    assert raw.angle < 30 < 70 < ours.angle
    assert abs(ours.points["x"].mean()) < 0.2 * ours.points["x"].std()


def test_detaching_gains_are_paired_by_seed():
    rows = [
        (seed, detached, seed + 0.25 * detached) for seed in (0, 1) for detached in (True, False)
    ]
    table = pd.DataFrame(rows, columns=["seed", "detached", "dice"])
    gains = detaching_gains(table.assign(dataset="a", decoder="b", ratio="2:1", layer=1), "dice")
    assert gains[["gain", "sd"]].to_numpy().tolist() == [[0.25, 0]]


# Viénot, Brettel and Mollon's (1999) simulations, on linear RGB.
@pytest.mark.parametrize(
    "vision",
    [
        [[0.112, 0.888, 0], [0.112, 0.888, 0], [0.004, -0.004, 1]],
        [[0.293, 0.707, 0], [0.293, 0.707, 0], [-0.022, 0.022, 1]],
    ],
)
def test_ratio_colours_differ_for_colour_blind_readers(vision):
    colours = [
        palette.rgb(palette.ratio_colour(r)) for r in ("50:1", "10:1", "1:1", "1:10", "1:50")
    ]
    seen = rgb2lab(
        np.clip((np.array(colours) / 255) ** 2.2 @ np.transpose(vision), 0, 1) ** (1 / 2.2)
    )
    assert min(deltaE_ciede2000(*pair) for pair in itertools.combinations(seen, 2)) > 10


def wait(condition):
    deadline = time.monotonic() + 90
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_the_projector_serves_a_run_that_cannot_be_written_and_reports_failures(tmp_path):
    data = blob_set(tmp_path / "blobs", 4)
    run = flimboard.study(data, out=tmp_path / "run", **QUICK)
    (run.folder / "projections").touch()
    (other,) = set(run.manifest.trials[0].split.scored) - {run.manifest.shown["blobs"]}
    (data / other).unlink()
    good, bad = (
        Projection(run, run.shown_spaces()[0]),
        Projection(run, Space("blobs", other, "1:1", 1)),
    )
    projector = Projector()
    assert projector.get(good) is None
    projector.want("a visitor", [bad, good])
    wait(lambda: projector.is_done(good))
    assert projector.get(good).points.shape == (32 * 40, 2)
    with pytest.raises(InputError, match="is missing"):
        projector.get(bad)


def test_a_job_whose_process_died_says_so(tmp_path):
    (tmp_path / ".jobs").mkdir()
    (tmp_path / ".jobs/run.json").write_text(
        Status(request=Request(), state="running").model_dump_json()
    )
    assert Job(tmp_path / "run").status().state == "failed"


@pytest.mark.parametrize("name", ["", "..", "../x", "a/b", ".hidden"])
def test_a_runs_name_cannot_be_a_path(tmp_path, name):
    with pytest.raises(InputError, match="Name the run"):
        Job.named(tmp_path, name)
