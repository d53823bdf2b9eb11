"""The commands that make a study and look into it."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer
from typer import Argument, Option

from analysis.errors import InputError
from flimboard.commands import options
from flimboard.commands.options import Force, Method, RunFolder, Threads

if TYPE_CHECKING:
    from analysis.run import Run
    from analysis.settings import StudySettings


def sample(
    kind: Literal["eggs", "ships", "brain", "triangles", "digits", "landscapes", "capsule"],
    out: Annotated[Path, Option(metavar="DATA", help="A new folder for the images and masks.")],
    images: Annotated[
        int | None, Option(min=1, help="How many images. [default: 30, or as the kind needs]")
    ] = None,
    seed: Annotated[int, Option(min=0, help="Other seeds give other images.")] = 0,
) -> None:
    """Write a synthetic data set."""
    from analysis.datasets.samples import SAMPLES, write_sample
    from flimboard.terminal import progress_bars

    with progress_bars(None) as workers:
        write_sample(kind, out, images=images, seed=seed, workers=workers)
    typer.echo(f"Wrote {images or SAMPLES[kind].images} synthetic images to {out}.")
    typer.echo(
        f"Next: flimboard {SAMPLES[kind].command} {shlex.quote(str(out))} --out data/runs/{kind}"
    )


def study(
    context: typer.Context,
    data: Annotated[list[Path], Argument(help="Folders of images with masks or boxes.")],
    out: options.NewRun,
    config: options.Config = None,
    seeds: Annotated[int | None, Option(help="How many marker seeds. [default: 1]")] = None,
    ratios: Annotated[
        str | None, Option(help="Object:background. [default: 50:1,10:1,1:1,1:10,1:50]")
    ] = None,
    ratio_mode: Annotated[str | None, Option(help="scribbles (the default) or weights.")] = None,
    baselines: Annotated[str | None, Option(help="Normalizations to add: all-pixels,none.")] = None,
    decoders: Annotated[
        str | None, Option(help=f"all, or some of {options.DECODER_NAMES}. [default: adaptive]")
    ] = None,
    ridge: options.Ridge = None,
    threshold: options.Threshold = None,
    prominence: options.Prominence = None,
    box_floor: options.BoxFloor = None,
    layers: Annotated[int | None, Option(help="How many layers. [default: 3]")] = None,
    architecture: options.Architecture = None,
    markers: options.Markers = None,
    marker_folder: options.MarkerFolder = None,
    classes: options.Classes = None,
    channels: options.Channels = None,
    lab: options.Lab = None,
    intensity: options.Intensity = None,
    training_images: options.TrainingImages = None,
    train_list: options.TrainList = None,
    test_list: Annotated[
        Path | None, Option(help="The images to score. [default: the rest]")
    ] = None,
    resplit: Annotated[bool | None, Option(help="Draw a new split for each seed.")] = None,
    workers: Threads = None,
    scheduler: options.Scheduler = None,
) -> None:
    """Draw markers, fit an encoder per ratio, and score every layer."""
    from analysis.settings import Settings
    from flimboard.terminal import print_best_layers

    settings = options.settings_of(context, Settings)
    print_best_layers(carry_out(data, settings, out, workers, scheduler))


def carry_out(
    data: list[Path],
    settings: StudySettings,
    out: Path,
    workers: int | None,
    scheduler: str | None,
) -> Run:
    """Plan a study of any saliency method, print the plan, and run it."""
    from analysis.executors import cluster_at
    from analysis.study import plan_study, run_study
    from flimboard.terminal import print_plan, print_written, progress_bars

    with cluster_at(scheduler) as cluster:
        with progress_bars(workers) as shown:
            plan = plan_study(data, settings, shown)
        print_plan(plan)
        with progress_bars(workers, cluster) as shown:
            run = run_study(plan, out, shown)
    print_written(out)
    return run


def project(
    run: RunFolder,
    method: Annotated[Method, Option(help="For the shown images.")] = "tsne",
    quality: Annotated[
        Literal["preview", "final"], Option(help="For the shown images.")
    ] = "preview",
    images: Annotated[int, Option(min=1, help="How many scored images to measure.")] = 20,
    workers: Threads = None,
    scheduler: options.Scheduler = None,
) -> None:
    """Project pixels, measure separability, and correlate it with the scores."""
    from analysis.executors import cluster_at
    from analysis.run import open_run
    from analysis.survey import survey_run
    from flimboard.survey_report import print_survey
    from flimboard.terminal import progress_bars

    opened = open_run(run)
    with cluster_at(scheduler) as cluster, progress_bars(workers, cluster) as threads:
        survey = survey_run(opened, threads, images=images, method=method, quality=quality)
    typer.echo(f"Wrote separability.csv, correlation.csv and ranking.csv to {run}.\n")
    print_survey(opened, survey)


def features(
    run: RunFolder,
    image: Annotated[str, Argument(help="An image of the run, by name or path, or any other.")],
    out: Annotated[Path, Option(metavar="FILE", help="A new .npz, .parquet or .csv file.")],
    dataset: options.Dataset = None,
    variant: Annotated[str | None, Option(help='As "10:1 detached". [default: 1:1]')] = None,
    seed: int = 0,
    layer: Annotated[int | None, Option(help="One layer. [default: all]")] = None,
    grid: Annotated[
        Literal["layer", "image"], Option(help="A row for each cell, or for each pixel.")
    ] = "layer",
    projection: Annotated[Method | None, Option(help="Add this method's coordinates.")] = None,
    force: Force = False,
) -> None:
    """Write an image's features, labels and coordinates at each layer."""
    from analysis.features import pixel_features
    from analysis.run import open_run

    if out.exists() and not force:
        raise InputError(f"{out} exists. Give a new file as --out, or add --force to replace it.")
    found = pixel_features(
        open_run(run),
        image,
        dataset=dataset,
        variant=variant,
        seed=seed,
        layer=layer,
        grid=grid,
        projection=projection,
    )
    found.save(out)
    typer.echo(f"Wrote {out}: variant {found.variant}, layers {', '.join(map(str, found.layers))}.")


