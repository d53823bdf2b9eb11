"""The browser components: charts, galleries, and the linked view."""

import base64
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import streamlit as st

from analysis.drilldown.pictures import png_bytes
from dashboard import assets
from dashboard.charts import Figure
from flimcore import Array


@dataclass(frozen=True, eq=False)
class Card:
    """A captioned picture. ``hint`` shows on hover, ``colour`` underlines it, ``off`` dims it."""

    picture: Array
    title: str = ""
    lines: tuple[str, ...] = ()
    hint: str = ""
    colour: str | None = None
    inset: Array | None = None
    off: bool = False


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


def sketch(data: dict[str, Any], on_actions: Callable[[list[dict[str, Any]]], None]) -> None:
    """Show an image to draw on. ``on_actions`` hears of strokes and undos, until they are done."""
    _mount(
        "Sketch", data, "sketch", lambda: on_actions(st.session_state["sketch"]["sent"]["value"])
    )


def png(picture: Array) -> str:
    """Return an 8-bit RGB picture as a data URL."""
    return f"data:image/png;base64,{base64.b64encode(png_bytes(picture)).decode()}"


def _mount(
    kind: str, data: dict[str, Any], key: str, on_sent: Callable[[], None] = lambda: None
) -> Any:
    part = st.components.v2.component(
        "part", js=assets.read("scripts/mount.js"), isolate_styles=False
    )
    sent = part(data={"kind": kind, "data": data}, key=key, on_sent_change=on_sent).sent
    return sent["value"] if sent else None
