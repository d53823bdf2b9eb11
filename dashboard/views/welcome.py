"""The page for a folder with no runs."""

import streamlit as st

from analysis.jobs import Job, Request
from dashboard.access import runs_folder
from dashboard.progress import follow_or_offer
from dashboard.text import plain


def show() -> None:
    """Say how to make a run, and offer to build the example."""
    st.header("No runs yet", anchor=False)
    st.write("Start with synthetic parasite eggs, which need no download.")
    job = Job(runs_folder() / "example")
    if follow_or_offer(job, "Build the synthetic example"):
        job.start(Request(sample="eggs"))
        st.rerun()
    st.write(
        "To train a detector from scribbles, open **Draw**. To study images with masks or boxes, "
        f"open **New study**, or run this and reload. "
        f"The app lists the runs in {plain(runs_folder())}."
    )
    st.code(f"flimboard study DATA --out {runs_folder() / 'my-study'}", "bash", width=700)
