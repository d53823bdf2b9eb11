"""The settings of a study and of a model. `docs/settings.md` describes each."""

import math
from pathlib import Path
from typing import Annotated, Literal

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    NonNegativeInt,
    PositiveInt,
)

from analysis.variants import BASELINES, Variant, ratio_value, ratio_variant, tidy_ratios
from flimcore.architecture import DEFAULT_ARCHITECTURE, MOST_LAYERS, BlockShape
from flimcore.decoders import DECODERS
from flimcore.preprocessing import Intensity

PATH_SETTINGS = ("marker_folder", "train_list", "test_list")

Share = Annotated[float, Field(ge=0, le=1)]


def _split_commas(value: object) -> object:
    return [part.strip() for part in value.split(",")] if isinstance(value, str) else value


def _class_names(value: object) -> object:
    names = value if isinstance(value, list | tuple) else [value]
    return [str(name).casefold() for name in names]


def _default_blocks(value: object) -> object:
    return (BlockShape(),) * min(value, MOST_LAYERS + 1) if isinstance(value, int) else value


def _known_decoders(names: tuple[str, ...]) -> tuple[str, ...]:
    for name in names:
        if name not in DECODERS:
            raise ValueError(f"{name!r} is no decoder; choose among {', '.join(DECODERS)}")
    return tuple(dict.fromkeys(names))


Commas = BeforeValidator(_split_commas)
_Some = Field(min_length=1)


class Record(BaseModel):
    """A frozen value that is checked when read, and refuses keys that it does not know."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class DataSettings(Record):
    """What may differ between the data sets of one study."""

    classes: Annotated[tuple[str, ...], BeforeValidator(_class_names), Commas] = ()
    channels: Annotated[tuple[NonNegativeInt, ...], Commas, _Some] | None = None
    lab: bool = True
    intensity: Intensity = "range"
    speck_pixels: NonNegativeInt = 20
    speck_share: Share = 0.1
    box_floor: Share | None = None
    training_images: PositiveInt | None = None
    train_list: Path | None = None
    test_list: Path | None = None
    marker_folder: Path | None = None
    patients: bool = True
    duplicate_similarity: Share = 0.7
    disks: PositiveInt = 5
    clusters: PositiveInt | None = None
    radius: Annotated[int, Field(ge=0, le=50)] = 4


Layers = Annotated[
    tuple[BlockShape, ...],
    BeforeValidator(_default_blocks),
    Field(min_length=1, max_length=MOST_LAYERS),
]


class EncoderSettings(DataSettings):
    """What studies and models share. With no word on ``markers``, a folder of them is used."""

    markers: Literal["bot", "drawn"] | None = None
    epsilon: Annotated[float, Field(gt=0)] = 0.01
    layers: Layers = DEFAULT_ARCHITECTURE

    @property
    def drawn(self) -> bool:
        """Whether the markers are drawn ones."""
        return self.markers == "drawn" or (self.markers is None and self.marker_folder is not None)

    @property
    def data(self) -> DataSettings:
        """The settings that concern the data."""
        return DataSettings(**self.model_dump(include=set(DataSettings.model_fields)))


class ModelSettings(EncoderSettings):
    """All that decides a model, besides the data. What is left open is chosen in training."""

    layers: Layers = (BlockShape(),)
    ratio: Annotated[str, AfterValidator(lambda text: tidy_ratios([text])[0])] | None = None
    decoder: Annotated[str, AfterValidator(lambda name: _known_decoders((name,))[0])] | None = None
    prominence: Share | None = None
    seed: NonNegativeInt = 0


class Settings(EncoderSettings):
    """All that decides a study's results, besides the data."""

    seeds: PositiveInt = 1
    split_seed: NonNegativeInt = 0
    resplit: bool = False
    ratios: Annotated[tuple[str, ...], Commas, _Some, AfterValidator(tidy_ratios)] = (
        "50:1",
        "10:1",
        "1:1",
        "1:10",
        "1:50",
    )
    attachments: Annotated[tuple[Literal["attached", "detached"], ...], Commas, _Some] = (
        "attached",
        "detached",
    )
    ratio_mode: Literal["scribbles", "weights"] = "scribbles"
    baselines: Annotated[tuple[Literal["all-pixels", "none"], ...], Commas] = ()
    decoders: Annotated[tuple[str, ...], Commas, _Some, AfterValidator(_known_decoders)] = (
        "adaptive",
    )
    # A run records these resolved, with each data set.
    datasets: dict[str, DataSettings] = Field(default={}, exclude=True)

    @property
    def weighted(self) -> bool:
        """Whether ratios are met by weights. Drawn markers cannot be grown, so theirs are."""
        return self.drawn or self.ratio_mode == "weights"

    @property
    def kernel_markers(self) -> str:
        """What to call the markers that all ratios share."""
        return "drawn markers" if self.drawn else "disks"

    @property
    def variants(self) -> list[Variant]:
        """The encoders to fit for each data set and seed.

        Weights leave the kernels on the disks, so with them every ratio is detached.
        """
        attachments = ("detached",) if self.weighted else self.attachments
        ratios = [
            ratio_variant(ratio, attachment == "detached")
            for ratio in self.ratios
            for attachment in sorted(attachments)
        ]
        return list(dict.fromkeys(ratios + [BASELINES[name] for name in self.baselines]))

    @property
    def middle(self) -> Variant:
        """The variant nearest to 1:1, which stands for the others where one is needed."""
        ratios = [(variant, variant.ratio) for variant in self.variants if variant.ratio]
        return min(ratios, key=lambda pair: abs(math.log(ratio_value(pair[1]))))[0]

    def columns(self, attachment: str) -> list[Variant]:
        """Return a variant for each ratio, of that attachment where there is a choice."""
        by_ratio: dict[str, Variant] = {}
        for variant in self.variants:
            if variant.column not in by_ratio or variant.detached == (attachment == "detached"):
                by_ratio[variant.column] = variant
        return list(by_ratio.values())

    def for_dataset(self, name: str) -> DataSettings:
        """Return the study's data settings, with those of one data set's own table on top."""
        own = self.datasets.get(name, DataSettings()).model_dump(exclude_unset=True)
        return DataSettings(**self.data.model_dump() | own)
