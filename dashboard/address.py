"""The view lives in the page's address, so a link restores it and Back undoes a step."""

import streamlit as st


def get(key: str) -> str:
    """Return a part of the address, or an empty string."""
    return st.query_params.get(key, "")


def pin(key: str, value: str) -> None:
    """Note a default that may differ later, such as the newest run, to be written on any change."""
    st.session_state.setdefault("pinned", {})[key] = value


def update(**values: object) -> None:
    """Change parts of the address in one step. None or an empty string removes a part."""
    parts = st.query_params.to_dict() | st.session_state.pop("pinned", {}) | values
    st.query_params.from_dict({k: str(v) for k, v in parts.items() if v not in (None, "")})


def go(page: str, **values: object) -> None:
    """Open a page now."""
    update(page=page, **values)
    st.rerun()
