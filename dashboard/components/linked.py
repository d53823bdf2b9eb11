"""Packing results for the linked view. Arrays travel as base64."""

import base64
from collections import ChainMap
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import numpy as np

from analysis import palette
from analysis.drilldown import pictures
from analysis.drilldown.colouring import COLOURINGS
from analysis.drilldown.result import MISS, Result
from analysis.files import digest
from analysis.projection.cache import Layout, Projection
from analysis.run import Run
from analysis.scoring import BOX_COLUMNS
from analysis.terms import TERMS
from analysis.variants import format_ratio
from dashboard.charts import Figure
from dashboard.charts.curves import confidence_chart, iou_chart
from dashboard.components import png
from flimcore import Array
from flimcore.layers import Grid

SPAN = np.iinfo(np.uint16).max
MOST_PANELS = 15

_MOST_COLUMNS = 7
_LONGEST_SIDE = 1024
# In columns: the score, separability, and the projection's quality.
_FACTS = (
    *("f2_50", "feature_neighbourhood_hit", "trustworthiness"),
    *("ap_50", "projection_neighbourhood_hit", "neighbour_recall"),
)


@dataclass(frozen=True)
class Panel:
    """A result, and the best layout of its pixels that is ready, if any is."""

    result: Result
    projection: Projection
    layout: Layout | None


def view_data(
    panels: Sequence[Panel], columns: int, colouring: str, channel: int
) -> dict[str, Any]:
    """Return all that the view needs to show results on one image."""
    results = tuple(replace(panel.result) for panel in panels)
    first, several_layers = results[0], len({result.space.layer for result in results}) > 1

    def pack(encoder: tuple[Run, str]) -> dict[Result, dict[str, Any]]:
        """An encoder's layers are packed together, so that they share one encoding."""
        own = [result for result in results if (result.run, result.space.variant) == encoder]
        return {result: _panel(result, colouring, channel) for result in own}

    with ThreadPoolExecutor(2) as pool:
        parts = ChainMap(*pool.map(pack, {(each.run, each.space.variant) for each in results}))
    packed = [parts[panel.result] | _layout(panel, several_layers) for panel in panels]
    keys = (("dot", packed[0]["legend"]), ("box", palette.OUTCOME_COLOURS))
    return {
        "scene": _scene(first.run, first.space.dataset, first.space.image),
        "charts": _charts(results),
        "panels": packed,
        "columns": min(columns, _MOST_COLUMNS),
        "legend": [
            {"label": label, "colour": colour, "shape": shape}
            for shape, colours in keys
            for label, colour in colours.items()
        ],
    }


# A result keeps the layers that it has made, so those that are keys are asked for none.
@lru_cache(32)
def _charts(results: tuple[Result, ...]) -> list[Figure]:
    return [confidence_chart(results), iou_chart(results)]


@lru_cache(8)
def _scene(run: Run, dataset: str, image: str) -> dict[str, Any]:
    entry = run.manifest.dataset(dataset).entry(image)
    step = -(-max(entry.height, entry.width) // _LONGEST_SIDE)
    picture, classes = (each(dataset, image)[::step, ::step] for each in (run.picture, run.classes))
    return {
        "id": digest(entry, picture.tobytes()),
        "caption": image,
        "width": entry.width,
        "height": entry.height,
        "grid": _grid(Grid(step), picture.shape),
        "picture": png(picture),
        "classes": _pack(classes, "i1"),
        "boxes": [{"box": box, "colour": "#ffffff", "dashed": True} for box in entry.boxes],
    }


@lru_cache(64)
def _panel(key: Result, colouring: str, channel: int) -> dict[str, Any]:
    """Pack what does not depend on the layout."""
    colours = COLOURINGS[colouring](replace(key), channel)
    coloured = {"colours": _pack(colours.colours, "u1"), "legend": colours.legend}
    return _findings(key) | coloured


@lru_cache(64)
def _findings(key: Result) -> dict[str, Any]:
    """Pack what depends on neither the layout nor the colouring."""
    result, space = replace(key), key.space
    layer = result.layer
    return {
        "id": result.name,
        "title": space.variant,
        "colour": result.colour,
        "grid": _grid(layer.grid, layer.features.shape),
        "saliency": _pack(pictures.levels(result.saliency), "u1"),
        "boxes": [
            {
                "box": [float(case[side]) for side in BOX_COLUMNS],
                "colour": palette.OUTCOME_COLOURS[case["kind"]],
                "dashed": case["kind"] == MISS,
            }
            for case in result.outcomes(image=space.image).to_dict("records")
        ],
    }


def _layout(panel: Panel, several_layers: bool) -> dict[str, Any]:
    result, layout = panel.result, panel.layout
    achieved = result.metrics["achieved_ratio"]
    notes = [result.origin] * bool(result.origin) + [f"layer {result.space.layer}"] * several_layers
    notes += (
        [f"{'at' if several_layers else 'achieved'} {format_ratio(achieved)}"] if achieved else []
    )
    values = result.metrics | (layout.measures if layout else {})
    status = (
        "projecting…"
        if layout is None
        else ""
        if panel.projection.quality == "final"
        else "preview"
    )
    return {
        "subtitle": ", ".join(notes),
        "status": status,
        "facts": [_fact(name, values) for name in _FACTS],
        "points": "" if layout is None else _pack(np.rint(SPAN * layout.in_square), "<u2"),
    }


def _fact(name: str, values: dict[str, Any]) -> dict[str, str]:
    term, value = TERMS[name], values.get(name, np.nan)
    known = not np.isnan(value)
    hint = f"{term.name}. {term.help}"
    if known and f"{name}_low" in values:
        hint += f" 95% interval: {values[f'{name}_low']:.2f} to {values[f'{name}_high']:.2f}."
    digits = 3 if name == "trustworthiness" else 2
    return {"label": term.short, "value": f"{value:.{digits}f}" if known else "–", "help": hint}


def _grid(grid: Grid, shape: tuple[int, ...]) -> dict[str, float]:
    return {"rows": shape[0], "columns": shape[1], "stride": grid.stride, "offset": grid.offset}


def _pack(values: Array, dtype: str) -> str:
    return base64.b64encode(values.astype(dtype).tobytes()).decode()
