"""A grid of coloured cells."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from dashboard.charts import Figure, figure


def heat_map(
    title: str,
    table: pd.DataFrame,
    cells: pd.DataFrame,
    colours: Sequence[str],
    span: tuple[float, float],
    across: str,
    **options: Any,
) -> Figure:
    """Draw ``cells`` by ``row`` and ``column``: ``value``, ``text``, and a click's ``answer``."""

    def grid(name: str) -> pd.DataFrame:
        table = cells.pivot(index="row", columns="column", values=name)
        return table.reindex(index=cells["row"].unique(), columns=cells["column"].unique())

    trace = {
        "type": "heatmap",
        "x": list(grid("value").columns),
        "y": list(grid("value").index),
        "z": grid("value").to_numpy(),
        "text": grid("text").to_numpy(),
        "customdata": grid("answer").to_numpy(),
        "texttemplate": "%{text}",
        "textfont": {"size": 12, "color": "#10201e"},
        "colorscale": list(zip(np.linspace(0, 1, len(colours)).tolist(), colours, strict=True)),
        "zmin": span[0],
        "zmax": span[1],
        "showscale": False,
        "xgap": 3,
        "ygap": 3,
    }
    axis = {"type": "category", "showgrid": False, "showline": False, "ticks": ""}
    x, y = axis | {"title": across}, axis | {"autorange": "reversed"}
    return figure(title, table, [trace | options], x, y)
