"""Encoder: from the markers, through the normalization, to the kernels and their activations."""

import numpy as np
import streamlit as st

from analysis.drilldown import pictures
from analysis.drilldown.patches import patch_clouds
from analysis.drilldown.result import Result
from analysis.palette import CLASS_COLOURS, CLASS_NAMES
from analysis.variants import BALANCED, format_ratio
from analysis.words import count
from dashboard.charts.pixels import patch_chart
from dashboard.choices import Scope, open_compare
from dashboard.components import Card, chart, gallery
from dashboard.text import section

_MOST_TRAINING_IMAGES = 10
_SIGNS = {1: "+ added", 0: "0 ignored", -1: "− subtracted"}


def show(scope: Scope) -> None:
    """Draw the page."""
    result = scope.result()
    _markers(result)
    section(
        "Patches",
        "the marked patches about the origin: normalizing opens the angles that kernels see",
    )
    clouds = patch_clouds(result.run, result.space)
    for place, (column, name) in enumerate(zip(st.columns(3, gap="medium"), clouds, strict=True)):
        with column:
            chart(patch_chart(name, clouds[name]), f"patches{place}", height=270)
    _kernels(result)


def _markers(result: Result) -> None:
    run, space, ratio = result.run, result.space, result.metrics["ratio"] or BALANCED
    disks, scribbles = (run.markers(space.dataset, each, space.seed) for each in (BALANCED, ratio))
    shown = list(disks)[:_MOST_TRAINING_IMAGES]
    settings, encoder = run.manifest.flim, run.encoder(space.dataset, space.variant, space.seed)
    asked = settings.weighted_to(settings.variant(space.variant)) or ratio
    achieved = format_ratio(encoder.blocks[0].achieved_ratio)
    source = "scribbles" if result.attachment == "attached" else settings.kernel_markers
    some = f"; {len(shown)} of {len(disks)} images" * (len(shown) < len(disks))
    section(
        "Markers",
        f"{asked} asked for, {achieved} achieved; kernels come from the {source}; "
        f"object red, background blue{some}",
    )
    cards = []
    for name in shown:
        own = scribbles[name]
        picture = pictures.with_markers(run.picture(space.dataset, name), disks[name], own)
        pixels = f"{own.is_object.sum():,} object, {(~own.is_object).sum():,} background"
        cards.append(
            Card(pictures.shrunk(picture, 480), name.rpartition("/")[2], (pixels,), hint=name)
        )
    gallery(cards, "markers", columns=5, clickable=False)


def _kernels(result: Result) -> None:
    space, features = result.space, result.layer.features
    block, signs = result.block, np.sign(result.decoded.weights).astype(int)
    section(
        count(len(signs), "kernel"),
        f"each activation, its sign in the {result.decoder} decoder, and its weights by "
        "input channel (orange positive, purple negative)",
    )
    order = sorted(
        range(len(signs)), key=lambda channel: (-signs[channel], not block.is_object[channel])
    )
    cards = [
        Card(
            pictures.shrunk(pictures.heat(features[..., channel]), 200),
            _SIGNS[signs[channel]],
            (f"channel {channel}, {CLASS_NAMES[int(block.is_object[channel])]}",),
            hint="Colour the projections by this channel",
            colour=CLASS_COLOURS[int(block.is_object[channel])],
            inset=pictures.kernel_picture(block.kernels[channel]),
        )
        for channel in order
    ]
    if (place := gallery(cards, "kernels", columns=8)) is not None:
        open_compare(result.run, space.variant, space.layer, colour="channel", channel=order[place])
