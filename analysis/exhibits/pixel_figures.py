"""Figures 8, 10 and 11, and the Compare view: what encoders make of one image."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from analysis.drilldown.colouring import COLOURINGS
from analysis.drilldown.result import HIT, Result
from analysis.drilldown.selection import Selection
from analysis.exhibits.draft import Draft
from analysis.exhibits.exhibit import Exhibit
from analysis.exhibits.manuscript import require
from analysis.exhibits.marks import OUTCOMES, TRUE_BOX, dot_key, outline
from analysis.exhibits.panels import PICTURES, Group
from analysis.exhibits.picks import read_picks
from analysis.exhibits.rasters import density, dots
from analysis.scoring import BOX_COLUMNS, where
from analysis.summary import layer_label
from analysis.terms import PROJECTIONS, SCORES
from analysis.variants import detachments, format_ratio

# The left, top and side of what a panel shows, where the points fill the unit square.
_WHOLE_VIEW = (-0.04, -0.04, 1.08)
_PAPER_PAIR = ["10:1", "1:10"]
_MEASURES = ("feature_neighbourhood_hit", "trustworthiness", "continuity", "neighbour_recall")


def detections(draft: Draft) -> Exhibit:
    """Figure 8: one image's boxes at two ratios, or by each variant of another method."""
    require(len(draft.rivals) > 1, f"It needs two {draft.noun}s or more.")
    draft.require_detections()
    ends = [draft.ratios[0], draft.ratios[-1]] if draft.ratios else draft.rivals
    ratios = _PAPER_PAIR if set(_PAPER_PAIR) <= set(draft.ratios) else ends
    results = [
        [draft.best_result(dataset, ratio) for ratio in ratios] for dataset in draft.datasets
    ]
    groups = [
        Group(
            d.label,
            [
                r + f", layer {_stage(each)}" * bool(draft.ratios)
                for r, each in zip(ratios, own, strict=True)
            ],
            own[0].entry.width / own[0].entry.height,
        )
        for d, own in zip(draft.datasets, results, strict=True)
    ]
    tables = []
    with draft.sheet(wide=len(groups) * len(ratios) > 2) as sheet:
        for axes, own in zip(sheet.groups(groups, PICTURES), results, strict=True):
            for panel, result in zip(axes, own, strict=True):
                sheet.picture(panel, result.picture)
                outcomes = result.outcomes(image=result.space.image)
                for case in outcomes.to_dict("records"):
                    if case["kind"] == HIT:
                        outline(panel, result.entry.boxes[case["object"]], TRUE_BOX)
                    outline(panel, [case[side] for side in BOX_COLUMNS], OUTCOMES[case["kind"]])
                tables.append(pd.DataFrame(result.key, outcomes.index).join(outcomes))
        sheet.key({**OUTCOMES, "true box of a hit": TRUE_BOX})
    which = f"at {ratios[0]} and at {ratios[1]}, each at its best layer"
    caption = (
        f"Detections {which if draft.ratios else f'of each {draft.noun}'}. "
        f"{draft.stage_note(both=False)}A hit overlaps a true box by an IoU of 0.5 or more. "
        f"{draft.shown()}"
    )
    return Exhibit(caption, pd.concat(tables, ignore_index=True), sheet.figure)


def projections_by_ratio(draft: Draft) -> Exhibit:
    """Figure 10: an image's pixels at each ratio, at the best result's layer and attachment."""
    require(len(draft.columns("detached")) > 1 or len(draft.layers) == 1, "It has one ratio only.")
    rows = {}
    for dataset in draft.datasets:
        best = draft.best_result(dataset)
        variants = draft.columns(best.attachment)
        results = [draft.result(dataset, variant.name, best.space.layer) for variant in variants]
        kinds = detachments(variants)
        kind = "".join(", detached" if each else ", attached" for each in kinds)
        titles = [variant.column for variant in variants]
        rows[f"{dataset.label}: layer {best.space.layer}{kind}"] = dict(
            zip(titles, results, strict=True)
        )
    about = "at each ratio, at the layer of the best result"
    return _grid(draft, rows, about if draft.ratios else f"for each {draft.noun}")


def projections_by_layer(draft: Draft) -> Exhibit:
    """Figure 11: an image's pixels at each layer of the best encoder."""
    require(len(draft.layers) > 1, "It needs two layers or more.")
    rows = {
        f"{dataset.label}: {draft.best_result(dataset).space.variant}": {
            f"Layer {layer}": draft.best_result(dataset, layer=layer) for layer in draft.layers
        }
        for dataset in draft.datasets
    }
    return _grid(draft, rows, "at each layer of the best encoder")


