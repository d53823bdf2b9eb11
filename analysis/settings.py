"""The settings of a study, from options or a TOML file. `docs/settings.md` describes each."""

import math
import tomllib
from collections.abc import Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    NonNegativeInt,
    PositiveInt,
    ValidationError,
)

from analysis.datasets.text import read_text
from analysis.errors import InputError
from analysis.variants import BASELINES, Variant, ratio_value, ratio_variant, tidy_ratios
from flimcore.architecture import DEFAULT_ARCHITECTURE, BlockShape
from flimcore.decoders import DECODERS
from flimcore.preprocessing import Intensity

Share = Annotated[float, Field(ge=0, le=1)]


def _split_commas(value: object) -> object:
    return [part.strip() for part in value.split(",")] if isinstance(value, str) else value


def _default_blocks(value: object) -> object:
    return (BlockShape(),) * value if isinstance(value, int) else value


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

    channels: Annotated[tuple[NonNegativeInt, ...], Commas, _Some] | None = None
    lab: bool = True
    intensity: Intensity = "range"
    speck_pixels: NonNegativeInt = 20
    speck_share: Share = 0.1
    box_floor: Share | None = None
    training_images: PositiveInt | None = None
    patients: bool = True
    duplicate_similarity: Share = 0.7
    disks: PositiveInt = 5
    clusters: PositiveInt | None = None
    radius: Annotated[int, Field(ge=0, le=50)] = 4


class Settings(DataSettings):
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
    epsilon: Annotated[float, Field(gt=0)] = 0.01
    layers: Annotated[tuple[BlockShape, ...], BeforeValidator(_default_blocks), _Some] = (
        DEFAULT_ARCHITECTURE
    )
    decoders: Annotated[tuple[str, ...], Commas, _Some, AfterValidator(_known_decoders)] = (
        "adaptive",
    )
    # A run records these resolved, with each data set.
    datasets: dict[str, DataSettings] = Field(default={}, exclude=True)

    @property
    def variants(self) -> list[Variant]:
        """The encoders to fit for each data set and seed.

        Weights leave the kernels on the disks, so with them every ratio is detached.
        """
        attachments = ("detached",) if self.ratio_mode == "weights" else self.attachments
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
        shared = self.model_dump(include=set(DataSettings.model_fields))
        own = self.datasets.get(name, DataSettings()).model_dump(exclude_unset=True)
        return DataSettings(**shared | own)


def load_settings(
    config: Path | None, options: Mapping[str, Any], *, spelled_as_options: bool = False
) -> Settings:
    """Return the defaults, overridden by a TOML file, overridden by ``options`` not None."""
    given = {key: value for key, value in options.items() if value is not None}
    try:
        return Settings(**(tomllib.loads(read_text(config)) if config else {}) | given)
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{config} is not valid TOML: {error}.") from None
    except ValidationError as error:
        key, reason = describe_problem(error, [*Settings.model_fields, *vars(BlockShape())])
        option = f"--{key.replace('_', '-')}" if spelled_as_options else key
        source = option if key.split(".")[0] in given else f"{config}, setting {key}"
        raise InputError(f"{source}: {reason}") from None


def describe_problem(error: ValidationError, known: list[str]) -> tuple[str, str]:
    """Return the key of the first value that was refused, and why, in a user's words."""
    problem = error.errors()[0]
    reason = problem["msg"].removeprefix("Value error, ")
    if problem["type"] in ("extra_forbidden", "unexpected_keyword_argument"):
        near = get_close_matches(str(problem["loc"][-1]), known, 1)
        reason = "no such setting here" + "".join(f"; did you mean {name}?" for name in near)
    elif problem["type"] != "value_error":
        reason = f"{reason[0].lower()}{reason[1:]}, not {problem['input']!r}"
    return ".".join(part for part in problem["loc"] if isinstance(part, str)), reason
