"""Lesions: the frames by score, their curve and embeddings, and what was seen in one of them."""

from functools import lru_cache

import pandas as pd
import streamlit as st

from analysis.drilldown.pictures import shrunk
from analysis.drilldown.result import Result
from analysis.exhibits.typesetting import Table
from analysis.methods.lesions import scores
from analysis.methods.lesions.drawing import seven_maps, stages
from analysis.palette import BACKGROUND_COLOUR, OBJECT_COLOUR, variant_colours
from analysis.run import Run, Space
from analysis.scoring import where
from dashboard import address
from dashboard.charts.retrieval import cut_chart, ranked_points
from dashboard.choices import OF_THE_IMAGE, Scope, choose_projection, open_compare
from dashboard.components import Card, chart, gallery
from dashboard.text import section

_AROUND = 12

_projected, _summary = lru_cache(16)(scores.projected), lru_cache(4)(scores.summary)


def show(scope: Scope) -> None:
    """Draw the page. The frame in view is also where the ranking is cut."""
    run, variant, seed = scope.run, scope.variant(), scope.seed()
    space = Space(scope.dataset, scope.image(seed), variant, 2, seed)
    table = _projected(
        run, choose_projection(scope.bar), dataset=scope.dataset, seed=seed, variant=variant
    )
    cut = int(where(table, image=space.image)["cut"].iloc[0])
    rows = scores.as_text(where(_summary(run), dataset=scope.dataset))
    st.html(Table.of(scores.COLUMNS, scope.label, rows).html())
    st.caption(scores.LEGEND)
    if clicked := _charts(run, space, table, cut) or _ranking(run, table, cut):
        address.go("lesions", image=table["image"][clicked - 1], **dict.fromkeys(OF_THE_IMAGE))
    result, row = Result(run, space, "activation"), table.iloc[cut - 1]
    section(
        space.image,
        f"score {row['score']:.2f}, so {'positive' if row['predicted'] else 'negative'}",
    )
    gallery(
        [Card(own, name) for name, own in stages(result).items()],
        "stages",
        columns=4,
        clickable=False,
    )
    hint = "Colour the projections by this map"
    cards = [Card(own, lines=(name,), hint=hint) for name, own in seven_maps(result).items()]
    if (place := gallery(cards, "maps", columns=len(cards))) is not None:
        open_compare(run, variant, 1, colour="channel", channel=place)


def _charts(run: Run, space: Space, table: pd.DataFrame, cut: int) -> int | None:
    others = {
        name: (scores.ranked(run, dataset=space.dataset, seed=space.seed, variant=name), colour)
        for name, colour in variant_colours(run.manifest.settings.variants).items()
        if name != space.variant
    }
    left, right = st.columns(2, gap="medium")
    passed = table["cut"] <= cut
    with left:
        figure = cut_chart(
            "Precision and recall of the frames", table, passed, space.variant, others
        )
        on_curve = chart(figure, "curve", height=300)
    with right:
        title = f"Each frame's best window; the first {cut} are bright"
        figure = ranked_points(
            title, table.assign(click=table["cut"]), passed, ("lesion", "normal")
        )
        return chart(figure, "embeddings", height=300) or on_curve


def _ranking(run: Run, table: pd.DataFrame, cut: int) -> int | None:
    first = max(min(cut - _AROUND // 2, len(table) - _AROUND), 0)
    rows = table[first : first + _AROUND].to_dict("records")
    section("Frames by score", "around the one in view; those with lesions are underlined in red")
    cards = [
        Card(
            shrunk(run.picture(row["dataset"], row["image"]), 160),
            f"{row['score']:.2f}",
            ("in view" if row["cut"] == cut else f"rank {row['cut']}",),
            hint=row["image"],
            colour=OBJECT_COLOUR if row["truth"] else BACKGROUND_COLOUR,
        )
        for row in rows
    ]
    clicked = gallery(cards, "frames", columns=_AROUND)
    return None if clicked is None else rows[clicked]["cut"]
