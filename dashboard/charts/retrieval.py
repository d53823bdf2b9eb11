"""Precision and recall of a ranking, and a projection of what it ranks."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from analysis import palette
from dashboard.charts import UNIT_AXIS, Figure, figure, label
from dashboard.charts.curves import ring
from flimcore import Array

_AXES = ({"title": "Recall", **UNIT_AXIS}, {"title": "Precision", **UNIT_AXIS})
_BARE = {"visible": False}


def cut_chart(
    title: str,
    curve: pd.DataFrame,
    passed: Any,
    name: str = "",
    others: Mapping[str, tuple[pd.DataFrame, str]] | None = None,
) -> Figure:
    """Draw a curve, with a ring at the last row that has ``passed``. A click gives its ``cut``.

    ``others`` holds by name the curves to set beside it, each with its colour.
    """
    beside = [
        {
            "x": rows["recall"],
            "y": rows["precision"],
            "name": label(other),
            "mode": "lines",
            "line": {"color": colour, "width": 1.2, "dash": "dot"},
            "hoverinfo": "skip",
        }
        for other, (rows, colour) in (others or {}).items()
    ]
    own = {
        "x": curve["recall"],
        "y": curve["precision"],
        "customdata": curve["cut"],
        "name": label(name),
        "mode": "lines+markers",
        "line": {"color": palette.ACCENT, "width": 2},
        "marker": {"size": 3},
        "hovertemplate": "recall %{x:.2f}, precision %{y:.2f}<extra></extra>",
    }
    return figure(
        title,
        curve,
        [*beside, own, ring(curve[passed], palette.ACCENT)],
        *_AXES,
        showlegend=bool(others),
    )


def ranked_points(
    title: str, points: pd.DataFrame, passed: Any, kinds: Sequence[str], stars: Array | None = None
) -> Figure:
    """Draw ``x, y`` by ``truth``, faint unless they have ``passed``. A click gives ``click``.

    ``kinds`` names the true points and the false ones. ``stars`` are the places of a concept.
    """
    traces = []
    colours = palette.OBJECT_COLOUR, palette.BACKGROUND_COLOUR
    for truth, kind, colour in reversed(list(zip((1, 0), kinds, colours, strict=True))):
        own = points[rows := points["truth"] == truth]
        opacity = np.where(np.asarray(passed)[rows], 1, 0.3)
        traces.append(
            {
                "x": own["x"],
                "y": own["y"],
                "name": label(kind),
                "mode": "markers",
                "marker": {"color": colour, "opacity": opacity, "size": 4 + 4 * opacity},
                "customdata": own["click"],
                "hovertext": own["image"].map(label),
                "hoverinfo": "text",
            }
        )
    if stars is not None:
        marker = {"symbol": "star", "color": palette.OUTCOME_COLOURS["false alarm"], "size": 9}
        x, y = stars.T
        traces.append(
            {
                "x": x,
                "y": y,
                "name": "the concept",
                "mode": "markers",
                "marker": marker,
                "hoverinfo": "skip",
            }
        )
    return figure(title, points.drop(columns="click"), traces, _BARE, _BARE, showlegend=True)
