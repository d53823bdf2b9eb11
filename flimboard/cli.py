"""The commands. Each imports what it needs when it runs, so that ``--help`` is instant."""

import shlex
import sys
from pathlib import Path
from typing import Annotated, Literal

import typer
from typer import Argument, Option

from analysis.errors import InputError, explain
from analysis.version import VERSION

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)

Method = Literal["tsne", "umap", "pca"]
Threads = Annotated[int | None, Option(min=1, help="Threads to use. [default: all cores]")]
RunFolder = Annotated[Path, Argument(metavar="RUN", help="A folder that a study wrote.")]


def _print_version(asked: bool) -> None:
    if asked:
        typer.echo(f"flimboard {VERSION}")
        raise typer.Exit


@app.callback()
def flimboard(
    version: Annotated[
        bool, Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Visual analytics for FLIM networks."""


@app.command()
def sample(
    kind: Literal["eggs", "ships", "brain"],
    out: Annotated[Path, Option(metavar="DATA", help="A new folder for the images and masks.")],
    images: Annotated[int, Option(min=1, help="How many images.")] = 30,
    seed: Annotated[int, Option(min=0, help="Other seeds give other images.")] = 0,
) -> None:
    """Write a synthetic data set."""
    from analysis.datasets.samples import write_sample
    from flimboard.terminal import progress_bars

    with progress_bars(None) as workers:
        write_sample(kind, out, images=images, seed=seed, workers=workers)
    typer.echo(f"Wrote {images} synthetic images to {out}.")
    typer.echo(f"Next: flimboard study {shlex.quote(str(out))} --out data/runs/{kind}")


@app.command()
def study(
    context: typer.Context,
    data: Annotated[list[Path], Argument(help="Folders of images with masks or boxes.")],
    out: Annotated[Path, Option(metavar="RUN", help="The folder for the run.")],
    config: Annotated[Path | None, Option(help="A TOML file of settings.")] = None,
    seeds: Annotated[int | None, Option(help="How many marker seeds. [default: 1]")] = None,
    ratios: Annotated[
        str | None, Option(help="Object:background. [default: 50:1,10:1,1:1,1:10,1:50]")
    ] = None,
    ratio_mode: Annotated[str | None, Option(help="scribbles (the default) or weights.")] = None,
    baselines: Annotated[str | None, Option(help="Normalizations to add: all-pixels,none.")] = None,
    decoders: Annotated[str | None, Option(help="Decoders to score. [default: adaptive]")] = None,
    layers: Annotated[int | None, Option(help="How many layers. [default: 3]")] = None,
    channels: Annotated[str | None, Option(help="Channels to keep, from 0, as 0,2.")] = None,
    lab: Annotated[bool | None, Option(help="Convert colour to CIELAB. [default: on]")] = None,
    intensity: Annotated[str | None, Option(help="range (the default) or tissue-median.")] = None,
    training_images: Annotated[
        int | None, Option(help="How many to pick. [default: train.txt, or 5 or 1%]")
    ] = None,
    resplit: Annotated[bool | None, Option(help="Draw a new split for each seed.")] = None,
    workers: Threads = None,
) -> None:
    """Draw markers, fit an encoder per ratio, and score every layer."""
    from analysis.settings import Settings, load_settings
    from analysis.study import plan_study, run_study
    from flimboard.terminal import print_best_layers, print_plan, progress_bars

    options = {key: value for key, value in context.params.items() if key in Settings.model_fields}
    settings = load_settings(config, options, spelled_as_options=True)
    with progress_bars(workers) as threads:
        plan = plan_study(data, settings, threads)
    print_plan(plan)
    with progress_bars(workers) as threads:
        run = run_study(plan, out, threads)
    typer.echo(f"Wrote {out}. To explore it: flimboard app {shlex.quote(str(out))}\n")
    print_best_layers(run)


@app.command()
def project(
    run: RunFolder,
    method: Annotated[Method, Option(help="For the shown images.")] = "tsne",
    quality: Annotated[
        Literal["preview", "final"], Option(help="For the shown images.")
    ] = "preview",
    images: Annotated[int, Option(min=1, help="How many scored images to measure.")] = 20,
    workers: Threads = None,
) -> None:
    """Project pixels, measure separability, and correlate it with the scores."""
    from analysis.run import open_run
    from analysis.survey import survey_run
    from flimboard.survey_report import print_survey
    from flimboard.terminal import progress_bars

    opened = open_run(run)
    with progress_bars(workers) as threads:
        survey = survey_run(opened, threads, images=images, method=method, quality=quality)
    typer.echo(f"Wrote separability.csv, correlation.csv and ranking.csv to {run}.\n")
    print_survey(opened, survey)


@app.command()
def features(
    run: RunFolder,
    image: Annotated[str, Argument(help="An image of the run, by name or path, or any other.")],
    out: Annotated[Path, Option(metavar="FILE", help="A new .npz, .parquet or .csv file.")],
    dataset: Annotated[str | None, Option(help="Needed only where it is unclear.")] = None,
    variant: Annotated[str | None, Option(help='As "10:1 detached". [default: 1:1]')] = None,
    seed: int = 0,
    layer: Annotated[int | None, Option(help="One layer. [default: all]")] = None,
    grid: Annotated[
        Literal["layer", "image"], Option(help="A row for each cell, or for each pixel.")
    ] = "layer",
    projection: Annotated[Method | None, Option(help="Add this method's coordinates.")] = None,
    force: Annotated[bool, Option("--force", help="Replace FILE if it exists.")] = False,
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


@app.command()
def figures(
    context: typer.Context,
    run: RunFolder,
    out: Annotated[Path, Option(metavar="DIR", help="The folder for the files.")],
    only: Annotated[str, Option(help="Some exhibits, as table1,figure10. [default: all]")] = "",
    datasets: Annotated[
        list[str] | None, Option("--dataset", help="Repeat it for several. [default: all]")
    ] = None,
    ratios: Annotated[str | None, Option(help="As 10:1,1:1. [default: all]")] = None,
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
    width: Annotated[str, Option(help="auto, one or two columns, or millimetres.")] = "auto",
    font: Annotated[str, Option(help="An installed font.")] = "DejaVu Sans",
    force: Annotated[bool, Option("--force", help="Replace files that were edited.")] = False,
    workers: Threads = None,
) -> None:
    """Write the study's tables and figures, its methods, and an HTML report."""
    from analysis.exhibits.draft import Draft
    from analysis.exhibits.picks import Picks, read_picks
    from analysis.run import open_run
    from flimboard.publishing import print_export, publish
    from flimboard.terminal import progress_bars

    options = {key: value for key, value in context.params.items() if key in Picks.model_fields}
    picks = read_picks(options, spelled_as_options=True)
    with progress_bars(workers) as threads:
        draft = Draft(open_run(run), picks, threads)
        written = publish(draft, out, only.replace(",", " ").split(), force=force)
    print_export(draft, out, *written)


@app.command("app")
def dashboard(
    runs: Annotated[
        Path | None, Argument(help="A run, or a folder of runs. [default: data/runs]")
    ] = None,
    port: Annotated[
        int | None, Option(min=1, max=65535, help="[default: 8501 or the next free]")
    ] = None,
    browser: Annotated[bool, Option(help="Open the page in a browser.")] = True,
) -> None:
    """Open the dashboard, on localhost only."""
    if runs is not None and not runs.is_dir():
        raise InputError(f"{runs} is no folder. Give a run, or a folder of runs.")
    from dashboard.server import serve

    serve(runs, port=port, browser=browser)


def main() -> None:
    """Run a command. A user's mistake gives one message and status 2."""
    try:
        app(prog_name="flimboard")
    except (InputError, OSError) as error:
        typer.echo(f"Error: {explain(error)}", err=True)
        sys.exit(2)
