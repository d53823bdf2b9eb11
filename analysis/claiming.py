"""Holding a folder for one run, provided that it holds no other work."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from analysis.errors import InputError
from analysis.files import locked
from analysis.manifest import MANIFEST, RunRecord, read_manifest, write_manifest


@contextmanager
def claim_run(out: Path, plan: RunRecord) -> Iterator[None]:
    """Hold a new or empty folder, or one in which the same plan was begun."""
    others = out.is_file() or any(not path.name.startswith(".") for path in out.glob("*"))
    if others and not (out / MANIFEST).exists():
        raise InputError(f"{out} already holds other files. Give a new or empty folder as --out.")
    with locked(out):
        old = read_manifest(out) if (out / MANIFEST).exists() else None
        if old and old.method != plan.method:
            change = f"another method ({old.method})"
        else:
            change = plan.departure(old) if old else ""
        if change:
            raise InputError(
                f"{out} holds a study with {change}. Give a new folder as --out, "
                "or delete this one."
            )
        for left_by_a_kill in out.glob("*/**/.*.partial"):
            # A dashboard may be writing a projection at this moment.
            if left_by_a_kill.relative_to(out).parts[0] != "projections":
                left_by_a_kill.unlink()
        # A finished run stays open for reading while it gains seeds.
        if not (old and old.complete):
            write_manifest(out, plan)
        yield
