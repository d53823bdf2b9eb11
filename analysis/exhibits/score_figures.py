"""Figures 9 and 12 to 15: curves and scores over ratios and layers."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.ticker import MaxNLocator

from analysis import palette
from analysis.comparisons import MEAN
from analysis.drilldown.result import Result
from analysis.exhibits.draft import Draft
from analysis.exhibits.exhibit import Exhibit
from analysis.exhibits.lettering import LINE, text_width
from analysis.exhibits.manuscript import require
from analysis.exhibits.panels import CHARTS, Group, Key, Panels
from analysis.exhibits.style import INK, MUTED, symbol
from analysis.exhibits.tables import interval_note
from analysis.metrics import interpolated_curve
from analysis.scoring import where
from analysis.summary import layer_label, over_seeds, with_stages
from analysis.terms import SCORES, TERMS
from analysis.variants import format_ratio, ratio_value

_UNIT = {"ylim": (-0.02, 1.03), "yticks": [0, 0.5, 1], "xlim": (-0.02, 1.03), "xticks": [0, 0.5, 1]}
_CELL = 8.4


def curves(draft: Draft) -> Exhibit:
    """Figure 9: both kinds of curve, for each ratio's best layer."""
    draft.require_detections()
    groups, tables = [], []
    for dataset in draft.datasets:
        key, own = {}, []
        for row in where(draft.best, dataset=dataset.name).to_dict("records"):
            layer = f" ({layer_label(row['layer'], row['detached'])})" * bool(draft.ratios)
            key[row["ratio"] + layer] = draft.styles[row["ratio"]]
            result = draft.result(dataset, row["variant"], row["layer"])
            names = {name: row[name] for name in ("dataset", "ratio", "variant", "layer")}
            curve = _mean_curves(result, draft.seeds)
            own.append(pd.DataFrame(names, curve.index).join(curve))
        groups.append(Group(dataset.label, ["By confidence", "By overlap"], 1.25, key))
        tables.append(pd.concat(own, ignore_index=True))
    with draft.sheet(wide=len(groups) > 1) as sheet:
        stacked = len(groups) % 3 == 0 and sheet.width > 150
        panels = replace(CHARTS, ideal=38 if stacked else 26, most=50, stacked=stacked)
        for (left, right), table in zip(sheet.groups(groups, panels), tables, strict=True):
            for place, (ratio, rows) in enumerate(table.groupby("ratio", sort=False)):
                style, by_recall = draft.styles[str(ratio)], where(rows, curve="confidence")
                by_iou = where(rows, curve="iou")
                left.plot(
                    by_recall["recall"],
                    by_recall["precision"],
                    markevery=(4 * place + 2, 24),
                    **style,
                )
                right.plot(by_iou["iou"], by_iou["f2"], markevery=(place % 5, 5), **style)
            left.set(xlabel="Recall", ylabel="Precision", **_UNIT)
            right.set(xlabel="IoU threshold", ylabel="F2", **_UNIT)
            for panel in (left, right):
                panel.grid()
    best = "'s best layer, which stands in brackets" * bool(draft.ratios)
    caption = (
        f"Curves of each {draft.noun}{best}. "
        f"{draft.stage_note(both=False)}"
        "By confidence: the best precision at or past each recall, at IoU 0.5, so that "
        f"a curve's mean is its {SCORES['ap_50']}. By overlap: F2 against the IoU that a hit "
        "needs. "
        f"{f'Curves are means over {draft.seeds} seeds. ' * (draft.seeds > 1)}{draft.scored_on()}"
    )
    return Exhibit(caption, pd.concat(tables, ignore_index=True), sheet.figure)


