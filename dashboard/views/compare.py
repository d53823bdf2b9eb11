"""Compare: ratios or layers side by side, with curves, projections and the image linked."""

import re
import threading
import uuid
from dataclasses import replace
from functools import partial
from importlib import import_module

import streamlit as st

from analysis.drilldown.beside import Beside, beside
from analysis.drilldown.colouring import COLOURINGS
from analysis.drilldown.result import Result
from analysis.errors import InputError
from analysis.methods import METHODS
from analysis.projection.background import Projector
from analysis.projection.cache import Projection
from analysis.run import Space, method_of
from analysis.variants import detachments
from analysis.words import count
from dashboard import address
from dashboard.access import visible_runs
from dashboard.choices import (
    ATTACHMENT_HELP,
    Scope,
    choose,
    choose_projection,
    current_selection,
    load_run,
)
from dashboard.components import linked_view
from dashboard.components.linked import MOST_PANELS, SPAN, Panel, view_data
from dashboard.text import plain

_ZOOM = r"(-?\d{1,9})_(-?\d{1,9})_([1-9]\d{2,8})"


def show(scope: Scope) -> None:
    """Draw the page."""
    bar, run = scope.bar, scope.run
    rows = _choose_rows(scope)
    seed, decoder = scope.seed(), scope.decoder()
    other = _choose_other(scope, seed)
    among = other.images if other else ()
    image = scope.image(seed, among)
    spaces = [Space(scope.dataset, image, *cell, seed) for row in rows for cell in row]
    wanted = [Result(run, space, decoder, among) for space in spaces]
    wanted += other.results(image) if other else []
    results = wanted[:MOST_PANELS]
    method = choose_projection(bar)
    colouring = choose(bar, "Colour by", "colour", list(COLOURINGS), show=str.capitalize, width=135)
    channels = range(run.manifest.settings.most_channels)
    channel = choose(bar, "Channel", "channel", channels, width=80) if colouring == "channel" else 0

    finals = [Projection(result.run, result.space, method) for result in results]
    panels, waiting = _best_ready(results, finals)
    data = view_data(panels, max(len(rows[0]), len(wanted) - len(spaces)), colouring, channel)
    linked_view(data | {"link": _link(results)}, on_link=lambda link: _follow(link, results))
    _projector().want(st.session_state.setdefault("visitor", uuid.uuid4()), waiting)

    scored = results[0].metrics
    notes = [
        f"{plain(scope.label)}: scores and curves are over {count(scored['objects'], 'object')} in "
        f"{count(scored['images'], 'scored image')}; the other figures are for the image in view."
    ]
    if other:
        notes.append(
            f"Only images that both runs score count. {plain(wanted[-1].origin)} is dotted, at its "
            f"seed {other.seed} and its best layer, with the {wanted[-1].decoder} decoder."
        )
    if len(wanted) > MOST_PANELS:
        notes.append(f"These are the first {MOST_PANELS} of {len(wanted)} panels.")
    if waiting and method == "umap":
        notes.append("UMAP compiles on its first use, which takes about a minute.")
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        st.caption(" ".join(notes), width="stretch")
        _offer_figure(results, method, colouring, channel)
    _prepare_to_encode()
    if waiting:
        _redraw_when_done(waiting)


def _choose_rows(scope: Scope) -> list[list[tuple[str, int]]]:
    """Offer what to set side by side; return the variant and layer of each panel, by row."""
    settings = scope.run.manifest.settings
    layers, plural = range(1, settings.scored_layers[-1] + 1), f"{settings.noun.capitalize()}s"
    names = {"ratios": plural, "layers": "Layers", "both": f"{plural} × layers"}
    kinds = list(names) if len(layers) > 1 else ["ratios"]
    kind = choose(scope.bar, "Side by side", "panels", kinds, show=names.__getitem__, width=150)
    if kind == "layers":
        variant = scope.variant()
        return [[(variant, layer) for layer in layers]]
    both = len(detachments(settings.variants)) > 1
    attachments = ["detached", "attached"] if both else ["detached"]
    markers = choose(
        scope.bar,
        "Markers",
        "markers",
        attachments,
        show=str.capitalize,
        width=120,
        help=ATTACHMENT_HELP,
    )
    shown = layers if kind == "both" else [scope.layer()]
    return [[(variant.name, layer) for variant in settings.columns(markers)] for layer in shown]


