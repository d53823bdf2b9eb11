"""A figure of a fixed width, filled from the top with groups of lettered panels.

Lengths are millimetres on paper. Text is measured and given its room before anything is drawn,
so it keeps its size at any width, and nothing overlaps.
"""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from typing import Any, TypeAlias

from matplotlib.axes import Axes

from analysis.exhibits.lettering import LINE, letters, text_width, wrapped
from analysis.exhibits.rasters import paint
from analysis.exhibits.style import PaperFigure, paper_style
from flimcore import Array

# For each label, the style of the line or symbol that it explains.
Key: TypeAlias = Mapping[str, Mapping[str, Any]]

# The tallest figure that leaves room for its caption on a page.
_TALLEST = 170
_EDGE, _GAP, _GROUP_GAP = 0.5, 1.6, 3.5
_SAMPLE = 6


@dataclass(frozen=True)
class Group:
    """Panels under one heading, such as a data set's. ``aspect`` is their width over height."""

    heading: str
    titles: Sequence[str]
    aspect: float = 1
    key: Key = field(default_factory=dict)
    height: float = 0


@dataclass(frozen=True)
class Panels:
    """The widths that panels may have, and the margins that their axes need.

    Groups stand side by side while their panels can be ``ideal``; panels wrap to more rows
    before they fall below ``least``.
    """

    least: float
    ideal: float
    most: float
    left: float = 0
    below: float = 0
    right: float = 0

    @property
    def margins(self) -> float:
        """The room that a panel needs beside it."""
        return self.left + self.right


PICTURES = Panels(least=13.5, ideal=24, most=42)
CHARTS = Panels(least=26, ideal=36, most=72, left=9.5, below=7.5, right=1.5)


