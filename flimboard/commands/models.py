"""The commands that check a folder, train a detector, and use it."""

import shlex
from pathlib import Path
from typing import Annotated, Literal

import typer
from typer import Argument, Option

from analysis.errors import InputError
from flimboard.commands import options
from flimboard.commands.options import DataFolder, Force, Threads


def check(
    context: typer.Context,
    data: DataFolder,
    config: options.Config = None,
    marker_folder: options.MarkerFolder = None,
    classes: options.Classes = None,
    workers: Threads = None,
) -> None:
    """Read every file of a folder, and list all problems at once."""
    from analysis.checking import check_folder
    from analysis.settings import Settings
    from analysis.words import count
    from flimboard.terminal import console, print_dataset, progress_bars

    settings = options.settings_of(context, Settings).for_dataset(data.resolve().name)
    with progress_bars(workers) as threads:
        found = check_folder(data, settings, threads)
    if found.dataset:
        print_dataset(found.dataset)
    for kind, lines in (("Note", found.notes), ("Problem", found.problems)):
        for line in lines:
            console.print(f"{kind}: {line}", soft_wrap=True)
    if found.problems:
        raise InputError(f"{data} has {count(len(found.problems), 'problem')} to mend.")
    typer.echo("No problems.")


def train(
    context: typer.Context,
    data: DataFolder,
    out: Annotated[Path, Option(metavar="MODEL", help="A new file for the model.")],
    config: options.Config = None,
    markers: options.Markers = None,
    marker_folder: options.MarkerFolder = None,
    tune: Annotated[
        bool | None, Option(help="Choose what is not given by leaving out images. [default: on]")
    ] = None,
    ratio: Annotated[str | None, Option(help="Object:background, as 10:1.")] = None,
    decoder: Annotated[str | None, Option(help=f"One of {options.DECODER_NAMES}.")] = None,
    ridge: options.Ridge = None,
    threshold: options.Threshold = None,
    prominence: options.Prominence = None,
    box_floor: options.BoxFloor = None,
    layers: Annotated[int | None, Option(help="How many layers.")] = None,
    architecture: options.Architecture = None,
    classes: options.Classes = None,
    channels: options.Channels = None,
    lab: options.Lab = None,
    intensity: options.Intensity = None,
    training_images: options.TrainingImages = None,
    train_list: options.TrainList = None,
    seed: Annotated[int | None, Option(help="[default: 0]")] = None,
    force: Force = False,
    workers: Threads = None,
) -> None:
    """Train a detector from masks, boxes or drawn markers."""
    from analysis.models.training import train_folder
    from analysis.settings import ModelSettings
    from flimboard.terminal import print_training, progress_bars

    with progress_bars(workers) as threads:
        training = train_folder(data, options.settings_of(context, ModelSettings), threads)
    training.model.save(out, force=force)
    print_training(training)
    words = shlex.join(["flimboard", "detect", str(out), str(data), "--out", "detections"])
    typer.echo(f"Wrote {out}. Next: {words}")


def detect(
    context: typer.Context,
    model: Annotated[Path, Argument(help="A file that train or export wrote.")],
    images: Annotated[Path, Argument(help="A folder of images, one image, or a video.")],
    out: Annotated[Path, Option(metavar="DIR", help="The folder for the results.")],
    coco: Annotated[bool, Option("--coco", help="Also write COCO JSON.")] = False,
    saliency: Annotated[bool, Option("--saliency", help="Also write saliency maps.")] = False,
    masks: Annotated[bool, Option("--masks", help="Also write masks.")] = False,
    overlays: Annotated[bool, Option("--overlays", help="Also write images with boxes.")] = False,
    only: Annotated[Path | None, Option("--list", help="A list of the images to use.")] = None,
    force: Force = False,
    workers: Threads = None,
) -> None:
    """Find objects in images, and write detections.csv."""
    from analysis.models.detection import EXTRAS, detect_folder
    from analysis.models.detector import load_model
    from flimboard.terminal import print_findings, progress_bars

    extras = [name for name in EXTRAS if context.params[name]]
    with progress_bars(workers) as threads:
        found = detect_folder(
            load_model(model), images, out, threads, extras=extras, only=only, force=force
        )
    found.raise_problems()
    print_findings(found)


def export(
    source: Annotated[Path, Argument(metavar="RUN_OR_MODEL")],
    out: Annotated[Path, Option(metavar="PATH", help="A new file, or for lab a folder.")],
    to: Annotated[
        Literal["model", "onnx", "lab"] | None,
        Option(help="[default: onnx for a .onnx, or else model]"),
    ] = None,
    dataset: options.Dataset = None,
    variant: Annotated[str | None, Option(help='As "10:1 detached". [default: the best]')] = None,
    layer: Annotated[int | None, Option(help="The last to keep. [default: the best]")] = None,
    decoder: Annotated[str | None, Option(help="[default: the best]")] = None,
    seed: Annotated[int | None, Option(help="[default: 0]")] = None,
    force: Force = False,
) -> None:
    """Write a run's encoder as a model, or either as ONNX or as the FLIM lab's files."""
    from analysis.models.exporting import export

    choices = {"dataset": dataset, "variant": variant, "layer": layer, "decoder": decoder}
    about = export(source, out, to=to, force=force, seed=seed, **choices)
    typer.echo(f"Wrote {out}: {about}.")
