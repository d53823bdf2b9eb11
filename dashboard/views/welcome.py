"""The page for a folder with no runs."""

import streamlit as st

from analysis.example import build_example
from analysis.tasks import Workers
from dashboard.choices import runs_folder
from dashboard.text import plain


def show() -> None:
    """Say how to make a run, and offer to build the example."""
    st.title("No runs yet")
    st.write(
        f"flimboard lists the runs in {plain(runs_folder())}. "
        "To study your own images, with masks or boxes, run this and reload the page:"
    )
    st.code(f"flimboard study DATA --out {runs_folder() / 'my-study'}", "bash", width=700)
    st.write("Or start with synthetic parasite eggs, which need no download.")
    if st.button("Build the synthetic example", type="primary"):
        bar = st.progress(0, width=700)

        def report(stage: str, done: int, total: int) -> None:
            bar.progress(done / total, stage)

        build_example(runs_folder(), Workers(progress=report))
        st.rerun()
