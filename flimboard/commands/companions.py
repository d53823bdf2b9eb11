"""The commands of the companion methods."""

import shlex
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from flimboard.commands import options
from flimboard.commands.options import NewRun, Threads
from flimboard.commands.studies import carry_out


def attention(
    context: typer.Context,
    data: Annotated[list[Path], Argument(help="Folders of images with masks or boxes.")],
    out: NewRun,
    config: options.Config = None,
    seeds: Annotated[int | None, Option(help="How many splits in half. [default: 5]")] = None,
    fusions: Annotated[
        str | None,
        Option(
            help="Some of superposition, linear, multiplicative, fuzzy, variadic. [default: all]"
        ),
    ] = None,
    interactions: Annotated[
        bool | None, Option(help="Give the variadic network interaction weights. [default: on]")
    ] = None,
    epochs: Annotated[int | None, Option(help="The most to train for. [default: 4000]")] = None,
    classes: options.Classes = None,
    channels: options.Channels = None,
    train_list: Annotated[Path | None, Option(help="The images to train on.")] = None,
    test_list: Annotated[Path | None, Option(help="The images to score.")] = None,
    workers: Threads = None,
    scheduler: options.Scheduler = None,
) -> None:
    """Fuse 42 attention maps in five ways, and score the search for a target."""
    from analysis.methods.attention.settings import AttentionSettings
    from flimboard.companion_reports import print_search

    settings = options.settings_of(context, AttentionSettings)
    print_search(carry_out(data, settings, out, workers, scheduler))
    _say_how_to_keep(settings.fusions[-1], out, data)


def _say_how_to_keep(variant: str, run: Path, data: list[Path]) -> None:
    choice = [*["--dataset", "NAME"] * (len(data) > 1), "--variant", variant]
    words = ["flimboard", "export", str(run), *choice, "--out", f"{variant}.flim"]
    typer.echo(f"To keep a model for flimboard detect: {shlex.join(words)}")


def lesions(
    context: typer.Context,
    data: Annotated[list[Path], Argument(help="Folders of frames with masks or boxes.")],
    out: NewRun,
    config: options.Config = None,
    detectors: Annotated[
        str | None,
        Option(
            help="Some of ensemble, one-model, colour-only, no-hard, colour-map. "
            "[default: ensemble,one-model,colour-map]"
        ),
    ] = None,
    recipe: Annotated[str | None, Option(help="short (the default), or full for a GPU.")] = None,
    weights: Annotated[
        Path | None, Option(help="A folder with the backbone's weights. [default: the model hub]")
    ] = None,
    folds: Annotated[int | None, Option(help="[default: 6]")] = None,
    epochs: Annotated[int | None, Option(help="In each round. [default: 2]")] = None,
    patches: Annotated[int | None, Option(help="In an epoch. [default: 10000]")] = None,
    side: Annotated[int | None, Option(help="Of a patch, in pixels. [default: 64]")] = None,
    seeds: Annotated[int | None, Option(help="How many splits. [default: 1]")] = None,
    classes: options.Classes = None,
    train_list: Annotated[Path | None, Option(help="The frames to train on.")] = None,
    test_list: Annotated[Path | None, Option(help="The frames to score.")] = None,
    workers: Threads = None,
    scheduler: options.Scheduler = None,
) -> None:
    """Train an ensemble of MobileNets to find lesions in capsule-endoscopy frames."""
    from analysis.methods.lesions.settings import LesionSettings
    from flimboard.companion_reports import print_lesions

    settings = options.settings_of(context, LesionSettings)
    print_lesions(carry_out(data, settings, out, workers, scheduler))
    _say_how_to_keep(settings.middle.name, out, data)


_Distance = Annotated[str | None, Option(help="Between shapes: l2 (the default) or area.")]
_Beta = Annotated[float | None, Option(help="The prior's force over the image's. [default: 5]")]
_Upright = Annotated[bool | None, Option(help="Objects turn little. [default: only digits]")]


