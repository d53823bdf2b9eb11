"""What a visitor may do. Beyond localhost, that is to look, and only at what was given."""

import os
from dataclasses import dataclass
from pathlib import Path

import streamlit as st

from analysis.errors import InputError
from analysis.files import is_within
from analysis.run import find_runs
from dashboard.server import (
    CHANGES_VARIABLE,
    DATA_VARIABLE,
    DEFAULT_RUNS,
    LOCAL_NAMES,
    RUNS_VARIABLE,
)

_PROXY_HEADERS = ("Forwarded", "X-Forwarded-For", "X-Forwarded-Host", "X-Real-IP")


@dataclass(frozen=True)
class Access:
    """Whether a visitor may change anything, and the ``fence`` of folders that may be read."""

    may_change: bool = True
    fence: tuple[Path, ...] | None = None

    def folder(self, text: str) -> Path:
        """Return a folder that the visitor typed, provided that it may be read."""
        path = Path(os.path.expanduser(text.strip().strip('"')))  # noqa: PTH111
        if "\0" in text or not is_within(path, self.fence):
            raise InputError(f"{text} is not among the folders that this app was given.")
        return path


def runs_folder() -> Path:
    """Return the folder whose runs the app lists, or the one run that it was given."""
    return Path(os.environ.get(RUNS_VARIABLE, DEFAULT_RUNS))


def data_folders() -> list[Path]:
    """Return the folders of images that the app was given."""
    return [Path(text) for text in os.environ.get(DATA_VARIABLE, "").split(os.pathsep) if text]


def access() -> Access:
    """Return the visitor's rights. They are full only if nobody else can reach the app."""
    names = [st.get_option("server.address"), *(st.get_option("server.allowedHosts") or ["*"])]
    if set(names) <= set(LOCAL_NAMES) and not any(h in st.context.headers for h in _PROXY_HEADERS):
        return Access()
    return Access(os.environ.get(CHANGES_VARIABLE) == "1", (runs_folder(), *data_folders()))


def visible_runs() -> list[Path]:
    """Return the runs that the visitor may open, newest first."""
    return [folder for folder in find_runs(runs_folder()) if is_within(folder, access().fence)]


def say_read_only() -> None:
    """Tell the visitor why something is not offered."""
    st.info(
        "This app is shared, so it is read-only. Its owner can allow changes with "
        f"`--allow-changes`, or with `{CHANGES_VARIABLE}=1`."
    )
