"""Attention on real sets: the search under each setting, and the time of maps and training."""

from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import pandas as pd
from threadpoolctl import threadpool_limits

import flimboard
from analysis.methods.attention import scores
from analysis.methods.attention.fusions import Variadic
from analysis.methods.attention.maps import feature_maps
from analysis.methods.attention.steps import lesson_of
from benchmarks.common import real_data, report, timed

SETTINGS = {
    "no interaction weights": {"interactions": False},
    "interactions decay like weights": {"interaction_decay": 0.005},
    "no decay, classes alike": {"decay": 0, "interaction_decay": 0, "target_weight": 1},
    "no blur": {"blur": 0},
}


def main(work: Path) -> None:
    """Print the paper's table for each set, the network's other settings, and the timings."""
    columns, seconds = ["Fusion", *scores.HEADINGS.values()], {}
    for name in ("planes", "signs"):
        seconds[name], run = timed(flimboard.attention, real_data(name), out=work / name)
        table = pd.DataFrame(scores.as_text(scores.summary(run)), columns=columns)
        f2 = run.metrics.groupby("variant")["f2_50"].mean()
        report(name, table.assign(F2=table["Fusion"].map(f2)))
        rows = []
        for label, own in SETTINGS.items():
            out = work / f"{name}, {label}"
            other = flimboard.attention(real_data(name), out=out, fusions="variadic", **own)
            rows += scores.as_text(scores.summary(other)[:1].assign(fusion=label))
        report(f"{name}, the variadic network", pd.DataFrame(rows, columns=columns))
    dataset, names = run.manifest.datasets[0], run.manifest.trials[0].split.training
    image = cv2.resize(dataset.load(names[0]).image, (640, 480))
    cv2.setNumThreads(1)
    with threadpool_limits(1):
        seconds["maps of 640×480, one core"] = timed(feature_maps, image, repeats=51)[0]
        seconds["reading and training on 32, one core"] = timed(
            lambda: Variadic.fit([lesson_of(dataset, n) for n in names], run.manifest.settings, 0)
        )[0]
    report("Seconds", [{"work": work, "seconds": value} for work, value in seconds.items()])


if __name__ == "__main__":
    with TemporaryDirectory() as temporary:
        main(Path(temporary))
