"""Time and peak memory of a projection as the pixels grow, each in a process of its own."""

import resource
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np

import flimboard
from benchmarks.common import WORK, real_run, report, timed


def measure(path: Path, count: int, method: str, quality: str) -> dict[str, object]:
    """Project the first ``count`` stored pixels."""
    points = np.array(np.load(path, mmap_mode="r")[:count])
    flimboard.project(points[:5000], method, quality)
    seconds, layout = timed(flimboard.project, points, method, quality)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    row = {"method": method, "quality": quality, "points": count, "seconds": seconds, "GB": peak}
    return row | flimboard.projection_quality(points, layout)


def main() -> None:
    """Run the benchmark on the first layer of 25 images of planes, one after another."""
    run, path = real_run("planes"), WORK / "million.npy"
    names = run.manifest.trials[0].split.scored[:25]
    np.save(
        path, np.vstack([flimboard.features(run, n, layer=1).layers[1].features for n in names])
    )
    with ProcessPoolExecutor(1, get_context("forkserver"), max_tasks_per_child=1) as pool:
        rows = [
            pool.submit(measure, path, count, *choice).result()
            for choice in (("tsne", "final"), ("tsne", "preview"), ("umap", "final"))
            for count in (100_000, 1_000_000)
        ]
    report("Scaling", rows)


if __name__ == "__main__":
    main()
