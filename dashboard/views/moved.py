"""The question for a run whose images have moved."""

import streamlit as st

from analysis.errors import InputError, MissingImagesError, explain
from analysis.run import relocate
from dashboard.access import access
from dashboard.choices import Scope
from dashboard.text import plain


def ask(scope: Scope) -> None:
    """Ask where the data set is now, and record the answer in the run."""
    if not access().may_change:
        st.caption(
            "The images are not shared. Scores, curves and one stored image work without them."
        )
        return
    root = scope.run.manifest.dataset(scope.dataset).root
    with st.form("moved"):
        st.write(
            f"**Where are the images of {plain(scope.label)}?** They are missing from "
            f"{plain(root)}. Scores, curves and one stored image work without them."
        )
        row = st.container(horizontal=True, vertical_alignment="bottom")
        folder = row.text_input("Their folder now", width=520)
        if row.form_submit_button("Use this folder", type="primary"):
            try:
                relocate(scope.run, scope.dataset, access().folder(folder))
            except MissingImagesError:
                shown = scope.run.manifest.shown[scope.dataset]
                st.error(plain(f"{folder} does not hold {shown} and its truth."))
            except (InputError, OSError) as error:
                st.error(plain(explain(error)))
            else:
                st.rerun()
