"""Pixels: what a selection is made of, and what sets it apart."""

import numpy as np
import streamlit as st

from analysis.drilldown import pictures
from analysis.drilldown.result import Result
from analysis.drilldown.selection import Selection, channel_contrasts, class_mix
from analysis.features import pixel_features
from analysis.palette import CLASS_COLOURS, CLASS_NAMES
from analysis.words import count
from dashboard import address
from dashboard.charts.pixels import contrast_chart, mix_chart
from dashboard.choices import Scope, current_selection, open_compare
from dashboard.components import Card, chart, gallery
from dashboard.text import section
from flimcore import OBJECT, Array
from flimcore.layers import Grid

_PATCHES, _CHANNELS = 24, 8


def show(scope: Scope) -> None:
    """Draw the page."""
    result, selection = scope.result(), current_selection()
    if selection is None:
        _nothing_selected(result)
        return
    mask, chosen = selection.mask(result.classes.shape), selection.on(result.layer)
    st.subheader(
        f"{count(mask.sum(), 'pixel')} selected: "
        f"{count(chosen.sum(), 'cell')} of layer {result.space.layer}",
        anchor=False,
    )
    left, right = st.columns([1, 2.6], gap="medium")
    with left:
        gallery(
            [Card(pictures.shrunk(pictures.lit(result.picture, mask), 700))],
            "selection",
            columns=1,
            clickable=False,
        )
        chart(mix_chart(class_mix(selection, result.classes)), "mix", height=150)
        with st.container(horizontal=True):
            st.download_button(
                "Cells as CSV",
                lambda: _csv(result, selection),
                "selection.csv",
                "text/csv",
                on_click="ignore",
            )
            st.download_button(
                "Mask as PNG",
                lambda: pictures.png_bytes(mask * np.uint8(255)),
                "selection.png",
                "image/png",
                on_click="ignore",
            )
    with right:
        if chosen.all() or not chosen.any():
            st.info(
                "To compare channels, the selection needs some of this layer's cells, but not all."
            )
        else:
            _channels(result, chosen)
            _patches(result, chosen)


def _nothing_selected(result: Result) -> None:
    st.info(
        "Nothing is selected. In Compare, lasso a projection or brush the image, and come back."
    )
    with st.container(horizontal=True):
        if st.button("Open Compare", type="primary"):
            open_compare(result.run, result.space.variant, result.space.layer)
        objects = result.classes == OBJECT
        if st.button("Select the object", disabled=not objects.any()):
            address.go("pixels", selection=Selection(Grid(), objects).to_text())


def _channels(result: Result, chosen: Array) -> None:
    layer = result.layer
    contrasts = channel_contrasts(layer, chosen)
    picked = chart(contrast_chart(contrasts), "contrasts", height=220)
    top = contrasts[:_CHANNELS].to_dict("records")
    cards = [
        Card(
            pictures.shrunk(pictures.heat(layer.features[..., row["channel"]]), 200),
            f"channel {row['channel']}",
            (f"{row['contrast']:+.1f} deviations",),
        )
        for row in top
    ]
    if (place := gallery(cards, "channels", columns=_CHANNELS)) is not None:
        picked = top[place]["channel"]
    if picked is not None:
        open_compare(
            result.run, result.space.variant, result.space.layer, colour="channel", channel=picked
        )


def _patches(result: Result, chosen: Array) -> None:
    layer, classes = result.layer, result.at_cells(result.classes)
    cells = np.random.default_rng(0).permutation(np.argwhere(chosen))[:_PATCHES]
    width = max(layer.field, 17)
    section(
        "Patches", f"a random {len(cells)} of the cells, {width} pixels wide, underlined by class"
    )
    cards = []
    for row, column in sorted(cells.tolist(), key=lambda cell: -classes[tuple(cell)]):
        centre = layer.grid.offset + layer.grid.stride * np.array([column, row]) + 0.5
        label = int(classes[row, column])
        hint = f"{CLASS_NAMES[label]} at x {int(centre[0])}, y {int(centre[1])}"
        cards.append(
            Card(
                pictures.crop(result.picture, centre, width, 102),
                hint=hint,
                colour=CLASS_COLOURS[label],
            )
        )
    gallery(cards, "patches", columns=_PATCHES // 2, clickable=False)


def _csv(result: Result, selection: Selection) -> str:
    space = result.space
    found = pixel_features(
        result.run,
        space.image,
        dataset=space.dataset,
        variant=space.variant,
        seed=space.seed,
        layer=space.layer,
    )
    cells = selection.on(result.layers[space.layer - 1])
    return found.to_frame()[cells.ravel()].to_csv(index=False)
