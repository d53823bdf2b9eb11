"""Small marks that several figures share."""

from collections.abc import Mapping, Sequence
from typing import Any

from matplotlib.axes import Axes
from matplotlib.patches import Rectangle
from matplotlib.patheffects import Normal, Stroke

from analysis.drilldown.result import FALSE_ALARM, HIT, MISS
from analysis.exhibits.panels import Key
from analysis.exhibits.style import INK
from analysis.palette import OUTCOME_COLOURS

# A dark rim keeps a line visible on any picture, and on white.
_RIMMED = {"linewidth": 0.8, "path_effects": [Stroke(linewidth=1.5, foreground=INK), Normal()]}
TRUE_BOX = {"color": "white"} | _RIMMED
OUTCOMES = {
    kind: {"color": OUTCOME_COLOURS[kind], "linestyle": dash, "linewidth": 1.2}
    for kind, dash in {HIT: "-", FALSE_ALARM: (0, (1, 0.8)), MISS: (0, (3, 1.2))}.items()
}


def outline(axes: Axes, box: Sequence[float], style: Mapping[str, Any]) -> None:
    """Draw a box on a picture."""
    x0, y0, x1, y1 = box
    axes.add_patch(Rectangle((x0, y0), x1 - x0, y1 - y0, fill=False, **style))


def precision_axes(axes: Axes) -> None:
    """Label a panel of precision against recall."""
    axes.set(xlabel="Recall", xlim=(0, 1), xticks=[0, 0.5, 1])
    axes.set(ylabel="Precision", ylim=(0, 1.02), yticks=[0, 0.5, 1])
    axes.grid()


def dot_key(colours: Mapping[str, str], marker: str = "o") -> Key:
    """Return a key that explains colours."""
    return {name: {"color": c, "marker": marker, "linestyle": ""} for name, c in colours.items()}
