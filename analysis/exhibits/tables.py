"""The paper's three tables, two of paired differences, and one of decoders."""

from collections.abc import Callable, Hashable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from analysis.comparisons import HIGHER, LEAST_UNITS, LOWER, MEAN, TOO_FEW_UNITS
from analysis.crossvalidation import FOLDS, cross_validated
from analysis.exhibits.draft import Draft
from analysis.exhibits.exhibit import Exhibit
from analysis.exhibits.manuscript import require
from analysis.exhibits.typesetting import BEST, SECOND, Cell, Table
from analysis.findings import Row
from analysis.scoring import where
from analysis.summary import best_decodings, layer_label, over_seeds, with_stages
from analysis.terms import SCORES, TERMS
from analysis.variants import format_ratio
from analysis.words import count, listing

_MARKS = "The best value of each score in a data set is bold, and the second underlined."


def best_layer_table(draft: Draft) -> Exhibit:
    """Table 1: each ratio at its best layer."""
    key = ["dataset", "variant", "layer"]
    data = draft.best[["dataset", "ratio", "achieved_ratio", "variant", "layer", "detached"]]
    data = _with_scores(data, draft.metrics, key)
    held_out = pd.concat(
        cross_validated(draft.run, draft.of(d)).assign(dataset=d.name) for d in draft.datasets
    )
    data = _marked(data.merge(held_out, how="left", on=["dataset", "ratio"]))

    def cells(row: Row) -> list[Cell]:
        value = row["achieved_ratio"]
        achieved = "" if np.isnan(value) else format_ratio(value)
        texts = (row["ratio"], achieved, layer_label(row["layer"], row["detached"]))
        names = ["f2_50", "cross_validated", *list(SCORES)[1:]]
        return [*map(Cell, texts), *(_score(row, name) for name in names)]

    first, *rest = SCORES.values()
    headings = ["Ratio", "Achieved", "Layer", first, "Cross-val.", *rest]
    caption = (
        "The best layer for each object:background ratio, with the ratio achieved at that layer. "
        f"{draft.stage_note(both=False)}Layers were picked by {first} on the scored images, which "
        f"flatters them. The cross-validated {first} picks each fold's layer on the other folds "
        f"(up to {FOLDS}, by {unit_name(draft)}). {_spread_note(draft)}{draft.scored_on()} {_MARKS}"
    )
    return Exhibit(caption, data, table=_table(draft, data, headings, cells))


def variant_table(draft: Draft) -> Exhibit:
    """The scores of each variant, for a method with one scored layer."""
    key = ["dataset", "variant", "layer"]
    data = _marked(_with_scores(draft.best[key], draft.metrics, key))

    def cells(row: Row) -> list[Cell]:
        return [Cell(row["variant"]), *(_score(row, name) for name in SCORES)]

    headings = [draft.noun.capitalize(), *SCORES.values()]
    caption = f"The boxes of each {draft.noun}. {_spread_note(draft)}{draft.scored_on()} {_MARKS}"
    return Exhibit(caption, data, table=_table(draft, data, headings, cells))


def layer_table(draft: Draft) -> Exhibit:
    """Table 2: each layer, over the ratios."""
    require(len(draft.ratios) > 1, "It needs two ratios or more.")
    about = f"Each layer's mean ± population sd over the ratios {listing(draft.ratios)}"
    return _spread_table(draft, with_stages(draft.metrics), "stage", "ratio", about)


def ratio_table(draft: Draft) -> Exhibit:
    """Table 3: each ratio, over the first two layers, or over those picked."""
    layers = draft.layers if draft.picks.layers else draft.layers[:2]
    staged = with_stages(draft.metrics[draft.metrics["layer"].isin(layers)])
    stages = staged["stage"].unique().tolist()
    require(len(stages) > 1, "It needs two layers, or both attachments.")
    about = f"Each ratio's mean ± population sd over layers {listing(stages)}"
    return _spread_table(draft, staged, "ratio", "stage", about)


def ratio_effect_table(draft: Draft) -> Exhibit:
    """Table 4: whether each encoder differs from 1:1."""
    about = "Each encoder's {metric} minus that of 1:1, at the same layer."
    return _effect_table(draft, draft.ratio_effects, about)