def score_map(draft: Draft) -> Exhibit:
    """Figure 12: a score for each ratio and layer."""
    metric = draft.picks.metric
    draft.require_detections()
    staged = with_stages(draft.metrics).groupby(["dataset", "stage", "ratio"], sort=False)
    data = staged[["achieved_ratio", metric]].mean().assign(sd=staged[metric].std()).reset_index()
    require(len(data) > len(draft.datasets), "It needs two ratios, layers or attachments.")
    sides = {"stage": data["stage"].unique().tolist(), "ratio": draft.ratios}
    across, down = sorted(["ratio", "stage"], key=lambda side: len(sides[side]))
    labels = {"stage": "Layer", "ratio": "Object:background"}
    row_height = 1.2 + LINE * (1 + (draft.seeds > 1))
    height = max(row_height * len(sides[down]), 1 + text_width(labels[down], draft.picks.font))
    cell = max(_CELL, *(1 + text_width(name, draft.picks.font) for name in sides[across]))
    least = max(cell * len(sides[across]), 25)
    left = 5.5 + max(text_width(name, draft.picks.font) for name in sides[down])
    shades = LinearSegmentedColormap.from_list("score", palette.SEQUENTIAL)
    with draft.sheet(wide=len(draft.datasets) > 1) as sheet:
        require(least + left < sheet.width, "So many ratios and layers need a wider figure.")
        groups = [Group("", [dataset.label], height=height) for dataset in draft.datasets]
        panels = Panels(least, least, 1.6 * least, left=left, below=7.5, right=0.1)
        for (panel,), dataset in zip(sheet.groups(groups, panels), draft.datasets, strict=True):
            own = where(data, dataset=dataset.name)
            grid = own.pivot(index=down, columns=across, values=metric).loc[
                sides[down], sides[across]
            ]
            panel.pcolormesh(
                grid, cmap=shades, vmin=0, vmax=own[metric].max() or 1, ec="white", lw=0.8
            )
            for row in own.to_dict("records"):
                text = f"{row[metric]:.2f}" + ("" if pd.isna(row["sd"]) else f"\n±{row['sd']:.2f}")
                x, y = (sides[side].index(row[side]) + 0.5 for side in (across, down))
                panel.text(x, y + 0.03, text, ha="center", va="center", linespacing=1.05)
            for axis, side in ((panel.xaxis, across), (panel.yaxis, down)):
                axis.set_ticks(np.arange(len(sides[side])) + 0.5, sides[side])
                axis.set_label_text(labels[side])
            panel.tick_params(length=0)
            panel.spines[:].set_visible(False)
            panel.invert_yaxis()
    caption = (
        f"{TERMS[metric].name} for each ratio and layer"
        f"{f', as the mean ± sample sd over {draft.seeds} seeds' * (draft.seeds > 1)}. "
        f"{draft.stage_note()}Shading runs from 0 to each data set's best. " + draft.scored_on()
    )
    return Exhibit(caption, data, sheet.figure)


def detaching(draft: Draft) -> Exhibit:
    """Figure 13: detached minus attached, with intervals."""
    data = draft.detaching_effects[draft.detaching_effects["layer"] != MEAN]
    data = data.assign(ratio=data["variant"].map({v.name: v.ratio for v in draft.variants}))
    ratios, layers = data["ratio"].unique().tolist(), data["layer"].unique().tolist()
    reach = 1.08 * np.nanmax(np.abs(data[["difference", "low", "high"]].to_numpy()), initial=0.05)
    height = max(len(ratios) * (3 + 2 * len(layers)), 16)
    with draft.sheet(wide=len(draft.datasets) > 1) as sheet:
        groups = [Group("", [dataset.label], height=height) for dataset in draft.datasets]
        left = 2.5 + max(text_width(ratio, sheet.font) for ratio in ratios)
        panels = replace(CHARTS, least=40, ideal=40, left=left)
        for (panel,), dataset in zip(sheet.groups(groups, panels), draft.datasets, strict=True):
            panel.axvline(0, color=MUTED, linewidth=0.5)
            for row in where(data, dataset=dataset.name).to_dict("records"):
                place, colour = layers.index(row["layer"]), palette.ratio_colour(row["ratio"])
                y = ratios.index(row["ratio"]) + (place - (len(layers) - 1) / 2) / (
                    len(layers) + 1.2
                )
                panel.plot([row["low"], row["high"]], [y, y], color=colour)
                panel.plot(row["difference"], y, color=colour, marker=symbol(place))
            panel.set_yticks(range(len(ratios)), ratios)
            label = f"Detached − attached {SCORES[draft.picks.metric]}"
            panel.set(xlim=(-reach, reach), ylim=(len(ratios) - 0.5, -0.5), xlabel=label)
            panel.xaxis.set_major_locator(MaxNLocator(4, symmetric=True, steps=[1, 2, 5]))
        sheet.key(_layer_key(layers))
    caption = (
        f"What detaching adds to {TERMS[draft.picks.metric].name}, for each ratio and layer. Right "
        f"of the line, kernels from the disks beat kernels from the scribbles. "
        + interval_note(draft, data)
    )
    return Exhibit(caption, data, sheet.figure)


