"""The ways to colour a projection's points."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from analysis import palette
from analysis.datasets.truth import MASKS
from analysis.drilldown.pictures import heat
from analysis.drilldown.result import FALSE_ALARM, HIT, MISS, Result
from flimcore import OBJECT, UNKNOWN, Array


@dataclass(frozen=True, eq=False)
class Colouring:
    """The RGB colour of each cell, the colours to explain by label, and the cells of note."""

    colours: Array
    legend: dict[str, str]
    notable: Array | bool = True


def _by_truth(result: Result, _: int) -> Colouring:
    name = "object" if result.entry.truth_format == MASKS else "object (estimated)"
    legend = {"background": palette.BACKGROUND_COLOUR, name: palette.OBJECT_COLOUR}
    return _by_kind(result, result.at_cells(result.classes), legend)


def _by_error(result: Result, _: int) -> Colouring:
    legend = {
        "true negative": palette.UNKNOWN_COLOUR,
        "false positive": palette.OUTCOME_COLOURS[FALSE_ALARM],
        "false negative": palette.OUTCOME_COLOURS[MISS],
        "true positive": palette.OUTCOME_COLOURS[HIT],
    }
    kinds = 2 * result.at_cells(result.classes == OBJECT) + result.at_cells(result.found)
    return _by_kind(result, kinds, legend)


def _by_kind(result: Result, kinds: Array, legend: dict[str, str]) -> Colouring:
    """Colour by an index into the legend; cells of neither class are grey in any case."""
    colours = np.array([palette.rgb(colour) for colour in legend.values()], np.uint8)[kinds]
    colours[result.at_cells(result.classes) == UNKNOWN] = palette.rgb(palette.UNKNOWN_COLOUR)
    return Colouring(colours, dict(reversed(legend.items())), kinds > 0)


def _by_saliency(result: Result, _: int) -> Colouring:
    return _by_level(result.saliency)


def _by_channel(result: Result, channel: int) -> Colouring:
    features = result.layer.features
    # An encoder whose markers gave fewer kernels may lack the channel.
    return _by_level(features[..., channel : channel + 1].sum(axis=2))


def _by_level(values: Array) -> Colouring:
    ends = heat(np.array([[0, 0.5, 1]]))[0]
    labels = ("zero", "half", "the panel's most")
    return Colouring(
        heat(values), {n: f"#{bytes(c).hex()}" for n, c in zip(labels, ends, strict=True)}
    )


def _by_picture(result: Result, _: int) -> Colouring:
    return Colouring(result.at_cells(result.picture), {})


# Each takes a result, and a channel that only one of them uses.
COLOURINGS: dict[str, Callable[[Result, int], Colouring]] = {
    "truth": _by_truth,
    "saliency": _by_saliency,
    "error": _by_error,
    "channel": _by_channel,
    "image colour": _by_picture,
}
