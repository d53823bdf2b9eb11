"""A projection of training shapes, with a contour's path through it."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from analysis import palette
from analysis.methods.shapes.cases import Cases
from dashboard.charts import Figure, figure, label
from flimcore import Array


def shape_chart(
    layout: Array,
    training: Cases,
    weights: Array,
    chosen: int,
    path: Mapping[int, Array],
    frame: int,
    colour: str,
) -> Figure:
    """Draw shapes by their weights. A click gives ``shape`` or ``frame``, and its number."""
    table = pd.DataFrame(layout, columns=["x", "y"]).assign(image=training.names, weight=weights)
    shapes = {
        "x": table["x"],
        "y": table["y"],
        "mode": "markers+text",
        "text": training.labels,
        "textfont": {"size": 10},
        "marker": {
            "size": 12 + 30 * np.sqrt(weights),
            "color": np.where(table.index == chosen, palette.ACCENT, palette.UNKNOWN_COLOUR),
            "opacity": 0.25 + 0.65 * np.sqrt(weights / weights.max()),
        },
        "customdata": [["shape", number] for number in range(len(table))],
        "hovertext": [
            f"{label(name)}: {w:.1%}" for name, w in zip(training.names, weights, strict=True)
        ],
        "hoverinfo": "text",
    }
    x, y = np.transpose(list(path.values()))
    way = {
        "x": x,
        "y": y,
        "mode": "lines+markers",
        "line": {"color": colour, "width": 2},
        "marker": {"size": [15 if number == frame else 7 for number in path], "symbol": "diamond"},
        "customdata": [["frame", number] for number in path],
        "hovertemplate": "The contour at frame %{customdata[1]}<extra></extra>",
    }
    bare = {"visible": False}
    return figure(
        "Training shapes by weight, and the contour's path", table, [shapes, way], bare, bare
    )
