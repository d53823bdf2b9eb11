"""The app's frame: its scripts and its name."""

import streamlit as st

from dashboard import assets


def main() -> None:
    """Draw the page that the address names."""
    st.set_page_config(page_icon="🔬", layout="wide")
    _load_assets()
    header = st.container(horizontal=True, vertical_alignment="bottom", key="header")
    header.html('<span class="fb-brand">flim<b>board</b></span>', width="content")
    # The browser loads the scripts while the first visit waits a second for this import.
    from dashboard.routing import open_page

    open_page(header)


def _load_assets() -> None:
    """Give the page its styles and scripts. Being unchanged, their 5 MB are sent only once."""
    st.html(f"<style>{assets.read('style.css')}</style>")
    with st.container(key="assets"):
        st.components.v2.component("library", js=assets.library())(key="library")
