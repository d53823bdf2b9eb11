"""Overview: the run's answer, and every ratio and layer at a glance."""

import pandas as pd
import streamlit as st

from analysis.description import describe_dataset
from analysis.errors import InputError
from analysis.findings import answer
from analysis.run import Run
from analysis.scoring import where
from analysis.summary import shortfalls
from analysis.terms import METRICS
from dashboard.access import visible_runs
from dashboard.charts.scores import decoder_map, detaching_map, score_map, trend_chart
from dashboard.choices import OF_THE_IMAGE, Scope, choose_some, choose_term, load_run, open_compare
from dashboard.components import chart
from dashboard.text import plain


def show(scope: Scope) -> None:
    """Draw the page."""
    decoder = scope.decoder()
    own = _metrics(scope.run, scope.dataset, decoder)
    metric = choose_term(
        scope.bar, "Metric", "metric", [m for m in METRICS if own[m].notna().any()], 200
    )
    studies = {_title(scope.run, scope.dataset): (scope.run, scope.dataset)}
    studies |= _choose_others(scope, decoder, metric)
    tables = {title: _metrics(run, dataset, decoder) for title, (run, dataset) in studies.items()}

    st.subheader(plain(f"On {scope.label}, {answer(own, metric)}"), anchor=False)
    has_ratios = bool(own["ratio"].notna().any())
    more = "; Figures has cross-validated scores. Under each score stands the ratio achieved"
    st.caption(
        f"The best is picked on the scored images, which flatters it{more * has_ratios}. "
        "Click a cell to see its pixels."
    )
    for place, (title, (run, dataset)) in enumerate(studies.items()):
        if len(studies) > 1:
            st.write(f"**{plain(title)}:** {plain(answer(tables[title], metric))}")
        _score_maps(run, dataset, tables[title], metric, place)
    left, right = st.columns(2, gap="medium")
    with left:
        if has_ratios:
            chart(trend_chart(tables, metric), "trend", height=300)
    with right:
        if figure := detaching_map(own, metric):
            chart(figure, "detaching", height=300)
    if len(decoders := scope.run.manifest.settings.decoders) > 1:
        figure = decoder_map(where(scope.run.metrics, dataset=scope.dataset), metric)
        if cell := chart(figure, "decoders", height=80 + 34 * len(decoders)):
            open_compare(scope.run, cell[0], cell[1], decoder=cell[2], threshold=None)
    for sentence in shortfalls(scope.run, scope.dataset):
        st.caption(plain(sentence))
    with st.expander("What was studied"):
        manifest = scope.run.manifest
        for topic, text in describe_dataset(manifest.dataset(scope.dataset), manifest).items():
            st.write(f"**{topic}:** {plain(text)}")


def _score_maps(run: Run, dataset: str, table: pd.DataFrame, metric: str, place: int) -> None:
    """Draw a heat map for each attachment; a click on a cell opens Compare."""
    settings = run.manifest.settings
    halves = {tuple(settings.columns(name)): name for name in ("attached", "detached")}
    for column, (variants, name) in zip(
        st.columns(len(halves), gap="medium"), halves.items(), strict=True
    ):
        title = name.capitalize() * (len(halves) > 1)
        figure = score_map(table, variants, metric, title, settings.axis)
        with column:
            cell = chart(figure, f"{name}{place}", height=70 + 58 * len(settings.scored_layers))
        if cell:
            image = dict.fromkeys(("image", *OF_THE_IMAGE) if place else ())
            study = {"run": run.name, "dataset": dataset, "threshold": None}
            open_compare(run, cell[0], cell[1], **study, **image)


def _choose_others(scope: Scope, decoder: str, metric: str) -> dict[str, tuple[Run, str]]:
    """Offer the other runs and data sets that have this decoder and metric."""
    others = {}
    for folder in visible_runs():
        try:
            run = load_run(folder)
        except InputError:
            continue  # A damaged run says so when it is chosen.
        for dataset in run.manifest.datasets:
            if _metrics(run, dataset.name, decoder)[metric].notna().any():
                others[_title(run, dataset.name)] = (run, dataset.name)
    others.pop(_title(scope.run, scope.dataset), None)
    chosen = choose_some(
        scope.bar,
        "Compare with",
        "beside",
        list(others),
        placeholder="Other runs and data sets",
        width=520,
        always=True,
    )
    return {title: others[title] for title in chosen}


def _title(run: Run, dataset: str) -> str:
    return f"{run.manifest.dataset(dataset).label} in {run.name}"


def _metrics(run: Run, dataset: str, decoder: str) -> pd.DataFrame:
    return where(run.metrics, dataset=dataset, decoder=decoder)
