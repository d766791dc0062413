"""The commands for a library."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from pipeline.cli.flags import AsJson, Rescan, with_run_flags
from pipeline.cli.messages import PROGRESS

if TYPE_CHECKING:
    from pipeline.records.options import RunOptions

_MAX_TITLES = 3


@with_run_flags
def batch(
    library: Annotated[Path, Argument(metavar="LIBRARY")],
    out: Annotated[Path, Option(metavar="DIR", help="Where results go, outside the library.")],
    cast: Annotated[
        Path | None, Option(metavar="DIR", help="Photos for all films, or Jellyfin's metadata/People.")
    ] = None,
    *,
    options: "RunOptions",
    subtitles: Annotated[
        bool, Option("--subtitles", help="Put a who-is-here subtitle track beside each film.")
    ] = False,
    ray: Annotated[str | None, Option(metavar="local|ADDRESS", help="Run the films as Ray tasks.")] = None,
    rescan: Rescan = False,
) -> None:
    """Process every film in a Kodi or Jellyfin library."""
    from pipeline.workflows.batch import process_library

    outcome = process_library(library, out, cast, options, subtitles, ray, PROGRESS, rescan=rescan)
    for title, names in outcome.without_photo.items():
        print(f"No photo in {title}: {', '.join(names)}")
    if outcome.damaged_scans:
        print(f"Damaged stretches in {_some(outcome.damaged_scans)}. If they play, add --rescan to read them again.")
    if outcome.older_scans:
        print(
            f"An older scanner made the scan of {_some(outcome.older_scans)}. "
            "Add --rescan for better cuts and faces; your corrections are kept."
        )
    for title, reason in outcome.failed.items():
        print(f"Failed: {title}\n  {reason}")
    print(
        f"{len(outcome.processed)} processed, {len(outcome.skipped)} skipped as finished, {len(outcome.failed)} failed."
    )
    print(f"Index: {outcome.index}")
    raise typer.Exit(1 if outcome.failed else 0)


def _some(titles: list[str]) -> str:
    rest = len(titles) - _MAX_TITLES
    return ", ".join(titles[:_MAX_TITLES]) + (f" and {rest} more" if rest > 0 else "")


def find(
    folder: Annotated[Path, Argument(metavar="DIR", help="The --out folder of `batch`.")],
    names: Annotated[list[str], Argument(metavar="NAME...", help="Actors or roles.")],
    as_json: AsJson = False,
) -> None:
    """List the scenes in which people appear together."""
    from pipeline.cli.terminal import table
    from pipeline.text.clock import clock
    from pipeline.workflows.find import find

    scenes = find(folder, names, progress=PROGRESS)
    if as_json:
        print(json.dumps([asdict(scene) for scene in scenes], indent=1))
        return
    rows = [
        (scene.film, scene.scene, clock(scene.start), clock(scene.end), ", ".join(scene.actors)) for scene in scenes
    ]
    print(
        table(("Film", "Scene", "Start", "End", "Who"), rows, (0, 4))
        if rows
        else f"No scene has {' and '.join(names)}."
    )
