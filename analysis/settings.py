"""The settings of a study and of a model. `docs/settings.md` describes each."""

import math
import re
from abc import abstractmethod
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import Annotated, ClassVar, Final, Literal

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    NonNegativeInt,
    PositiveInt,
)

from analysis.methods import FLIM
from analysis.variants import BALANCED, BASELINES, Variant, ratio_value, ratio_variant, tidy_ratios
from flimcore.architecture import (
    DEFAULT_ARCHITECTURE,
    DETECTOR_ARCHITECTURE,
    MOST_LAYERS,
    BlockShape,
)
from flimcore.boxes import Cut
from flimcore.decoders import DECODERS, FITTED
from flimcore.preprocessing import Intensity

PATH_SETTINGS = ("marker_folder", "train_list", "test_list", "templates", "weights")
OTSU: Final = "otsu"

Share = Annotated[float, Field(ge=0, le=1)]


def _split_commas(value: object) -> object:
    return [part.strip() for part in value.split(",")] if isinstance(value, str) else value


def _class_names(value: object) -> object:
    names = value if isinstance(value, list | tuple) else [value]
    return [str(name).casefold() for name in names]


def _blocks_by_number(architecture: tuple[BlockShape, ...]) -> BeforeValidator:
    """Read a number as that many layers of an architecture, whose last one repeats."""
    blocks = architecture + architecture[-1:] * MOST_LAYERS
    return BeforeValidator(lambda value: blocks[: max(value, 0)] if type(value) is int else value)


def _threshold(value: object) -> object:
    if value == OTSU:
        return value
    with suppress(ValueError):
        if 0 < (level := float(str(value))) < 1:
            return level
    raise ValueError(f"{value!r} is no threshold; give a probability between 0 and 1, or otsu")


def _own_names(tables: dict[str, Rival]) -> dict[str, Rival]:
    for name in tables:
        if not re.fullmatch(r"[a-z][a-z0-9-]{0,23}", name):
            raise ValueError(
                f"{name!r} is no name; use up to 24 of a to z, digits and -, from a letter"
            )
        if name in (baseline.name for baseline in BASELINES.values()):
            raise ValueError(f"{name!r} is a baseline's name; choose another")
    return tables


def some_of(family: Collection[str], noun: str) -> AfterValidator:
    """Accept one or more of a family's names, and put them in its order."""

    def known(names: tuple[str, ...]) -> tuple[str, ...]:
        for name in names or ("",):
            if name not in family:
                raise ValueError(f"{name!r} is no {noun}; choose among {', '.join(family)}")
        return tuple(name for name in family if name in names)

    return AfterValidator(known)


def _known_decoders(names: tuple[str, ...]) -> tuple[str, ...]:
    for name in names:
        if name not in DECODERS:
            raise ValueError(f"{name!r} is no decoder; choose among {', '.join(DECODERS)}")
    return tuple(dict.fromkeys(names))


