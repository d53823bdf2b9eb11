"""Figure 14: separability against score."""

from typing import Any

import pandas as pd
from matplotlib.ticker import MaxNLocator

from analysis.exhibits.draft import Draft
from analysis.exhibits.exhibit import Exhibit
from analysis.exhibits.manuscript import require
from analysis.exhibits.panels import Group, Panels
from analysis.exhibits.style import INK
from analysis.findings import basis, format_rho
from analysis.scoring import where
from analysis.survey import read_survey, result_means
from analysis.terms import SCORES, TERMS

_MEASURE = "feature_neighbourhood_hit"
_PANELS = Panels(least=18, ideal=36, most=60, left=1, below=7.5, right=3, indent=9.5)
_HOLLOW: dict[str, Any] = {"markerfacecolor": "none"}
_KEY = ["dataset", "seed", "variant", "layer", "decoder"]


def separability(draft: Draft) -> Exhibit:
    """Draw a point for each encoder and seed, in a panel for each layer."""
    require(len(draft.variants) > 1, "It needs two encoders or more.")
    draft.require_detections()
    metric, survey = draft.picks.metric, read_survey(draft.run)
    measured = result_means(draft.run, survey) if survey else _on_shown_images(draft)
    data = draft.metrics[[*_KEY, "ratio", "detached", metric]].merge(measured[[*_KEY, _MEASURE]])
    data = data.dropna(subset=_MEASURE)
    layers = {name: own["layer"].unique() for name, own in data.groupby("dataset")}
    datasets = [dataset for dataset in draft.datasets if dataset.name in layers]
    require(datasets, "The objects have too few cells to be measured.")
    # A stored ρ is over all encoders, so it describes the points only if all are shown.
    relations = pd.DataFrame(columns=["dataset", "layer", "rho"])
    if survey and draft.variants == draft.run.manifest.settings.variants:
        relations = where(
            survey.correlation, decoder=draft.decoder, measure=_MEASURE, metric=metric
        )

    def rho(dataset: str, layer: object) -> str:
        rows = where(relations, dataset=dataset, layer=str(layer)).dropna(subset="rho")
        return "".join(
            f"\nρ {format_rho(row)}".replace("-", "−") for row in rows.to_dict("records")
        )

    groups = [
        Group(d.label, [f"Layer {n}{rho(d.name, n)}" for n in layers[d.name]], 1.5)
        for d in datasets
    ]
    key: dict[str, dict[str, Any]] = {n: s | {"linestyle": ""} for n, s in draft.styles.items()}
    with draft.sheet(wide=len(draft.layers) > 1) as sheet:
        for dataset, axes in zip(datasets, sheet.groups(groups, _PANELS), strict=True):
            own = where(data, dataset=dataset.name)
            for layer, panel in zip(layers[dataset.name], axes, strict=True):
                for variant in draft.variants:
                    rows = where(own, layer=layer, variant=variant.name)
                    style = key[variant.column] | (_HOLLOW if variant.detached else {})
                    panel.plot(rows[_MEASURE], rows[metric], clip_on=False, **style)
                panel.set(xlabel="Separability", ylim=(0, 1.05 * own[metric].max() or 1))
                for axis in (panel.xaxis, panel.yaxis):
                    axis.set_major_locator(MaxNLocator(3, steps=[1, 2, 5], min_n_ticks=2))
                low, high = panel.get_xlim()
                panel.set_xlim(min(low, high - 0.025), high)
                if sheet.starts_row(panel):
                    panel.set_ylabel(SCORES[metric])
                else:
                    panel.tick_params(labelleft=False)
        if any(variant.detached for variant in draft.variants):
            key["detached"] = {"color": INK, "marker": "o", "linestyle": ""} | _HOLLOW
        sheet.key(key)
    overall = where(relations, layer="all").dropna(subset="rho").to_dict("records")
    labels = {dataset.name: dataset.label for dataset in draft.datasets}
    notes = [
        f"On {labels[row['dataset']]}, ρ over all layers is {format_rho(row)}. {basis(row)}"
        for row in overall
        if row["dataset"] in labels
    ]
    each = "encoder" if draft.ratios else draft.noun
    source = "a sample of the scored images" if survey else "one image"
    whole = sum(map(len, layers.values())) == len(draft.layers) * len(draft.datasets)
    gaps = "" if whole else "Layers where the objects have too few cells are left out. "
    caption = (
        f"Separability in the feature space against {TERMS[metric].name}, with a point for each "
        f"{each}{' and seed' * (data['seed'].nunique() > 1)}. It is the neighbourhood hit: "
        "the share of a cell's ten nearest neighbours that have its class, 0.5 by chance, "
        f"measured on {source}.{draft.estimate_note()} {gaps}"
        f"{'ρ is Spearman’s, with its 95% interval. ' * bool(notes)}"
        + (" ".join(notes) if survey else draft.shown())
    )
    return Exhibit(caption, data, sheet.figure)


def _on_shown_images(draft: Draft) -> pd.DataFrame:
    """A run that has not been projected is measured on the images in view alone."""
    results = [
        draft.result(dataset, variant.name, layer)
        for dataset in draft.datasets
        for variant in draft.variants
        for layer in draft.layers
    ]
    layouts = draft.layouts(results)
    return pd.DataFrame(r.key | layout.measures for r, layout in zip(results, layouts, strict=True))