def compare_figure(
    results: Sequence[Result],
    method: str = "tsne",
    colouring: str = "truth",
    channel: int = 0,
    selection: Selection | None = None,
    view: Sequence[float] | None = None,
) -> Exhibit:
    """Draw the dashboard's Compare view: results on one image, at one seed."""
    first, space = results[0], results[0].space
    picks = {"datasets": space.dataset, "images": space.image, "seed": space.seed}
    draft = Draft(first.run, read_picks(picks | {"decoder": first.decoder, "method": method}))
    label = draft.datasets[0].label
    rows: dict[str, dict[str, Result]] = defaultdict(dict)
    by_layer = len(results) > 1 and len({result.space.variant for result in results}) == 1
    for result in results:
        variant, layer = result.space.variant, result.space.layer
        shared, own = (variant, f"Layer {layer}") if by_layer else (f"layer {layer}", variant)
        rows[f"{result.origin or label}: {shared}"][own] = result
    return _grid(draft, rows, "side by side", colouring, channel, selection, view or _WHOLE_VIEW)


def _grid(
    draft: Draft,
    rows: Mapping[str, Mapping[str, Result]],
    about: str,
    colouring: str = "truth",
    channel: int = 0,
    selection: Selection | None = None,
    view: Sequence[float] = _WHOLE_VIEW,
) -> Exhibit:
    """Draw the projections of results, given by heading and title."""
    results = [result for row in rows.values() for result in row.values()]
    layouts = draft.layouts(results)
    records = {result: _record(result) for result in results}
    groups = [
        Group(heading, [_title(title, records[result]) for title, result in row.items()])
        for heading, row in rows.items()
    ]
    legend: dict[str, str] = {}
    with draft.sheet(wide=max(map(len, rows.values())) > 3) as sheet:
        panels = [panel for axes in sheet.groups(groups, PICTURES) for panel in axes]
        for panel, result, layout in zip(panels, results, layouts, strict=True):
            shades = COLOURINGS[colouring](result, channel)
            colours, front = (
                shades.colours,
                np.broadcast_to(shades.notable, shades.colours.shape[:2]),
            )
            if selection:
                front = selection.on(result.layer)
                colours = np.where(front[..., None], colours, 205)
            points = (layout.in_square - view[:2]) / view[2]
            side = dots(sheet.width_of(panel))
            sheet.picture(
                panel, density(points, colours.reshape(-1, 3), front.ravel(), side, 1 / view[2])
            )
            records[result] |= {name: layout.measures[name] for name in ("cells", *_MEASURES)}
            legend = {n: c for n, c in shades.legend.items() if n not in legend} | legend
        sheet.key({**dot_key(legend), **dot_key({"not selected": "#cdcdcd"} if selection else {})})
    data = pd.DataFrame(records.values())
    shade = f"channel {channel}" if colouring == "channel" else colouring
    among, ratios = len(results[0].among), data["achieved_ratio"].notna().any()
    scored = f"the {among} images that both runs score" if among else "all scored images"
    means = f", as means over {draft.seeds} seeds" * (draft.seeds > 1 and not among)
    caption = (
        f"{PROJECTIONS[draft.picks.method]} projections of one image's pixels {about}. Each point "
        f"is a cell of the layer, coloured by {shade}, and opacity grows where points overlap. "
        f"Above each panel {'stand the ratio achieved and' if ratios else 'stands'} the "
        f"{SCORES['f2_50']} over {scored}{means}. Trustworthiness is "
        f"at least {np.floor(1000 * data['trustworthiness'].min()) / 1000:.3f}. "
        f"{'The view is zoomed in. ' * (view[2] < _WHOLE_VIEW[2])}{draft.shown()}"
    )
    return Exhibit(caption, data, sheet.figure)


def _stage(result: Result) -> str:
    return layer_label(result.space.layer, result.metrics["detached"])


def _record(result: Result) -> dict[str, Any]:
    """Return a panel's means over the seeds. Beside another run, only one seed's images count."""
    key = {name: value for name, value in result.key.items() if name != "seed"}
    rows = pd.DataFrame([result.metrics]) if result.among else where(result.run.metrics, **key)
    return vars(result.space) | {name: rows[name].mean() for name in ("achieved_ratio", "f2_50")}


def _title(title: str, record: Mapping[str, Any]) -> str:
    achieved = record["achieved_ratio"]
    ratio = "" if pd.isna(achieved) else f"at\u00a0{format_ratio(achieved)}, "
    return f"{title}\n{ratio}F2\u00a0{record['f2_50']:.2f}"
