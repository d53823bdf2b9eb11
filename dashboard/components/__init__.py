"""The browser components: charts, galleries, and the linked view.

The scripts are plain JavaScript, joined in order, with no build step. Charts are drawn by the
plotly.js that ships with plotly.py, and points on canvases, so nothing is fetched.
"""

import base64
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Any

import cv2
import streamlit as st
from plotly.offline import get_plotlyjs

from dashboard.charts import Figure
from flimcore import Array

_SCRIPTS = (
    "dom",
    "chart",
    "gallery",
    "pixels",
    "link",
    "drawing",
    "gestures",
    "scene",
    "panel",
    "toolbar",
    "saving",
    "view",
)


@dataclass(frozen=True, eq=False)
class Card:
    """A picture with a few words. ``hint`` shows on hover, and ``colour`` underlines it."""

    picture: Array
    title: str = ""
    lines: tuple[str, ...] = ()
    hint: str = ""
    colour: str | None = None
    inset: Array | None = None


def load_assets() -> None:
    """Give the page its styles and scripts. Being unchanged, their 5 MB are sent only once."""
    style, library = _sources()
    st.html(f"<style>{style}</style>")
    with st.container(key="assets"):
        st.components.v2.component("library", js=library)(key="library")


def chart(figure: Figure, key: str, *, height: int) -> Any:
    """Show a figure; return the ``customdata`` of a point that was just clicked, or None."""
    return _mount("Chart", figure | {"height": height}, f"chart {key}")


def gallery(cards: Sequence[Card], key: str, *, columns: int, clickable: bool = True) -> int | None:
    """Show cards in a grid; return the index of one that was just clicked, or None."""
    packed = [
        vars(card)
        | {"picture": png(card.picture), "inset": None if card.inset is None else png(card.inset)}
        for card in cards
    ]
    return _mount(
        "Gallery", {"cards": packed, "columns": columns, "clickable": clickable}, f"gallery {key}"
    )


def linked_view(data: dict[str, Any], on_link: Callable[[dict[str, str]], None]) -> None:
    """Show what `linked.view_data` packed. ``on_link`` hears of a new selection, zoom or mark."""
    _mount(
        "LinkedView", data, "linked", lambda: on_link(st.session_state["linked"]["sent"]["value"])
    )


def png(picture: Array) -> str:
    """Return an 8-bit RGB picture as a data URL."""
    data = cv2.imencode(".png", picture[..., ::-1])[1]
    return f"data:image/png;base64,{base64.b64encode(data.tobytes()).decode()}"


def _mount(
    kind: str, data: dict[str, Any], key: str, on_sent: Callable[[], None] = lambda: None
) -> Any:
    part = st.components.v2.component("part", js=_read("scripts/mount.js"), isolate_styles=False)
    sent = part(data={"kind": kind, "data": data}, key=key, on_sent_change=on_sent).sent
    return sent["value"] if sent else None


@cache
def _read(name: str) -> str:
    return files(__name__).joinpath(name).read_text(encoding="utf-8")


@cache
def _sources() -> tuple[str, str]:
    scripts = [_read(f"scripts/{name}.js") for name in (*_SCRIPTS, "library")]
    return _read("style.css"), "\n".join([get_plotlyjs(), *scripts])
