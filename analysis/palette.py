"""The colours of every view and figure. Neighbours differ for colour-blind readers too."""

from collections.abc import Iterable
from itertools import cycle

import numpy as np

from analysis.variants import Variant, ratio_value
from flimcore import BACKGROUND, OBJECT, UNKNOWN

# The object is the darker, so that the two differ in grey too.
OBJECT_COLOUR = "#dc2a30"
BACKGROUND_COLOUR = "#58a3ec"
UNKNOWN_COLOUR = "#9a9a9a"
ACCENT = "#14a092"
CLASS_NAMES = {OBJECT: "object", BACKGROUND: "background", UNKNOWN: "neither"}
CLASS_COLOURS = {OBJECT: OBJECT_COLOUR, BACKGROUND: BACKGROUND_COLOUR, UNKNOWN: UNKNOWN_COLOUR}
OUTCOME_COLOURS = {"hit": "#00b386", "false alarm": "#f5a300", "miss": "#d6409f"}
# Contours lie on any picture, so theirs are bright.
CONTOUR_COLOURS = ("#00d9a3", "#ffb000", "#ff6fb5", "#5ab8ff", "#c4a1ff")
# From below zero to above it, and from a low score to a high one.
DIVERGING = ("#8062bd", "#f2f0ee", "#e08214")
SEQUENTIAL = ("#f4f9f8", "#a5dcd3", "#1fae9d")

_RATIO_COLOURS = {
    "1:50": "#8a63e0",
    "1:10": "#45a9e6",
    "1:1": "#009e73",
    "10:1": "#e6a800",
    "50:1": "#d55e00",
}
_OTHER_COLOURS = ("#888888", "#cc79a7", "#8c613c", "#3b5bb5", "#9aa82e")


def rgb(colour: str) -> tuple[int, ...]:
    """Return the red, green and blue of a colour such as ``#dc2a30``."""
    return tuple(bytes.fromhex(colour[1:]))


def variant_colours(variants: Iterable[Variant]) -> dict[str, str]:
    """Return a run's colours by variant: its ratio's, or else the next of a series."""
    others = cycle(_OTHER_COLOURS)
    return {v.name: ratio_colour(v.ratio) if v.ratio else next(others) for v in variants}


def ratio_colour(ratio: str) -> str:
    """Return a ratio's colour, the same in any run. Others lie between the paper's five."""
    stops = [np.log(float(ratio_value(text))) for text in _RATIO_COLOURS]
    colours = np.array([rgb(colour) for colour in _RATIO_COLOURS.values()])
    place = np.log(float(ratio_value(ratio)))
    return "#" + bytes(round(np.interp(place, stops, channel)) for channel in colours.T).hex()
