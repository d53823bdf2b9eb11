"""flimboard: visual analytics for FLIM networks.

The names are imported when first used, so that the commands start at once.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from analysis.errors import InputError
    from analysis.experiments import open_any as open_run
    from analysis.methods.scenes.estimators import EMDD, DiverseDensity
    from analysis.models.detector import load_model, model_of
    from analysis.models.model import Model
    from analysis.projection.methods import project
    from analysis.projection.quality import projection_quality
    from analysis.run import Run
    from analysis.separability import separability
    from flimboard.api import (
        attention,
        detect,
        exhibit,
        features,
        figures,
        fit,
        lesions,
        project_run,
        refine,
        sample,
        scenes,
        shapes,
        study,
        train,
    )

_HOMES = {
    "DiverseDensity": "analysis.methods.scenes.estimators",
    "EMDD": "analysis.methods.scenes.estimators",
    "InputError": "analysis.errors",
    "Model": "analysis.models.model",
    "Run": "analysis.run",
    "attention": "flimboard.api",
    "detect": "flimboard.api",
    "exhibit": "flimboard.api",
    "features": "flimboard.api",
    "figures": "flimboard.api",
    "fit": "flimboard.api",
    "lesions": "flimboard.api",
    "load_model": "analysis.models.detector",
    "model_of": "analysis.models.detector",
    "open_run": "analysis.experiments:open_any",
    "project": "analysis.projection.methods",
    "project_run": "flimboard.api",
    "projection_quality": "analysis.projection.quality",
    "refine": "flimboard.api",
    "sample": "flimboard.api",
    "scenes": "flimboard.api",
    "separability": "analysis.separability",
    "shapes": "flimboard.api",
    "study": "flimboard.api",
    "train": "flimboard.api",
}
__all__ = [
    "EMDD",
    "DiverseDensity",
    "InputError",
    "Model",
    "Run",
    "attention",
    "detect",
    "exhibit",
    "features",
    "figures",
    "fit",
    "lesions",
    "load_model",
    "model_of",
    "open_run",
    "project",
    "project_run",
    "projection_quality",
    "refine",
    "sample",
    "scenes",
    "separability",
    "shapes",
    "study",
    "train",
]


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return import_module("analysis.version").VERSION
    if name not in _HOMES:
        raise AttributeError(f"module 'flimboard' has no attribute {name!r}")
    module, _, own_name = _HOMES[name].partition(":")
    return getattr(import_module(module), own_name or name)


def __dir__() -> list[str]:
    return __all__
