"""Keeping users' names as text where Streamlit would read Markdown."""

import re


def plain(text: object) -> str:
    """Escape all that Markdown could take for markup, a link, an emoji or a formula."""
    # Streamlit finds links and :shortcodes: after unescaping, so a word joiner parts them too.
    return re.sub(r"[!-/:-@\[-`{-~]", lambda sign: _ESCAPES.get(sign[0], "\\" + sign[0]), str(text))


_ESCAPES = {sign: f"\u2060\\{sign}\u2060" for sign in ":@.-<>="}