class Sheet(ExitStack):
    """Draw on it inside a ``with`` block; at its end the figure gets its height."""

    def __init__(self, width: float, font: str) -> None:
        super().__init__()
        self.width, self.font, self.top = width, font, _EDGE
        self._letters = letters()
        self._frames: dict[Axes, tuple[float, float, float, float]] = {}
        self._pictures: dict[Axes, Array] = {}

    def __enter__(self) -> "Sheet":
        self.enter_context(paper_style(self.font))
        self.figure = PaperFigure()
        self.figure.font = self.font
        self.page = self.figure.add_axes((0, 0, 1, 1), label="page", autoscale_on=False, zorder=1)
        self.page.set_axis_off()
        self.callback(self._finish)
        return self

    def groups(self, groups: Sequence[Group], panels: Panels) -> list[list[Axes]]:
        """Lay groups out below what is there, and return each one's axes."""
        room, count = self.width - 2 * _EDGE, max(len(group.titles) for group in groups)
        least, ideal = (size + panels.margins + _GAP for size in (panels.least, panels.ideal))
        columns = _balanced(count, int((room + _GAP) / least))
        across = _balanced(
            len(groups), int((room + _GROUP_GAP) / (count * ideal - _GAP + _GROUP_GAP))
        )
        bands = [groups[start : start + across] for start in range(0, len(groups), across)]
        slot = ((room + _GROUP_GAP) / across - _GROUP_GAP + _GAP) / columns - _GAP
        rows = -(-count // columns)
        tallest = (_TALLEST / len(bands) - 2 * LINE) / rows - 3 * LINE - panels.below
        fitting = tallest * len(bands) / sum(1 / min(g.aspect for g in band) for band in bands)
        width = min(slot - panels.margins, panels.most, max(fitting, panels.least))
        if not panels.margins:
            slot = min(slot, max(width, panels.ideal))
        span = columns * (slot + _GAP) - _GAP
        first = (self.width - across * (span + _GROUP_GAP) + _GROUP_GAP) / 2
        axes = []
        for band in bands:
            lefts = [first + place * (span + _GROUP_GAP) for place in range(len(band))]
            self._headings(band, lefts, span)
            own: list[list[Axes]] = [[] for _ in band]
            titles = [self._titles(g, slot - panels.left) for g in band]
            shown = slot - panels.margins if panels.margins else width
            for start in range(0, max(map(len, titles)), columns):
                lines = max(len(t) for each in titles for t in each[start : start + columns])
                self.top += lines * LINE + 0.8
                for group, left, its, found in zip(band, lefts, titles, own, strict=True):
                    height = group.height or width / group.aspect
                    for column, title in enumerate(its[start : start + columns]):
                        x = left + column * (slot + _GAP) + panels.left
                        found.append(self._panel((x, self.top, shown, height), title, lines))
                self.top += max(g.height or width / g.aspect for g in band) + panels.below + _GAP
            axes += own
        return axes

    def key(self, key: Key) -> None:
        """Explain lines and symbols, below what is there."""
        self.top += self._key(key, _EDGE, self.top, self.width - 2 * _EDGE, centred=True)

    def picture(self, axes: Axes, picture: Array) -> None:
        """Fill a panel with an 8-bit RGB picture, whose pixels become the panel's units."""
        axes.set(xlim=(0, picture.shape[1]), ylim=(picture.shape[0], 0), xticks=[], yticks=[])
        axes.spines[:].set(visible=True, color="#b9c0c4", linewidth=0.4)
        self._pictures[axes] = picture

    def width_of(self, axes: Axes) -> float:
        """Return a panel's width."""
        return self._frames[axes][2]

    def _titles(self, group: Group, width: float) -> list[list[str]]:
        return [wrapped(f"({next(self._letters)}) {t}", width, self.font) for t in group.titles]

    def _panel(
        self, frame: tuple[float, float, float, float], title: list[str], lines: int
    ) -> Axes:
        axes = self.figure.add_axes((0, 0, 1, 1), label=title[0])
        self._frames[axes] = frame
        for number, line in enumerate(title):
            self.write(frame[0], frame[1] - 0.8 - (lines - number) * LINE, line)
        return axes

    def write(self, x: float, top: float, line: str, **style: Any) -> None:
        """Write one line of text, in the `LINE` below ``top``."""
        self.page.text(x, top + 0.78 * LINE, line, **style)

    def _headings(self, band: Sequence[Group], lefts: list[float], span: float) -> None:
        heights = []
        for group, left in zip(band, lefts, strict=True):
            lines = wrapped(group.heading, span, self.font, "bold") if group.heading else []
            for number, line in enumerate(lines):
                self.write(left, self.top + number * LINE, line, weight="bold")
            height = len(lines) * LINE + 0.4
            heights.append(height + self._key(group.key, left, self.top + height, span))
        self.top += max(heights)

    def _key(self, key: Key, left: float, top: float, room: float, centred: bool = False) -> float:
        """Draw a key in as few rows as fit; return its height."""
        if not key:
            return 0
        samples = [2.4 if style.get("linestyle") == "" else _SAMPLE for style in key.values()]
        widths = [s + text_width(n, self.font) + 3.5 for s, n in zip(samples, key, strict=True)]
        columns = len(key)
        while columns > 1 and sum(max(widths[c::columns]) for c in range(columns)) > room + 2.5:
            columns -= 1
        steps = [max(widths[column::columns]) for column in range(columns)]
        left += centred * (room + 2.5 - sum(steps)) / 2
        for place, (label, style) in enumerate(key.items()):
            x, y = left + sum(steps[: place % columns]), top + place // columns * LINE
            xs = [x, x + samples[place] / 2, x + samples[place]]
            self.page.plot(xs, [y + LINE / 2] * 3, markevery=[1], **style)
            self.write(xs[2] + 1, y, label)
        return -(-len(key) // columns) * LINE + 0.6

    def _finish(self) -> None:
        height = self.top + _EDGE
        self.figure.set_size_inches(self.width / 25.4, height / 25.4)
        self.page.set(xlim=(0, self.width), ylim=(height, 0))
        for axes, (x, y, wide, tall) in self._frames.items():
            axes.set_position(
                (x / self.width, 1 - (y + tall) / height, wide / self.width, tall / height)
            )
        paint({axes: (picture, self.width_of(axes)) for axes, picture in self._pictures.items()})


def _balanced(count: int, most: int) -> int:
    """Return how many to put in a row, for the fewest rows and the fullest last one."""
    rows = -(-count // max(most, 1))
    return -(-count // rows)
