"""flimboard: visual analytics for FLIM networks.

The names are imported when first used, so that the commands start at once.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from analysis.errors import InputError
    from analysis.projection import project
    from analysis.run import Run, open_run
    from flimboard.api import sample, study

_HOMES = {
    "InputError": "analysis.errors",
    "Run": "analysis.run",
    "open_run": "analysis.run",
    "project": "analysis.projection",
    "sample": "flimboard.api",
    "study": "flimboard.api",
}
__all__ = ["InputError", "Run", "open_run", "project", "sample", "study"]


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return import_module("analysis.version").VERSION
    if name not in _HOMES:
        raise AttributeError(f"module 'flimboard' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return __all__
