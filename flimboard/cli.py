"""The program ``flimboard``: its commands, and what it does with a user's mistake."""

import io
import sys
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from analysis.errors import InputError, explain
from analysis.version import VERSION
from flimboard.commands import companions, models, studies

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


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


for command in (
    studies.sample,
    studies.study,
    studies.project,
    studies.features,
    studies.figures,
    studies.relocate,
    models.check,
    models.train,
    models.detect,
    models.export,
    companions.attention,
    companions.shapes,
    companions.refine,
    companions.scenes,
    companions.lesions,
):
    app.command()(command)


@app.command("app")
def dashboard(
    runs: Annotated[
        Path | None, Argument(help="A run, or a folder of runs. [default: data/runs]")
    ] = None,
    port: Annotated[
        int | None, Option(min=1, max=65535, help="[default: 8501 or the next free]")
    ] = None,
    browser: Annotated[bool, Option(help="Open the page in a browser.")] = True,
    host: Annotated[
        str | None, Option(help="Share it at this address, as 0.0.0.0. It is then read-only.")
    ] = None,
    data: Annotated[
        list[Path] | None, Option(help="A folder of images that a shared app may read.")
    ] = None,
    allow_changes: Annotated[
        bool, Option("--allow-changes", help="Let a shared app's visitors draw and start studies.")
    ] = False,
) -> None:
    """Open the dashboard, by default on localhost only."""
    for folder in filter(None, [runs, *(data or [])]):
        if not folder.is_dir():
            raise InputError(f"{folder} is no folder. Give one that exists.")
    from dashboard.server import serve

    serve(runs, port=port, browser=browser, host=host, data=data or [], allow_changes=allow_changes)


def main() -> None:
    """Run a command. A user's mistake gives one message and status 2."""
    if isinstance(sys.stdout, io.TextIOWrapper):  # Windows' pipes lack signs such as ρ.
        sys.stdout.reconfigure(errors="replace")
    try:
        app(prog_name="flimboard")
    except (InputError, OSError) as error:
        typer.echo(f"Error: {explain(error)}", err=True)
        sys.exit(2)