def _choose_other(scope: Scope, seed: int) -> Beside | None:
    """Offer another run to stand below this one."""
    folders = {
        f.resolve().name: f
        for f in visible_runs()
        if f != scope.run.folder and METHODS[method_of(f)].steps
    }
    name = choose(
        scope.bar,
        "Beside",
        "with",
        ["", *folders],
        show=lambda name: name or "No other run",
        help="Another run on the same images, of any method.",
    )
    try:
        return beside(scope.run, scope.dataset, seed, load_run(folders[name])) if name else None
    except InputError as error:
        st.info(plain(error))
        return None


def _best_ready(
    results: list[Result], finals: list[Projection]
) -> tuple[list[Panel], list[Projection]]:
    """Give each result its final layout, or else its preview; and list what is still to make."""
    panels, previews_due, finals_due = [], [], []
    for result, final in zip(results, finals, strict=True):
        best, layout = final, _projector().get(final)
        if layout is None:
            best = replace(final, quality="preview")
            layout = _projector().get(best)
            finals_due.append(final)
            previews_due += [best] * (layout is None)
        panels.append(Panel(result, best, layout))
    return panels, previews_due + finals_due


def _offer_figure(results: list[Result], method: str, colouring: str, channel: int) -> None:
    """Offer the panels as a paper figure, with the selection and zoom that they have."""
    selection, zoom = current_selection(), re.fullmatch(_ZOOM, address.get("zoom"))
    view = [int(number) / SPAN for number in zoom.groups()] if zoom else None

    def render(ending: str) -> bytes:
        # Matplotlib takes half a second to import, which the view should not wait for.
        from analysis.exhibits.pixel_figures import compare_figure

        return compare_figure(results, method, colouring, channel, selection, view).render(ending)

    for ending in ("pdf", "svg", "png"):
        st.download_button(
            f"Figure as {ending.upper()}",
            partial(render, ending),
            f"compare.{ending}",
            on_click="ignore",
        )


def _link(results: list[Result]) -> dict[str, str]:
    """Return the part of the address that the browser looks after."""
    named = f"{address.get('variant')}, layer {address.get('layer') or results[0].space.layer}"
    return {
        "selection": address.get("selection") if current_selection() else "",
        "zoom": address.get("zoom"),
        "marked": named if address.get("marked") and named in (r.name for r in results) else "",
    }


def _follow(link: dict[str, str], results: list[Result]) -> None:
    """Write the browser's part of the address. A marked panel is the other pages' result too."""
    parts: dict[str, object] = {
        "selection": link["selection"],
        "zoom": link["zoom"],
        "marked": None,
    }
    for space in (
        result.space for result in results if result.name == link["marked"] and not result.origin
    ):
        parts |= {"variant": space.variant, "layer": space.layer, "marked": "yes"}
        if (space.variant, str(space.layer)) != (address.get("variant"), address.get("layer")):
            parts["threshold"] = None
    address.update(**parts)


@st.cache_resource(show_spinner=False)
def _projector() -> Projector:
    return Projector()


@st.cache_resource(show_spinner=False)
def _prepare_to_encode() -> None:
    """Import ONNX while the visitor looks at the first view, so that no other image waits."""
    threading.Timer(1.5, import_module, ["flimcore.runner"]).start()


@st.fragment(run_every=0.3)
def _redraw_when_done(waiting: list[Projection]) -> None:
    if any(map(_projector().is_done, waiting)):
        st.rerun()
