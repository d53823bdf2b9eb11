"""The app's frame: its pages, and the message for a user's mistake."""

import streamlit as st

from analysis.errors import InputError
from dashboard.choices import choose_run
from dashboard.text import plain
from dashboard.views import compare, welcome


def main() -> None:
    """Draw the page."""
    st.set_page_config("flimboard", "🔬", layout="wide")
    try:
        bar = st.container(horizontal=True)
        run = choose_run(bar)
        if run is None:
            welcome.show()
        else:
            compare.show(run, bar)
    except InputError as error:
        st.error(plain(str(error)))
