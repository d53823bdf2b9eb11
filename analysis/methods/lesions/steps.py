"""The lesion detector's own part of a study: folds, training, thresholds, and frame scores."""

from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import pandas as pd
from safetensors.numpy import load_file

from analysis.datasets.appearance import Appearance
from analysis.datasets.dataset import Dataset, Example, Shelf
from analysis.datasets.split import deal, families, split_dataset
from analysis.errors import InputError
from analysis.files import digest
from analysis.manifest import Manifest, Trial
from analysis.methods.lesions import scores
from analysis.methods.lesions.frames import Lesson, lesson_of
from analysis.methods.lesions.maps import MODERATE_COLOUR
from analysis.methods.lesions.members import Member, pretrained_file
from analysis.methods.lesions.model import LesionModel, LesionRecipe, Scan
from analysis.methods.lesions.points import Outputs, credit
from analysis.methods.lesions.settings import DETECTORS, Design, LesionSettings
from analysis.methods.lesions.thresholds import frame_thresholds, point_thresholds
from analysis.methods.lesions.training import Fold
from analysis.models.detector import load_model
from analysis.run import Run
from analysis.scoring import Contender
from analysis.tasks import Task, Workers
from analysis.version import VERSION
from analysis.words import count
from flimcore.boxes import Cut
from flimcore.layers import Saliency

_OF_TRAINING = {"backbone", "folds", "side", "patches", "epochs"}
_SECONDS_PER_PATCH = 0.003


def plan_trials(
    dataset: Dataset, looks: Sequence[Appearance], settings: LesionSettings
) -> list[Trial]:
    """Hold out a quarter for each seed, and deal the rest into folds, keeping families whole."""
    if len(dataset.preprocessing.channels) != 3:
        raise InputError(f"The lesion detector needs RGB frames, and {dataset.root} has others.")
    start = digest(pretrained_file(settings).read_bytes()) if settings.libraries else ""
    kin, trials = families(dataset, looks), []
    has_lesion = np.array([bool(entry.boxes) for entry in dataset.images])
    if has_lesion.all():
        bare = count(len(dataset.images_without_truth), "frame")
        raise InputError(
            f"{dataset.root} has no normal frame, and {bare} with no truth. Give each normal frame "
            "an empty mask or label file."
        )
    for seed in range(settings.seeds):
        split_seed = settings.split_seed + seed * settings.resplit
        split = split_dataset(dataset, looks, split_seed, use_list=False, share="most")
        own = np.isin(list(dataset.entries), split.training)
        if min(len(set(kin[own & kind])) for kind in (has_lesion, ~has_lesion)) < settings.folds:
            raise InputError(
                f"{dataset.root} has {(own & has_lesion).sum()} training frames with lesions and "
                f"{(own & ~has_lesion).sum()} with none. Each of {settings.folds} folds needs "
                "both, of patients or scenes of its own. Add frames, or ask for fewer --folds."
            )
        folds = deal(kin[own], has_lesion[own], settings.folds, seed).tolist()
        images = [(entry.name, entry.digest) for entry in map(dataset.entry, split.training)]
        shared = (VERSION, images, folds, dataset.preprocessing, split.box_floor, seed, start)
        stem = digest(shared, settings.model_dump(include=_OF_TRAINING))
        files = {name: f"encoders/{stem}/{name}.flim" for name in settings.detectors}
        trials.append(
            Trial(dataset=dataset.name, seed=seed, encoders=files, split=split, folds=folds)
        )
    return trials


def fit_trials(folder: Path, plan: Manifest, workers: Workers) -> None:
    """Train each fold's rounds, then search the thresholds, and store each detector as a model."""
    settings = plan.settings_as(LesionSettings)
    for dataset in plan.datasets:
        shelf = Shelf(dataset, partial(lesson_of, settings.side), len(dataset.images))
        stages: dict[str, dict[Path, Task]] = {}
        for trial in (trial for trial in plan.trials if trial.dataset == dataset.name):
            for name, file in trial.encoders.items():
                for stage, task in _tasks(folder / file, DETECTORS[name], shelf, settings, trial):
                    stages.setdefault(stage, {})[task.output] = task
        for stage in _STAGES:
            workers.run(stage, list(stages.get(stage, {}).values()))


