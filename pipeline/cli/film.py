"""The commands for one film."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from pipeline.base.errors import SceneActorsError
from pipeline.cli.flags import Device, Models, Out, Rescan, with_run_flags
from pipeline.cli.messages import PROGRESS, HeldNotes, show_history, show_result

if TYPE_CHECKING:
    from pipeline.records.options import RunOptions


@with_run_flags
def process(
    film: Annotated[Path, Argument(metavar="FILM")],
    cast: Annotated[
        Path | None, Option(metavar="DIR", help="Name.jpg files or Name/ folders. Default: Kodi's or Jellyfin's.")
    ] = None,
    out: Annotated[Path | None, Option(metavar="DIR", help="Where results go. Default: ./<film>-actors.")] = None,
    *,
    options: "RunOptions",
    overwrite: Annotated[
        bool, Option("--overwrite", help="Replace another film's results in OUT, or a damaged scan.")
    ] = False,
    rescan: Rescan = False,
) -> None:
    """Find who is on screen in a film, and when."""
    from pipeline.workflows.process import default_out, process_film

    out = out or default_out(film)
    result = process_film(film, cast, out, options, overwrite, PROGRESS, rescan=rescan)
    show_result(result, out)


def name(
    out: Out,
    person: Annotated[str | None, Argument(metavar="[PERSON]", help="A person's number or name, or track:N.")] = None,
    new_name: Annotated[str | None, Argument(metavar="[NAME]", help="Giving two people one name merges them.")] = None,
    reject: Annotated[bool, Option("--reject", help="It is not a face.")] = False,
    unknown: Annotated[bool, Option("--unknown", help="It is nobody in the cast.")] = False,
    corrections: Annotated[
        Path | None, Option("--from", metavar="FILE", help="Corrections saved from the report.")
    ] = None,
    same_film: Annotated[
        bool, Option("--same-film", help="FILE was made for another encode of this film: apply it all the same.")
    ] = False,
    undo: Annotated[bool, Option("--undo", help="Take back the latest change. It can be repeated.")] = False,
    redo: Annotated[bool, Option("--redo", help="Bring back the change that was undone last.")] = False,
    change: Annotated[int | None, Option(metavar="N", help="With --undo or --redo: that change instead.")] = None,
    list_history: Annotated[bool, Option("--history", help="List the changes, and change nothing.")] = False,
) -> None:
    """Name a person or correct a track.

    With OUT alone, apply OUT/corrections.csv as it stands.
    """
    from pipeline.workflows.correct import history, name

    if list_history:
        if person or reject or unknown or corrections or same_film or undo or redo or change is not None:
            raise SceneActorsError("--history only lists the changes. Give it with OUT alone.")
        show_history(history(out))
        return
    notes = HeldNotes()
    result = name(
        out,
        person,
        new_name,
        reject=reject,
        unknown=unknown,
        corrections=corrections,
        same_film=same_film,
        undo=undo,
        redo=redo,
        change=change,
        progress=notes,
    )
    show_result(result, out, notes.held)


def export(
    out: Out,
    format: Annotated[str, Option(metavar="vtt|edl|otio|mot|video|cast")],
    to: Annotated[Path, Option(metavar="PATH", help="The file to write; for cast, a folder.")],
    start_timecode: Annotated[
        str | None, Option(metavar="HH:MM:SS:FF", help="For edl and otio. ;FF is drop-frame.")
    ] = None,
    overwrite: Annotated[
        bool, Option("--overwrite", help="Replace a file that is not an export of ours, or was edited since.")
    ] = False,
) -> None:
    """Write a result as subtitles, markers, a video or a cast."""
    from pipeline.exports.targets import is_stream
    from pipeline.workflows.export import export

    written = export(out, format, to, start_timecode=start_timecode, overwrite=overwrite, progress=PROGRESS)
    if not is_stream(written):  # it may be this very output
        print(f"Wrote {written}")


def demo(
    out: Annotated[Path, Option(metavar="DIR", help="Where the film, cast and results go.")] = Path(
        "scene-actors-demo"
    ),
    models: Models = None,
    device: Device = "auto",
) -> None:
    """Generate a short synthetic film and process it."""
    from pipeline.workflows.demo import demo

    result = demo(out, models=models, device=device, progress=PROGRESS)
    print("A synthetic film, made from one still photo.")
    show_result(result, out)
