"""Correlation: does separability foretell the decoder's score?"""

import streamlit as st

from analysis.correlation import predictors
from analysis.findings import advice_sentence, basis, relation_sentence, verdict
from analysis.jobs import Job, Request
from analysis.ranking import advice
from analysis.scoring import where
from analysis.survey import read_survey, result_means
from dashboard import address
from dashboard.charts.relations import interval_chart, scatter_chart
from dashboard.choices import OF_THE_IMAGE, Scope, choose, choose_term, open_compare
from dashboard.components import chart
from dashboard.progress import follow_or_offer
from dashboard.text import plain


def show(scope: Scope) -> None:
    """Draw the page."""
    run, survey = scope.run, read_survey(scope.run)
    if survey is None:
        _offer_to_measure(scope)
        return
    key = {"dataset": scope.dataset, "decoder": scope.decoder()}
    table, points = where(survey.correlation, **key), where(result_means(run, survey), **key)
    metrics = [name for name in table["metric"].unique() if points[name].notna().any()]
    measure = choose_term(
        scope.bar, "Separability", "measure", predictors(survey.separability), 270
    )
    metric = choose_term(scope.bar, "Metric", "metric", metrics, 200)
    layers = choose(
        scope.bar, "Layers", "layers", list(table["layer"].unique()), show=str.capitalize, width=90
    )
    rows = where(table, metric=metric, layer=layers)
    (row,) = where(rows, measure=measure).to_dict("records")
    if layers != "all":
        points = where(points, layer=int(layers))

    st.subheader(relation_sentence(row), anchor=False)
    st.caption(
        f"{plain(scope.label)}. {basis(row)} "
        "A point is one result at one seed; click it to see its pixels."
    )
    left, right = st.columns([3, 2], gap="medium")
    with left:
        if point := chart(scatter_chart(points, measure, metric), "scatter", height=440):
            variant, layer, seed = point
            stale = dict.fromkeys(OF_THE_IMAGE * run.manifest.settings.resplit)
            open_compare(run, variant, layer, seed=seed, threshold=None, **stale)
    with right:
        if other := chart(interval_chart(rows, measure), "intervals", height=440):
            address.go("correlation", measure=other)
    st.write(verdict(rows))
    for pick in advice(where(survey.ranking, **key)).to_dict("records"):
        st.write(advice_sentence(pick))


def _offer_to_measure(scope: Scope) -> None:
    st.info(
        "This run's separability is not measured yet. That takes a few minutes for each data set "
        "and seed, here or with `flimboard project RUN`."
    )
    job = Job(scope.run.folder.resolve())
    if follow_or_offer(job, "Measure separability"):
        job.start(Request(survey=True))
        st.rerun()
