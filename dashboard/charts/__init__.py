"""Plotly figures, each with the table that it shows. The browser gives them the theme's colours."""

import html
import json
import re
from typing import Any

import pandas as pd
from pydantic_core import to_json

from analysis.files import csv_text

type Figure = dict[str, Any]

UNIT_AXIS = {"range": [-0.02, 1.03], "dtick": 0.2}


def label(text: str) -> str:
    """Escape a user's name, since Plotly reads some HTML in labels."""
    return html.escape(text, quote=False)


def figure(
    title: str,
    table: pd.DataFrame,
    traces: list[dict[str, Any]],
    x: dict[str, Any],
    y: dict[str, Any],
    **layout: Any,
) -> Figure:
    """Return a figure in the dashboard's style. An axis may have a ``title``."""
    axes = {
        name: {"fixedrange": True, "zeroline": False, "automargin": True}
        | axis
        | {"title": {"text": axis.get("title", ""), "standoff": 6}}
        for name, axis in (("xaxis", x), ("yaxis", y))
    }
    style = {
        "font": {"size": 12},
        "margin": {"l": 4, "r": 4, "t": 4, "b": 4},
        "paper_bgcolor": "rgba(0,0,0,0)",
        "plot_bgcolor": "rgba(0,0,0,0)",
        "showlegend": False,
        "legend": {
            "orientation": "h",
            "x": 0,
            "y": 1,
            "yanchor": "bottom",
            "itemclick": False,
            "itemdoubleclick": False,
        },
        "hovermode": "closest",
        "hoverdistance": 40,
    }
    return {
        "title": title,
        "file": re.sub(r"\W+", "-", title.lower()).strip("-"),
        "csv": csv_text(table),
        # A browser's JSON has no NaN.
        "data": json.loads(
            to_json(traces, inf_nan_mode="null", fallback=lambda array: array.tolist())
        ),
        "layout": style | axes | layout,
    }
