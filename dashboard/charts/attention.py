"""The search for a target, and what a fusion has learned."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from analysis import palette
from analysis.methods.attention.fusions import Fusion
from analysis.methods.attention.scores import RULE_NAMES
from dashboard.charts import UNIT_AXIS, Figure, figure
from dashboard.charts.heat import heat_map

_MOST_LABELLED_COLUMNS = 12


def found_chart(curves: pd.DataFrame, colours: Mapping[str, str]) -> Figure:
    """Draw the share of targets found against the fixations, dotted for the strict rule."""
    traces = [
        {
            "x": rows["fixations"],
            "y": rows["found"],
            "name": fusion,
            "showlegend": rule == RULE_NAMES[""],
            "mode": "lines",
            "line": {
                "color": colours[str(fusion)],
                "dash": "solid" if rule == RULE_NAMES[""] else "dot",
            },
            "hovertemplate": f"<b>{fusion}</b>: %{{y:.0%}} within %{{x}}<br>{rule}<extra></extra>",
        }
        for (fusion, rule), rows in curves.groupby(["fusion", "rule"], sort=False)
    ]
    axes = ({"title": "Fixations", "dtick": 1}, {"title": "Share found", **UNIT_AXIS})
    return figure(
        "Targets found; dotted by the strict rule", curves, traces, *axes, showlegend=True
    )


def weight_map(title: str, table: pd.DataFrame) -> Figure:
    """Draw a table of weights, orange where they are positive and purple where negative."""
    cells = table.reset_index(names="row").melt("row", var_name="column")
    reach = cells["value"].abs().max() or 1
    text = cells["value"].map("{:.3f}".format) if table.shape[1] <= _MOST_LABELLED_COLUMNS else ""
    hover = "%{y}, %{x}: %{z:.3g}<extra></extra>"
    shown = cells.assign(text=text, answer=None)
    title = f"{title}, up to ±{reach:.2g}" if cells["value"].min() < 0 else title
    return heat_map(
        title, cells, shown, palette.DIVERGING, (-reach, reach), "", hovertemplate=hover
    )


def training_chart(fusion: Fusion, colour: str) -> Figure:
    """Draw the error on the training images as a fusion learned."""
    step, error = fusion.curve
    table = pd.DataFrame({"step": np.arange(len(fusion.errors)) + 1, "error": fusion.errors})
    trace = {"x": table["step"], "y": table["error"], "mode": "lines", "line": {"color": colour}}
    x = {"title": step, "type": "log" if len(table) > 100 else "linear"}
    return figure("Training curve", table, [trace], x, {"title": error, "rangemode": "tozero"})
