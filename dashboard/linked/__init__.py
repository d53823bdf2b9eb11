"""The linked view: a small browser component, so that a lasso needs no trip to the server.

Its scripts are plain JavaScript, joined in order, with no build step. Curves are drawn by the
plotly.js that ships with plotly.py, and points on canvases, so nothing is fetched.
"""

from functools import cache
from importlib.resources import files
from typing import Any

import streamlit as st
from plotly.offline import get_plotlyjs

_SCRIPTS = ("pixels", "drawing", "gestures", "curves", "scene", "panel", "view")


def linked_view(data: dict[str, Any]) -> None:
    """Show what `dashboard.linked.data` packed."""
    view, style, plotly = _sources()
    html = '<div class="fb-view"></div>'
    st.components.v2.component("linked_view", html=html, css=style, js=view, isolate_styles=False)(
        data=data, key="linked_view"
    )
    # Apart from the data, the library's 5 MB are an unchanged message that is sent only once.
    st.components.v2.component("plotly_library", js=plotly)(key="plotly_library")


@cache
def _sources() -> tuple[str, str, str]:
    def read(name: str) -> str:
        return files(__name__).joinpath(name).read_text(encoding="utf-8")

    announce = 'dispatchEvent(new Event("flimboard-plotly"));\nexport default () => {};'
    view = "\n".join(read(f"{name}.js") for name in _SCRIPTS)
    return view, read("style.css"), f"{get_plotlyjs()}\n{announce}"
