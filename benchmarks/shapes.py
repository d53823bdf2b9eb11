"""Shape priors on digits and on real objects, and as a step after a detector."""

from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np
import pandas as pd
import pyarrow as pa
from threadpoolctl import threadpool_limits

import flimboard
from analysis.methods.shapes import scores
from analysis.scoring import pool, score_detections, unpack
from benchmarks.common import real_data, report, timed

RUNS = {
    "mnist": {},
    "mnist 15% hidden": {"hidden": 0.15, "settings": "1"},
    "mnist 45% hidden": {"hidden": 0.45, "settings": "1"},
    "mnist area": {"distance": "area", "settings": "1"},
    "mnist beta 1": {"beta": 1, "settings": "1"},
    **{name: {"settings": "2"} for name in ("schisto", "planes", "polyps", "brain")},
}


def experiments(work: Path) -> None:
    """Print the tables of each run, and the time of one digit."""
    for label, own in RUNS.items():
        seconds, run = timed(flimboard.shapes, real_data(label.split()[0]), work / label, **own)
        summary = scores.summary(run)
        table = pd.DataFrame(scores.as_text(summary), summary["setting"], scores.HEADINGS)
        report(f"{label}: {scores.on_cases(run)}, in {seconds:.0f} s", table.reset_index())
    run = flimboard.open_run(work / "mnist")
    cv2.setNumThreads(1)
    with threadpool_limits(1):
        times = [timed(run.evolution, 1, place, "joint")[0] for place in range(100)]
    row = {"first, with learning": times[0], "median": np.median(times), "slowest": max(times[1:])}
    report("Seconds for a digit on one core", [row])


def as_a_step(work: Path) -> None:
    """Print Dice and F2 on ten splits of schisto, with and without the prior."""
    root, rows, seconds = real_data("schisto"), [], []
    options = {"seeds": 10, "resplit": True, "training_images": 5, "ratios": "1:1"}
    run = flimboard.study(root, out=work / "study", **options)
    for trial in run.manifest.trials:
        (listed := work / "train.txt").write_text("\n".join(trial.split.training))
        models = {
            "paper's": flimboard.model_of(run, variant="1:1", layer=2, seed=trial.seed),
            "train's": flimboard.train(root, train_list=listed, markers="bot", seed=trial.seed),
        }
        for kind, plain in models.items():
            for variant, model in {"without": plain, "with": flimboard.refine(plain, root)}.items():
                for name in trial.split.scored:
                    example = run.manifest.datasets[0].load(name)
                    took, found = timed(model.predict, example.pixels)
                    key = {"method": kind, "variant": variant, "seed": trial.seed, "image": name}
                    rows.append(key | score_detections(found, example))
                    seconds.append(key | {"seconds": took})
    table = pool(*unpack(pa.Table.from_pylist(rows), dataset="schisto", layer=0, decoder=""))
    means = table.groupby(["method", "variant"])[["dice", "f2_50", "f2_75"]].mean()
    means["seconds"] = pd.DataFrame(seconds).groupby(["method", "variant"])["seconds"].median()
    report("The prior as a step, on schisto", means.reset_index())


if __name__ == "__main__":
    with TemporaryDirectory() as temporary:
        experiments(Path(temporary))
        as_a_step(Path(temporary))