def achieved_ratios(draft: Draft) -> Exhibit:
    """Figure 15: the ratio achieved at each layer, against the one asked for."""
    require(len(draft.ratios) > 1, "It needs two ratios or more.")
    data = over_seeds(draft.metrics, "achieved_ratio").dropna(subset="ratio")
    data = data.drop_duplicates(["dataset", "ratio", "layer"])
    data = data[["dataset", "ratio", "layer", "achieved_ratio", "sd"]]
    data = data.assign(requested_ratio=[float(ratio_value(text)) for text in data["ratio"]])
    values = np.log10(data[["requested_ratio", "achieved_ratio"]].to_numpy())
    low, high = values.min() - 0.2, values.max() + 0.2
    with draft.sheet(wide=len(draft.datasets) > 1) as sheet:
        groups = [Group("", [dataset.label], 1.1) for dataset in draft.datasets]
        panels = replace(CHARTS, ideal=34, most=55, left=13.5, right=2.5)
        for (panel,), dataset in zip(sheet.groups(groups, panels), draft.datasets, strict=True):
            panel.plot([low, high], [low, high], color=MUTED, linewidth=0.5, linestyle="--")
            own = where(data, dataset=dataset.name)
            for place, (_, rows) in enumerate(own.groupby("layer")):
                x, y = np.log10(rows[["requested_ratio", "achieved_ratio"]].to_numpy().T)
                panel.plot(x, y, color=MUTED, linewidth=0.4)
                colours = [palette.ratio_colour(ratio) for ratio in rows["ratio"]]
                panel.scatter(x, y, 14, colours, marker=symbol(place), lw=0.3, ec="white", zorder=3)
            _ratio_axes(panel, low, high)
        sheet.key(
            {
                **_layer_key(draft.layers),
                "as asked": {"color": MUTED, "linewidth": 0.5, "linestyle": "--"},
            }
        )
    caption = (
        "The object:background ratio achieved on each layer's input grid, against the one asked "
        f"for{f', as the mean over {draft.seeds} seeds' * (draft.seeds > 1)}. "
    ) + (
        "Weights meet any ratio exactly."
        if draft.run.manifest.flim.weighted
        else "Scribbles stop when they run out of room, and a pooled cell counts once."
    )
    return Exhibit(caption, data, sheet.figure)


def _mean_curves(result: Result, seeds: int) -> pd.DataFrame:
    results = [replace(result, space=replace(result.space, seed=seed)) for seed in range(seeds)]
    kinds = {
        "confidence": [interpolated_curve(r.detections, r.metrics["objects"]) for r in results],
        "iou": [r.iou_curve() for r in results],
    }
    means = {kind: pd.concat(own).groupby(level=0).mean() for kind, own in kinds.items()}
    return pd.concat(means, names=["curve", None]).droplevel(1).reset_index()


def _layer_key(layers: Sequence[Any]) -> Key:
    style = {"color": INK, "linestyle": ""}
    return {f"layer {n}": style | {"marker": symbol(place)} for place, n in enumerate(layers)}


def _ratio_axes(panel: Axes, low: float, high: float) -> None:
    """Label axes of logarithms with ratios, at round ones that are far enough apart."""
    for series in ([2, 4], [3, 10], [10, 100], [100, 10**4], [10**4]):
        if high - low < 4.4 * np.log10(series[0]):
            break
    ticks = np.log10([1, *series, *(1 / n for n in series)])
    ticks = np.sort(ticks[(low <= ticks) & (ticks <= high)])
    for axis in (panel.xaxis, panel.yaxis):
        axis.set_ticks(ticks, [format_ratio(10**tick) for tick in ticks])
    panel.set(xlim=(low, high), ylim=(low, high), xlabel="Asked for", ylabel="Achieved")