_STAGES = _FETCHING, _FIRST, _SECOND, _COLOURS, _SEARCHING = (
    "Fetching weights",
    "Training",
    "Training on hard examples",
    "Fitting colour maps",
    "Searching thresholds",
)


def _tasks(
    model: Path, design: Design, shelf: Shelf[Lesson], settings: LesionSettings, trial: Trial
) -> Iterator[tuple[str, Task]]:
    """Yield what a model needs. Detectors name alike the files that they can share."""
    pretrained, finals = model.with_name("pretrained.safetensors"), []
    seconds = _SECONDS_PER_PATCH * settings.patches * settings.epochs
    for number in range(settings.folds):
        fold, stem = (
            Fold(shelf, settings, trial, number),
            f"fold{number}-{design.channels}-channels",
        )
        first = model.with_name(f"{stem}-first.safetensors")
        finals.append(final := model.with_name(f"{stem}{'-easy' * (not design.hard)}.safetensors"))
        if design.channels:
            yield _FETCHING, Task(pretrained, partial(_fetch, settings))
            yield _FIRST, Task(first, partial(fold.first_round, design, pretrained), seconds)
            yield _SECOND, Task(final, partial(fold.second_round, design, first), seconds)
        else:
            yield _COLOURS, Task(final, fold.without_network)
    yield _SEARCHING, Task(model, partial(_assemble, finals, design, shelf, settings, trial))


def contenders_of(
    folder: Path, dataset: Dataset, settings: LesionSettings, trial: Trial
) -> dict[str, Callable[[], Contender]]:
    """Return, for each detector, a call that loads it."""
    return {name: partial(_contender, folder / file) for name, file in trial.encoders.items()}


def own_tables(run: Run) -> dict[str, pd.DataFrame]:
    """Return the fullest detector's frames and points, and all detectors' scores."""
    main = run.manifest.settings.middle.name
    return {
        "frames.csv": scores.frames(run, variant=main),
        "points.csv": scores.points(run, variant=main),
        "detectors.csv": scores.summary(run),
    }


def _fetch(settings: LesionSettings, file: BinaryIO) -> None:
    file.write(pretrained_file(settings).read_bytes())


def _assemble(
    folds: list[Path],
    design: Design,
    shelf: Shelf[Lesson],
    settings: LesionSettings,
    trial: Trial,
    file: BinaryIO,
) -> None:
    stored, rng = list(map(load_file, folds)), np.random.default_rng(trial.seed)
    members = [Member.of(arrays, settings.backbone, settings.side) for arrays in stored]
    lessons, unseen = list(map(shelf.load, trial.split.training)), []
    for number, (lesson, fold) in enumerate(zip(lessons, trial.folds, strict=True)):
        colour = members[fold].palette.stack(lesson.picture)[..., 3 + MODERATE_COLOUR].copy()
        unseen.append((Outputs(stored[fold][f"logits/{number}"], colour), lesson.boxes))
    best = np.array([outputs.best for outputs, _ in unseen])
    for_frames = frame_thresholds(best, np.array([len(each.boxes) > 0 for each in lessons]), rng)
    flagged = [pair for pair in unseen if (pair[0].best >= for_frames).any()]
    for_points, apart = point_thresholds(flagged or unseen, rng)
    used = slice(1 if design.alone else None)
    recipe = LesionRecipe(
        preprocessing=shelf.dataset.preprocessing,
        training_images=trial.split.training,
        backbone=settings.backbone,
        side=settings.side,
        frame_thresholds=for_frames.tolist(),
        point_thresholds=for_points.tolist(),
        apart=apart,
        cut=Cut(trial.split.box_floor),
        seconds=sum(arrays["seconds"][0] for arrays in stored[used]),
    )
    file.write(LesionModel(members[used], recipe).to_bytes())


@lru_cache(8)
def _contender(path: Path) -> Contender:
    model = load_model(path)
    assert isinstance(model, LesionModel)
    return Contender(model, "range", model.recipe.cut, np.asarray, partial(_judge, model))


def _judge(model: LesionModel, scan: Saliency, example: Example) -> dict[str, Any]:
    """Return a frame's score, its best window's embedding, and ``x, y, hit`` of each point."""
    assert isinstance(scan, Scan)
    points = np.column_stack([scan.points, credit(scan.points, example.truth.boxes)])
    embedding = model.embedding(example.image, scan)
    return {"frame_score": scan.score, "points": points.ravel(), "embedding": embedding}
