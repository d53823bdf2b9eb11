"""Cars: the model drawn on each scene, at a threshold that is picked on the curve."""

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from analysis.methods.scenes.cars.experiment import CarsRun
from analysis.words import count
from dashboard import address
from dashboard.charts.retrieval import cut_chart
from dashboard.choices import choose_page
from dashboard.components import Card, chart, gallery
from dashboard.text import section, summary

_PAGE = 12


def show(run: CarsRun, bar: DeltaGenerator) -> None:
    """Draw the page."""
    curve = run.curve.assign(cut=run.curve.index + 1)
    cut = address.number("cut", run.cars)
    threshold = curve["confidence"][: max(cut, 1)].min()
    passed = run.windows[run.windows["score"] >= threshold].groupby("image")["hit"]
    hits, found = (n.reindex(run.scenes.index, fill_value=0) for n in (passed.sum(), passed.size()))
    missed, false = run.scenes["x"].map(len) - hits, found - hits
    names = (missed + false).sort_values(ascending=False, kind="stable").index.tolist()
    left, right = st.columns([3, 2], gap="medium")
    with left:
        section("Scenes", "most mistakes first; true windows are white, hits green")
        cards = [
            Card(
                run.drawn(n, threshold),
                n,
                (f"{missed[n]} missed, {count(false[n], 'false alarm')}",),
            )
            for n in choose_page(bar, names, _PAGE)
        ]
        gallery(cards, "scenes", columns=3, clickable=False)
    with right:
        figure = cut_chart(
            f"Precision and recall, cut at {threshold:.2f}", curve, curve["cut"] <= cut
        )
        if clicked := chart(figure, "curve", height=360):
            address.go("cars", cut=clicked)
        summary(run)
