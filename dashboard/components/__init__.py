"""The browser components: charts, galleries, and the linked view."""

import base64
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import cv2
import streamlit as st

from dashboard import assets
from dashboard.charts import Figure
from flimcore import Array


@dataclass(frozen=True, eq=False)
class Card:
    """A picture with a few words. ``hint`` shows on hover, and ``colour`` underlines it."""

    picture: Array
    title: str = ""
    lines: tuple[str, ...] = ()
    hint: str = ""
    colour: str | None = None
    inset: Array | None = None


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
    part = st.components.v2.component(
        "part", js=assets.read("scripts/mount.js"), isolate_styles=False
    )
    sent = part(data={"kind": kind, "data": data}, key=key, on_sent_change=on_sent).sent
    return sent["value"] if sent else None
