"""What the commands of the companion methods print."""

from analysis.methods.attention import scores
from analysis.run import Run
from analysis.scoring import where
from analysis.words import count
from flimboard.terminal import console, print_rows


def print_search(run: Run) -> None:
    """Print the attention paper's table for each data set."""
    summary, seeds = scores.summary(run), run.manifest.settings.seeds
    for dataset in run.manifest.datasets:
        rows = where(summary, dataset=dataset.name)
        images = count(rows["images"].iloc[0], "image")
        spread = f", mean ± sd over {seeds} seeds" * (seeds > 1)
        console.print(f"{dataset.label}: the search in {images}{spread}", style="bold")
        print_rows(["Fusion", *scores.HEADINGS.values()], scores.as_text(rows))
        console.print()
    console.print(f"{scores.LEGEND}\n", soft_wrap=True)
