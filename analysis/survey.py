"""What ``flimboard project`` adds to a run: projections, and three tables that rest on them."""

from dataclasses import asdict, dataclass, replace
from functools import cache

import numpy as np
import pandas as pd

from analysis.correlation import correlate, predictors
from analysis.files import locked, read_csv, write_csv
from analysis.manifest import Trial
from analysis.methods import FLIM
from analysis.projection.cache import Projection, measure_all
from analysis.ranking import rank
from analysis.run import Run
from analysis.tasks import Workers
from analysis.terms import ENOUGH_IMAGES
from flimcore.kernels import kernel_angles


@dataclass(frozen=True, eq=False)
class Survey:
    """The tables of a projected run. Each is stored as a CSV file of its name."""

    separability: pd.DataFrame
    ranking: pd.DataFrame
    correlation: pd.DataFrame


def survey_run(
    run: Run,
    workers: Workers,
    *,
    images: int = ENOUGH_IMAGES,
    method: str = "tsne",
    quality: str = "preview",
) -> Survey:
    """Project the shown images, and measure a sample of ``images`` for each data set and seed.

    ``method`` and ``quality`` are for the shown images. The sample always gets t-SNE previews,
    so that the tables of any two runs compare.
    """
    with locked(run.folder):
        run = replace(run, folder=run.folder.resolve())
        shown = [Projection(run, space, method, quality) for space in run.shown_spaces()]
        measure_all(shown, workers)
        separability = _separability(run, images, workers)
        survey = Survey(separability, rank(run, workers), correlate(run, separability))
        # Without its last table a set is not read, so a stop in between leaves no mixed one.
        (run.folder / "correlation.csv").unlink(missing_ok=True)
        for name, table in vars(survey).items():
            write_csv(table, run.folder / f"{name}.csv")
    return survey


def result_means(run: Run, survey: Survey) -> pd.DataFrame:
    """Return the points behind ρ: each result's metrics, and its measures' means over images."""
    key = ["dataset", "seed", "variant", "layer"]
    means = survey.separability.groupby(key)[predictors(survey.separability)].mean().reset_index()
    return run.metrics.merge(means)


def read_survey(run: Run) -> Survey | None:
    """Return a run's tables, unless it has not been projected since it last gained seeds."""
    paths = [run.folder / f"{name}.csv" for name in Survey.__annotations__]
    if not all(path.exists() for path in paths):
        return None
    survey = Survey(*map(read_csv, paths))
    return survey if (survey.correlation["seeds"] == run.manifest.settings.seeds).all() else None


def sampled_images(run: Run, trial: Trial, count: int) -> list[str]:
    """Return a seeded sample of the scored images with objects, shared by seeds where it can be."""
    entries, scored = run.manifest.dataset(trial.dataset).images, set(trial.split.scored)
    shuffled = [entries[index] for index in np.random.default_rng(0).permutation(len(entries))]
    return sorted([e.name for e in shuffled if e.boxes and e.name in scored][:count])


def _separability(run: Run, images: int, workers: Workers) -> pd.DataFrame:
    spaces = [
        space
        for trial in run.manifest.trials
        for image in sampled_images(run, trial, images)
        for space in run.spaces(trial.dataset, image, trial.seed)
    ]
    measures = measure_all([Projection(run, space, quality="preview") for space in spaces], workers)

    @cache
    def angles(dataset: str, variant: str, seed: int, layer: int) -> dict[str, float]:
        if run.manifest.method != FLIM:
            return {}
        block = run.encoder(dataset, variant, seed).blocks[layer - 1]
        mean, nearest = kernel_angles(block.kernels, block.is_object)
        return {"kernel_angle": mean, "nearest_kernel_angle": nearest}

    table = pd.DataFrame(
        asdict(space) | own | angles(space.dataset, space.variant, space.seed, space.layer)
        for space, own in zip(spaces, measures, strict=True)
    )
    key = ["method", "dataset", "seed", "variant", "ratio", "detached", "layer"]
    return run.metrics[key].drop_duplicates().merge(table)
