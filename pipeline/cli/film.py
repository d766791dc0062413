"""The commands for one film."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from pipeline.cli import flags
from pipeline.cli.flags import Device, Models, Rescan, with_run_flags
from pipeline.cli.messages import PROGRESS, show_result

if TYPE_CHECKING:
    from pipeline.records.options import RunOptions


@with_run_flags
def process(
    film: Annotated[Path, Argument(metavar="FILM")],
    cast: Annotated[
        Path | None,
        Option(metavar="DIR", help="Name.jpg files or Name/ folders. Default: OUT's, Kodi's or Jellyfin's."),
    ] = None,
    out: Annotated[Path | None, Option(metavar="DIR", help="Where results go. Default: ./<film>-actors.")] = None,
    *,
    options: "RunOptions",
    no_cast: Annotated[bool, Option("--no-cast", help="Use no cast, and drop the one that OUT had.")] = False,
    overwrite: Annotated[
        bool, Option("--overwrite", help="Replace another film's results in OUT, or a damaged scan.")
    ] = False,
    rescan: Rescan = False,
    shots: Annotated[
        Path | None, Option(metavar="FILE", help="Your own list of shots, in PySceneDetect's CSV. OUT keeps a copy.")
    ] = None,
) -> None:
    """Find who is on screen in a film, and when."""
    from pipeline.commands.process import default_out, process_film

    out = out or default_out(film)
    result = process_film(film, cast, out, options, overwrite, PROGRESS, rescan=rescan, no_cast=no_cast, shots=shots)
    show_result(result, out)


def export(
    out: Annotated[Path, Argument(metavar="OUT|DIR", help="One film's results, or the --out folder of `batch`.")],
    format: Annotated[
        str,
        Option(
            metavar="NAME",
            help="For a film or a folder: fcpxml, premiere, ale, otio, supercut, table. "
            "For one film: vtt, ass, edl, eaf, labels, mot, video, cast.",
        ),
    ],
    to: Annotated[Path, Option(metavar="PATH", help="The file to write; for cast and table, a folder.")],
    person: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="Only this actor, role or id from `people`. Part of a name will do. Repeatable."),
    ] = None,
    in_frame: Annotated[
        bool, Option("--in-frame", help="Add the appearances in which someone is in the picture with no face visible.")
    ] = False,
    together: Annotated[bool, Option("--together", help="Only where every --person is there at once.")] = False,
    only_them: flags.OnlyThem = False,
    scale: flags.Scale = None,
    min_length: flags.MinLength = None,
    min_probability: flags.MinProbability = None,
    attributes: Annotated[
        Path | None, Option(metavar="FILE", help="For table: a CSV of names and your own groups, to get their shares.")
    ] = None,
    final_cut: Annotated[
        bool, Option("--final-cut", help="Count from zero the clips whose timecode Final Cut cannot read.")
    ] = False,
    handles: Annotated[
        float | None, Option(metavar="SECONDS", help="For supercut: extra time around each appearance. Default: 0.")
    ] = None,
    start_timecode: Annotated[
        str | None, Option(metavar="HH:MM:SS:FF", help="Where an edl or a timeline starts. ;FF is drop-frame.")
    ] = None,
    overwrite: Annotated[
        bool, Option("--overwrite", help="Replace a file that is not an export of ours, or was edited since.")
    ] = False,
) -> None:
    """Write results for an edit suite, a player or a spreadsheet."""
    from pipeline.exports.command import export
    from pipeline.exports.targets import is_stream

    written = export(
        out,
        format,
        to,
        person=person,
        together=together,
        only_them=only_them,
        in_frame=in_frame,
        scale=scale,
        min_length=min_length,
        min_probability=min_probability,
        attributes=attributes,
        final_cut=final_cut,
        handles=handles,
        start_timecode=start_timecode,
        overwrite=overwrite,
        progress=PROGRESS,
    )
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
    from pipeline.commands.demo import demo

    result = demo(out, models=models, device=device, progress=PROGRESS)
    print("A synthetic film, made from one still photo.")
    show_result(result, out)
