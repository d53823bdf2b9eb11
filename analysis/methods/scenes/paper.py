"""A retrieval experiment's exhibits, and its methods paragraph."""

from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
import pandas as pd

from analysis.exhibits.catalogue import Paper
from analysis.exhibits.citing import Cite, Methods
from analysis.exhibits.exhibit import Exhibit
from analysis.exhibits.manuscript import ExperimentDraft, among
from analysis.exhibits.marks import precision_axes
from analysis.exhibits.panels import CHARTS, Group, Panels
from analysis.exhibits.style import ratio_styles
from analysis.methods.scenes import scores
from analysis.methods.scenes.drawing import VERDICTS, matched
from analysis.methods.scenes.retrieval import DIVERSE_DENSITY, HISTOGRAM, Examples, rank
from analysis.methods.scenes.run import ScenesRun
from analysis.scoring import where
from analysis.variants import Variant
from analysis.words import listing

_MOST_CONCEPTS, _BEST = 12, 10
_STRIPS = Panels(least=40, ideal=400, most=400, stacked=True)


@dataclass(frozen=True, eq=False)
class ScenesDraft(ExperimentDraft):
    """Of the picks, ``ratios`` names methods."""

    run: ScenesRun
    pickable = ("ratios", "concepts", "scheme", "seed")

    def __post_init__(self) -> None:
        super().__post_init__()
        among([self.picks.seed], range(self.run.settings.seeds), "seed")
        self.methods, self.concepts, self.scheme  # noqa: B018

    @cached_property
    def methods(self) -> list[str]:
        """The picked methods, or else Diverse Density and its baselines."""
        known = self.run.retrieval["method"].unique().tolist()
        return among(self.picks.ratios or scores.compared(self.run), known, "method")

    @cached_property
    def concepts(self) -> list[str]:
        """The picked concepts, or else the first few."""
        concepts = among(self.picks.concepts, self.run.settings.concepts, "concept")
        return concepts if self.picks.concepts else concepts[:_MOST_CONCEPTS]

    @cached_property
    def scheme(self) -> str:
        """The picked scheme, or else the run's usual one."""
        picked = self.picks.scheme or scores.usual_scheme(self.run)
        return among([picked], self.run.settings.schemes, "scheme")[0]

    @cached_property
    def curves(self) -> pd.DataFrame:
        """The picked methods' curves."""
        return pd.concat(
            scores.curves(self.run, c, self.scheme, self.methods) for c in self.concepts
        )

    @property
    def answers(self) -> dict[str, str]:
        """Diverse Density's mean AP, beside the histogram's."""
        means = where(self.run.retrieval, scheme=self.scheme).groupby("method")["ap"].mean()
        return {
            self.run.label: f"Under the scheme {self.scheme}, mean AP is "
            f"{means[DIVERSE_DENSITY]:.2f} for Diverse Density and {means[HISTOGRAM]:.2f} for the "
            "colour histogram."
        }


def ap_table(draft: ScenesDraft) -> Exhibit:
    """Table 1: each method's AP on each concept, under one scheme. Its data has all schemes."""
    data = scores.mean_ap(draft.run)
    data = data[data["concept"].isin(draft.concepts)]
    data = data[data["method"].isin(draft.picks.ratios or data["method"])]
    table = scores.ap_table(where(data, scheme=draft.scheme))
    return Exhibit(scores.legend(draft.run), data, table=table)


def curves(draft: ScenesDraft, x: str, y: str) -> Exhibit:
    """Figures 1 and 2: precision against recall, and recall against the images retrieved."""
    styles = ratio_styles(list(map(Variant, draft.methods)))
    for method, colour in scores.colours(draft.methods).items():
        styles[method] |= {"color": colour, "marker": ""}
    with draft.sheet(wide=len(draft.concepts) > 2) as sheet:
        group = Group(f"{draft.run.label}, scheme {draft.scheme}", draft.concepts, 1.3)
        (axes,) = sheet.groups(
            [group], replace(CHARTS, least=30 if len(draft.concepts) > 2 else 26)
        )
        for concept, panel in zip(draft.concepts, axes, strict=True):
            for method, style in styles.items():
                rows = where(draft.curves, concept=concept, method=method)
                panel.plot(rows[x], rows[y], clip_on=False, **style)
            precision_axes(panel)
            if x == "retrieved":
                last = rows[x].max()
                panel.set(
                    xlabel="Retrieved", ylabel="Recall", xlim=(0, last), xticks=[0, last // 2]
                )
        sheet.key(styles)
    what = "Recall as more images are retrieved" if x == "retrieved" else "Interpolated precision"
    caption = f"{what}, on {scores.on_test(draft.run)}."
    return Exhibit(caption, draft.curves[["concept", "scheme", "method", x, y]], sheet.figure)


def galleries(draft: ScenesDraft) -> Exhibit:
    """Figure 3: the test images that Diverse Density ranks first."""
    run, album, seed, tables, strips = draft.run, draft.run.album, draft.picks.seed, [], {}
    for concept in draft.concepts:
        key = {"concept": concept, "seed": seed, "scheme": draft.scheme, "method": DIVERSE_DENSITY}
        row = where(run.rankings, **key).iloc[0]
        examples = Examples(tuple(row["positives"]), tuple(row["negatives"]))
        boxes = rank(album, {}, row["hypothesis"], examples, seed).boxes
        best = np.flatnonzero(~album.pool)[np.argsort(-row["scores"], kind="stable")[:_BEST]]
        right = album.shows(concept)[best]
        tiles = [
            matched(album.picture(n), boxes[n], bool(ok)) for n, ok in zip(best, right, strict=True)
        ]
        strips[f"{concept}, by {row['hypothesis']}"] = np.hstack(tiles)
        tables.append(pd.DataFrame(key | {"image": np.take(album.names, best), "right": right}))
    with draft.sheet(wide=True) as sheet:
        (axes,) = sheet.groups([Group(run.label, list(strips), len(best))], _STRIPS)
        for panel, strip in zip(axes, strips.values(), strict=True):
            sheet.picture(panel, strip)
        sheet.key(
            {
                name: {"color": VERDICTS[ok], "linewidth": 3}
                for ok, name in ((True, "right"), (False, "wrong"))
            }
        )
    caption = (
        f"The test images that Diverse Density ranks first, from the left, under the scheme "
        f"{draft.scheme} and seed {seed}. The instance nearest to the concept is outlined."
    )
    return Exhibit(caption, pd.concat(tables), sheet.figure)


def describe_methods(draft: ScenesDraft) -> Methods:
    """Return the methods paragraph."""
    return Methods(
        (
            "We learned scene concepts from image labels by Diverse Density",
            Cite("maron1998"),
            *("and by EM-DD", Cite("zhang2001")),
            f", on 8×8 images, in the hypothesis classes {listing(draft.run.settings.hypotheses)}. "
            "Images were ranked by their least distance, averaged over up to 60 maxima. The "
            "baselines were a colour histogram, and written and extracted templates. Sizes and "
            f"parameters are reconstructions. {scores.legend(draft.run)}",
            f"It ran in {draft.program}.",
        )
    )


PAPER = Paper(
    describe_methods,
    {
        "table1": ("Retrieval", ap_table),
        "figure1": ("Precision", partial(curves, x="recall", y="precision")),
        "figure2": ("Recall", partial(curves, x="retrieved", y="found")),
        "figure3": ("Galleries", galleries),
    },
    ScenesDraft,
)
