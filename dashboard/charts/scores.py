"""Scores over ratios and layers."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import pandas as pd

from analysis import palette
from analysis.settings import Settings
from analysis.summary import best_layers, detaching_gains, layer_label, over_seeds
from analysis.terms import TERMS
from analysis.variants import Variant, format_ratio, tidy_ratios
from dashboard.charts import Figure, figure, label
from dashboard.charts.heat import heat_map

_SYMBOLS = ("circle", "square", "diamond", "triangle-up", "cross", "x")
_DASHES = ("solid", "dash", "dot", "dashdot", "longdash", "longdashdot")


def score_map(
    metrics: pd.DataFrame, variants: Sequence[Variant], metric: str, name: str, axis: str
) -> Figure:
    """Draw a metric by ratio and layer. A cell gives its variant and layer when clicked."""
    means = over_seeds(metrics, metric)
    columns = {variant.name: variant.column for variant in variants}
    table = means[means["variant"].isin(list(columns))]
    rows = table.to_dict("records")
    cells = pd.DataFrame(
        {
            "row": "Layer " + table["layer"].astype(str),
            "column": table["variant"].map(columns),
            "value": table[metric],
            "text": [f"<b>{_score(row, metric)}</b><br>{_achieved(row)}" for row in rows],
            "answer": [[row["variant"], row["layer"]] for row in rows],
        }
    )
    hover = "%{customdata[0]}, layer %{customdata[1]}<br>%{text}<extra></extra>"
    return heat_map(
        f"{name}: {TERMS[metric].name}".removeprefix(": "),
        table[["dataset", "variant", "layer", "achieved_ratio", metric, "sd", "seeds", "objects"]],
        cells,
        _colours_for(metric),
        (0, means[metric].max() or 1),
        axis,
        hovertemplate=hover,
    )


def decoder_map(metrics: pd.DataFrame, metric: str) -> Figure:
    """Draw each decoder's best score by ratio. A cell gives its variant, layer and decoder."""
    best = best_layers(metrics, metric)
    rows = best.to_dict("records")
    cells = best.assign(
        row=best["decoder"],
        column=best["ratio"],
        value=best[metric],
        text=[
            f"<b>{_score(r, metric)}</b> ({layer_label(r['layer'], r['detached'])})" for r in rows
        ],
        answer=best[["variant", "layer", "decoder"]].apply(list, axis=1),
    )
    return heat_map(
        f"Each decoder at its best layer: {TERMS[metric].name}",
        best[["dataset", "decoder", "variant", "layer", metric, "sd", "seeds", "objects"]],
        cells,
        _colours_for(metric),
        (0, best[metric].max() or 1),
        Settings.axis,
        hovertemplate="%{y}, %{customdata[0]}, layer %{customdata[1]}<extra></extra>",
    )


def detaching_map(metrics: pd.DataFrame, metric: str) -> Figure | None:
    """Draw what detaching adds to a metric, if the run has both attachments."""
    gains = detaching_gains(metrics, metric)
    if gains.empty:
        return None
    texts = [_score(row, "gain", "+") for row in gains.to_dict("records")]
    rows = "Layer " + gains["layer"].astype(str)
    cells = gains.assign(
        row=rows, column=gains["ratio"], value=gains["gain"], text=texts, answer=None
    )
    reach = max(gains["gain"].abs().max(), 0.1)
    title = f"Detached minus attached: {TERMS[metric].name}"
    return heat_map(
        title, gains, cells, palette.DIVERGING, (-reach, reach), Settings.axis, hoverinfo="skip"
    )


def trend_chart(studies: Mapping[str, pd.DataFrame], metric: str) -> Figure:
    """Draw each study's best score for each ratio, with its deviation over seeds."""
    tables, traces = [], []
    for place, (title, metrics) in enumerate(studies.items()):
        best = best_layers(metrics.dropna(subset="ratio"), metric)
        tables.append(
            best[["dataset", "ratio", "variant", "layer", metric, "sd"]].assign(run=title)
        )
        traces.append(
            {
                "x": best["ratio"],
                "y": best[metric],
                "name": label(title),
                "error_y": {
                    "array": best["sd"].fillna(0),
                    "color": palette.UNKNOWN_COLOUR,
                    "width": 0,
                },
                "mode": "lines+markers",
                "line": {"color": palette.UNKNOWN_COLOUR, "width": 1.5, "dash": _DASHES[place % 6]},
                "marker": {
                    "color": [palette.ratio_colour(ratio) for ratio in best["ratio"]],
                    "symbol": _SYMBOLS[place % 6],
                    "size": 11,
                },
                "text": best["variant"] + ", layer " + best["layer"].astype(str),
                "hovertemplate": "%{text}: %{y:.3f}<extra></extra>",
                "cliponaxis": False,
            }
        )
    table = pd.concat(tables)
    x = {
        "title": Settings.axis,
        "type": "category",
        "categoryarray": tidy_ratios(table["ratio"].tolist()),
    }
    y = {"title": TERMS[metric].name, "rangemode": "tozero"}
    return figure("Each ratio at its best layer", table, traces, x, y, showlegend=len(traces) > 1)


def _colours_for(metric: str) -> Sequence[str]:
    return palette.SEQUENTIAL[::-1] if metric == "mae" else palette.SEQUENTIAL


def _score(row: Mapping[Hashable, Any], name: str, sign: str = "") -> str:
    return f"{row[name]:{sign}z.2f}" + ("" if pd.isna(row["sd"]) else f" ± {row['sd']:.2f}")


def _achieved(row: Mapping[Hashable, Any]) -> str:
    return "" if pd.isna(row["achieved_ratio"]) else f"at {format_ratio(row['achieved_ratio'])}"
