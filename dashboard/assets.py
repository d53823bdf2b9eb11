"""The browser's styles and scripts, which the app and the HTML report share.

The scripts are plain JavaScript, joined in order, with no build step. Charts are drawn by the
plotly.js that ships with plotly.py, and points on canvases, so nothing is fetched.
"""

from functools import cache
from importlib.resources import files

from plotly.offline import get_plotlyjs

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
    "sketch",
    "library",
)


@cache
def read(name: str) -> str:
    """Return a file of the components' folder."""
    return files("dashboard").joinpath("components", name).read_text(encoding="utf-8")


@cache
def library() -> str:
    """Return one JavaScript module of Plotly and all the parts."""
    return "\n".join([get_plotlyjs(), *(read(f"scripts/{name}.js") for name in _SCRIPTS)])