def shapes(
    context: typer.Context,
    data: Annotated[Path, Argument(help="A folder of MNIST's idx files, or of images with masks.")],
    out: NewRun,
    config: options.Config = None,
    settings: Annotated[str | None, Option(help="Some of 1,2,3. [default: all]")] = None,
    methods: Annotated[
        str | None, Option(help="Some of joint, kim, foulonneau, chen, chan-vese. [default: all]")
    ] = None,
    hidden: Annotated[
        float | None, Option(help="The share of an object to hide. [default: 0.3]")
    ] = None,
    training_shapes: Annotated[int | None, Option(help="[default: 100]")] = None,
    test_shapes: Annotated[int | None, Option(help="[default: 100]")] = None,
    distance: _Distance = None,
    beta: _Beta = None,
    upright: _Upright = None,
    classes: options.Classes = None,
    channels: options.Channels = None,
    seed: Annotated[int | None, Option(help="[default: 0]")] = None,
    workers: Threads = None,
    scheduler: options.Scheduler = None,
) -> None:
    """Complete partly hidden objects with a shape prior, beside four baselines."""
    from analysis.executors import cluster_at
    from analysis.methods.shapes.experiment import run_shapes
    from analysis.methods.shapes.settings import ShapeSettings
    from flimboard.companion_reports import print_segmentation
    from flimboard.terminal import print_written, progress_bars

    chosen = options.settings_of(context, ShapeSettings)
    with cluster_at(scheduler) as cluster, progress_bars(workers, cluster) as shown:
        run = run_shapes(data, out, chosen, shown)
    print_written(out)
    print_segmentation(run)


def refine(
    context: typer.Context,
    model: Annotated[Path, Argument(help="A file that train or export wrote.")],
    data: Annotated[Path, Argument(help="The folder that it was trained on, with masks.")],
    out: Annotated[Path, Option(metavar="MODEL", help="A new file for the model.")],
    config: options.Config = None,
    distance: _Distance = None,
    beta: _Beta = None,
    upright: _Upright = None,
    classes: options.Classes = None,
    force: options.Force = False,
    workers: Threads = None,
) -> None:
    """Add a shape prior to a model, to redraw the outlines that it finds."""
    from analysis.methods.shapes import refining
    from analysis.methods.shapes.settings import PriorSettings
    from analysis.models.detector import load_model
    from flimboard.terminal import progress_bars

    chosen = options.settings_of(context, PriorSettings)
    with progress_bars(workers) as shown:
        refined = refining.refine(load_model(model), data, chosen, shown)
    refined.save(out, force=force)
    typer.echo(f"Wrote {out}: {refined.describe()}.")


def scenes(
    context: typer.Context,
    data: Annotated[
        Path, Argument(help="A folder for each class, a table of bags, or the car set.")
    ],
    out: NewRun,
    task: Annotated[
        str | None, Option(help="scenes, bags or cars. [default: by what DATA holds]")
    ] = None,
    config: options.Config = None,
    seeds: Annotated[int | None, Option(help="For scenes and bags. [default: 5]")] = None,
    concepts: Annotated[str | None, Option(help="The classes to seek. [default: all]")] = None,
    hypotheses: Annotated[
        str | None,
        Option(
            help="Some of row, blob, blob-neighbours, two-blobs, two-blobs-neighbours, flim. "
            "[default: all]"
        ),
    ] = None,
    schemes: Annotated[
        str | None, Option(help="Some of initial, 5fp, 10fp, 3fp-2fn. [default: all]")
    ] = None,
    examples: Annotated[int | None, Option(help="Of each kind, at first. [default: 5]")] = None,
    templates: Annotated[Path | None, Option(help="A template, or a folder of them.")] = None,
    folds: Annotated[int | None, Option(help="For bags. [default: 10]")] = None,
    least_width: Annotated[int | None, Option(help="Of a car, in pixels. [default: 84]")] = None,
    workers: Threads = None,
    scheduler: options.Scheduler = None,
) -> None:
    """Learn concepts from the labels of whole images, classify bags, or find cars."""
    from analysis.executors import cluster_at
    from analysis.methods import part_of
    from analysis.methods.scenes.tasks import TASKS, task_for
    from flimboard.companion_reports import print_scenes
    from flimboard.terminal import print_written, progress_bars

    task, source = task_for(data, task)
    of_any = [name for each in TASKS for name in part_of(each, "settings").model_fields]
    chosen = options.settings_of(context, part_of(task, "settings"), of_any)
    with cluster_at(scheduler) as cluster, progress_bars(workers, cluster) as shown:
        run = TASKS[task](source, out, chosen, shown)
    print_written(out)
    print_scenes(run)
