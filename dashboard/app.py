"""The app's frame: the pages, the choice of run, and the message for a user's mistake."""

from importlib import import_module
from pathlib import Path

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from analysis.errors import InputError, MissingImagesError, explain
from analysis.run import find_runs
from dashboard import address
from dashboard.choices import OF_THE_IMAGE, OF_THE_RESULT, Scope, choose, load_run, runs_folder
from dashboard.components import load_assets
from dashboard.text import plain
from dashboard.views import moved, new_study, welcome

# A page is the function ``show`` of the module of its name, which is imported when first opened.
PAGES = {
    "overview": "Overview",
    "compare": "Compare",
    "errors": "Errors",
    "pixels": "Pixels",
    "encoder": "Encoder",
    "correlation": "Correlation",
    "new_study": "New study",
}


def main() -> None:
    """Draw the page that the address names."""
    page = address.get("page") if address.get("page") in PAGES else "compare"
    st.set_page_config(f"{PAGES[page]} · flimboard", "🔬", layout="wide")
    load_assets()
    header = st.container(horizontal=True, vertical_alignment="bottom", key="header")
    _offer_pages(header, page)
    folders = {folder.resolve().name: folder for folder in find_runs(runs_folder())}
    try:
        if page == "new_study":
            new_study.show()
        elif not folders:
            welcome.show()
        else:
            _show(page, header, folders)
    except MissingImagesError:
        st.info("This view needs the images. Say above where they are now.")
    except (InputError, OSError) as error:
        st.error(plain(explain(error)))


def _offer_pages(header: DeltaGenerator, page: str) -> None:
    header.html('<span class="fb-brand">flim<b>board</b></span>', width="content")
    st.session_state["page"] = page
    header.segmented_control(
        "Page",
        list(PAGES),
        format_func=PAGES.__getitem__,
        required=True,
        key="page",
        on_change=lambda: address.update(page=st.session_state["page"]),
        label_visibility="collapsed",
    )


def _show(page: str, header: DeltaGenerator, folders: dict[str, Path]) -> None:
    clears = ("image", *OF_THE_IMAGE, *OF_THE_RESULT)
    if (linked := address.get("run")) and linked not in folders:
        st.warning(f"The link names a run that is not here, {plain(linked)}, so this is another.")
    # A visitor stays with the run first shown to them when a newer one appears.
    first = st.session_state.setdefault("first_run", next(iter(folders)))
    name = choose(
        header, "Run", "run", list(folders), default=first, clears=clears, width=170, always=True
    )
    address.pin("run", name)
    run = load_run(folders[name])
    labels = {dataset.name: dataset.label for dataset in run.manifest.datasets}
    dataset = choose(
        header,
        "Data set",
        "dataset",
        list(labels),
        show=labels.__getitem__,
        clears=clears,
        width=170,
        always=True,
    )
    notices = st.container()
    with st.container(key=f"page_{page}"):
        scope = Scope(run, dataset, st.container(horizontal=True, vertical_alignment="bottom"))
        missing = not run.manifest.dataset(dataset).root.is_dir()
        try:
            import_module(f"dashboard.views.{page}").show(scope)
        except MissingImagesError:
            missing = True
            raise
        finally:
            if missing:
                with notices:
                    moved.ask(scope)
