"""Opening a page on the chosen run and data set, or saying what stands in the way."""

from importlib import import_module
from pathlib import Path

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from analysis.errors import InputError, MissingImagesError, explain
from analysis.methods import FLIM, METHODS
from analysis.run import method_of
from dashboard import address
from dashboard.access import access, say_read_only, visible_runs
from dashboard.choices import OF_THE_IMAGE, OF_THE_RESULT, Scope, choose, load_experiment, load_run
from dashboard.pages import PAGES, WITHOUT_A_RUN, page_for, pages_of
from dashboard.text import plain
from dashboard.views import moved, welcome


def open_page(header: DeltaGenerator) -> None:
    """Draw the page that the address names, with the choice of page, run and data set above."""
    folders = {folder.resolve().name: folder for folder in visible_runs()}
    page = _choose_page(header, method_of(folders[_run_name(folders)]) if folders else FLIM)
    st.set_page_config(f"{PAGES[page]} · flimboard")
    try:
        if page in WITHOUT_A_RUN and not access().may_change:
            say_read_only()
        elif page in WITHOUT_A_RUN:
            import_module(f"dashboard.views.{page}").show()
        elif not folders:
            welcome.show()
        else:
            _show(page, header, folders)
    except MissingImagesError:
        st.info("This view needs the images.")
    except (InputError, OSError) as error:
        st.error(plain(explain(error)))


def _choose_page(header: DeltaGenerator, method: str) -> str:
    page = page_for(method, address.get("page"))
    header.segmented_control(
        "Page",
        pages_of(method),
        format_func=PAGES.__getitem__,
        required=True,
        default=page,
        label_visibility="collapsed",
        **address.widget("page", page, lambda new: address.update(page=new)),
    )
    return page


def _run_name(folders: dict[str, Path]) -> str:
    """A visitor stays with the run first shown to them when a newer one appears."""
    names = (address.get("run"), st.session_state.get("first_run"), *folders)
    return next(str(name) for name in names if name in folders)


def _show(page: str, header: DeltaGenerator, folders: dict[str, Path]) -> None:
    clears = ("image", *OF_THE_IMAGE, *OF_THE_RESULT)
    if (linked := address.get("run")) and linked not in folders:
        st.warning(f"The link names a run that is not here, {plain(linked)}, so this is another.")
    st.session_state.setdefault("first_run", next(iter(folders)))
    first = _run_name(folders)
    name = choose(
        header, "Run", "run", list(folders), default=first, clears=clears, width=170, always=True
    )
    address.pin("run", name)
    if METHODS[method_of(folders[name])].experiment:
        with st.container(key=f"page_{page}"):
            bar = st.container(horizontal=True, vertical_alignment="bottom")
            view = import_module(f"dashboard.views.{page}")
            getattr(view, "show_experiment", view.show)(load_experiment(folders[name]), bar)
        return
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
        missing = not run.manifest.dataset(dataset).is_at_hand
        try:
            import_module(f"dashboard.views.{page}").show(scope)
        except MissingImagesError:
            missing = True
            raise
        finally:
            if missing:
                with notices:
                    moved.ask(scope)
