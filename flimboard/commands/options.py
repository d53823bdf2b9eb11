"""The options that commands share."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Context, Option

if TYPE_CHECKING:
    from analysis.settings import BaseSettings


Method = Literal["tsne", "umap", "pca"]
Threads = Annotated[int | None, Option(min=1, help="Cores to use. [default: all cores]")]
Scheduler = Annotated[
    str | None, Option(metavar="ADDRESS", help="Work on the cluster of this Dask scheduler.")
]
NewRun = Annotated[Path, Option(metavar="RUN", help="The folder for the run.")]
RunFolder = Annotated[Path, Argument(metavar="RUN", help="A folder that a study wrote.")]
DataFolder = Annotated[Path, Argument(metavar="DATA", help="A folder of images.")]
Force = Annotated[bool, Option("--force", help="Replace files that are in the way.")]
Dataset = Annotated[str | None, Option(help="Needed only where it is unclear.")]

Config = Annotated[Path | None, Option(help="A TOML file of settings.")]
Architecture = Annotated[Path | None, Option(help="The layers, as the FLIM lab's JSON.")]
Markers = Annotated[str | None, Option(help="bot or drawn. [default: bot, where there is truth]")]
MarkerFolder = Annotated[Path | None, Option(help="Drawn markers that lie outside DATA.")]
Classes = Annotated[str | None, Option(help="Which are objects, as 1,4 or cat. [default: all]")]
Channels = Annotated[str | None, Option(help="Channels to keep, from 0, as 0,2.")]
Lab = Annotated[bool | None, Option(help="Convert colour to CIELAB. [default: on]")]
Intensity = Annotated[
    str | None, Option(help="range (a study's default), tissue-median or centred.")
]
Ridge = Annotated[float | None, Option(help="The fitted decoder's penalty, as 0.001 or 1.")]
Threshold = Annotated[str | None, Option(help="The fitted decoder's least probability, or otsu.")]
Prominence = Annotated[float | None, Option(help="A box's least share of its image's best score.")]
BoxFloor = Annotated[float | None, Option(help="A box's least share of its image.")]

DECODER_NAMES = "adaptive, tri-state, label, label-tri-state, attention, mean, probability, fitted"
TrainingImages = Annotated[
    int | None, Option(help="How many to pick. [default: train.txt, or 5 or 1%]")
]
TrainList = Annotated[Path | None, Option(help="The images to train on. [default: train.txt]")]


def settings_of[Kind: BaseSettings](
    context: Context, kind: type[Kind], others: Iterable[str] = ()
) -> Kind:
    """Return the settings that a command's options and its ``--config`` give.

    ``others`` names options that are settings of another kind, which are then refused.
    """
    from analysis.configuration import load_settings

    known = (*kind.model_fields, "architecture", *others)
    options = {key: value for key, value in context.params.items() if key in known}
    config = context.params["config"]
    return load_settings(kind, config and Path(config), options, spelled_as_options=True)
