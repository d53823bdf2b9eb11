"""Scenes: mark a few images, see the rest ranked, mark the mistakes, and retrain."""

import re
from functools import lru_cache

import numpy as np
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from analysis.methods.scenes import scores
from analysis.methods.scenes.drawing import VERDICTS, matched
from analysis.methods.scenes.hypotheses import CELLS, HYPOTHESES
from analysis.methods.scenes.retrieval import EXTRACTED, HISTOGRAM, Examples, first_examples
from analysis.methods.scenes.run import ScenesRun
from analysis.methods.scenes.search import Search
from analysis.scoring import where
from analysis.words import count
from dashboard import address
from dashboard.charts.retrieval import cut_chart, ranked_points
from dashboard.choices import choose, choose_projection
from dashboard.components import Card, chart, gallery
from dashboard.text import plain, section

_PAGE, _COLUMNS, _MOST_MARKS = 24, 6, 200
_MARKS = {"negative": False, "positive": True}

_search, _projected = lru_cache(16)(Search), lru_cache(16)(Search.projected)


def show(run: ScenesRun, bar: DeltaGenerator) -> None:
    """Draw the page. The address holds the ``marks``, and those that were ``trained`` on."""
    album, settings = run.album, run.settings
    concept = choose(
        bar, "Concept", "concept", settings.concepts, clears=["marks", "trained", "cut"], width=150
    )
    methods = [*HYPOTHESES, EXTRACTED, HISTOGRAM, *run.templates]
    method = choose(bar, "Ranked by", "by", methods, default=CELLS, clears=["cut"], width=220)
    scheme = choose(
        bar, "Baselines", "scheme", settings.schemes, default=scores.usual_scheme(run), width=110
    )
    projection = choose_projection(bar)
    trained = _read(
        address.get("trained"), len(album), first_examples(album, concept, settings.examples, 0)
    )
    marks = _read(address.get("marks"), len(album), trained)
    search = _search(run, method, trained) if trained.positives and trained.negatives else None
    order = search.order if search else np.random.default_rng(0).permutation(len(album))
    cut = min(max(address.number("cut", _PAGE), 1), len(order))
    left, right = st.columns([3, 2], gap="medium")
    with left:
        mark = _examples(run, marks, trained)
        _ranking(run, search, order, cut, marks, mark)
    with right:
        if search and len(order):
            _charts(search, concept, scheme, projection, cut)
        if search and method == CELLS:
            st.download_button(
                "Save this concept as a model",
                lambda: run.model(concept, trained).to_bytes(),
                f"{concept}.flim",
                on_click="ignore",
            )
    section("Scores", "of the run's own examples")
    st.html(scores.ap_table(where(scores.mean_ap(run), scheme=scheme)).html())
    st.caption(plain(scores.legend(run)))


def _read(text: str, images: int, default: Examples) -> Examples:
    """Read examples as `_text` wrote them: ``p3p17n5``, or ``none``."""
    kinds = {int(row): kind for kind, row in re.findall(r"([pn])(\d{1,6})", text)[:_MOST_MARKS]}
    own = (tuple(n for n, kind in kinds.items() if kind == k and n < images) for k in "pn")
    return Examples(*own) if text else default


def _text(examples: Examples) -> str:
    kinds = {"p": examples.positives, "n": examples.negatives}
    return "".join(f"{kind}{row}" for kind, rows in kinds.items() for row in rows) or "none"


def _examples(run: ScenesRun, marks: Examples, trained: Examples) -> bool:
    """Show the marked images and the buttons; return what a click in the ranking marks."""
    tally = f"{count(len(marks.positives), 'positive')}, {count(len(marks.negatives), 'negative')}"
    section("Examples", f"{tally}; click one to drop it")
    cards = [
        Card(
            run.album.picture(row),
            hint=run.album.names[row],
            colour=VERDICTS[row in marks.positives],
        )
        for row in marks.rows
    ]
    if (clicked := gallery(cards, "examples", columns=2 * _COLUMNS)) is not None:
        address.go("scenes", marks=_text(marks.marked(int(marks.rows[clicked]), None)))
    row = st.container(horizontal=True, vertical_alignment="bottom")
    mark = _MARKS[choose(row, "A click marks as", "mark", list(_MARKS), width=140)]
    ready = bool(marks.positives and marks.negatives) and marks != trained
    if row.button("Retrain", type="primary", disabled=not ready):
        address.go("scenes", trained=_text(marks), cut=None)
    if row.button("Start afresh"):
        address.go("scenes", trained="none", marks=None, cut=None, mark="positive")
    return mark


def _ranking(
    run: ScenesRun, search: Search | None, order: np.ndarray, cut: int, marks: Examples, mark: bool
) -> None:
    album, first = run.album, max(cut - 1, 0) // _PAGE * _PAGE
    rows = order[first : first + _PAGE].tolist()
    if search:
        section(
            f"Ranks {first + 1} to {first + len(rows)}", search.matches.note or "click the mistakes"
        )
    else:
        section("Some images", "mark at least one positive and one negative, then retrain")
    marked = dict.fromkeys(marks.negatives, False) | dict.fromkeys(marks.positives, True)
    cards = [
        Card(
            matched(
                album.picture(row),
                search.matches.boxes[row] if search else np.empty((0, 4), int),
                marked.get(row),
            ),
            lines=(f"{place}. " * bool(search) + album.table["concept"].iloc[row],),
            hint=album.names[row],
        )
        for place, row in enumerate(rows, first + 1)
    ]
    if (clicked := gallery(cards, "ranking", columns=_COLUMNS)) is not None:
        row = rows[clicked]
        address.go(
            "scenes", marks=_text(marks.marked(row, None if marked.get(row) == mark else mark))
        )
    buttons = st.container(horizontal=True)
    if buttons.button("Previous", disabled=not first):
        address.go("scenes", cut=first)
    if buttons.button("Next", disabled=first + _PAGE >= len(order)):
        address.go("scenes", cut=first + 2 * _PAGE)


def _charts(search: Search, concept: str, scheme: str, projection: str, cut: int) -> None:
    run, curve = search.run, search.curve(concept)
    methods = scores.compared(run)[:3]
    stored = scores.curves(run, concept, scheme, methods, search.examples.rows.tolist())
    others = {m: (where(stored, method=m), colour) for m, colour in scores.colours(methods).items()}
    figure = cut_chart(
        "Precision and recall of the unmarked test images",
        curve,
        curve["cut"] <= cut,
        "this ranking",
        others,
    )
    clicked = chart(figure, "curve", height=320)
    if search.method in HYPOTHESES:
        points, stars = _projected(search, projection)
        truth = run.album.shows(concept)[search.order[: len(points)]]
        points = points.assign(truth=truth, click=points["rank"])
        title = f"Each image's matching instance; the first {cut} are bright"
        figure = ranked_points(title, points, points["rank"] <= cut, (concept, "others"), stars)
        clicked = chart(figure, "instances", height=360) or clicked
    if clicked:
        address.go("scenes", cut=clicked)
