"""Charts of a selection, and of the markers' patches."""

import pandas as pd

from analysis import palette
from analysis.drilldown.patches import PatchCloud
from dashboard.charts import Figure, figure

_COLOURS = {palette.CLASS_NAMES[label]: colour for label, colour in palette.CLASS_COLOURS.items()}


def mix_chart(mix: pd.DataFrame) -> Figure:
    """Draw each class's share of a selection."""
    trace = {
        "type": "bar",
        "orientation": "h",
        "x": mix["share_of_selection"],
        "y": [
            f"{name} {share:.0%} "
            for name, share in zip(mix["class"], mix["share_of_selection"], strict=True)
        ],
        "marker": {"color": mix["class"].map(_COLOURS)},
        "customdata": mix[["pixels", "share_of_class"]].to_numpy(),
        "hovertemplate": "%{customdata[0]:,} pixels, %{customdata[1]:.0%} of all<extra></extra>",
    }
    x = {"range": [0, 1.02], "tickformat": ".0%", "dtick": 0.5}
    return figure("Class mix", mix, [trace], x, {"autorange": "reversed"})


def contrast_chart(contrasts: pd.DataFrame) -> Figure:
    """Draw how each channel sets a selection apart. A bar gives its channel when clicked."""
    low, _, high = palette.DIVERGING
    trace = {
        "type": "bar",
        "x": contrasts["channel"],
        "y": contrasts["contrast"],
        "customdata": contrasts["channel"],
        "marker": {"color": [high if value > 0 else low for value in contrasts["contrast"]]},
        "hovertemplate": "channel %{x}: %{y:+.2f} deviations<extra></extra>",
    }
    x, y = {"title": "Channel", "type": "category"}, {"title": "Deviations from the rest"}
    return figure("The channels that set the selection apart", contrasts, [trace], x, y)


def patch_chart(name: str, cloud: PatchCloud) -> Figure:
    """Draw patches about the origin, on equal axes so that angles are true."""
    traces = [
        {
            "x": points["x"],
            "y": points["y"],
            "mode": "markers",
            "marker": {"color": _COLOURS[str(kind)], "size": 4, "opacity": 0.6},
            "hoverinfo": "skip",
        }
        for kind, points in cloud.points.groupby("class")
    ]
    axis = {"rangemode": "tozero", "zeroline": True, "showgrid": False, "showline": False}
    angle = "" if pd.isna(cloud.angle) else f": classes {cloud.angle:.0f}° apart"
    return figure(name + angle, cloud.points, traces, axis, axis | {"scaleanchor": "x"})
