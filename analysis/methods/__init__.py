"""The methods that write runs, and where each keeps what the shared pipeline asks of it."""

from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Any

FLIM = "flim"


@dataclass(frozen=True)
class Method:
    """Names of a method's parts, which are imported when first asked for.

    ``settings`` is its kind of `StudySettings`, ``steps`` a module of `analysis.steps.Steps`,
    ``paper`` its `analysis.exhibits.paper.Paper`, and ``model`` its kind of `Detector`.
    """

    settings: str
    steps: str
    paper: str
    model: str


METHODS = {
    FLIM: Method(
        "analysis.settings:Settings",
        "analysis.fitting",
        "analysis.exhibits.flim:PAPER",
        "analysis.models.model:Model",
    ),
    "attention": Method(
        "analysis.methods.attention.settings:AttentionSettings",
        "analysis.methods.attention.steps",
        "analysis.methods.attention.paper:PAPER",
        "analysis.methods.attention.model:FusionModel",
    ),
}


def part_of(method: str, part: str) -> Any:
    """Return one part of a method."""
    return resolve_name(getattr(METHODS[method], part))