def _some_or_all_decoders(names: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(DECODERS) if names == ("all",) else _known_decoders(names)


Commas = BeforeValidator(_split_commas)
_Some = Field(min_length=1)


class Record(BaseModel):
    """A frozen value that is checked when read, and refuses keys that it does not know."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class BaseSettings(Record):
    """Settings of any kind, as options and a TOML file give them."""

    method: ClassVar[str]
    # Those inherited settings that a method has no use for.
    unused: ClassVar[tuple[str, ...]] = ()

    @property
    def idle(self) -> list[str]:
        """The settings given for the fitted decoder, if that is not in use."""
        return []


class DataSettings(BaseSettings):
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
    duplicate_colours: Share = 0
    disks: PositiveInt = 5
    clusters: PositiveInt | None = None
    radius: Annotated[int, Field(ge=0, le=50)] = 4

    @property
    def data(self) -> DataSettings:
        """The settings that concern the data."""
        return DataSettings(**self.model_dump(include=set(DataSettings.model_fields)))

    @property
    def drawn(self) -> bool:
        """Whether to learn from drawn markers."""
        return False


class StudySettings(DataSettings):
    """What the shared pipeline knows of any saliency method's study."""

    # What readers call the things that stand side by side, and the axis that they stand along.
    noun: ClassVar[str]
    axis: ClassVar[str]

    seeds: PositiveInt = 1
    split_seed: NonNegativeInt = 0
    resplit: bool = False
    decoders: tuple[str, ...]
    # A run records these resolved, with each data set.
    datasets: dict[str, DataSettings] = Field(default={}, exclude=True)

    @property
    @abstractmethod
    def variants(self) -> list[Variant]:
        """What to fit for each data set and seed."""

    @property
    @abstractmethod
    def scored_layers(self) -> list[int]:
        """The numbers of the layers that are decoded."""

    @property
    @abstractmethod
    def most_channels(self) -> int:
        """How many channels a layer may have."""

    @property
    def libraries(self) -> tuple[str, ...]:
        """The libraries of an extra that the results depend on."""
        return ()

    @property
    def middle(self) -> Variant:
        """The variant that stands for the others where one is needed."""
        return self.variants[-1]

    def columns(self, attachment: str) -> list[Variant]:
        """Return a variant for each column, of that attachment where there is a choice."""
        by_column: dict[str, Variant] = {}
        for variant in self.variants:
            if variant.column not in by_column or variant.detached == (attachment == "detached"):
                by_column[variant.column] = variant
        return list(by_column.values())

    def variant(self, name: str) -> Variant:
        """Return one of the `variants` by name."""
        return next(each for each in self.variants if each.name == name)

    def for_dataset(self, name: str) -> DataSettings:
        """Return the study's data settings, with those of one data set's own table on top."""
        own = self.datasets.get(name, DataSettings()).model_dump(exclude_unset=True)
        return DataSettings(**self.data.model_dump() | own)


Layers = Annotated[tuple[BlockShape, ...], Field(min_length=1, max_length=MOST_LAYERS)]
Ratio = Annotated[str, AfterValidator(lambda text: tidy_ratios([text])[0])]
Ridge = Annotated[float, Field(ge=1e-4, le=1e3)]
Threshold = Annotated[float | Literal["otsu"], BeforeValidator(_threshold)]


class Tuning(Record):
    """How the fitted decoder learns, and how saliency becomes boxes. None leaves a value open."""

    ridge: Ridge | None = None
    balance: Share | None = None
    threshold: Threshold | None = None
    smoothing: Share | None = None
    prominence: Share | None = None

    @property
    def for_fitted(self) -> list[str]:
        """The settings given that only the fitted decoder heeds."""
        given = self.model_dump(include={"ridge", "balance", "threshold"}, exclude_defaults=True)
        return [name for name, value in given.items() if value != OTSU]

    def cut(self, floor: float, object_side: float) -> Cut:
        """Return the cut for objects that are typically so many pixels across."""
        return Cut(
            floor,
            None if self.threshold == OTSU else self.threshold,
            (self.smoothing or 0) * object_side,
            self.prominence or 0,
        )


class Rival(Tuning):
    """A user's own variant. Its disks are weighted to ``ratio``; open values are the study's."""

    ratio: Ratio = BALANCED
    intensity: Intensity | None = None
    box_floor: Share | None = None


class EncoderSettings(Tuning, DataSettings):
    """What studies and models share. With no word on ``markers``, a folder of them is used."""

    markers: Literal["bot", "drawn"] | None = None
    epsilon: Annotated[float, Field(gt=0)] = 0.01
    layers: Annotated[Layers, _blocks_by_number(DEFAULT_ARCHITECTURE)] = DEFAULT_ARCHITECTURE

    @property
    def drawn(self) -> bool:
        """Whether the markers are drawn ones."""
        return self.markers == "drawn" or (self.markers is None and self.marker_folder is not None)


class ModelSettings(EncoderSettings):
    """All that decides a model, besides the data. What is left open is chosen in training."""

    layers: Annotated[Layers, _blocks_by_number(DETECTOR_ARCHITECTURE)] = DETECTOR_ARCHITECTURE
    disks: PositiveInt = 10
    ratio: Ratio | None = None
    decoder: Annotated[str, AfterValidator(lambda name: _known_decoders((name,))[0])] | None = None
    tune: bool | None = None
    seed: NonNegativeInt = 0

    @property
    def idle(self) -> list[str]:
        """The settings given for the fitted decoder, if another is asked for."""
        return [] if self.decoder in (None, FITTED) else self.for_fitted


class Settings(EncoderSettings, StudySettings):
    """All that decides a FLIM study's results, besides the data."""

    method: ClassVar[str] = FLIM
    noun: ClassVar[str] = "ratio"
    axis: ClassVar[str] = "Object:background"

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
    decoders: Annotated[tuple[str, ...], Commas, _Some, AfterValidator(_some_or_all_decoders)] = (
        "adaptive",
    )
    ridge: Ridge = 0.001
    balance: Share = 0
    threshold: Threshold = OTSU
    smoothing: Share = 0
    prominence: Share = 0
    compare: Annotated[dict[str, Rival], AfterValidator(_own_names)] = {}

    @property
    def idle(self) -> list[str]:
        """The settings given for the fitted decoder, if that is not among the decoders."""
        tunings = [] if FITTED in self.decoders else [self, *self.compare.values()]
        return [name for each in tunings for name in each.for_fitted]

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
        others = [BASELINES[name] for name in self.baselines] + list(map(Variant, self.compare))
        return list(dict.fromkeys(ratios + others))

    @property
    def middle(self) -> Variant:
        """The variant nearest to 1:1, which stands for the others where one is needed."""
        ratios = [(variant, variant.ratio) for variant in self.variants if variant.ratio]
        return min(ratios, key=lambda pair: abs(math.log(ratio_value(pair[1]))))[0]

    @property
    def scored_layers(self) -> list[int]:
        """All layers are decoded."""
        return list(range(1, len(self.layers) + 1))

    @property
    def most_channels(self) -> int:
        """How many channels a layer may have."""
        return max(shape.channels for shape in self.layers)

    def of_variant(self, name: str) -> Rival:
        """Return the study's tuning, with the values of a variant's own table on top."""
        own = self.compare.get(name, Rival()).model_dump(exclude_none=True)
        return Rival(**self.model_dump(include=set(Tuning.model_fields)) | own)

    def weighted_to(self, variant: Variant) -> str | None:
        """Return the ratio that weights give a variant's markers, if they are weighted."""
        if rival := self.compare.get(variant.name):
            return rival.ratio
        return variant.ratio or BALANCED if self.weighted else None
