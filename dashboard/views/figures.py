"""Figures: preview the paper's tables and figures, and download one or all."""

from functools import lru_cache, partial

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from analysis.exhibits.catalogue import Paper, draft_of, make_exhibit, paper_of
from analysis.exhibits.exhibit import Exhibit
from analysis.exhibits.export import zipped
from analysis.exhibits.manuscript import LeftOutError, Manuscript
from analysis.exhibits.picks import Picks, read_picks
from analysis.experiments import Experiment
from analysis.methods import part_of
from analysis.run import Run
from analysis.terms import SCORES
from dashboard.choices import Scope, choose, choose_projection, choose_some, choose_term
from dashboard.report import all_files
from dashboard.text import plain

_WIDTHS = {"auto": "As it suits", "one": "One column", "two": "Two columns"}
_FORMATS = {"tex": "LaTeX", "md": "Markdown"}


def show(scope: Scope) -> None:
    """Draw the page for a study."""
    key = _choose_exhibit(scope.run, scope.bar)
    _preview(_draft(scope.run, _choose_picks(scope)), key)


def show_experiment(run: Experiment, bar: DeltaGenerator) -> None:
    """Draw the page for a method that keeps scores of its own."""
    key = _choose_exhibit(run, bar)
    _preview(_draft(run, read_picks({"width": _choose_width(bar)})), key)


def _choose_exhibit(run: Run | Experiment, bar: DeltaGenerator) -> str:
    paper: Paper = part_of(run.manifest.method, "paper")
    return choose(bar, "Exhibit", "exhibit", list(paper.exhibits), show=paper.heading, width=250)


def _choose_width(bar: DeltaGenerator) -> str:
    return choose(bar, "Size", "size", list(_WIDTHS), show=_WIDTHS.__getitem__, width=140)


def _preview(draft: Manuscript, key: str) -> None:
    paper = paper_of(draft)
    left, right = st.columns([3, 1], gap="medium")
    with left:
        try:
            with st.spinner("Drawing. New projections take a few seconds each."):
                exhibit = make_exhibit(draft, key)
        except LeftOutError as error:
            st.info(f"{paper.heading(key)} does not suit this run and these picks. {plain(error)}")
        else:
            st.html(f'<div class="fb-paper">{exhibit.html()}</div>')
            st.caption(plain(exhibit.caption))
            with right:
                _offer_files(exhibit)
    with right:
        st.write("**Everything**")
        st.download_button(
            "Zip of all exhibits",
            lambda: zipped(all_files(draft)[0]),
            "flimboard-figures.zip",
            on_click="ignore",
            type="primary",
        )
        st.caption(
            "With the methods, a LaTeX article, and an HTML report that works offline. The first "
            "one takes about half a minute for each data set."
        )
    with st.expander("Methods paragraph"):
        methods = paper.methods(draft)
        st.code(methods.text(), None, wrap_lines=True)
        st.code(methods.bibtex(), None, wrap_lines=True)


def _choose_picks(scope: Scope) -> Picks:
    bar, manifest = scope.bar, scope.run.manifest
    settings = manifest.settings
    width = _choose_width(bar)
    decoder, seed = scope.decoder(), scope.seed()
    image = scope.image(seed)
    metric = choose_term(bar, "Compared by", "metric", list(SCORES), 160)
    method = choose_projection(bar)
    labels = {dataset.name: dataset.label for dataset in manifest.datasets}
    row = st.container(horizontal=True, vertical_alignment="bottom")
    datasets = choose_some(row, "Data sets", "datasets", list(labels), show=labels.__getitem__)
    columns = [variant.column for variant in settings.columns("detached")]
    return read_picks(
        {
            "datasets": datasets,
            "ratios": choose_some(row, f"{settings.noun.capitalize()}s", "ratios", columns),
            "layers": choose_some(row, "Layers", "only_layers", settings.scored_layers),
            "images": [f"{scope.dataset}/{image}"] if scope.dataset in (datasets or labels) else [],
            "decoder": decoder,
            "seed": seed,
            "metric": metric,
            "method": method,
            "width": width,
        }
    )


def _offer_files(exhibit: Exhibit) -> None:
    st.write(f"**This one** &nbsp; :gray[about {exhibit.width:.0f} mm wide]")
    with st.container(horizontal=True, gap="xsmall"):
        for ending in exhibit.formats:
            st.download_button(
                _FORMATS.get(ending, ending.upper()),
                partial(exhibit.render, ending),
                f"{exhibit.name}.{ending}",
                on_click="ignore",
            )


@lru_cache(4)
def _draft(run: Run | Experiment, picks: Picks) -> Manuscript:
    """Exhibits under the same picks share their numbers."""
    return draft_of(run, picks)
