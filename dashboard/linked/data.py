"""Packing results for the linked view. Arrays travel as base64."""

import base64
import io
from collections.abc import Sequence
from typing import Any

import numpy as np
from PIL import Image

from analysis import palette
from analysis.files import digest
from analysis.results import Result
from analysis.variants import format_ratio
from dashboard.charts import confidence_chart, iou_chart, panel_id
from flimcore import Array
from flimcore.layers import Grid

_SPAN = np.iinfo(np.uint16).max


def view_data(results: Sequence[Result], layouts: Sequence[Array]) -> dict[str, Any]:
    """Return all that the view needs to show results on one image, a panel for each."""
    scene = _scene(results[0])
    estimated = " (estimated)" * scene["estimated"]
    keys = {f"object{estimated}": palette.OBJECT_COLOUR, "background": palette.BACKGROUND_COLOUR}
    return {
        "id": " | ".join(map(panel_id, results)),
        "scene": scene,
        "charts": [confidence_chart(results), iou_chart(results)],
        "panels": [_panel(*pair) for pair in zip(results, layouts, strict=True)],
        "columns": min(len(results), 7),
        "legend": [
            {"label": label, "colour": colour, "shape": shape}
            for shape, colours in (("dot", keys), ("box", palette.OUTCOME_COLOURS))
            for label, colour in colours.items()
        ],
    }


def _scene(result: Result) -> dict[str, Any]:
    space = result.space
    entry = result.run.manifest.dataset(space.dataset).entry(space.image)
    picture, classes = result.run.picture_and_classes(space.dataset, space.image)
    file = io.BytesIO()
    Image.fromarray(picture).save(file, "PNG", compress_level=1)
    return {
        "id": digest(entry, picture.tobytes()),
        "caption": space.image,
        "width": entry.width,
        "height": entry.height,
        "grid": _grid(Grid(), picture.shape),
        "picture": "data:image/png;base64," + base64.b64encode(file.getvalue()).decode(),
        "classes": _pack(classes, "i1"),
        "estimated": entry.truth_format != "masks",
        "classColours": [palette.UNKNOWN_COLOUR, palette.BACKGROUND_COLOUR, palette.OBJECT_COLOUR],
        "boxes": [{"box": box, "colour": "#ffffff", "dashed": True} for box in entry.boxes],
    }


def _panel(result: Result, layout: Array) -> dict[str, Any]:
    row, layer = result.metrics, result.layers[-1]
    achieved = row["achieved_ratio"]
    centred = layout - (layout.min(axis=0) + layout.max(axis=0)) / 2
    return {
        "id": panel_id(result),
        "title": row["variant"],
        "subtitle": f"achieved {format_ratio(achieved)}" if achieved else "",
        "colour": palette.ratio_colour(row["ratio"]),
        "status": "",
        "facts": [
            {"label": label, "value": f"{row[name]:.2f}", "help": ""}
            for name, label in (("f2_50", "F2"), ("ap_50", "AP"), ("mean_ap", "µAP"))
        ],
        "grid": _grid(layer.grid, layer.features.shape),
        "points": _pack(
            np.rint(_SPAN * (0.5 + centred / (np.ptp(centred) or 1))).clip(0, _SPAN), "<u2"
        ),
        "saliency": _pack(255 * result.saliency / (result.saliency.max() or 1), "u1"),
        "boxes": [
            {"box": box.tolist(), "colour": palette.OUTCOME_COLOURS[kind], "dashed": kind == "miss"}
            for kind, box in result.outcomes(result.space.image)
        ],
    }


def _grid(grid: Grid, shape: tuple[int, ...]) -> dict[str, float]:
    return {"rows": shape[0], "columns": shape[1], "stride": grid.stride, "offset": grid.offset}


def _pack(values: Array, dtype: str) -> str:
    return base64.b64encode(values.astype(dtype).tobytes()).decode()
