"""The car experiment's exhibits, and its methods paragraph."""

from dataclasses import dataclass

import pandas as pd

from analysis.exhibits.catalogue import Paper
from analysis.exhibits.citing import Cite, Methods
from analysis.exhibits.exhibit import Exhibit
from analysis.exhibits.manuscript import ExperimentDraft, among
from analysis.exhibits.marks import TRUE_BOX, precision_axes
from analysis.exhibits.panels import CHARTS, Group, Panels
from analysis.exhibits.typesetting import Table
from analysis.methods.scenes.cars.experiment import CarsRun
from analysis.palette import ACCENT, OUTCOME_COLOURS

_SHOWN = 6


@dataclass(frozen=True, eq=False)
class CarsDraft(ExperimentDraft):
    """Of the picks, ``images`` names scenes."""

    run: CarsRun
    pickable = ("images",)

    @property
    def answers(self) -> dict[str, str]:
        """The recall at equal error."""
        return {self.run.label: f"Recall at equal error is {self.run.rows[0][1]}."}


def recall_table(draft: CarsDraft) -> Exhibit:
    """Table 1: recall and precision at two thresholds."""
    run = draft.run
    data = pd.DataFrame(run.rows, columns=[heading.lower() for heading in run.headings])
    return Exhibit(run.legend, data, table=Table.of(run.headings, run.label, run.rows))


def curve(draft: CarsDraft) -> Exhibit:
    """Figure 1: precision against recall."""
    data = draft.run.curve
    with draft.sheet(wide=False) as sheet:
        ((panel,),) = sheet.groups([Group(draft.run.label, ["Cars"], 1.3)], CHARTS)
        panel.plot(data["recall"], data["precision"], color=ACCENT, clip_on=False)
        precision_axes(panel)
    return Exhibit(f"Precision and recall for {draft.run.legend}", data, sheet.figure)


def drawn_scenes(draft: CarsDraft) -> Exhibit:
    """Figure 2: the model drawn on some scenes."""
    run, threshold = draft.run, draft.run.equal_error
    names = among(draft.picks.images, run.scenes.index.tolist(), "scene")
    names = names if draft.picks.images else names[:_SHOWN]
    pictures = [run.drawn(name, threshold) for name in names]
    with draft.sheet(wide=len(names) > 2) as sheet:
        groups = [
            Group("", [n], p.shape[1] / p.shape[0]) for n, p in zip(names, pictures, strict=True)
        ]
        for (panel,), picture in zip(
            sheet.groups(groups, Panels(30, 48, 60)), pictures, strict=True
        ):
            sheet.picture(panel, picture)
        kinds = {kind: {"color": OUTCOME_COLOURS[kind]} for kind in ("hit", "false alarm")}
        sheet.key(kinds | {"true window": TRUE_BOX})
    shown = run.windows[run.windows["image"].isin(names) & (run.windows["score"] >= threshold)]
    which = "picked" if draft.picks.images else "first"
    return Exhibit(f"The {which} scenes of {run.label}, at equal error.", shown, sheet.figure)


def describe_methods(draft: CarsDraft) -> Methods:
    """Return the methods paragraph."""
    return Methods(
        (
            f"We scanned 2.5:1 windows from {draft.run.settings.least_width} pixels wide, at four "
            "scales an octave. A logistic regression, fitted to training patches alone, weighed "
            "the brightness relations of 25×10 patches and the darkness of two level wheels. "
            "Overlapping windows were suppressed. We scored by the car set's own rule",
            Cite("agarwal2004"),
            f"on {draft.run.legend} It ran in {draft.program}.",
        )
    )


PAPER = Paper(
    describe_methods,
    {
        "table1": ("Cars", recall_table),
        "figure1": ("Curve", curve),
        "figure2": ("Scenes", drawn_scenes),
    },
    CarsDraft,
)
