"""The command line. Each command imports its workflow only when run, which keeps --help instant."""

import gc
import io
import os
import sys
from typing import Annotated

import typer
from typer import Option

from pipeline.base.errors import SceneActorsError
from pipeline.cli.doctor import doctor
from pipeline.cli.film import demo, export, process
from pipeline.cli.library import batch
from pipeline.cli.measure import calibrate, compare, evaluate, sweep
from pipeline.cli.naming import erase, name
from pipeline.cli.people import find, people
from pipeline.cli.players import player
from pipeline.cli.serving import serve
from pipeline.text import shell

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
_COMMANDS = (
    process,
    serve,
    player,
    calibrate,
    evaluate,
    compare,
    sweep,
    name,
    erase,
    export,
    batch,
    people,
    find,
    demo,
    doctor,
)
for command in _COMMANDS:
    app.command()(command)


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"scene-actors {version('scene-actors')}")
        raise typer.Exit


@app.callback()
def _root(
    context: typer.Context,
    version: Annotated[
        bool, Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Who is on screen in a film, when, and how sure. Runs locally."""
    # These hold no pictures, only many small records with no cycles, which the default walks again and again.
    if context.invoked_subcommand in ("name", "people", "find"):
        gc.set_threshold(500_000)


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a name that the terminal cannot show is no reason to fail
    try:
        # On Windows, Typer would read arguments as patterns, so that "Film [a].mkv" could open "Film a.mkv".
        app(prog_name=shell.command(), windows_expand_args=False)
    except SceneActorsError as error:
        sys.exit(f"Error: {error}")
    except SystemExit as leaving:
        if leaving.code == 130:  # Ctrl-C. All finished work is stored, so do not wait for the worker threads.
            print("\nStopped. The same command resumes an unfinished scan.", file=sys.stderr, flush=True)
            os._exit(130)
        raise
