"""What to show of a run. `docs/figures.md` describes each pick."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, NonNegativeInt, ValidationError

from analysis.errors import InputError, describe_problem
from analysis.settings import Commas, Record

# In millimetres. They fit the columns of LaTeX's article class, and of most journals.
ONE_COLUMN, TWO_COLUMNS = 80.0, 164.0
_WIDEST = 400


def _millimetres(value: object) -> object:
    named = {"one": ONE_COLUMN, "two": TWO_COLUMNS, "auto": None}
    if str(value) in named:
        return named[str(value)]
    number = str(value).removesuffix("mm").strip()
    if not (number.replace(".", "", 1).isdecimal() and 70 <= float(number) <= _WIDEST):
        raise ValueError(f"give auto, one, two, or millimetres from 70 to {_WIDEST}, not {value!r}")
    return float(number)


def _several(value: object) -> object:
    return [value] if isinstance(value, str | int) else value


_Several = BeforeValidator(_several)


class Picks(Record):
    """An empty pick stands for all that the run has, or for its default."""

    datasets: Annotated[tuple[str, ...], _Several] = ()
    ratios: Annotated[tuple[str, ...], Commas] = ()
    layers: Annotated[tuple[int, ...], _Several, Commas] = ()
    images: Annotated[tuple[str, ...], _Several] = ()
    decoder: str | None = None
    seed: NonNegativeInt = 0
    metric: Literal["f2_50", "ap_50", "f2_75", "ap_75", "mean_ap"] = "f2_50"
    method: Literal["tsne", "umap", "pca"] = "tsne"
    concepts: Annotated[tuple[str, ...], Commas] = ()
    scheme: str | None = None
    width: Annotated[float | None, BeforeValidator(_millimetres)] = None
    font: str = "DejaVu Sans"


def read_picks(options: Mapping[str, Any], *, spelled_as_options: bool = False) -> Picks:
    """Return the picks among ``options`` that are not None."""
    try:
        return Picks(**{key: value for key, value in options.items() if value is not None})
    except ValidationError as error:
        key, reason = describe_problem(error, list(Picks.model_fields))
        raise InputError(f"{'--' * spelled_as_options}{key}: {reason}") from None
