"""The two kinds of precision and recall curve."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from analysis.drilldown.result import Result
from dashboard.charts import UNIT_AXIS, Figure, figure

_DASHES = ("solid", "dash", "dot", "dashdot", "longdash")
_PR_AXES = ({"title": "Recall at IoU 0.5", **UNIT_AXIS}, {"title": "Precision", **UNIT_AXIS})
_PR_HOVER = "recall %{x:.2f}, precision %{y:.2f}<br>at confidence %{customdata:.3g}"
_MOST_POINTS = 600


def confidence_chart(results: Sequence[Result]) -> Figure:
    """Draw precision against recall, as the confidence threshold falls."""
    curves = [_corners(result.confidence_curve()) for result in results]
    traces = [
        _line(result, results, curve["recall"], curve["precision"], curve["confidence"], _PR_HOVER)
        for result, curve in zip(results, curves, strict=True)
    ]
    return figure(
        "Precision and recall, by confidence", _joined(results, curves), traces, *_PR_AXES
    )


def iou_chart(results: Sequence[Result]) -> Figure:
    """Draw the paper's kind of curve: scores against the IoU that a hit needs."""
    curves = [result.iou_curve() for result in results]
    hover = (
        "F2 %{y:.2f} at IoU %{x:.2f}<br>precision %{customdata[0]:.2f}, recall %{customdata[1]:.2f}"
    )
    traces = [
        _line(result, results, curve["iou"], curve["f2"], curve[["precision", "recall"]], hover)
        for result, curve in zip(results, curves, strict=True)
    ]
    axes = ({"title": "IoU threshold", **UNIT_AXIS}, {"title": "F2", **UNIT_AXIS})
    return figure("F2, by the overlap that a hit needs", _joined(results, curves), traces, *axes)


def threshold_chart(result: Result, threshold: float) -> Figure:
    """Draw one curve with a ring at a threshold. A point gives its confidence when clicked."""
    curve = result.confidence_curve()
    shown = curve if len(curve) <= _MOST_POINTS else _corners(curve)
    line = _line(
        result, [result], shown["recall"], shown["precision"], shown["confidence"], _PR_HOVER
    )
    mark = ring(curve[curve["confidence"] >= threshold], line["line"]["color"])
    return figure("Precision and recall, by confidence", curve, [line, mark], *_PR_AXES)


def ring(passed: pd.DataFrame, colour: str) -> dict[str, Any]:
    """Return the trace that marks the last of a curve's rows."""
    return {
        "x": passed["recall"][-1:],
        "y": passed["precision"][-1:],
        "mode": "markers",
        "marker": {"size": 15, "symbol": "circle-open", "color": colour, "line": {"width": 2.5}},
        "hoverinfo": "skip",
        "showlegend": False,
        "cliponaxis": False,
    }


def _corners(curve: pd.DataFrame) -> pd.DataFrame:
    """Between two hits a curve falls straight down, so the ends of each fall suffice."""
    recall = curve["recall"]
    return curve[(recall != recall.shift()) | (recall != recall.shift(-1))]


def _line(
    result: Result,
    among: Sequence[Result],
    x: pd.Series,
    y: pd.Series,
    extra: pd.Series | pd.DataFrame,
    hover: str,
) -> dict[str, Any]:
    several_layers = len({each.space.layer for each in among}) > 1
    dash = _DASHES[(result.space.layer - 1) % len(_DASHES)] if several_layers else "solid"
    if any(each.origin for each in among):
        dash = "dot" if result.origin else "solid"
    return {
        "x": x,
        "y": y,
        "customdata": extra.to_numpy(),
        "meta": result.name,
        "mode": "lines+markers",
        "line": {"color": result.colour, "width": 2, "dash": dash},
        "marker": {"size": 4 if len(x) < 60 and len(among) <= 7 else 1},
        "hovertemplate": f"<b>%{{meta}}</b><br>{hover}<extra></extra>",
    }


def _joined(results: Sequence[Result], curves: list[pd.DataFrame]) -> pd.DataFrame:
    return pd.concat(
        curve.assign(run=result.run.name, **result.key)
        for result, curve in zip(results, curves, strict=True)
    )
