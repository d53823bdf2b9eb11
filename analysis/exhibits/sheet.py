"""A figure of a fixed width, filled from the top with groups of lettered panels.

Lengths are millimetres on paper. Text is measured and given its room before anything is drawn,
so it keeps its size at any width, and nothing overlaps.
"""

from collections.abc import Sequence
from contextlib import ExitStack
from typing import Any

from matplotlib.axes import Axes

from analysis.exhibits.lettering import LINE, letters, text_width, wrapped
from analysis.exhibits.panels import GAP, GROUP_GAP, Group, Key, Panels, Plan, plan_panels
from analysis.exhibits.rasters import paint
from analysis.exhibits.style import PaperFigure, paper_style
from flimcore import Array

_EDGE = 0.5
_SAMPLE = 6


class Sheet(ExitStack):
    """Draw on it inside a ``with`` block; at its end the figure gets its height."""

    def __init__(self, width: float, font: str) -> None:
        super().__init__()
        self.width, self.font, self.top = width, font, _EDGE
        self._letters = letters()
        self._frames: dict[Axes, tuple[float, float, float, float]] = {}
        self._row_starts: list[Axes] = []
        self._pictures: dict[Axes, Array] = {}

    def __enter__(self) -> Sheet:
        self.enter_context(paper_style(self.font))
        self.figure = PaperFigure()
        self.figure.font = self.font
        self.page = self.figure.add_axes((0, 0, 1, 1), label="page", autoscale_on=False, zorder=1)
        self.page.set_axis_off()
        self.callback(self._finish)
        return self

    def groups(self, groups: Sequence[Group], panels: Panels) -> list[list[Axes]]:
        """Lay groups out below what is there, and return each one's axes."""
        plan = plan_panels(groups, panels, self.width - 2 * _EDGE)
        span = panels.indent + plan.columns * (plan.slot + GAP) - GAP
        first = (self.width - plan.across * (span + GROUP_GAP) + GROUP_GAP) / 2
        axes = []
        for start in range(0, len(groups), plan.across):
            band = groups[start : start + plan.across]
            lefts = [first + place * (span + GROUP_GAP) for place in range(len(band))]
            self._headings(band, lefts, span)
            axes += self._band(band, [left + panels.indent + panels.left for left in lefts], plan)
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

    def starts_row(self, axes: Axes) -> bool:
        """Tell whether a panel is the first of its group in a row, with the indent beside it."""
        return axes in self._row_starts

    def write(self, x: float, top: float, line: str, **style: Any) -> None:
        """Write one line of text, in the `LINE` below ``top``."""
        self.page.text(x, top + 0.78 * LINE, line, **style)

    def _band(self, band: Sequence[Group], lefts: list[float], plan: Plan) -> list[list[Axes]]:
        """Add the panels of groups that stand side by side, row by row."""
        titles = [
            [wrapped(f"({next(self._letters)}) {t}", plan.title, self.font) for t in group.titles]
            for group in band
        ]
        heights = [group.height or plan.scale / group.aspect for group in band]
        axes: list[list[Axes]] = [[] for _ in band]
        for start in range(0, max(map(len, titles)), plan.columns):
            rows = [own[start : start + plan.columns] for own in titles]
            top = self.top + LINE * max(len(title) for row in rows for title in row) + 0.8
            for own, row, left, height in zip(axes, rows, lefts, heights, strict=True):
                for column, title in enumerate(row):
                    x = left + column * (plan.slot + GAP)
                    own.append(self.figure.add_axes((0, 0, 1, 1), label=title[0]))
                    self._frames[own[-1]] = (x, top, plan.width, height)
                    for number, line in enumerate(title):
                        self.write(x, self.top + number * LINE, line)
                self._row_starts += own[start : start + 1]
            self.top = top + max(heights) + plan.below + GAP
        return axes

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
        for rows in range(1, len(key) + 1):
            columns = -(-len(key) // rows)
            steps = [max(widths[column::columns]) for column in range(columns)]
            if sum(steps) <= room + 2.5:
                break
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
