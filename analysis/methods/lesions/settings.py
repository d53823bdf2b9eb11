"""The settings of a lesion study. `docs/lesions.md` describes each."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal

from pydantic import Field, model_validator

from analysis.settings import Commas, Share, StudySettings, some_of
from analysis.variants import Variant

type Backbone = Literal["mobilenetv3_small_100.lamb_in1k", "mobilenetv2_100.ra_in1k"]


@dataclass(frozen=True)
class Design:
    """How a detector differs from the ensemble. With no ``channels`` it has no networks."""

    channels: int = 10
    hard: bool = True
    alone: bool = False


DETECTORS = {
    "ensemble": Design(),
    "one-model": Design(alone=True),
    "colour-only": Design(channels=3),
    "no-hard": Design(hard=False),
    "colour-map": Design(channels=0),
}
_FULL = {"backbone": "mobilenetv2_100.ra_in1k", "side": 128, "patches": 50_000, "epochs": 10}


class LesionSettings(StudySettings):
    """All that decides a lesion study's results, besides the data."""

    method: ClassVar[str] = "lesions"
    noun: ClassVar[str] = "detector"
    axis: ClassVar[str] = "Detector"
    unused: ClassVar = ("marker_folder", "disks", "clusters", "radius", "lab", "intensity")

    resplit: bool = True
    lab: Literal[False] = False
    duplicate_colours: Share = 0.3
    decoders: tuple[Literal["activation"]] = ("activation",)
    detectors: Annotated[tuple[str, ...], Commas, some_of(DETECTORS, "detector")] = (
        "ensemble",
        "one-model",
        "colour-map",
    )
    recipe: Literal["short", "full"] = "short"
    backbone: Backbone = "mobilenetv3_small_100.lamb_in1k"
    weights: Path | None = None
    folds: Annotated[int, Field(ge=2, le=20)] = 6
    side: Annotated[int, Field(ge=32, le=224)] = 64
    patches: Annotated[int, Field(ge=100, le=1_000_000)] = 10_000
    epochs: Annotated[int, Field(ge=1, le=1000)] = 2

    @model_validator(mode="before")
    @classmethod
    def _with_the_recipe(cls, values: Any) -> Any:
        return _FULL | values if values.get("recipe") == "full" else values

    @property
    def variants(self) -> list[Variant]:
        """The detectors."""
        return list(map(Variant, self.detectors))

    @property
    def libraries(self) -> tuple[str, ...]:
        """What the networks need, if there are any."""
        return ("torch", "timm") * any(DETECTORS[name].channels for name in self.detectors)

    @property
    def middle(self) -> Variant:
        """The fullest of the detectors."""
        return self.variants[0]

    @property
    def scored_layers(self) -> list[int]:
        """Layer 1 holds the seven maps, and layer 2 the windows' outputs beside map 4."""
        return [2]

    @property
    def most_channels(self) -> int:
        """There are seven maps."""
        return 7
