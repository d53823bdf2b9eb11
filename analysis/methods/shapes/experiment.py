"""The shape experiment: from a folder of digits, or of images with masks, to a run."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import BinaryIO

import numpy as np
import pandas as pd

from analysis.files import atomic, digest, write_csv
from analysis.manifest import ExperimentRecord
from analysis.methods.shapes.cases import Cases, write_cases
from analysis.methods.shapes.digits import digit_cases, idx_files
from analysis.methods.shapes.objects import object_cases
from analysis.methods.shapes.run import SEGMENTATION, ShapesRun
from analysis.methods.shapes.scores import dice, hausdorff
from analysis.methods.shapes.settings import ShapeSettings
from analysis.tasks import Task, Workers
from analysis.version import VERSION

_CASES_PER_TASK = 10
_SECONDS_PER_CONTOUR = 0.08


def run_shapes(root: Path, out: Path, settings: ShapeSettings, workers: Workers) -> ShapesRun:
    """Segment each test case by each method, keeping what an earlier try in ``out`` finished."""
    if files := idx_files(root):
        by_setting = digit_cases(files, settings)
    else:
        by_setting = dict.fromkeys(settings.settings, object_cases(root, settings, workers))
    upright = bool(files) if settings.upright is None else settings.upright
    arrays = [
        each for pair in by_setting.values() for cases in pair for each in vars(cases).values()
    ]
    resolved = settings.model_copy(update={"upright": upright})
    content = digest(*(each.tobytes() for each in arrays))
    plan = ExperimentRecord.of(root, resolved, "digits" if files else "objects", content)
    with ShapesRun.writing(out, plan) as run:
        for setting, pair in by_setting.items():
            with atomic(run.cases_path(setting)) as file:
                write_cases(file, *pair)
        tasks = {setting: _tasks(run, setting, test) for setting, (_, test) in by_setting.items()}
        workers.run("Segmenting", [task for own in tasks.values() for task in own])
        scores = [_gather(run, n, by_setting[n][1], own) for n, own in tasks.items()]
        write_csv(pd.concat(scores), out / SEGMENTATION)
    return run


def _tasks(run: ShapesRun, setting: int, test: Cases) -> list[Task]:
    tasks = []
    for first in range(0, len(test.names), _CASES_PER_TASK):
        places = range(len(test.names))[first : first + _CASES_PER_TASK]
        name = digest(VERSION, run.manifest.digest, run.settings, setting, first)
        write = partial(_segment, run, setting, places)
        seconds = _SECONDS_PER_CONTOUR * len(places) * len(run.settings.methods)
        tasks.append(Task(run.folder / "parts" / f"{name}.npz", write, seconds))
    return tasks


def _segment(run: ShapesRun, setting: int, places: Sequence[int], file: BinaryIO) -> None:
    masks = {
        method: [run.evolution(setting, place, method)[-1].mask for place in places]
        for method in run.settings.methods
    }
    np.savez_compressed(file, allow_pickle=False, **masks)


def _gather(run: ShapesRun, setting: int, test: Cases, tasks: Sequence[Task]) -> pd.DataFrame:
    """Store a setting's masks, and return their scores."""
    parts = []
    for task in tasks:
        with np.load(task.output) as arrays:
            parts.append(dict(arrays))
    masks = {name: np.concatenate([part[name] for part in parts]) for name in run.settings.methods}
    with atomic(run.masks_path(setting)) as file:
        np.savez_compressed(file, allow_pickle=False, **masks)
    return pd.DataFrame(
        {
            "setting": setting,
            "image": name,
            "method": method,
            "dice": dice(found[place], truth),
            "hausdorff": hausdorff(found[place], truth),
        }
        for place, (name, truth) in enumerate(zip(test.names.tolist(), test.masks, strict=True))
        for method, found in masks.items()
    )
