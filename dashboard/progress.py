"""A job's progress on a page."""

import streamlit as st

from analysis.jobs import Job
from dashboard.access import access, say_read_only
from dashboard.text import plain


@st.fragment(run_every=0.5)
def follow(job: Job) -> None:
    """Show a job's progress and a way to cancel it, and redraw the whole page when it ends."""
    status = job.status()
    if status is None or not status.active:
        st.rerun()
    with st.container(horizontal=True, vertical_alignment="bottom", width=700):
        st.progress(status.share, plain(f"{job.out.name}: {status.message}"))
        st.button("Cancel", key=f"cancel_{job.out.name}", on_click=job.cancel)


def follow_or_offer(job: Job, label: str) -> bool:
    """Follow a job that is under way, or else offer a button; return whether it was pressed."""
    if not access().may_change:
        say_read_only()
        return False
    status = job.status()
    if status and status.active:
        follow(job)
        return False
    if status and status.state == "failed":
        st.error(plain(status.message))
    return st.button(label, type="primary")
