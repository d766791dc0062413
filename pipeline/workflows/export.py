"""Write a stored result in another tool's format."""

from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from pipeline.base.errors import SceneActorsError, plain_errors, suggestion
from pipeline.base.progress import SILENT, Progress
from pipeline.exports import cast, edl, mot, otio, vtt
from pipeline.records.results import Result
from pipeline.store.files import check_writable, replacing, write_all
from pipeline.store.hashing import content_hash
from pipeline.store.out import OutFolder
from pipeline.store.scan import open_scan

# From a result and the start timecode that was asked for.
_TEXT_FORMATS: dict[str, Callable[[Result, str | None], str]] = {
    "vtt": lambda result, _: vtt.subtitles(result),
    "edl": edl.markers,
    "otio": otio.timeline_json,
    "mot": lambda result, _: mot.rows(result),
}
FORMATS = (*_TEXT_FORMATS, "video", "cast")


@plain_errors()
def export(
    out: str | Path, format: str, to: str | Path, *, start_timecode: str | None = None, progress: Progress = SILENT
) -> Path:
    """Write OUT's result to `to`. `start_timecode` replaces the source's own, for edl and otio."""
    folder, to, format = OutFolder(Path(out)), Path(to), format.lower()
    if format not in FORMATS:
        raise SceneActorsError(
            f'No format is called "{format}".{suggestion(format, FORMATS)} Choose from {", ".join(FORMATS)}.'
        )
    result = folder.result()
    film = Path(result.film.path)
    if to.exists() and (folder.owns(to) or (film.exists() and to.samefile(film))):
        raise SceneActorsError(f"{to}: is the film or one of its results, which would be lost. Give another --to.")
    if format == "cast":
        _export_cast(folder, result, to)
        return to
    check_writable(to)
    if format == "video":
        _export_video(result, to, progress)
    elif format == "edl" and to.absolute() == film.with_suffix(".edl"):
        raise SceneActorsError(f"{to}: Kodi would take that name for a list of parts to skip. Give another --to.")
    else:
        write_all({to: _TEXT_FORMATS[format](result, start_timecode)})
    return to


def _export_cast(folder: OutFolder, result: Result, to: Path) -> None:
    wanted = cast.best_views(result)
    if not wanted:
        raise SceneActorsError(
            f"{folder.path}: nobody in it has a name yet. Name people with `scene-actors name` first."
        )
    with open_scan(folder.scan_file(folder.inputs().scan_key)) as stored:
        pictures = stored.pictures(wanted.values())
    write_all({to / relative: pictures[picture] for relative, picture in wanted.items()})


def _export_video(result: Result, to: Path, progress: Progress) -> None:
    from pipeline.exports.video import write_annotated
    from pipeline.video.container import open_film
    from pipeline.video.decode import DecodeOptions, Decoder, probe
    from pipeline.video.render import Renderer, quarter_turns
    from pipeline.video.stereo import as_scanned

    film = Path(result.film.path)
    if not film.is_file() or content_hash(film) != result.film.sha256:
        raise SceneActorsError(f"{film}: has moved or changed. Run `scene-actors process` on it where it is now.")
    renderer = Renderer(as_scanned(probe(film), result.film))
    with (
        closing(Decoder(film, DecodeOptions())) as decoder,
        open_film(film)[0] as sound_source,
        replacing(to) as partial,
        progress.stage("Writing", result.film.duration, "s") as advance_to,
    ):
        pictures = ((time_s, renderer.pixels(frame, quarter_turns(frame))) for time_s, frame in decoder.frames())
        write_annotated(result, pictures, sound_source, partial, to, advance_to)
