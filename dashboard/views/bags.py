"""Bags: each method's accuracy, and the bags that it gets wrong."""

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from analysis.methods.scenes.bags.experiment import BagsRun
from dashboard.text import section, summary


def show(run: BagsRun, bar: DeltaGenerator) -> None:
    """Draw the page."""
    summary(run)
    table = run.predictions.assign(wrong=lambda rows: rows["truth"] != rows["predicted"])
    wrong = table.pivot_table("wrong", ["bag", "truth"], "method", "sum")
    totals = wrong.sum(axis=1).sort_values(ascending=False, kind="stable")
    section("Mistakes", "under how many seeds a bag was taken for the other kind")
    st.dataframe(
        wrong.loc[totals[totals > 0].index].reset_index(), hide_index=True, width="content"
    )
