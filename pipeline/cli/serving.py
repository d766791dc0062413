"""The command that starts the app."""

import signal
import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from pipeline.base.errors import SceneActorsError
from pipeline.cli.messages import PROGRESS


def serve(
    folder: Annotated[Path, Argument(metavar="OUT|DIR", help="One film's folder, or the --out folder of `batch`.")],
    seconds: Annotated[
        float | None, Argument(metavar="[SECONDS]", help="After --watch: how often. Default: 300.")
    ] = None,
    watch: Annotated[bool, Option("--watch", help="Keep DIR up to date, by running its remembered `batch`.")] = False,
    allow_host: Annotated[
        list[str] | None, Option(metavar="NAME", help="Another name for this machine, or a proxy's. May be repeated.")
    ] = None,
    new_secret: Annotated[
        bool, Option("--new-secret", help="Change the address, so that the old one stops working.")
    ] = False,
    port: Annotated[int | None, Option(metavar="N", help="By default 8437, or any free one if that is taken.")] = None,
    host: Annotated[
        str, Option(metavar="H", help="The address to listen on. 0.0.0.0 lets in a phone on the same network.")
    ] = "127.0.0.1",
    no_browser: Annotated[bool, Option("--no-browser", help="Only print the address.")] = False,
    jellyfin: Annotated[
        str | None,
        Option(metavar="URL", help="For the now-playing page. Default: as `batch` had it. Its key: $JELLYFIN_API_KEY."),
    ] = None,
    map_path: Annotated[
        list[str] | None, Option(metavar="SERVER=LOCAL", help="Where a server's folder is here. May be repeated.")
    ] = None,
) -> None:
    """Watch, name and label in the browser, with every change saved."""
    from pipeline.app.server import serve
    from pipeline.sources.jellyfin.paths import parse_path_maps

    maps = parse_path_maps(map_path or [])
    if seconds is not None and not watch:
        raise SceneActorsError(f"{seconds:g}: an interval goes after --watch, and a port after --port.")
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())  # as a service or a container is stopped
    serve(
        folder,
        watch=watch if seconds is None else seconds,
        allow_host=allow_host or (),
        new_secret=new_secret,
        port=port,
        host=host,
        browser=not no_browser,
        jellyfin=jellyfin,
        path_maps=maps,
        progress=PROGRESS,
    )
