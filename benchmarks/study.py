"""A study's scoring beside PyTorch, its encoder beside the matrix-multiply limit, and its growth.

Give `scoring`, `fitting` or `growth` to measure only that. The first needs PyTorch.
"""

import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from math import prod
from statistics import median
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import psutil
import pyarrow as pa

import flimboard
from analysis.scoring import pool, unpack
from analysis.study import score
from analysis.tasks import Workers
from benchmarks.common import WORK, real_data, real_run, report, timed
from benchmarks.sets import SIDE, eggs
from flimcore.encoder import Encoder, fit_encoder
from flimcore.layers import Grid, in_planes
from tests.browser import BIN

# How many images, training ones included, each architecture is timed on.
ARCHITECTURES = {"default": 125, "ships": 8, "wide": 8, "dilated": 25}
BATCHES = (1, 2, 4, 8)
ROUNDS = 3


def fitted(name: str) -> flimboard.Run:
    """Return a study with one of the `ARCHITECTURES`, made on the first call."""
    folder = WORK / f"timed-{name}"
    with suppress(flimboard.InputError):
        return flimboard.open_run(folder)
    file = real_data("architectures") / f"{name}-4-layers.json"
    own = {} if name == "default" else {"architecture": file}
    return flimboard.study(eggs(ARCHITECTURES[name]), out=folder, **own)


def in_turns(rounds: int, *works: Callable[[], object]) -> list[float]:
    """Return each work's median seconds. Taking turns, they share the machine's ups and downs."""
    seconds = [[timed(work)[0] for work in works] for _ in range(rounds)]
    return list(map(median, zip(*seconds, strict=True)))


def operations(encoder: Encoder) -> float:
    """Return the multiplications and additions that an encoder's convolutions take for an image."""
    pairs = zip(encoder.blocks, [Grid(), *encoder.grids], strict=False)
    return sum(2 * b.kernels.size * prod(grid.shape_for((SIDE, SIDE))) for b, grid in pairs)


def beside_the_limit(run: flimboard.Run) -> dict[str, float]:
    """Time an encoder on every core, and products of large square matrices in the same way."""
    dataset, workers = run.manifest.datasets[0], Workers()
    encoder, image = run.encoder(dataset.name, "1:1"), dataset.load(dataset.images[0].name).image
    square, each = (
        np.random.default_rng(0).random((1536, 1536), np.float32),
        range(4 * workers.cores),
    )
    planes = in_planes(image)
    works = (lambda _: len(encoder.encode(planes)), lambda _: len(square @ square))
    ours, products = in_turns(5, *(partial(workers.map, "", work, each) for work in works))
    limit = products * operations(encoder) / (2 * len(square) ** 3)
    return {
        "GFLOPS": 2 * len(square) ** 3 * len(each) / products / 1e9,
        "encoder_ms": 1000 * ours / len(each),
        "over_limit": ours / limit,
    }


def beside_pytorch(run: flimboard.Run) -> dict[str, float]:
    """Time both from the image files to the scores, PyTorch at its best batch size."""
    from benchmarks import pytorch

    plan = run.manifest
    (dataset,), (trial,) = plan.datasets, plan.trials
    names, floor = trial.split.scored, trial.split.box_floor
    encoders = {variant: run.encoder(dataset.name, variant) for variant in trial.encoders}
    tried = {"1:1": encoders["1:1"]}
    tries = [partial(pytorch.score, dataset, names[:8], tried, floor, size) for size in BATCHES]
    batch = BATCHES[int(np.argmin(in_turns(ROUNDS, *tries)))]
    tables = {}

    def ours() -> None:
        parts = [path for paths in score(run.folder, plan, Workers()) for path in paths]
        tables["ours"] = pd.concat(map(pd.read_parquet, parts), ignore_index=True)
        for part in parts:
            part.unlink()

    def theirs() -> None:
        tables["theirs"] = pytorch.score(dataset, names, encoders, floor, batch)

    shutil.rmtree(run.folder / "parts", ignore_errors=True)
    our_seconds, their_seconds = in_turns(ROUNDS, ours, theirs)
    encodings = len(names) * len(encoders)
    return {
        "images": len(names),
        "batch": batch,
        "pytorch_ms": 1000 * their_seconds / encodings,
        "our_ms": 1000 * our_seconds / encodings,
        "times_faster": their_seconds / our_seconds,
    } | agreement(**tables)


