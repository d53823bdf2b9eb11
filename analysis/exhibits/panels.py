"""Groups of panels, and how many fit side by side. Lengths are millimetres on paper."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from analysis.exhibits.lettering import LINE

# For each label, the style of the line or symbol that it explains.
type Key = Mapping[str, Mapping[str, Any]]

GAP, GROUP_GAP = 1.6, 3.5
# The tallest figure that leaves room for its caption on a page.
_TALLEST = 165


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
    before they fall below ``least``. A ``stacked`` group's panels stand below one another.
    ``indent`` is room at the left of a whole group.
    """

    least: float
    ideal: float
    most: float
    left: float = 0
    below: float = 0
    right: float = 0
    indent: float = 0
    stacked: bool = False

    @property
    def margins(self) -> float:
        """The room that a panel needs beside it."""
        return self.left + self.right


PICTURES = Panels(least=13.5, ideal=24, most=42)
CHARTS = Panels(least=26, ideal=36, most=72, left=9.5, below=7.5, right=1.5)


@dataclass(frozen=True)
class Plan:
    """Groups ``across`` the sheet, each with ``columns`` of panels, each panel in a ``slot``.

    A panel is ``width`` wide and its title up to ``title``; it is ``scale`` over its aspect high.
    """

    across: int
    columns: int
    slot: float
    width: float
    title: float
    scale: float
    below: float


def plan_panels(groups: Sequence[Group], panels: Panels, room: float) -> Plan:
    """Fit groups into a width, with smaller panels where the figure would outgrow a page."""
    count = max(len(group.titles) for group in groups)
    least, ideal = (size + panels.margins + GAP for size in (panels.least, panels.ideal))
    columns = _balanced(count, 1 if panels.stacked else (room - panels.indent + GAP) / least)
    ideal_span = panels.indent + columns * ideal - GAP
    across = _balanced(len(groups), (room + GROUP_GAP) / (ideal_span + GROUP_GAP))
    slot = ((room + GROUP_GAP) / across - GROUP_GAP - panels.indent + GAP) / columns - GAP
    aspects = [min(g.aspect for g in groups[n : n + across]) for n in range(0, len(groups), across)]
    rows = -(-count // columns)
    words = len(aspects) * (LINE + rows * (2 * LINE + panels.below + 2 * GAP))
    fitting = (_TALLEST - words) / rows / sum(1 / aspect for aspect in aspects)
    width = min(slot - panels.margins, panels.most)
    scale = min(width, max(fitting, panels.least))
    if panels.margins:
        slot = width + panels.margins
    else:  # Pictures keep their shape, and leave their titles the room that they give up.
        width, slot = scale, min(slot, max(scale, panels.ideal))
    return Plan(across, columns, slot, width, slot - panels.left, scale, panels.below)


def _balanced(count: int, most: float) -> int:
    """Return how many to put in a row, for the fewest rows and the fullest last one."""
    rows = -(-count // max(int(most), 1))
    return -(-count // rows)
