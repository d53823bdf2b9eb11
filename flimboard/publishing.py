"""What ``flimboard figures`` writes and prints."""

from collections.abc import Sequence
from pathlib import Path

from analysis.exhibits.catalogue import Collection, heading
from analysis.exhibits.draft import Draft
from analysis.exhibits.export import check_folder, write_files
from analysis.summary import count
from analysis.survey import read_survey
from dashboard.report import REPORT, all_files
from flimboard.terminal import console


def publish(
    draft: Draft, out: Path, only: Sequence[str], *, force: bool
) -> tuple[Collection, list[str]]:
    """Write exhibits to a folder; return them, and an earlier export's files that remain."""
    if not force:
        check_folder(out, draft.run)
    files, collection = all_files(draft, only)
    return collection, write_files(files, out, draft.run, force=force)


def print_export(draft: Draft, out: Path, collection: Collection, earlier: list[str]) -> None:
    """Say what was written, and what was left out."""
    tables = sum(exhibit.table is not None for exhibit in collection.exhibits.values())
    figures = len(collection.exhibits) - tables
    lines = [f"Wrote {count(tables, 'table')} and {count(figures, 'figure')} to {out}."]
    lines += [f"  Left out {heading(key)}. {why}" for key, why in collection.left_out.items()]
    if "figure14" in collection.exhibits and read_survey(draft.run) is None:
        lines.append(
            "  Figure 14 rests on one image. After flimboard project it has a sample, and ρ."
        )
    if earlier:
        names = sorted({Path(name).stem for name in earlier})
        lines.append(f"  Still there from an earlier export, and not renewed: {', '.join(names)}.")
    if REPORT not in earlier and (out / REPORT).exists():
        lines.append(f"To see them all, open {out / REPORT}")
    console.print("\n".join(lines), soft_wrap=True)
