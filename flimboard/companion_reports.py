"""What the commands of the companion methods print."""

from typing import TYPE_CHECKING, Any

from analysis.experiments import Summarized
from analysis.run import Run
from analysis.scoring import where
from analysis.words import count
from flimboard.terminal import console, print_rows

if TYPE_CHECKING:
    from analysis.methods.shapes.run import ShapesRun


def print_search(run: Run) -> None:
    """Print the attention paper's table for each data set."""
    from analysis.methods.attention import scores

    summary, seeds = scores.summary(run), run.manifest.settings.seeds
    for dataset in run.manifest.datasets:
        rows = where(summary, dataset=dataset.name)
        images = count(rows["images"].iloc[0], "image")
        spread = f", mean ± sd over {seeds} seeds" * (seeds > 1)
        console.print(f"{dataset.label}: the search in {images}{spread}", style="bold")
        print_rows(["Fusion", *scores.HEADINGS.values()], scores.as_text(rows))
        console.print()
    console.print(f"{scores.LEGEND}\n", soft_wrap=True)


def print_lesions(run: Run) -> None:
    """Print each detector's frames and points for each data set."""
    from analysis.methods.lesions import scores

    summary = scores.summary(run)
    for dataset in run.manifest.datasets:
        rows = where(summary, dataset=dataset.name)
        frames, lesions = (count(rows[f"{noun}s"].iloc[0], noun) for noun in ("frame", "lesion"))
        console.print(f"{dataset.label}: {lesions} in {frames}", style="bold")
        print_rows(scores.COLUMNS, scores.as_text(rows))
        console.print()
    console.print(f"{scores.LEGEND}\n", soft_wrap=True)


def print_segmentation(run: ShapesRun) -> None:
    """Print each method's scores in each setting."""
    from analysis.methods.shapes import scores

    console.print(f"Segmented {scores.on_cases(run)}.\n", soft_wrap=True)
    summary = scores.summary(run)
    for setting in run.settings.settings:
        console.print(run.title(setting), style="bold")
        print_rows(scores.HEADINGS, scores.as_text(where(summary, setting=setting)))
        console.print()
    console.print(scores.LEGEND, soft_wrap=True)


def print_scenes(run: Any) -> None:
    """Print the scores of any of the three scene experiments."""
    from analysis.methods.scenes import scores
    from analysis.methods.scenes.run import ScenesRun

    if not isinstance(run, ScenesRun):
        return print_summary(run)
    table = scores.ap_table(scores.mean_ap(run))
    for title, rows in table.blocks.items():
        console.print(title, style="bold")
        print_rows(table.headings, [[cell.text for cell in row] for row in rows])
        console.print()
    return console.print(scores.legend(run), soft_wrap=True)


def print_summary(run: Summarized) -> None:
    """Print an experiment's one table."""
    print_rows(run.headings, run.rows)
    console.print(f"\n{run.legend}", soft_wrap=True)
