"""The settings of an attention study. `docs/attention.md` describes each."""

from typing import Annotated, ClassVar, Literal

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt

from analysis.methods.attention.fusions import FUSIONS
from analysis.methods.attention.maps import MAP_NAMES
from analysis.settings import Commas, StudySettings, some_of
from analysis.variants import Variant


class AttentionSettings(StudySettings):
    """All that decides an attention study's results, besides the data."""

    method: ClassVar[str] = "attention"
    noun: ClassVar[str] = "fusion"
    axis: ClassVar[str] = "Fusion"
    unused: ClassVar = ("marker_folder", "disks", "clusters", "radius", "lab", "intensity")

    seeds: PositiveInt = 5
    resplit: bool = True
    lab: Literal[False] = False
    decoders: tuple[Literal["fusion"]] = ("fusion",)
    fusions: Annotated[tuple[str, ...], Commas, some_of(FUSIONS, "fusion")] = tuple(FUSIONS)
    blur: Annotated[float, Field(ge=0, le=10)] = 1
    epochs: Annotated[int, Field(ge=1, le=100_000)] = 4000
    target_weight: PositiveFloat = 0.15
    decay: NonNegativeFloat = 0.005
    interactions: bool = True
    interaction_decay: NonNegativeFloat = 1

    @property
    def variants(self) -> list[Variant]:
        """The fusions."""
        return list(map(Variant, self.fusions))

    @property
    def scored_layers(self) -> list[int]:
        """Layer 1 holds the feature maps, and layer 2 a fusion's terms."""
        return [2]

    @property
    def most_channels(self) -> int:
        """No fusion has more terms than there are maps."""
        return len(MAP_NAMES)
