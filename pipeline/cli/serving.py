"""The command that starts the app."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from pipeline.cli.messages import PROGRESS


def serve(
    folder: Annotated[Path, Argument(metavar="OUT|DIR", help="One film's folder, or the --out folder of `batch`.")],
    port: Annotated[int | None, Option(metavar="N", help="By default 8437, or any free one if that is taken.")] = None,
    host: Annotated[
        str, Option(metavar="H", help="The address to listen on. 0.0.0.0 lets in a phone on the same network.")
    ] = "127.0.0.1",
    no_browser: Annotated[bool, Option("--no-browser", help="Only print the address.")] = False,
) -> None:
    """Watch, name and label in the browser, with every change saved."""
    from pipeline.app.server import serve

    serve(folder, port=port, host=host, browser=not no_browser, progress=PROGRESS)