def detaching_effect_table(draft: Draft) -> Exhibit:
    """Table 5: whether detaching makes a difference."""
    about = (
        "Each detached encoder's {metric} minus the attached one's, at the same ratio and layer."
    )
    return _effect_table(draft, draft.detaching_effects, about)


def decoder_table(draft: Draft) -> Exhibit:
    """Table 6: each decoder at its best encoder and layer."""
    require(len(draft.run.manifest.settings.decoders) > 1, "It needs two decoders or more.")
    key = ["dataset", "decoder", "variant", "layer"]
    data = best_decodings(draft.all_decoders)[[*key, "empty_images", "false_alarms_on_empty"]]
    data = _marked(_with_scores(data, draft.all_decoders, key))
    some_empty = bool(data["empty_images"].any())

    def cells(row: Row) -> list[Cell]:
        alarms = (
            f"{row['false_alarms_on_empty'] / row['empty_images']:.2f}"
            if row["empty_images"]
            else "–"
        )
        texts = (row["decoder"], row["variant"], str(row["layer"]))
        return [
            *map(Cell, texts),
            *(_score(row, name) for name in SCORES),
            *[Cell(alarms)] * some_empty,
        ]

    headings = ["Decoder", "Encoder", "Layer", *SCORES.values(), *["Alarms"] * some_empty]
    caption = (
        f"Each decoder at its best encoder and layer. They were picked by {SCORES['f2_50']} on the "
        "scored images, which flatters them. "
        + "Alarms are the boxes in an image that has no object, on average. " * some_empty
        + f"{_spread_note(draft)}{_MARKS}"
    )
    return Exhibit(caption, data, table=_table(draft, data, headings, cells))


def unit_name(draft: Draft) -> str:
    """Name what is resampled."""
    has_patients = {any(entry.patient for entry in d.images) for d in draft.datasets}
    if len(has_patients) > 1:
        return "patient, or else image"
    return "patient" if True in has_patients else "image"


def interval_note(draft: Draft, effects: pd.DataFrame) -> str:
    """Say, for a caption, what the intervals cover, if there are any."""
    if effects["p"].isna().all():
        return ""
    covered = f"{draft.seeds} seeds and the" if draft.seeds > 1 else "the"
    return (
        f"The 95% intervals are paired, and cover the variation of {covered} scored images, "
        f"resampled by {unit_name(draft)}. "
        + "With one seed they hold for these markers only. "
        * (draft.seeds == 1)
    )


def _with_scores(data: pd.DataFrame, metrics: pd.DataFrame, key: list[str]) -> pd.DataFrame:
    """Add each score's mean and deviation over the seeds."""
    for score in SCORES:
        means = over_seeds(metrics, score).rename(columns={"sd": f"{score}_sd"})
        data = data.merge(means[[*key, score, f"{score}_sd"]])
    return data


def _spread_note(draft: Draft) -> str:
    return f"Values are the mean ± sample sd over {draft.seeds} seeds. " * (draft.seeds > 1)


def _spread_table(draft: Draft, staged: pd.DataFrame, rows: str, over: str, about: str) -> Exhibit:
    draft.require_detections()
    key, scores = ["dataset", rows], list(SCORES)

    def means(*by: str) -> pd.api.typing.DataFrameGroupBy[Any, Any]:
        return staged.groupby([*key, *by], sort=False)[scores].mean().groupby(key, sort=False)

    spread = means(over)
    data = spread.mean().join(spread.std(ddof=0).add_suffix("_sd"))
    data = _marked(data.join(means("seed").std().add_suffix("_seed_sd")).reset_index())
    several = draft.seeds > 1

    def cells(row: Row) -> list[Cell]:
        seeds = [Cell(f"{row['f2_50_seed_sd']:.2f}")] * several
        return [Cell(row[rows]), *(_score(row, score) for score in SCORES), *seeds]

    headings = ["Layer" if rows == "stage" else "Ratio", *SCORES.values(), *["Seed sd"] * several]
    seeds = (
        f"Scores are first averaged over {draft.seeds} seeds; the last column is the sample sd "
        f"of the row's mean {SCORES['f2_50']} over the seeds. "
    )
    caption = f"{about}. {draft.stage_note()}{seeds * several}{draft.scored_on()} {_MARKS}"
    return Exhibit(caption, data, table=_table(draft, data, headings, cells))


