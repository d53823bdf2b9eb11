"""The run of a method that gives no saliency, and so keeps scores of its own."""

from dataclasses import dataclass
from pathlib import Path

from analysis.manifest import ExperimentRecord, Manifest, read_finished
from analysis.methods import part_of
from analysis.run import Run


@dataclass(frozen=True, eq=False)
class Experiment:
    """A run folder. Each method adds how to read its own files."""

    folder: Path
    manifest: ExperimentRecord

    @property
    def label(self) -> str:
        """The data's name, saying whether it is synthetic."""
        return self.manifest.dataset + " (synthetic)" * self.manifest.synthetic


def open_any(folder: str | Path) -> Run | Experiment:
    """Open the run that a study, or any method's command, wrote to a folder."""
    record = read_finished(Path(folder))
    if isinstance(record, Manifest):
        return Run(Path(folder), record)
    return part_of(record.method, "experiment")(Path(folder), record)
