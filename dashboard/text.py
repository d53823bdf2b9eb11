"""Text on pages. Users' names stay text where Streamlit would read Markdown."""

import re

import streamlit as st

from analysis.exhibits.typesetting import Table
from analysis.experiments import Summarized

# Streamlit finds links, :shortcodes: and arrows after unescaping. A word joiner parts them.
_JOINED = {sign: f"\u2060\\{sign}\u2060" for sign in ":@<>="} | {
    "www.": "www\u2060\\.",
    "--": "\\-\u2060\\-",
}


def plain(text: object) -> str:
    """Escape all that Markdown could take for markup, a link, an emoji or a formula."""
    signs = r"www\.|--|[!-/:-@\[-`{-~]"
    return re.sub(signs, lambda sign: _JOINED.get(sign[0], "\\" + sign[0]), str(text))


def section(title: str, note: str) -> None:
    """Write a small heading, with a grey note beside it."""
    st.markdown(f"**{plain(title)}** &nbsp; :gray[{plain(note)}]", width="stretch")


def summary(run: Summarized) -> None:
    """Write an experiment's one table, with its legend."""
    st.html(Table.of(run.headings, run.label, run.rows).html())
    st.caption(plain(run.legend))
