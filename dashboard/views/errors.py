"""Errors: the hits, false alarms and misses at a confidence threshold, worst first."""

from collections.abc import Hashable, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

import pandas as pd
import streamlit as st

from analysis.drilldown.mistakes import only_in, worst_first
from analysis.drilldown.pictures import box_in_context
from analysis.drilldown.result import FALSE_ALARM, HIT, MISS, Result
from analysis.drilldown.selection import Selection
from analysis.metrics import f2_score
from analysis.palette import OUTCOME_COLOURS
from analysis.scoring import BOX_COLUMNS
from analysis.words import count
from dashboard import address
from dashboard.charts.curves import threshold_chart
from dashboard.choices import Scope, choose, open_compare
from dashboard.components import Card, chart, gallery
from dashboard.text import section

_PER_PAGE = 8
_SECTIONS = {
    FALSE_ALARM: ("False alarms", "surest first"),
    MISS: ("Misses", "furthest from any box first"),
    HIT: ("Hits", "loosest first"),
}


def show(scope: Scope) -> None:
    """Draw the page."""
    result = scope.result(with_image=False)
    rival = _choose_rival(scope, result)
    threshold = 0.0
    with suppress(ValueError):
        threshold = float(address.get("threshold"))
    outcomes = result.outcomes(threshold)

    left, right = st.columns([1, 2.6], gap="medium")
    with left:
        if (
            confidence := chart(threshold_chart(result, threshold), "threshold", height=310)
        ) is not None:
            address.go("errors", threshold=repr(confidence))
        _summary(result, outcomes, threshold)
    with right:
        if rival is None:
            for kind, (title, order) in _SECTIONS.items():
                _section(result, title, order, worst_first(outcomes, kind))
        else:
            theirs = rival.outcomes(
                rival.threshold_for(outcomes["score"].count()) if threshold else 0
            )
            order = "hits that the other misses, then false alarms that it lacks"
            _section(result, f"Only in {result.name}", order, only_in(outcomes, theirs))
            _section(rival, f"Only in {rival.name}", order, only_in(theirs, outcomes))


def _choose_rival(scope: Scope, result: Result) -> Result | None:
    spaces = scope.run.spaces(scope.dataset, result.space.image, result.space.seed)
    rivals = {r.name: r for r in (replace(result, space=s) for s in spaces if s != result.space)}
    name = choose(
        scope.bar,
        "Disagreements with",
        "rival",
        ["nothing", *rivals],
        show=lambda name: "No other encoder" if name == "nothing" else name,
        width=215,
        help="Confidences do not compare, so under a threshold the other keeps as many boxes.",
    )
    return rivals.get(name)


def _summary(result: Result, outcomes: pd.DataFrame, threshold: float) -> None:
    hits, alarms, misses = (int((outcomes["kind"] == k).sum()) for k in (HIT, FALSE_ALARM, MISS))
    boxes, objects = hits + alarms, hits + misses
    which = f"At confidence {threshold:.3g} or more" if threshold else "With all boxes"
    st.write(
        f"{which}, it finds **{hits:,} of {count(objects, 'object')}** "
        f"with **{count(alarms, 'false alarm')}**: precision {hits / max(boxes, 1):.2f}, "
        f"recall {hits / objects:.2f}, F2 {f2_score(hits, boxes, objects):.2f}."
    )
    st.caption(
        f"Over {count(result.metrics['images'], 'scored image')}. Click the curve to set the "
        "threshold, and a picture to see its pixels in the projections. True boxes are white."
    )
    if threshold:
        st.button("Keep all boxes", on_click=address.update, kwargs={"threshold": None})


def _section(result: Result, title: str, order: str, cases: pd.DataFrame) -> None:
    pages = -(-len(cases) // _PER_PAGE)
    key = f"{title} {result.key} {len(cases)}"
    with st.container(horizontal=True, vertical_alignment="center"):
        section(f"{title} ({len(cases):,})", order if pages else "none")
        page = st.pagination(pages, key=key, max_visible_pages=5) if pages > 1 else 1
    shown = cases[(page - 1) * _PER_PAGE : page * _PER_PAGE].to_dict("records")
    if (
        shown
        and (place := gallery([_card(result, case) for case in shown], title, columns=_PER_PAGE))
        is not None
    ):
        case, space = shown[place], result.space
        shape = result.run.picture(space.dataset, case["image"]).shape
        selection = Selection.of_box([case[side] for side in BOX_COLUMNS], shape).to_text()
        open_compare(
            result.run,
            space.variant,
            space.layer,
            image=case["image"],
            selection=selection,
            zoom=None,
        )


def _card(result: Result, case: Mapping[Hashable, Any]) -> Card:
    dataset, name = result.space.dataset, case["image"]
    picture = box_in_context(
        result.run.picture(dataset, name),
        [case[side] for side in BOX_COLUMNS],
        OUTCOME_COLOURS[case["kind"]],
        result.run.manifest.dataset(dataset).entry(name).box_array,
    )
    lines = [f"IoU {case['iou']:.2f}"]
    if case["kind"] != MISS:
        lines.insert(0, f"confidence {case['score']:.3g}")
    return Card(
        picture,
        case["kind"],
        (*lines, name.rpartition("/")[2]),
        hint=name,
        colour=OUTCOME_COLOURS[case["kind"]],
    )
