"""What ``flimboard figures`` writes and prints."""

from collections.abc import Sequence
from pathlib import Path

from analysis.exhibits.catalogue import Collection, paper_of
from analysis.exhibits.manuscript import Manuscript
from analysis.exhibits.relation_figure import separability
from analysis.exhibits.style import missing_letters
from analysis.outputs import claim
from analysis.survey import read_survey
from analysis.words import count
from dashboard.report import REPORT, all_files
from flimboard.terminal import console


def publish(
    draft: Manuscript, out: Path, only: Sequence[str], *, force: bool
) -> tuple[Collection, list[str]]:
    """Write exhibits to a folder; return them, and an earlier export's files that remain."""
    with claim(out, draft.identity, "the exhibits of another study", force=force) as folder:
        files, collection = all_files(draft, only)
        folder.check(files)
        for name, content in files.items():
            folder.write(name, content)
        return collection, folder.earlier_files


def print_export(draft: Manuscript, out: Path, collection: Collection, earlier: list[str]) -> None:
    """Say what was written, and what was left out."""
    tables = sum(exhibit.table is not None for exhibit in collection.exhibits.values())
    figures, paper = len(collection.exhibits) - tables, paper_of(draft)
    lines = [f"Wrote {count(tables, 'table')} and {count(figures, 'figure')} to {out}."]
    lines += [f"  Left out {paper.heading(key)}. {why}" for key, why in collection.left_out.items()]
    lines += [
        f"  {paper.heading(key).partition(':')[0]} rests on one image. After flimboard project "
        "it has a sample, and ρ."
        for key in collection.exhibits
        if paper.exhibits[key][1] is separability and read_survey(draft.run) is None
    ]
    if lacking := missing_letters("".join(draft.answers), draft.picks.font):
        lines.append(f"  The figures' font lacks {lacking}. Name one that has them with --font.")
    if earlier:
        names = sorted({Path(name).stem for name in earlier})
        lines.append(f"  Still there from an earlier export, and not renewed: {', '.join(names)}.")
    if REPORT not in earlier and (out / REPORT).exists():
        lines.append(f"To see them all, open {out / REPORT}")
    console.print("\n".join(lines), soft_wrap=True)
