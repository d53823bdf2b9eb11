"""Starting the dashboard outside a checkout, with the settings that a checkout has."""

import json
import os
import sys
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

RUNS_VARIABLE = "FLIMBOARD_RUNS"
DEFAULT_RUNS = "data/runs"

_HERE = Path(__file__).parent


def serve(runs: Path | None, *, port: int | None = None, browser: bool = True) -> None:
    """Serve the runs in a folder until interrupted."""
    from streamlit.web.cli import main

    if runs is not None:
        os.environ[RUNS_VARIABLE] = str(runs.resolve())
    settings = tomllib.loads((_HERE / "streamlit.toml").read_text(encoding="utf-8"))
    if port is not None:
        settings["server"]["port"] = port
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
