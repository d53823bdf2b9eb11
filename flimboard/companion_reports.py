"""What the commands of the companion methods print."""

from typing import TYPE_CHECKING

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


def print_segmentation(run: "ShapesRun") -> None:
    """Print each method's scores in each setting."""
    from analysis.methods.shapes import scores

    console.print(f"Segmented {scores.on_cases(run)}.\n", soft_wrap=True)
    summary = scores.summary(run)
    for setting in run.settings.settings:
        console.print(run.title(setting), style="bold")
        print_rows(scores.HEADINGS, scores.as_text(where(summary, setting=setting)))
        console.print()
    console.print(scores.LEGEND, soft_wrap=True)
