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
    fusion, dataset = settings.fusions[-1], ["--dataset", "NAME"] * (len(data) > 1)
    words = [
        "flimboard",
        "export",
        str(out),
        *dataset,
        "--variant",
        fusion,
        "--out",
        f"{fusion}.flim",
    ]
    typer.echo(f"To keep a fusion for flimboard detect: {shlex.join(words)}")
