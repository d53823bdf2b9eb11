"""A study of any saliency method: from folders of images to a run."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import BinaryIO

import numpy as np

from analysis.claiming import claim_run
from analysis.datasets.dataset import Dataset
from analysis.datasets.reading import read_dataset
from analysis.errors import InputError
from analysis.files import digest, write_csv
from analysis.gathering import write_tables
from analysis.manifest import (
    Manifest,
    Trial,
    library_versions,
    write_manifest,
)
from analysis.run import Run
from analysis.scoring import Contender, score_images
from analysis.settings import StudySettings
from analysis.steps import steps_of
from analysis.tasks import Task, Workers

# Small tasks keep all cores busy to the end, and few files keep a large study quick to gather.
_PIXELS_PER_TASK = 800_000
_LEAST_TASKS = 8
_PIXELS_PER_SECOND = 7_000_000


def plan_study(
    roots: Sequence[Path],
    settings: StudySettings,
    workers: Workers,
    fence: Sequence[Path] | None = None,
) -> Manifest:
    """Read and split the data sets, and return the record of the run that they would make."""
    names = _dataset_names(roots)
    if strangers := sorted(set(settings.datasets) - set(names)):
        raise InputError(
            f"The settings have a table [datasets.{strangers[0]}], "
            f"but the data sets given are {', '.join(names)}."
        )
    datasets, trials = [], []
    for name, root in zip(names, roots, strict=True):
        dataset, looks = read_dataset(
            root,
            settings.for_dataset(name),
            name=name,
            workers=workers,
            wanted="either" if settings.drawn else "truth",
            fence=fence,
        )
        datasets.append(dataset)
        trials += steps_of(settings.method).plan_trials(dataset, looks, settings)
    return Manifest(
        method=settings.method,
        versions=library_versions(*settings.libraries),
        settings=settings,
        datasets=tuple(datasets),
        trials=tuple(trials),
    )


def run_study(plan: Manifest, out: Path, workers: Workers) -> Run:
    """Carry out a plan in the folder ``out``, keeping what an earlier try at it finished."""
    steps = steps_of(plan.method)
    with claim_run(out, plan):
        steps.fit_trials(out.resolve(), plan, workers)
        shown = write_tables(out, plan, score(out.resolve(), plan, workers))
        done = plan.model_copy(update={"complete": True, "shown": shown})
        Run(out, done).store_features(workers)
        for name, table in steps.own_tables(Run(out, done)).items():
            write_csv(table, out / name)
        write_manifest(out, done)
    return Run(out, done)


def score(out: Path, plan: Manifest, workers: Workers) -> list[list[Path]]:
    """Score each trial's fitted encoders; return the files that hold its rows."""
    scorings = [_scoring_tasks(out, plan, trial) for trial in plan.trials]
    workers.run("Scoring", [task for tasks in scorings for task in tasks])
    return [[task.output for task in tasks] for tasks in scorings]


def _dataset_names(roots: Sequence[Path]) -> list[str]:
    """Name data sets by their folders, adding the folders above while two names are alike."""
    paths = [root.resolve() for root in roots]
    if repeated := [path for path, count in Counter(paths).items() if count > 1]:
        raise InputError(f"{repeated[0]} is given twice. Give each data set once.")
    depth = 1
    while len({path.parts[-depth:] for path in paths}) < len(paths):
        depth += 1
    return ["-".join(path.parts[-depth:]).strip("/\\-") for path in paths]


def _pixels(dataset: Dataset, names: Iterable[str]) -> int:
    return sum(entry.height * entry.width for entry in map(dataset.entry, names))


def _scoring_tasks(out: Path, plan: Manifest, trial: Trial) -> list[Task]:
    dataset, settings, names = plan.dataset(trial.dataset), plan.settings, trial.split.scored
    count = min(len(names), max(_LEAST_TASKS, _pixels(dataset, names) // _PIXELS_PER_TASK))
    contenders = steps_of(plan.method).contenders_of(out, dataset, settings, trial)
    cuts, tasks = [load().cut for load in contenders.values()], []
    for indices in np.array_split(np.arange(len(names)), count):
        chunk = dataset.only(names[index] for index in indices)
        images = [(entry.name, entry.digest) for entry in chunk.images]
        name = digest(trial.encoders, settings.decoders, cuts, images)
        write = partial(_score, chunk, contenders, settings)
        seconds = _pixels(chunk, chunk.entries) * len(contenders) / _PIXELS_PER_SECOND
        tasks.append(Task(out / "parts" / f"{name}.parquet", write, seconds))
    return tasks


def _score(
    dataset: Dataset,
    contenders: Mapping[str, Callable[[], Contender]],
    settings: StudySettings,
    file: BinaryIO,
) -> None:
    loaded = {name: load() for name, load in contenders.items()}
    score_images(dataset, list(dataset.entries), loaded, settings).to_parquet(file, index=False)
