"""The settings of the three scene experiments. `docs/scenes.md` describes each."""

from pathlib import Path
from typing import Annotated, ClassVar

from pydantic import Field, NonNegativeInt, PositiveInt

from analysis.methods.scenes.hypotheses import HYPOTHESES
from analysis.settings import BaseSettings, Commas, Share, some_of

# Rounds of feedback, each of so many false positives and false negatives.
SCHEMES: dict[str, tuple[tuple[int, int], ...]] = {
    "initial": (),
    "5fp": ((5, 0),),
    "10fp": ((5, 0), (5, 0)),
    "3fp-2fn": ((3, 2),),
}


class SceneSettings(BaseSettings):
    """All that decides a retrieval experiment's results, besides the images."""

    method: ClassVar[str] = "scenes"

    seeds: PositiveInt = 5
    split_seed: NonNegativeInt = 0
    concepts: Annotated[tuple[str, ...], Commas] = ()
    hypotheses: Annotated[tuple[str, ...], Commas, some_of(HYPOTHESES, "hypothesis class")] = tuple(
        HYPOTHESES
    )
    schemes: Annotated[tuple[str, ...], Commas, some_of(SCHEMES, "scheme")] = tuple(SCHEMES)
    examples: Annotated[int, Field(ge=1, le=100)] = 5
    templates: Path | None = None
    duplicate_similarity: Share = 0.9


class BagSettings(BaseSettings):
    """How a table of bags is cross-validated."""

    method: ClassVar[str] = "bags"

    seeds: PositiveInt = 5
    folds: Annotated[int, Field(ge=2)] = 10


class CarSettings(BaseSettings):
    """The seed of the training windows, and the least width of a car in pixels."""

    method: ClassVar[str] = "cars"

    seed: NonNegativeInt = 0
    least_width: Annotated[int, Field(ge=25)] = 84
