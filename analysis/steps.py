"""What a study asks of a saliency method. Scoring, projections, views and figures are shared."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

import pandas as pd

from analysis.datasets.appearance import Appearance
from analysis.datasets.dataset import Dataset
from analysis.manifest import Manifest, Trial
from analysis.methods import part_of
from analysis.scoring import Contender
from analysis.tasks import Workers

if TYPE_CHECKING:
    from analysis.run import Run


class Steps(Protocol):
    """A module of four functions. Each takes the method's own kind of settings."""

    def plan_trials(
        self, dataset: Dataset, looks: Sequence[Appearance], settings: Any
    ) -> list[Trial]:
        """Split a data set for each seed, and name the files that fitting will write."""

    def fit_trials(self, folder: Path, plan: Manifest, workers: Workers) -> None:
        """Write those files."""

    def contenders_of(
        self, folder: Path, dataset: Dataset, settings: Any, trial: Trial
    ) -> dict[str, Callable[[], Contender]]:
        """Return, for each variant, a call that loads it. The calls may go to other processes."""

    def own_tables(self, run: Run) -> dict[str, pd.DataFrame]:
        """Return by file name the tables that the method adds to a scored run."""


def steps_of(method: str) -> Steps:
    """Return a method's steps."""
    return part_of(method, "steps")
