"""The run of a method that gives no saliency, and so keeps scores of its own."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol, Self, cast

from analysis.claiming import claim_run
from analysis.manifest import ExperimentRecord, Manifest, read_finished, write_manifest
from analysis.methods import part_of
from analysis.run import Run
from analysis.settings import BaseSettings


@dataclass(frozen=True, eq=False)
class Experiment[Kind: BaseSettings = BaseSettings]:
    """A run folder. Each method adds how to read its own files."""

    folder: Path
    manifest: ExperimentRecord

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.folder, self.manifest)

    @classmethod
    @contextmanager
    def writing(cls, out: Path, plan: ExperimentRecord) -> Iterator[Self]:
        """Hold a folder for a plan, and mark the run as complete if the block ends well."""
        with claim_run(out, plan):
            done = plan.model_copy(update={"complete": True})
            yield cls(out.resolve(), done)
            write_manifest(out, done)

    @property
    def settings(self) -> Kind:
        """The settings, resolved."""
        return cast(Kind, self.manifest.settings)

    @property
    def label(self) -> str:
        """The data's name, saying whether it is synthetic."""
        return self.manifest.dataset + " (synthetic)" * self.manifest.synthetic


class Summarized(Protocol):
    """An experiment whose scores make one small table."""

    @property
    def label(self) -> str:
        """The data's name."""

    @property
    def headings(self) -> Sequence[str]:
        """The table's headings."""

    @property
    def rows(self) -> list[list[str]]:
        """Its cells."""

    @property
    def legend(self) -> str:
        """What its scores are of."""


def open_any(folder: str | Path) -> Run | Experiment:
    """Open the run that a study, or any method's command, wrote to a folder."""
    record = read_finished(Path(folder))
    if isinstance(record, Manifest):
        return Run(Path(folder), record)
    return part_of(record.method, "experiment")(Path(folder), record)
