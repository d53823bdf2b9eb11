"""The methods that write runs, and where each keeps what the shared code asks of it."""

from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Any

FLIM = "flim"


@dataclass(frozen=True)
class Method:
    """Names of a method's parts, which are imported when first asked for.

    ``settings`` is its kind of settings, ``paper`` its `analysis.exhibits.catalogue.Paper`, and
    ``model`` its kind of `Detector`. A saliency method has a module of `analysis.steps.Steps`.
    Any other keeps scores of its own, in its kind of `Experiment`.
    """

    settings: str
    paper: str
    model: str = ""
    steps: str = ""
    experiment: str = ""


METHODS = {
    FLIM: Method(
        "analysis.settings:Settings",
        "analysis.exhibits.flim:PAPER",
        "analysis.models.model:Model",
        steps="analysis.fitting",
    ),
    "attention": Method(
        "analysis.methods.attention.settings:AttentionSettings",
        "analysis.methods.attention.paper:PAPER",
        "analysis.methods.attention.model:FusionModel",
        steps="analysis.methods.attention.steps",
    ),
    "shapes": Method(
        "analysis.methods.shapes.settings:ShapeSettings",
        "analysis.methods.shapes.paper:PAPER",
        "analysis.methods.shapes.refining:RefinedModel",
        experiment="analysis.methods.shapes.run:ShapesRun",
    ),
    "scenes": Method(
        "analysis.methods.scenes.settings:SceneSettings",
        "analysis.methods.scenes.paper:PAPER",
        "analysis.methods.scenes.model:ConceptModel",
        experiment="analysis.methods.scenes.run:ScenesRun",
    ),
    "bags": Method(
        "analysis.methods.scenes.settings:BagSettings",
        "analysis.methods.scenes.bags.paper:PAPER",
        experiment="analysis.methods.scenes.bags.experiment:BagsRun",
    ),
    "cars": Method(
        "analysis.methods.scenes.settings:CarSettings",
        "analysis.methods.scenes.cars.paper:PAPER",
        "analysis.methods.scenes.cars.model:CarModel",
        experiment="analysis.methods.scenes.cars.experiment:CarsRun",
    ),
    "lesions": Method(
        "analysis.methods.lesions.settings:LesionSettings",
        "analysis.methods.lesions.paper:PAPER",
        "analysis.methods.lesions.model:LesionModel",
        steps="analysis.methods.lesions.steps",
    ),
}


def part_of(method: str, part: str) -> Any:
    """Return one part of a method."""
    return resolve_name(getattr(METHODS[method], part))
