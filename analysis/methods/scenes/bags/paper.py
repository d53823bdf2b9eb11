"""The table and the methods paragraph of a run on bags."""

from dataclasses import dataclass

from analysis.exhibits.catalogue import Paper
from analysis.exhibits.citing import Cite, Methods
from analysis.exhibits.exhibit import Exhibit
from analysis.exhibits.manuscript import ExperimentDraft
from analysis.exhibits.typesetting import Table
from analysis.methods.scenes.bags.experiment import INNER_FOLDS, BagsRun


@dataclass(frozen=True, eq=False)
class BagsDraft(ExperimentDraft):
    """There is nothing to pick."""

    run: BagsRun

    @property
    def answers(self) -> dict[str, str]:
        """Each method's accuracy."""
        return {
            self.run.label: " ".join(f"{r[0]} has an accuracy of {r[1]}." for r in self.run.rows)
        }


def accuracy_table(draft: BagsDraft) -> Exhibit:
    """Table 1: each method's accuracy."""
    run = draft.run
    return Exhibit(run.legend, run.accuracy, table=Table.of(run.headings, run.label, run.rows))


def describe_methods(draft: BagsDraft) -> Methods:
    """Return the methods paragraph."""
    return Methods(
        (
            *("We classified bags by Diverse Density", Cite("maron1998")),
            *("and by EM-DD", Cite("zhang2001")),
            ", on standardized features, by their least distance from one maximum or 40. The "
            f"penalty on the scales, the number of steps and the threshold came from {INNER_FOLDS} "
            f"inner folds. {draft.run.legend} It ran in {draft.program}.",
        )
    )


PAPER = Paper(describe_methods, {"table1": ("Accuracy", accuracy_table)}, BagsDraft)
