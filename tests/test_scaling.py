"""Larger studies: on further processes, on a Dask cluster, and without holding their images."""

import json
import os
import subprocess
import sys
import time
import weakref
from contextlib import ExitStack, contextmanager

import numpy as np
import pytest
from distributed import Client

import flimboard
from analysis import executors, fitting
from analysis.errors import InputError
from analysis.tasks import Task, _do_elsewhere
from analysis.version import VERSION
from flimcore.encoder import fit_encoder
from flimcore.lazy import Lazy
from flimcore.markers import markers_of
from tests.browser import BIN
from tests.helpers import QUICK, blob_image, blob_set, command, write

LOCAL = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


@contextmanager
def running(*words, **options):
    with subprocess.Popen([BIN / words[0], *map(str, words[1:])], **options) as process:
        try:
            yield process
        finally:
            process.kill()


def until(condition):
    deadline = time.monotonic() + 120
    while not (value := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return value


def metrics_of(folder):
    return (folder / "metrics.csv").read_bytes()


def test_a_cluster_that_loses_a_worker_gives_a_local_runs_metrics(tmp_path):
    data, out, record = blob_set(tmp_path / "set", 30), tmp_path / "run", tmp_path / "dask.json"
    settings = {"seeds": 3, "decoders": "adaptive,fitted", "ratios": "5:1", "layers": 1}
    write(tmp_path / "analysis.py", "raise SystemExit('This is the user`s own.')")
    with ExitStack() as stack:

        def start(*words):
            return stack.enter_context(running(*words, cwd=tmp_path))

        start("dask", "scheduler", *LOCAL, "--port", 0, "--scheduler-file", record)
        address = json.loads(until(lambda: record.exists() and record.read_text()))["address"]
        worker = ("dask", "worker", address, *LOCAL, "--no-nanny", "--nthreads", 1)
        doomed, _ = (start(*worker, "--name", name) for name in ("doomed", "spared"))
        watcher = stack.enter_context(Client(address, set_as_default=False))
        watcher.wait_for_workers(2)
        known = watcher.scheduler_info()["workers"]
        (target,) = [place for place in known if known[place]["name"] == "doomed"]
        options = [word for name, value in settings.items() for word in (f"--{name}", value)]
        study = start("flimboard", "study", "set", "--out", "run", "--scheduler", address, *options)
        until(lambda: any(out.glob("parts/*.parquet")) or study.poll())
        until(lambda: watcher.processing()[target] or study.poll() is not None)
        doomed.kill()
        midway = len(list(out.glob("parts/*.parquet")))
        assert study.wait(120) == 0
        assert (
            start("flimboard", "project", "run", "--images", 1, "--scheduler", address).wait(120)
            == 0
        )
    assert 0 < midway < len(list(out.glob("parts/*.parquet")))
    local = flimboard.study(data, out=tmp_path / "local", **settings)
    assert metrics_of(out) == metrics_of(local.folder)
    flimboard.project_run(local, images=1)
    assert len({(each / "separability.csv").read_bytes() for each in (out, local.folder)}) == 1


@pytest.mark.parametrize("address", ["tcp://127.0.0.1:1", "127.0.0.1:port", "ftp://127.0.0.1:1"])
def test_a_scheduler_that_is_not_there_is_named_before_any_work(tmp_path, monkeypatch, address):
    monkeypatch.setattr(executors, "_SECONDS_TO_CONNECT", 0.3)
    with pytest.raises(InputError, match="No Dask scheduler answers"):
        flimboard.study(blob_set(tmp_path / "set", 4), out=tmp_path / "run", scheduler=address)
    assert not (tmp_path / "run").exists()


def test_without_dask_the_message_says_how_to_install_it(tmp_path):
    write(tmp_path / "distributed.py", "raise ModuleNotFoundError")
    hidden = os.environ | {"PYTHONPATH": str(tmp_path)}
    done = command("study", tmp_path, "--out", tmp_path / "run", "--scheduler", "x:1", env=hidden)
    assert done.returncode == 2
    assert "pip install '.[cluster]'" in done.stderr


def test_a_worker_with_other_files_or_another_version_does_nothing(tmp_path):
    task = Task(tmp_path / "unshared" / "part", lambda file: file.write(b"done"))
    with pytest.raises(InputError, match=r"cannot see .*unshared"):
        _do_elsewhere(VERSION, task)
    task.output.parent.mkdir()
    with pytest.raises(InputError, match=r"Install 0\.0 there"):
        _do_elsewhere("0.0", task)
    assert not task.output.exists()


def test_a_long_study_in_a_plain_script_uses_a_process_and_gives_the_same_metrics(tmp_path):
    data = blob_set(tmp_path / "set", 14)
    write(tmp_path / "analysis.py", "raise SystemExit('This is the user`s own.')")
    script = f"""
import os, analysis.tasks, flimboard
print("started")
analysis.tasks._LONG = 0
flimboard.study("set", out="run", workers=2, **{QUICK})
print("children worked:", os.times().children_user > 0.1)
"""
    write(tmp_path / "scripts" / "long.py", script)
    printed = subprocess.check_output([sys.executable, "scripts/long.py"], cwd=tmp_path, text=True)
    assert printed.splitlines() == ["started", "children worked: True"]
    local = flimboard.study(data, out=tmp_path / "local", **QUICK)
    assert metrics_of(tmp_path / "run") == metrics_of(local.folder)


def test_training_images_that_are_not_held_give_the_same_metrics(tmp_path, monkeypatch):
    data = blob_set(tmp_path / "set", 10)
    settings = QUICK | {"decoders": "adaptive,fitted", "baselines": "all-pixels"}
    held = flimboard.study(data, out=tmp_path / "held", **settings)
    monkeypatch.setattr(fitting, "_MOST_IMAGES_HELD", 1)
    streamed = flimboard.study(data, out=tmp_path / "streamed", **settings)
    assert metrics_of(streamed.folder) == metrics_of(held.folder)


def test_fitting_to_lazy_images_holds_few_of_them_at_once():
    made, most = [], []

    def image(seed):
        values = blob_image(seed)[0].astype(np.float32) / 255
        made.append(weakref.ref(values))
        most.append(sum(each() is not None for each in made))
        return values

    drawn = np.full((64, 80), -1, np.int8)
    drawn[5:9, 5:9], drawn[30:34, 30:34] = 0, 1
    fit_encoder(Lazy(image, range(12)), [markers_of(drawn)] * 12)
    assert max(most) <= 3
