"""The view lives in the page's address, so a link restores it and Back undoes a step."""

import uuid
from collections.abc import Callable
from typing import Any

import streamlit as st


def get(key: str) -> str:
    """Return a part of the address, or an empty string."""
    return st.query_params.get(key, "")


def number(key: str, default: int) -> int:
    """Return a part of the address that is a whole number."""
    return int(text) if (text := get(key)).isdecimal() and len(text) < 10 else default


def pin(key: str, value: str) -> None:
    """Note a default that may differ later, such as the newest run, to be written on any change."""
    st.session_state.setdefault("pinned", {})[key] = value


def update(**values: object) -> None:
    """Change parts of the address in one step. None or an empty string removes a part."""
    parts = st.query_params.to_dict() | st.session_state.pop("pinned", {}) | values
    st.query_params.from_dict({k: str(v) for k, v in parts.items() if v not in (None, "")})


def widget(name: str, value: object, on_change: Callable[[Any], None]) -> dict[str, Any]:
    """Return the key and callback for a widget that starts at a ``value`` from the address.

    When the address moves without it, a new widget takes its place. The browser may yet report
    the old one's value, or that of a widget which has left the page. Neither is a choice.
    """
    keys = st.session_state.setdefault("widget_keys", {})
    if name not in keys or st.session_state.get(keys[name]) != value:
        keys[name] = uuid.uuid4().hex
    key = keys[name]

    def changed() -> None:
        nonlocal value
        if key == keys[name] and st.session_state[key] != value:
            value = st.session_state[key]
            on_change(value)

    return {"key": key, "on_change": changed}


def go(page: str, **values: object) -> None:
    """Open a page now."""
    update(page=page, **values)
    st.rerun()