def figures(
    context: typer.Context,
    run: RunFolder,
    out: Annotated[Path, Option(metavar="DIR", help="The folder for the files.")],
    only: Annotated[str, Option(help="Some exhibits, as table1,figure10. [default: all]")] = "",
    datasets: Annotated[
        list[str] | None, Option("--dataset", help="Repeat it for several. [default: all]")
    ] = None,
    ratios: Annotated[
        str | None,
        Option("--ratios", "--variants", help="As 10:1,1:1, or fusions or methods. [default: all]"),
    ] = None,
    layers: Annotated[str | None, Option(help="As 1,2. [default: all]")] = None,
    images: Annotated[
        list[str] | None, Option("--image", help="A scored image to show, as [DATASET/]NAME.")
    ] = None,
    decoder: Annotated[str | None, Option(help="[default: the run's first]")] = None,
    seed: Annotated[int, Option(help="For the figures of one image.")] = 0,
    metric: Annotated[
        Literal["f2_50", "ap_50", "f2_75", "ap_75", "mean_ap"], Option(help="What to compare by.")
    ] = "f2_50",
    method: Annotated[Method, Option(help="The projection.")] = "tsne",
    concepts: Annotated[str | None, Option(help="Of a scenes run. [default: the first 12]")] = None,
    scheme: Annotated[str | None, Option(help="Of a scenes run. [default: 5fp]")] = None,
    width: Annotated[str, Option(help="auto, one or two columns, or millimetres.")] = "auto",
    font: Annotated[str, Option(help="An installed font.")] = "DejaVu Sans",
    force: Force = False,
    workers: Threads = None,
) -> None:
    """Write the study's tables and figures, its methods, and an HTML report."""
    from analysis.exhibits.catalogue import draft_of
    from analysis.exhibits.picks import Picks, read_picks
    from analysis.experiments import open_any
    from flimboard.publishing import print_export, publish
    from flimboard.terminal import progress_bars

    given = {key: value for key, value in context.params.items() if key in Picks.model_fields}
    picks = read_picks(given, spelled_as_options=True)
    with progress_bars(workers) as threads:
        draft = draft_of(open_any(run), picks, threads)
        written = publish(draft, out, only.replace(",", " ").split(), force=force)
    print_export(draft, out, *written)


def relocate(run: RunFolder, data: options.DataFolder, dataset: options.Dataset = None) -> None:
    """Tell a run where its images are now."""
    from analysis.run import open_run, relocate

    opened = open_run(run)
    name = opened.manifest.one_dataset(dataset).name
    relocate(opened, name, data)
    typer.echo(f"{run} now reads {name} from {data}.")
