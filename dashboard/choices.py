"""The choices that pages share. Each lives in the page's address, so a link restores it."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeVar

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from analysis.manifest import MANIFEST
from analysis.run import Run, find_runs, open_run
from dashboard.server import DEFAULT_RUNS, RUNS_VARIABLE

Option = TypeVar("Option")


def runs_folder() -> Path:
    """Return the folder whose runs the app lists."""
    return Path(os.environ.get(RUNS_VARIABLE, DEFAULT_RUNS))


def choose(
    bar: DeltaGenerator,
    label: str,
    options: Sequence[Option],
    *,
    show: Callable[[Option], str] = str,
    width: int = 130,
    always: bool = False,
    help: str | None = None,
) -> Option:
    """Offer a choice, the first option by default. A choice of one is not shown."""
    if len(options) == 1 and not always:
        return options[0]
    key = label.lower().replace(" ", "_")
    return bar.selectbox(
        label, options, format_func=show, key=key, bind="query-params", width=width, help=help
    )


def choose_run(bar: DeltaGenerator) -> Run | None:
    """Offer the runs, newest first, and open the chosen one."""
    folders = {folder.resolve().name: folder for folder in find_runs(runs_folder())}
    if not folders:
        return None
    folder = folders[choose(bar, "Run", list(folders), width=170, always=True)]
    return _open(folder, (folder / MANIFEST).stat().st_mtime_ns)


def choose_dataset(bar: DeltaGenerator, run: Run) -> str:
    """Offer a run's data sets."""
    labels = {dataset.name: dataset.label for dataset in run.manifest.datasets}
    return choose(bar, "Data set", list(labels), show=labels.__getitem__, width=170, always=True)


@st.cache_resource(max_entries=16, show_spinner=False)
def _open(folder: Path, written: int) -> Run:
    """Open a run anew whenever it has been written to."""
    return open_run(folder)
