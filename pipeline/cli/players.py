"""The command that sets up a player."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from pipeline.cli.messages import PROGRESS
from pipeline.text.names import printable
from pipeline.text.shell import shell_word

_HOW_TO_USE = {
    "mpv": "In mpv, pause or press a. A number then goes to that person's next scene.",
    "kodi": "In Kodi: Settings, Add-ons, Install from zip file. Then pause a film, or press w or the blue button.\n"
    "If Kodi is on another machine, give the add-on's settings the folder of results as Kodi sees it.",
}


def player(
    program: Annotated[str, Argument(metavar="mpv|kodi")],
    to: Annotated[
        Path | None, Option(metavar="PATH", help="A file or folder. Default: mpv's scripts; for Kodi, here.")
    ] = None,
    results: Annotated[
        list[str] | None,
        Option(metavar="OUT|DIR", help="For results from another machine or from before 0.2.4. May be repeated."),
    ] = None,
    overwrite: Annotated[
        bool, Option("--overwrite", help="Replace a file that is not ours, or was edited since.")
    ] = False,
) -> None:
    """Have mpv or Kodi say who is on screen at a pause."""
    from pipeline.commands.player import player

    written = player(program, to, results=results or (), overwrite=overwrite, progress=PROGRESS)
    print(f"Wrote {printable(written)}")
    if program.lower() == "mpv" and to and written.parent.name != "scripts":
        print(f"mpv loads it with --script={shell_word(written)}, or by itself from its scripts folder.")
    print(_HOW_TO_USE[program.lower()])
