"""What the commands print."""

import shlex
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd
from rich import box
from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress, TaskID, TextColumn
from rich.table import Table

from analysis.datasets.dataset import Dataset
from analysis.description import TRAINING_SOURCES, describe_dataset
from analysis.executors import Cluster
from analysis.manifest import Manifest
from analysis.run import Run
from analysis.summary import best_layers, layer_label, shortfalls
from analysis.tasks import Workers
from analysis.terms import SCORES
from analysis.variants import format_ratio
from analysis.words import count, some

if TYPE_CHECKING:
    from analysis.models.detection import Findings
    from analysis.models.training import Training

# Users' names may hold brackets and colons, which Rich would read as styles and emoji.
console = Console(markup=False, emoji=False, highlight=False)


@contextmanager
def progress_bars(threads: int | None, cluster: Cluster | None = None) -> Iterator[Workers]:
    """Yield workers that show a bar for each stage, when standard error is a terminal."""
    errors = Console(stderr=True)
    _, *columns = Progress.get_default_columns()
    stages: dict[str, TaskID] = {}
    with Progress(
        TextColumn("{task.description}", markup=False),
        *columns,
        MofNCompleteColumn(),
        console=errors,
        transient=True,
        disable=not errors.is_terminal,
    ) as bars:

        def report(stage: str, done: int, total: int) -> None:
            if stage not in stages:
                stages[stage] = bars.add_task(stage)
            bars.update(stages[stage], completed=done, total=total)

        yield Workers(threads, report, cluster)


def new_table() -> Table:
    """Return an empty table in the commands' style."""
    return Table(box=box.SIMPLE_HEAD, show_edge=False, padding=(0, 0, 0, 2))


def print_table(table: Table) -> None:
    """Print a table whole, also where the terminal is narrower: cut digits would mislead."""
    table.width = console.measure(table, options=console.options.update_width(1000)).maximum
    console.print(table, crop=False)


def print_rows(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """Print a table of names on the left, and figures beside them."""
    table = new_table()
    for place, heading in enumerate(headings):
        table.add_column(heading, justify="right" if place else "left", no_wrap=True)
    for row in rows:
        table.add_row(*row)
    print_table(table)


def print_written(run: Path) -> None:
    """Say that a run is there, and how to open it."""
    console.print(
        f"Wrote {run}. To explore it: flimboard app {shlex.quote(str(run))}\n", soft_wrap=True
    )


def print_plan(plan: Manifest) -> None:
    """Print what the study takes each data set to be."""
    for dataset in plan.datasets:
        print_dataset(dataset, describe_dataset(dataset, plan))


def print_dataset(dataset: Dataset, topics: Mapping[str, str] | None = None) -> None:
    """Print what a data set is taken to be."""
    console.print(dataset.label, style="bold")
    for topic, text in (topics or describe_dataset(dataset)).items():
        console.print(f"  {topic:<10} {text}", soft_wrap=True)
    console.print()


def print_training(training: Training) -> None:
    """Print what a model was trained on, and what it is."""
    from analysis.models.choosing import MOST_TUNED_CELLS  # Studies do not wait for it.

    names = training.model.recipe.training_images
    topics = describe_dataset(training.dataset) | {
        "Training": f"{len(names)}, {TRAINING_SOURCES[training.source]}: {some(names, 6)}",
    }
    topics |= training.model.report()
    topics.setdefault(
        "Chosen",
        "nothing, so these are the defaults, untested. Tuning needs both classes in two training "
        f"images, and past {MOST_TUNED_CELLS / 1e6:g} megapixels in all it needs --tune",
    )
    if training.source == "drawn":
        topics.pop("Left out", None)
    if training.unused_markers:
        drawn = count(training.unused_markers, "image")
        topics["Markers"] = f"placed by the bot; --markers drawn would use those drawn on {drawn}"
    print_dataset(training.dataset, topics)


def print_findings(found: Findings) -> None:
    """Print what a detection wrote."""
    with_some = (found.images["detections"] > 0).sum()
    lines = [
        f"Found {count(len(found.detections), 'object')} in {with_some:,} of "
        f"{count(len(found.images), 'image')}. Wrote {found.out / 'detections.csv'}."
    ]
    if found.passed_over:
        lines.append(
            f"  Passed over {count(len(found.passed_over), 'mask')}: {some(found.passed_over)}."
        )
    if found.earlier_files:
        lines.append(f"  Still there from before, and not renewed: {some(found.earlier_files)}.")
    console.print("\n".join(lines), soft_wrap=True)


def print_best_layers(run: Run) -> None:
    """Print each ratio's best layer, with the number of objects behind the scores."""
    for dataset, own in best_layers(run.metrics).groupby("dataset", sort=False):
        label = run.manifest.dataset(str(dataset)).label
        for place, (decoder, rows) in enumerate(own.groupby("decoder", sort=False)):
            console.print(
                "\n" * bool(place) + f"{label}: best layer per ratio, {decoder} decoder",
                style="bold",
            )
            print_table(_score_table(rows))
        for note in (*_notes(own.to_dict("records")[0]), *shortfalls(run, str(dataset))):
            console.print(f"  {note}", soft_wrap=True)
        console.print()


def _score_table(rows: pd.DataFrame) -> Table:
    table = new_table()
    for heading in ("Ratio", "Achieved", "Layer", *SCORES.values()):
        table.add_column(heading, justify="right", no_wrap=True)
    for row in rows.to_dict("records"):
        scores = [f"{row[name]:.3f}" for name in SCORES]
        scores[0] += f" ± {row['sd']:.2f}" * (row["seeds"] > 1)
        table.add_row(
            row["ratio"],
            "" if pd.isna(row["achieved_ratio"]) else format_ratio(row["achieved_ratio"]),
            layer_label(row["layer"], row["detached"]),
            *scores,
            style="bold" if row["f2_50"] == rows["f2_50"].max() else None,
        )
    return table


def _notes(row: Mapping[Hashable, Any]) -> Iterator[str]:
    behind = f"{count(row['objects'], 'object')} in {count(row['images'], 'image')}"
    yield (
        f"Scored on {behind}" + f"; mean ± sd over {row['seeds']} seeds" * (row["seeds"] > 1) + "."
    )
    yield "Layers were picked on these images; d is detached. Achieved ratios are at that layer."
    if row["f2_ceiling"] < 1:
        yield f"The box floor allows an F2 at 0.5 of at most {row['f2_ceiling']:.3f}."
