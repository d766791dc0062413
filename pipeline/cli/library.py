"""The command that processes a library."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from pipeline.cli import flags
from pipeline.cli.messages import PROGRESS


def batch(
    library: Annotated[
        Path | None, Argument(metavar="LIBRARY", help="Default: as last time. With --jellyfin, it limits the films.")
    ] = None,
    *,
    out: Annotated[Path, Option(metavar="DIR", help="Where results go, outside the library.")],
    cast: Annotated[
        Path | None, Option(metavar="DIR", help="Photos for all films, or Jellyfin's metadata/People.")
    ] = None,
    jellyfin: Annotated[
        str | None, Option(metavar="URL", help="Take films and casts from this server. Its key: $JELLYFIN_API_KEY.")
    ] = None,
    map_path: Annotated[
        list[str] | None, Option(metavar="SERVER=LOCAL", help="Where a server's folder is here. May be repeated.")
    ] = None,
    models: flags.Models = None,
    detector: flags.Detector = None,
    embedder: flags.Embedder = None,
    body_detector: flags.BodyDetector = None,
    calibration: flags.Calibration = None,
    config: flags.Config = None,
    device: flags.Device = "auto",
    sets: flags.Sets = None,
    subtitles: Annotated[
        bool | None,
        Option("--subtitles/--no-subtitles", help="Put who-is-here subtitles beside each film, displacing its own."),
    ] = None,
    subtitle_format: Annotated[
        str | None, Option(metavar="vtt|ass", help="Players show ass at the top of the picture. Default: vtt.")
    ] = None,
    extras: Annotated[
        bool | None, Option("--extras/--no-extras", help="Also process what is named like a trailer or an interview.")
    ] = None,
    fetch_photos: Annotated[
        list[str] | None,
        Option(metavar="HOST", help="Fetch the photos that NFOs point to at this host, and no other. May be repeated."),
    ] = None,
    forget: Annotated[
        list[str] | None, Option(metavar="NAME|all", help="Drop a remembered flag or setting. May be repeated.")
    ] = None,
    jobs: Annotated[
        int | None, Option(metavar="N", help="How many films run at once. Default: by cores, memory and device.")
    ] = None,
    ray: Annotated[
        str | None,
        Option(metavar="ADDRESS", help="Join a Ray cluster: HEAD:6379 on one of its nodes, else ray://HEAD:10001."),
    ] = None,
    rescan: flags.Rescan = False,
    prune: Annotated[bool, Option("--prune", help="Remove the results of films that are gone.")] = False,
    dry_run: Annotated[
        bool, Option("--dry-run", help="List what would be done, with the time and disk expected. Writes nothing.")
    ] = False,
) -> None:
    """Process every film in a Kodi or Jellyfin library.

    DIR remembers the options for next time, but for --device, --jobs, --ray, --rescan, --prune, --dry-run and threads.
    """
    from pipeline.batch.command import batch
    from pipeline.cli.batch_summary import dry_run_lines, run_lines
    from pipeline.sources.jellyfin.paths import parse_path_maps

    outcome = batch(
        library,
        out,
        cast=cast,
        models=models,
        detector=detector,
        embedder=embedder,
        body_detector=body_detector,
        calibration=calibration,
        config=config,
        device=device,
        settings=flags.settings_from(sets),
        subtitles=subtitles,
        subtitle_format=subtitle_format,
        extras=extras,
        fetch_photos=fetch_photos or (),
        jellyfin=jellyfin,
        path_maps=parse_path_maps(map_path or []),
        forget=[*(forget or []), *(["subtitles"] if subtitles is False else [])],
        ray=ray,
        jobs=jobs,
        rescan=rescan,
        prune=prune,
        dry_run=dry_run,
        progress=PROGRESS,
    )
    print("\n".join(dry_run_lines(outcome) if dry_run else run_lines(outcome)))
    raise typer.Exit(1 if outcome.failed and not dry_run else 0)
