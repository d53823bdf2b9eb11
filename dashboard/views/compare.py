"""Compare: ratios side by side, with their curves, projections and saliency maps linked."""

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from analysis.projection.cache import Projection
from analysis.results import Result
from analysis.run import Run, Space
from analysis.summary import count
from dashboard.choices import choose, choose_dataset
from dashboard.linked import linked_view
from dashboard.linked.data import view_data
from dashboard.text import plain


def show(run: Run, bar: DeltaGenerator) -> None:
    """Draw the page."""
    settings = run.manifest.settings
    dataset = choose_dataset(bar, run)
    layer = choose(bar, "Layer", range(1, len(settings.layers) + 1))
    attachment = choose(bar, "Markers", sorted(settings.attachments, reverse=True))
    image = run.manifest.shown[dataset]
    results = [
        Result(run, Space(dataset, image, variant.name, layer), settings.decoders[0])
        for variant in settings.columns(attachment)
    ]
    with st.spinner("Projecting the pixels"):
        layouts = [Projection(run, result.space).points() for result in results]
    linked_view(view_data(results, layouts))
    scored = results[0].metrics
    st.caption(
        f"{plain(run.manifest.dataset(dataset).label)}: scores and curves are over "
        f"{count(scored['objects'], 'object')} in {count(scored['images'], 'scored image')}."
    )
