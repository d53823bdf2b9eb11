"""flimboard: visual analytics for FLIM networks.

The names are imported when first used, so that the commands start at once.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from analysis.errors import InputError
    from analysis.projection.methods import project
    from analysis.projection.quality import projection_quality
    from analysis.run import Run, open_run
    from analysis.separability import separability
    from flimboard.api import exhibit, features, figures, project_run, sample, study

_HOMES = {
    "InputError": "analysis.errors",
    "Run": "analysis.run",
    "exhibit": "flimboard.api",
    "features": "flimboard.api",
    "figures": "flimboard.api",
    "open_run": "analysis.run",
    "project": "analysis.projection.methods",
    "project_run": "flimboard.api",
    "projection_quality": "analysis.projection.quality",
    "sample": "flimboard.api",
    "separability": "analysis.separability",
    "study": "flimboard.api",
}
__all__ = [
    "InputError",
    "Run",
    "exhibit",
    "features",
    "figures",
    "open_run",
    "project",
    "project_run",
    "projection_quality",
    "sample",
    "separability",
    "study",
]


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return import_module("analysis.version").VERSION
    if name not in _HOMES:
        raise AttributeError(f"module 'flimboard' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return __all__
