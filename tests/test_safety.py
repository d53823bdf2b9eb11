"""Nothing is lost: to a kill, a full disk, a second command, or a move."""

import resource
import shutil
import subprocess
import time

import numpy as np
import pytest

import flimboard
from analysis import run as runs
from analysis.drilldown.result import Result
from analysis.files import locked
from analysis.projection.cache import Projection
from tests.browser import BIN
from tests.helpers import QUICK, blob_set, command

OPTIONS = ["--ratios", "5:1,1:1", "--layers", "2"]


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    root = blob_set(tmp_path_factory.mktemp("safety") / "set")
    for path in (root, *root.rglob("*")):
        path.chmod(0o555)
    return root


@pytest.fixture(scope="module")
def expected(data):
    before = sorted(data.rglob("*"))
    run = flimboard.study(data, out=data.parent / "whole", seeds=6, **QUICK)
    assert sorted(data.rglob("*")) == before
    return (run.folder / "metrics.csv").read_bytes()


def test_a_killed_study_carries_on_to_the_same_result(data, expected, tmp_path):
    study = subprocess.Popen(
        [BIN / "flimboard", "study", data, "--out", tmp_path, "--seeds", "6", *OPTIONS]
    )
    while not list(tmp_path.glob("parts/*.parquet")):
        assert study.poll() is None
        time.sleep(0.002)
    study.kill()
    study.wait()
    with pytest.raises(flimboard.InputError, match="has not finished"):
        flimboard.open_run(tmp_path)
    kept = {path: path.stat().st_mtime_ns for path in tmp_path.glob("*/[!.]*")}
    flimboard.study(data, out=tmp_path, seeds=6, **QUICK)
    assert (tmp_path / "metrics.csv").read_bytes() == expected
    assert all(path.stat().st_mtime_ns == written for path, written in kept.items())
    assert not list(tmp_path.rglob("*.partial"))


def test_a_full_disk_leaves_a_finished_run_whole(data, expected, tmp_path):
    before = flimboard.study(data, out=tmp_path, **QUICK).metrics

    def fill_the_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))

    done = command(
        "study", data, "--out", tmp_path, "--seeds", 6, *OPTIONS, preexec_fn=fill_the_disk
    )
    assert done.returncode == 2
    assert done.stderr.startswith(f"Error: {tmp_path}")
    assert flimboard.open_run(tmp_path).metrics.equals(before)
    assert not list(tmp_path.rglob("*.partial"))
    flimboard.study(data, out=tmp_path, seeds=6, **QUICK)
    assert (tmp_path / "metrics.csv").read_bytes() == expected


def test_a_second_command_on_a_run_is_refused(data, tmp_path):
    run = flimboard.study(data, out=tmp_path, **QUICK)
    with locked(tmp_path):
        for words in (["project", tmp_path], ["study", data, "--out", tmp_path, *OPTIONS]):
            done = command(*words)
            assert (done.returncode, "Another command" in done.stderr) == (2, True)
    assert flimboard.open_run(tmp_path).metrics.equals(run.metrics)


def test_a_moved_run_finds_data_that_moved_with_it_or_is_told_where(tmp_path):
    run = flimboard.study(blob_set(tmp_path / "a/set"), out=tmp_path / "a/runs/one", **QUICK)
    image = run.manifest.trials[0].split.training[0]
    expected = run.picture("set", image)
    (tmp_path / "a").rename(tmp_path / "b")
    np.testing.assert_array_equal(
        flimboard.open_run(tmp_path / "b/runs/one").picture("set", image), expected
    )
    alone = shutil.move(tmp_path / "b/runs/one", tmp_path / "alone")
    with pytest.raises(flimboard.InputError, match="flimboard relocate"):
        flimboard.open_run(alone).picture("set", image)
    assert command("relocate", alone, tmp_path / "b/set").returncode == 0
    np.testing.assert_array_equal(flimboard.open_run(alone).picture("set", image), expected)


def test_a_large_images_features_are_not_stored_and_its_cells_are_thinned(
    data, tmp_path, monkeypatch
):
    monkeypatch.setattr(runs, "_MOST_STORED_PIXELS", 100)
    for module in ("run", "drilldown.result", "projection.cache"):
        monkeypatch.setattr(f"analysis.{module}.MOST_CELLS", 200)
    run = flimboard.study(data, out=tmp_path, **QUICK)
    assert not list(tmp_path.rglob("*layer1.npy"))
    for space, shape in zip(run.shown_spaces(), [(11, 14), (8, 10)], strict=False):
        result = Result(run, space, "adaptive")
        assert result.saliency.shape == result.at_cells(result.classes).shape == shape
        assert len(Projection(run, space).layout().points) == shape[0] * shape[1]
