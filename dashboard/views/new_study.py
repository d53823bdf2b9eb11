"""New study: choose data and settings, start, watch and cancel."""

from pathlib import Path

import streamlit as st

from analysis.datasets.samples import SAMPLES
from analysis.description import INTENSITIES
from analysis.errors import InputError
from analysis.jobs import Job, Request, Status
from analysis.manifest import MANIFEST
from analysis.settings import Settings
from dashboard import address
from dashboard.access import access, runs_folder
from dashboard.progress import follow
from dashboard.text import plain
from flimcore.decoders import DECODERS

_OWN = "My own images"


def show() -> None:
    """Draw the page."""
    runs = runs_folder()
    if (runs / MANIFEST).exists():
        st.info(f"The app was opened on one run. To add runs, open it on {plain(runs.parent)}.")
        return
    left, right = st.columns([3, 2], gap="large")
    with left:
        _form(runs)
    with right:
        st.subheader("Jobs", anchor=False)
        jobs = [(job, status) for job in Job.all_in(runs) if (status := job.status())]
        if not jobs:
            st.caption("A study that you start shows here, and goes on if you close the page.")
        for job, status in jobs:
            with st.container(border=True):
                follow(job) if status.active else _ended(job, status)


def _form(runs: Path) -> None:
    defaults = Settings()
    st.subheader("New study", anchor=False)
    sources = {_OWN: None} | {
        f"Synthetic {kind}": kind for kind in SAMPLES if SAMPLES[kind].command == "study"
    }
    sample = sources[st.segmented_control("Data", list(sources), default=_OWN, required=True)]
    with st.form("study", border=False):
        folders = (
            ""
            if sample
            else st.text_area("Folders of images with masks or boxes, one on each line", height=68)
        )
        row = st.container(horizontal=True)
        name = row.text_input("Name of the run", sample or "my-study")
        settings: dict[str, object] = {
            "ratios": row.text_input(
                "Ratios",
                ", ".join(defaults.ratios),
                help="Object to background pixels behind the normalization.",
            ),
        }
        row = st.container(horizontal=True)
        settings["seeds"] = row.number_input(
            "Seeds",
            1,
            100,
            defaults.seeds,
            help="Each seed draws other markers, which gives the scores a spread.",
        )
        settings["layers"] = row.number_input("Layers", 1, 6, len(defaults.layers))
        settings["ratio_mode"] = row.selectbox(
            "Reach ratios by",
            ["scribbles", "weights"],
            help="Scribbles are the paper's way, and can run out of room. Weights are exact.",
        )
        row = st.container(horizontal=True)
        settings["channels"] = (
            row.text_input(
                "Channels", placeholder="all", help="Counted from 0, with commas between."
            ).strip()
            or None
        )
        settings["lab"] = (
            row.selectbox(
                "Three channels are",
                ["colours", "not colours"],
                help="Colours become CIELAB. Stacked MRI sequences are not colours.",
            )
            == "colours"
        )
        settings["intensity"] = row.selectbox(
            "Scale intensity by",
            list(INTENSITIES),
            format_func=lambda rule: rule.replace("-", " "),
            help="The tissue median evens out brightness between MRI patients. Centring "
            "evens out the light and tint of any images.",
        )
        settings["decoders"] = st.multiselect(
            "Decoders", list(DECODERS), defaults.decoders, help="All of them share one encoding."
        )
        if not sample:
            row = st.container(horizontal=True)
            settings["markers"] = row.selectbox(
                "Markers",
                ["bot", "drawn"],
                format_func={"bot": "placed by the bot", "drawn": "drawn"}.__getitem__,
                help="Drawn markers are those of the Draw page. Their ratios are met by weights.",
            )
            settings["classes"] = (
                row.text_input(
                    "Classes", placeholder="all", help="Those that are objects, as 1,4 or cat."
                ).strip()
                or None
            )
        settings["resplit"] = st.checkbox("Pick new training images for each seed")
        survey = st.checkbox("Also measure separability, for the Correlation page")
        if st.form_submit_button("Start", type="primary"):
            try:
                data = [access().folder(line) for line in folders.splitlines() if line.strip()]
                if not (data or sample):
                    raise InputError("Give a folder of images, or choose a synthetic sample.")
                request = Request(
                    sample=sample,
                    data=tuple(data),
                    settings=settings,
                    survey=survey,
                    fence=access().fence,
                )
                Job.named(runs, name.strip()).start(request)
            except InputError as error:
                st.error(plain(error))


def _ended(job: Job, status: Status) -> None:
    name = job.out.name
    st.write(f"**{plain(name)}:** {plain(status.message)}")
    with st.container(horizontal=True):
        if status.state == "done":
            if st.button("See the results", key=f"open_{name}", type="primary"):
                st.query_params.clear()
                address.go("overview", run=name)
        else:
            st.button("Carry on", key=f"again_{name}", on_click=job.start, args=[status.request])
        st.button("Dismiss", key=f"forget_{name}", on_click=job.forget)
