"""The settings of a shape experiment. `docs/shapes.md` describes each."""

from typing import Annotated, ClassVar, Literal

from pydantic import AfterValidator, Field, NonNegativeInt

from analysis.methods.shapes.evolution import BETA
from analysis.methods.shapes.segmenter import METHODS
from analysis.settings import Commas, DataSettings, some_of

MOST_SHAPES = 1000
Number = Annotated[int, Field(ge=1, le=3)]


def _ordered(numbers: tuple[int, ...]) -> tuple[int, ...]:
    return tuple(sorted(set(numbers)))


class PriorSettings(DataSettings):
    """All that decides a shape prior, besides the data."""

    method: ClassVar[str] = "shapes"
    unused: ClassVar = (
        "marker_folder",
        "disks",
        "clusters",
        "radius",
        "lab",
        "intensity",
        "box_floor",
    )

    training_shapes: Annotated[int, Field(ge=1, le=MOST_SHAPES)] = 100
    distance: Literal["l2", "area"] = "l2"
    beta: Annotated[float, Field(gt=0, le=100)] = BETA
    upright: bool | None = None
    seed: NonNegativeInt = 0


class ShapeSettings(PriorSettings):
    """All that decides a shape experiment's results, besides the data."""

    settings: Annotated[
        tuple[Number, ...], Commas, Field(min_length=1), AfterValidator(_ordered)
    ] = (1, 2, 3)
    methods: Annotated[tuple[str, ...], Commas, some_of(METHODS, "method")] = tuple(METHODS)
    test_shapes: Annotated[int, Field(ge=1, le=10 * MOST_SHAPES)] = 100
    hidden: Annotated[float, Field(ge=0, le=0.9)] = 0.3
