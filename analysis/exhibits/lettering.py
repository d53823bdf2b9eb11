"""Measuring and wrapping text, in millimetres on paper."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import count, product
from string import ascii_lowercase

from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path

from analysis.exhibits.style import TEXT_SIZE

POINT = 25.4 / 72
LINE = 1.25 * TEXT_SIZE * POINT


def letters() -> Iterator[str]:
    """Yield the panels' letters: a to z, then aa, ab and so on."""
    for length in count(1):
        yield from map("".join, product(ascii_lowercase, repeat=length))


@lru_cache(4096)
def text_width(text: str, font: str, weight: str = "normal") -> float:
    """Return the width of one line."""
    face = FontProperties(family=[font, "DejaVu Sans"], weight=weight, size=TEXT_SIZE)
    return POINT * text_to_path.get_text_width_height_descent(text, face, ismath=False)[0]


def wrapped(text: str, width: float, font: str, weight: str = "normal") -> list[str]:
    """Break text into lines that fit a width: between words, or within one that is too long."""
    lines = []
    for rest in text.split("\n"):
        while text_width(rest, font, weight) > width and len(rest) > 1:
            ends = range(2, len(rest) + 1)
            fits = next(n for n in ends if text_width(rest[:n], font, weight) > width) - 1
            cut = space if (space := rest.rfind(" ", 0, fits + 1)) > 0 else fits
            lines.append(rest[:cut])
            rest = rest[cut:].lstrip(" ")
        lines.append(rest)
    return lines