def agreement(ours: pd.DataFrame, theirs: pd.DataFrame) -> dict[str, float]:
    """Return the share of maps with the very same boxes, and the gap between the mean F2."""
    both = ours.merge(theirs, on=["variant", "layer", "image"], validate="one_to_one")
    same = float(np.mean(list(map(np.array_equal, both["boxes_x"], both["boxes_y"], strict=True))))
    key = {"method": "", "dataset": "", "seed": 0, "decoder": ""}
    first, second = (
        pool(*unpack(pa.Table.from_pandas(table), **key))["f2_50"].mean()
        for table in (ours, theirs)
    )
    if same < 0.95 or abs(first - second) > 0.005:
        raise RuntimeError(f"PyTorch gives the same boxes in only {same:.1%} of maps.")
    return {"same_boxes": same, "f2_gap": abs(first - second)}


def feature_gap(run: flimboard.Run) -> float:
    """Return the largest gap between our features and PyTorch's, as a share of a layer's peak."""
    from benchmarks import pytorch

    dataset = run.manifest.datasets[0]
    encoder, image = run.encoder(dataset.name, "1:1"), dataset.load(dataset.images[0].name).image
    pairs = zip(encoder.encode(image), pytorch.encode(encoder, image), strict=True)
    return max(float(np.abs(a.features - b).max() / b.max()) for a, b in pairs)


def scoring() -> Iterator[dict[str, object]]:
    """Yield a row for each architecture."""
    for name in ARCHITECTURES:
        run = fitted(name)
        gap = {"feature_gap_ppm": 1e6 * feature_gap(run)}
        yield {"architecture": name} | beside_pytorch(run) | gap | beside_the_limit(run)


def fitting() -> Iterator[dict[str, object]]:
    """Yield the seconds that each encoder takes on schisto's five training images."""
    run = real_run("schisto")
    disks = run.markers("schisto", "1:1")
    images = [run.manifest.datasets[0].load(name).image for name in disks]
    for variant in run.manifest.settings.variants:
        scribbles = list(run.markers("schisto", variant.ratio).values())
        fit = partial(fit_encoder, images, [*disks.values()] if variant.detached else scribbles)
        works = (partial(Workers(count).map, "", fit, [scribbles]) for count in (None, 1))
        seconds = zip(("all_cores", "one_core"), in_turns(9, *works), strict=True)
        yield {"variant": variant.name} | dict(seconds)


def growth() -> Iterator[dict[str, object]]:
    """Yield the command's seconds, and the peak of all its processes' resident memory together."""
    for count in (63, 631, 6310):
        data, peak = eggs(count), 0
        with TemporaryDirectory() as out:
            start = time.perf_counter()
            study = psutil.Popen(
                [BIN / "flimboard", "study", data, "--out", out], stdout=subprocess.DEVNULL
            )
            while study.poll() is None:
                with suppress(psutil.NoSuchProcess):
                    peak = max(
                        peak, sum(p.memory_info().rss for p in [study, *study.children(True)])
                    )
                time.sleep(0.1)
            seconds = time.perf_counter() - start
            scored = flimboard.open_run(out).metrics["images"].max()
        yield {"images": count, "scored": scored, "seconds": seconds, "GB": peak / 1e9}


if __name__ == "__main__":
    for measure in (scoring, fitting, growth):
        if measure.__name__ in sys.argv[1:] or not sys.argv[1:]:
            report(measure.__name__.capitalize(), list(measure()))
