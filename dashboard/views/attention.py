"""Attention: the search's scores, each fusion's scan path and weights, and the 42 maps."""

from dataclasses import replace

import streamlit as st

from analysis.drilldown import pictures
from analysis.drilldown.result import Result
from analysis.exhibits.typesetting import Cell, Table
from analysis.methods.attention import scores
from analysis.methods.attention.maps import CONSPICUITIES, MAP_NAMES, conspicuities
from analysis.methods.attention.model import FusionModel
from analysis.methods.attention.search import PATIENCE, radius_for
from analysis.palette import variant_colours
from analysis.run import Space
from analysis.scoring import where
from dashboard import address
from dashboard.charts.attention import found_chart, training_chart, weight_map
from dashboard.choices import Scope, open_compare
from dashboard.components import Card, chart, gallery
from dashboard.text import section
from flimcore import Array


def show(scope: Scope) -> None:
    """Draw the page."""
    settings, variant, seed = scope.run.manifest.settings, scope.variant(), scope.seed()
    space = Space(scope.dataset, scope.image(seed), variant, settings.scored_layers[0], seed)
    result = Result(scope.run, space, settings.decoders[0])
    _scores(scope)
    _scan_paths(result)
    _learned(result)
    _maps(result)


def _scores(scope: Scope) -> None:
    rows = where(scores.summary(scope.run), dataset=scope.dataset)
    curves = where(scores.found_curves(scope.run), dataset=scope.dataset)
    colours = variant_colours(scope.run.manifest.settings.variants)
    cells = [list(map(Cell, row)) for row in scores.as_text(rows)]
    left, right = st.columns(2, gap="medium")
    with left:
        heading = f"{scope.label}: {rows['images'].iloc[0]:.0f} searches, mean ± sd over the seeds"
        st.html(Table(["Fusion", *scores.HEADINGS.values()], {heading: cells}).html())
        st.caption(scores.LEGEND)
    with right:
        chart(found_chart(curves, colours), "found", height=320)


def _scan_paths(result: Result) -> None:
    section("Scan paths", "up to the first hit, above each fusion's saliency; targets are white")
    variants = result.run.manifest.settings.variants
    rivals = [replace(result, space=replace(result.space, variant=v.name)) for v in variants]
    paths, maps = [], []
    for each in rivals:
        path, found = scores.scan_path(each)
        radius, truth = radius_for(each.entry.size), each.entry.box_array
        outcome = f"hit at fixation {len(path)}" if found else f"no hit in {PATIENCE}"
        paths.append(
            Card(
                pictures.with_fixations(each.picture, path, found, radius, truth),
                each.space.variant,
                (outcome if len(truth) else "no target",),
                colour=each.colour,
            )
        )
        maps.append(Card(_heat(each.decoded.values), hint=f"The saliency of {each.space.variant}"))
    # Rows of upright pictures would outgrow the screen.
    columns = max(len(rivals), 5)
    for key, cards in (("paths", paths), ("saliencies", maps)):
        if (place := gallery(cards, key, columns=columns)) is not None:
            address.go("attention", variant=variants[place].name)


def _learned(result: Result) -> None:
    fusion = FusionModel.of_result(result.run, result.key).fusion
    learned = fusion.learned()
    section(f"What {result.space.variant} has learned", "at this seed" if learned else "nothing")
    left, right = st.columns([2.6, 1], gap="medium")
    with left:
        for title, table in learned.items():
            chart(weight_map(title, table), title, height=250)
    with right:
        if len(fusion.errors):
            chart(training_chart(fusion, result.colour), "training", height=250)


def _maps(result: Result) -> None:
    section(
        "Feature maps",
        "by the levels of centre and surround, each from 0 to its peak; then the conspicuity maps",
    )
    maps = result.layers[0].features
    hint = "Colour the projections by this map"
    cards = [
        Card(_heat(maps[..., n]), lines=(name,), hint=hint) for n, name in enumerate(MAP_NAMES)
    ]
    summed = zip(CONSPICUITIES, conspicuities(maps).transpose(2, 0, 1), strict=True)
    cards += [Card(_heat(values), name) for name, values in summed]
    if (place := gallery(cards, "maps", columns=12)) is not None and place < len(MAP_NAMES):
        open_compare(result.run, result.space.variant, 1, colour="channel", channel=place)


def _heat(values: Array) -> Array:
    return pictures.heat(values).repeat(4, axis=0).repeat(4, axis=1)
