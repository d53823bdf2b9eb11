"""A shape experiment's exhibits, and its methods paragraph."""

from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
import pandas as pd

from analysis.errors import InputError
from analysis.exhibits.catalogue import Paper
from analysis.exhibits.citing import Cite, Methods
from analysis.exhibits.exhibit import Exhibit
from analysis.exhibits.manuscript import ExperimentDraft, among, require
from analysis.exhibits.marks import TRUE_BOX
from analysis.exhibits.panels import Group, Panels
from analysis.exhibits.typesetting import Cell, Table
from analysis.methods.shapes import scores
from analysis.methods.shapes.drawing import COLOURS, TRUTH, outlined
from analysis.methods.shapes.features import FEATURES
from analysis.methods.shapes.run import ShapesRun
from analysis.scoring import where
from analysis.words import listing

_SHOWN = 10
_STRIPS = Panels(least=40, ideal=400, most=400, stacked=True)
_DISTANCES = {"l2": "the L2 distance of level sets", "area": "the area of symmetric difference"}


@dataclass(frozen=True, eq=False)
class ShapesDraft(ExperimentDraft):
    """Of the picks, ``ratios`` names methods and ``images`` test cases."""

    run: ShapesRun
    pickable = ("ratios", "images")

    def __post_init__(self) -> None:
        super().__post_init__()
        self.methods, self.places  # noqa: B018

    @cached_property
    def methods(self) -> list[str]:
        """The picked methods."""
        return among(self.picks.ratios, self.run.settings.methods, "method")

    @cached_property
    def places(self) -> list[int]:
        """The picked test cases, or else the first few."""
        names = self.run.test(self.run.settings.settings[0]).names.tolist()
        if strangers := [name for name in self.picks.images if name not in names]:
            raise InputError(f"{strangers[0]} is no test case. Name one, such as {names[0]}.")
        return list(map(names.index, self.picks.images or names[:_SHOWN]))

    @cached_property
    def summary(self) -> pd.DataFrame:
        """The picked methods' scores."""
        table = scores.summary(self.run)
        return table[table["method"].isin(self.methods)]

    @property
    def answers(self) -> dict[str, str]:
        """Which method has the best Dice."""
        means = self.summary.groupby("method")["dice"].mean()
        return {self.run.label: f"{means.idxmax()} has the best mean Dice, {means.max():.2f}."}


def score_table(draft: ShapesDraft, score: str) -> Exhibit:
    """Tables 1 and 2: one score of each method in each setting."""
    run, data = draft.run, draft.summary
    columns = [0, *(1 + 2 * list(scores.SCORES).index(score) + n for n in (0, 1))]
    blocks = {
        run.title(setting): [
            [Cell(row[n]) for n in columns] for row in scores.as_text(where(data, setting=setting))
        ]
        for setting in run.settings.settings
    }
    caption = f"Mean {scores.SCORES[score][0]} on {scores.on_cases(run)}. {scores.LEGEND}"
    shown = data[["setting", "method", "cases", *data.filter(like=score)]]
    return Exhibit(caption, shown, table=Table([scores.HEADINGS[n] for n in columns], blocks))


def comparison(draft: ShapesDraft, setting: int) -> Exhibit:
    """Figures 1 to 3: each method's contours on some test cases of one setting."""
    run = draft.run
    require(setting in run.settings.settings, "The run does not have this setting.")
    test, masks, places = run.test(setting), run.masks(setting), draft.places
    strips = {"Test images": [outlined(test.picture(n)) for n in places]}
    for method in draft.methods:
        strips[method] = [
            outlined(test.picture(n), [(test.masks[n], TRUTH), (masks[method][n], COLOURS[method])])
            for n in places
        ]
    with draft.sheet(wide=len(places) > 5) as sheet:
        (axes,) = sheet.groups([Group(run.title(setting), list(strips), len(places))], _STRIPS)
        for panel, tiles in zip(axes, strips.values(), strict=True):
            sheet.picture(panel, np.hstack(tiles))
        sheet.key({"whole object": TRUE_BOX} | {m: {"color": COLOURS[m]} for m in draft.methods})
    rows = where(run.segmentation, setting=setting)
    data = rows[rows["image"].isin(test.names[places]) & rows["method"].isin(draft.methods)]
    which = "picked" if draft.picks.images else "first"
    return Exhibit(
        f"Each method's contour on the {which} of {scores.on_cases(run)}.", data, sheet.figure
    )


def describe_methods(draft: ShapesDraft) -> Methods:
    """Return the methods paragraph."""
    run, settings = draft.run, draft.run.settings
    features = listing([FEATURES[setting][0] for setting in settings.settings])
    turning = "small turns" if settings.upright else "any turn"
    return Methods(
        (
            f"We segmented {scores.on_cases(run)}, comparing {listing(draft.methods)}. A contour "
            "settled under Chan and Vese's force, and then under a kernel density of shapes and "
            "features",
            Cite("erdil2017"),
            f", whose force was {settings.beta:g} times the data's. Shapes were compared by "
            f"{_DISTANCES[settings.distance]}, after alignment by shift, scale and {turning}. The "
            f"features were {features}. Kernel widths were chosen by leave-one-out likelihood. The "
            "baselines are reconstructions, and the occlusions are not that paper's. It all "
            f"ran in {draft.program}, with seed {settings.seed}.",
        )
    )


PAPER = Paper(
    describe_methods,
    {
        "table1": ("Dice", partial(score_table, score="dice")),
        "table2": ("Hausdorff", partial(score_table, score="hausdorff")),
        **{
            f"figure{n}": (name.capitalize(), partial(comparison, setting=n))
            for n, (name, _) in FEATURES.items()
        },
    },
    ShapesDraft,
)
