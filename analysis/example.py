"""The bundled example: a study of synthetic eggs, ready to explore."""

from pathlib import Path

from analysis.datasets.samples import write_sample
from analysis.projection.cache import Projection, measure_all
from analysis.run import Run
from analysis.settings import Settings
from analysis.study import plan_study, run_study
from analysis.tasks import Workers


def build_example(runs: Path, workers: Workers) -> Run:
    """Draw the sample, study it and project it, in a folder of runs."""
    data = runs / "example-data" / "eggs"
    write_sample("eggs", data, workers=workers)
    run = run_study(plan_study([data], Settings(), workers), runs / "example", workers)
    measure_all([Projection(run, s, quality="preview") for s in run.shown_spaces()], workers)
    return run
