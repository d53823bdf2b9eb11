"""Starting the dashboard outside a checkout, with the settings that a checkout has."""

import json
import os
import sys
import tomllib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

RUNS_VARIABLE = "FLIMBOARD_RUNS"
DATA_VARIABLE = "FLIMBOARD_DATA"
CHANGES_VARIABLE = "FLIMBOARD_ALLOW_CHANGES"
DEFAULT_RUNS = "data/runs"
LOCAL_NAMES = ("localhost", "127.0.0.1", "::1")

_HERE = Path(__file__).parent


def serve(
    runs: Path | None,
    *,
    port: int | None = None,
    browser: bool = True,
    host: str | None = None,
    data: Sequence[Path] = (),
    allow_changes: bool = False,
) -> None:
    """Serve the runs in a folder until interrupted. `access` says what a ``host`` brings."""
    from streamlit.web.cli import main

    if runs is not None:
        os.environ[RUNS_VARIABLE] = str(runs.resolve())
    settings = tomllib.loads((_HERE / "streamlit.toml").read_text(encoding="utf-8"))
    if port is not None:
        settings["server"]["port"] = port
    if host is not None:
        settings["server"]["address"] = host
        if host not in LOCAL_NAMES:
            settings["server"]["allowedHosts"] = ["*"]
            settings["client"]["showErrorDetails"] = "none"
    if data:
        os.environ[DATA_VARIABLE] = os.pathsep.join(str(folder.resolve()) for folder in data)
    if allow_changes:
        os.environ[CHANGES_VARIABLE] = "1"
    if not browser:
        settings["server"]["headless"] = True
    sys.exit(main(["run", str(_HERE / "script.py"), *_flags(settings)], prog_name="streamlit"))


def _flags(settings: dict[str, Any], section: str = "") -> Iterator[str]:
    """Spell settings as flags, which outrank any config file or variable of the user's."""
    for key, value in settings.items():
        if isinstance(value, dict):
            yield from _flags(value, f"{section}{key}.")
        else:
            for each in value if isinstance(value, list) else [value]:
                yield f"--{section}{key}={each if isinstance(each, str) else json.dumps(each)}"
