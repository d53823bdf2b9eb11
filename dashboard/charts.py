"""Plotly figures. The browser gives them the theme's text and line colours."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from analysis.palette import ratio_colour
from analysis.results import Result

Figure = dict[str, Any]

_UNIT_AXIS = {"range": [-0.02, 1.03], "fixedrange": True, "zeroline": False, "dtick": 0.2}


def panel_id(result: Result) -> str:
    """Name the panel and the curves of a result."""
    return f"{result.space.variant}, layer {result.space.layer}"


def confidence_chart(results: Sequence[Result]) -> Figure:
    """Draw precision against recall, as the confidence threshold falls."""
    hover = "Recall %{x:.2f}, precision %{y:.2f}<br>at confidence %{customdata:.3g}"
    traces = []
    for result in results:
        curve = result.confidence_curve()
        # Between two hits the curve falls straight down, so the ends of each fall suffice.
        recall = curve["recall"]
        corners = curve[(recall != recall.shift()) | (recall != recall.shift(-1))]
        traces.append(_trace(result, corners, "recall", "precision", "confidence", hover))
    return _figure(traces, "Precision and recall, by confidence", "Recall at IoU 0.5", "Precision")


def iou_chart(results: Sequence[Result]) -> Figure:
    """Draw the paper's kind of curve: a score against the IoU that a hit needs."""
    hover = "F2 %{y:.2f} at IoU %{x:.2f}"
    traces = [_trace(result, result.iou_curve(), "iou", "f2", "iou", hover) for result in results]
    return _figure(traces, "F2, by the overlap that a hit needs", "IoU threshold", "F2")


def _trace(
    result: Result, curve: pd.DataFrame, x: str, y: str, extra: str, hover: str
) -> dict[str, Any]:
    return {
        "x": curve[x].tolist(),
        "y": curve[y].tolist(),
        "customdata": curve[extra].tolist(),
        "meta": panel_id(result),
        "mode": "lines+markers",
        "line": {"color": ratio_colour(result.metrics["ratio"]), "width": 2},
        "marker": {"size": 4 if len(curve) < 60 else 1},
        "hovertemplate": f"<b>%{{meta}}</b><br>{hover}<extra></extra>",
    }


def _figure(traces: list[dict[str, Any]], title: str, x: str, y: str) -> Figure:
    layout = {
        "title": {
            "text": title,
            "x": 0,
            "y": 1,
            "yanchor": "top",
            "pad": {"t": 4},
            "font": {"size": 13, "weight": 600},
        },
        "font": {"size": 12},
        "xaxis": {"title": {"text": x, "standoff": 6}, **_UNIT_AXIS},
        "yaxis": {"title": {"text": y, "standoff": 6}, **_UNIT_AXIS},
        "margin": {"l": 46, "r": 4, "t": 26, "b": 40},
        "paper_bgcolor": "rgba(0,0,0,0)",
        "plot_bgcolor": "rgba(0,0,0,0)",
        "showlegend": False,
        "hovermode": "closest",
        "hoverdistance": 40,
    }
    return {"data": traces, "layout": layout}
