"""The three experiments of ``flimboard scenes``, and which of them some data is for."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from analysis.errors import InputError
from analysis.experiments import Experiment
from analysis.methods.scenes.bags.experiment import run_bags
from analysis.methods.scenes.bags.table import TABLE_SUFFIXES
from analysis.methods.scenes.cars.experiment import run_cars
from analysis.methods.scenes.cars.scenes import locations_in
from analysis.methods.scenes.experiment import run_scenes
from analysis.tasks import Workers

TASKS: dict[str, Callable[[Path, Path, Any, Workers], Experiment]] = {
    "scenes": run_scenes,
    "bags": run_bags,
    "cars": run_cars,
}


def task_for(data: Path, asked: str | None = None) -> tuple[str, Path]:
    """Return the task that is asked for or else fits the data, and the file or folder for it."""
    if asked not in (None, *TASKS):
        raise InputError(f"{asked!r} is no task. Choose among {', '.join(TASKS)}.")
    if not data.exists():
        raise InputError(f"{data} does not exist. Give a folder of classes or of cars, or a table.")
    entries = sorted(data.glob("[!.]*"))
    tables = (
        [data] if data.is_file() else [p for p in entries if p.suffix.lower() in TABLE_SUFFIXES]
    )
    flat = not any(map(Path.is_dir, entries))
    task = asked or ("cars" if locations_in(data) else "bags" if tables and flat else "scenes")
    if task == "bags" and len(tables) != 1:
        raise InputError(f"{data} has {len(tables)} tables of bags. Give the file of one.")
    return task, tables[0] if task == "bags" else data