def _effect_table(draft: Draft, data: pd.DataFrame, about: str) -> Exhibit:
    layers = ["Their mean" if n == MEAN else f"Layer {n}" for n in data["layer"].unique()]

    def lines(variant: str, rows: list[dict[Hashable, Any]]) -> list[list[Cell]]:
        """Past four columns, intervals fit the page only below their values."""
        texts = [_effect(row) for row in rows]
        parts = (
            zip(*texts, strict=True) if len(layers) > 4 else [[" ".join(t).strip() for t in texts]]
        )
        marks = [BEST * (row["verdict"] in (HIGHER, LOWER)) for row in rows]
        return [
            [Cell(variant * (n == 0)), *map(Cell, part, marks, strict=True)]
            for n, part in enumerate(parts)
            if any(part)
        ]

    blocks = {
        dataset.label: [
            line
            for variant, rows in where(data, dataset=dataset.name).groupby("variant", sort=False)
            for line in lines(str(variant), rows.to_dict("records"))
        ]
        for dataset in draft.datasets
    }
    last = where(data, layer=data["layer"].iloc[-1])
    findings = [_finding(d.label, where(last, dataset=d.name)) for d in draft.datasets]
    marks = (
        "Bold intervals exclude 0, and starred ones stay significant at a false discovery rate of "
        "5% within their data set. "
    ) * bool(data["p"].notna().any())
    caption = (
        f"{about.format(metric=TERMS[draft.picks.metric].name)} {interval_note(draft, data)}{marks}"
        f"{'Averaged over the layers' if len(layers) > 1 else 'In sum'}: {'; '.join(findings)}."
    )
    return Exhibit(caption, data, table=Table(["Encoder", *layers], blocks))


def _effect(row: Row) -> tuple[str, str]:
    """Write a difference and its interval. An end near 0 keeps its sign, which is the verdict."""
    value = "*" * bool(row["q"] < 0.05) + f"{row['difference']:+z.2f}"
    interval = "[{:.2f}, {:.2f}]".format(*(round(row[end], 9) + 0 for end in ("low", "high")))
    return value.replace("-", "−"), interval.replace("-", "−") * (row["verdict"] != TOO_FEW_UNITS)


def _finding(label: str, rows: pd.DataFrame) -> str:
    if (rows["verdict"] == TOO_FEW_UNITS).all():
        units = count(rows["units"].iloc[0], "independent case")
        return f"{label} has {units} with an object, and an interval needs {LEAST_UNITS}"
    parts = [
        f"{listing(names)} {'is' if len(names) == 1 else 'are'} {verdict}"
        for verdict in (HIGHER, LOWER)
        if (names := where(rows, verdict=verdict)["variant"].tolist())
    ]
    return f"on {label}, {', and '.join(parts) or 'no difference is shown'}"


def _marked(data: pd.DataFrame) -> pd.DataFrame:
    """Mark each data set's two best values of each score, as they are printed. 0 gets no mark."""
    for score in SCORES:
        printed = data[score].map("{:.3f}".format).astype(float)
        ranks = printed[printed > 0].groupby(data["dataset"]).rank("dense", ascending=False)
        data = data.assign(**{f"{score}_mark": ranks.map({1: BEST, 2: SECOND})})
    return data


def _score(row: Row, name: str) -> Cell:
    if pd.isna(row[name]):
        return Cell("–")
    spread = "" if pd.isna(row[f"{name}_sd"]) else f"±{row[f'{name}_sd']:.2f}"
    mark = row.get(f"{name}_mark")
    return Cell(f"{row[name]:.3f}{spread}", mark if isinstance(mark, str) else "")


def _table(
    draft: Draft, data: pd.DataFrame, headings: Sequence[str], cells: Callable[[Row], list[Cell]]
) -> Table:
    blocks = {
        dataset.label: list(map(cells, where(data, dataset=dataset.name).to_dict("records")))
        for dataset in draft.datasets
    }
    return Table(headings, blocks)
