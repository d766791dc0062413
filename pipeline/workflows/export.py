"""Write a stored result in another tool's format."""

from collections.abc import Callable
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import NamedTuple

from pipeline.base.errors import SceneActorsError, plain_errors, suggestion
from pipeline.base.progress import SILENT, Progress
from pipeline.exports import cast, edl, mot, otio, vtt
from pipeline.exports.targets import Targets, earlier_text, is_stream
from pipeline.faces.models import cache_folder
from pipeline.records.results import Result
from pipeline.store.files import check_writable, replacing, write_all
from pipeline.store.hashing import content_hash
from pipeline.store.out import OutFolder
from pipeline.store.scan import open_scan
from pipeline.text.names import as_path
from pipeline.workflows.correct import finish_unapplied


class _TextFormat(NamedTuple):
    write: Callable[[Result, str | None], str]  # from a result and the start timecode that was asked for
    is_ours: Callable[[str, str], bool]  # from a file's text and what is about to replace it


_TEXT_FORMATS = {
    "vtt": _TextFormat(lambda result, _: vtt.subtitles(result), lambda old, _: old.startswith(vtt.SIGNATURE)),
    "edl": _TextFormat(edl.markers, edl.is_ours),
    "otio": _TextFormat(otio.timeline_json, otio.is_ours),
    "mot": _TextFormat(lambda result, _: mot.rows(result), mot.is_ours),
}
FORMATS = (*_TEXT_FORMATS, "video", "cast")


@plain_errors()
def export(
    out: str | Path,
    format: str,
    to: str | Path,
    *,
    start_timecode: str | None = None,
    overwrite: bool = False,
    progress: Progress = SILENT,
) -> Path:
    """Write OUT's result to `to`. `start_timecode` replaces the source's own, for edl and otio.

    A file that is there already is replaced only if it is an earlier export, or with `overwrite`.
    """
    folder, to, format = OutFolder(Path(out)), Path(to), format.lower()
    if format not in FORMATS:
        raise SceneActorsError(
            f'No format is called "{format}".{suggestion(format, FORMATS)} Choose from {", ".join(FORMATS)}.'
        )
    finish_unapplied(folder, progress)
    result = folder.result()
    targets = Targets(folder, as_path(result.film.path), cache_folder() / "exports", overwrite)
    targets.protect(to)
    if format == "cast":
        _export_cast(folder, result, to, targets)
    elif format == "video":
        _export_video(result, to, targets, progress)
    else:
        _export_text(result, format, start_timecode, to, targets)
    return to


def _export_text(result: Result, format: str, start_timecode: str | None, to: Path, targets: Targets) -> None:
    if format == "edl" and to.absolute() == targets.film.with_suffix(".edl"):
        raise SceneActorsError(f"{to}: Kodi would take that name for a list of parts to skip. Give another --to.")
    write, is_ours = _TEXT_FORMATS[format]
    text = write(result, start_timecode)
    content = text.encode(errors="replace")
    if is_stream(to):
        with to.open("ab") as stream:
            stream.write(content)
        return
    check_writable(to)
    targets.check(to, lambda: is_ours(earlier_text(to, len(content)), text), content)
    write_all({to: content})
    targets.remember(to)


def _export_cast(folder: OutFolder, result: Result, to: Path, targets: Targets) -> None:
    wanted = cast.best_views(result)
    if not wanted:
        raise SceneActorsError(
            f"{folder.path}: nobody in it has a name yet. Name people with `scene-actors name` first."
        )
    with open_scan(folder.scan_file(folder.inputs().scan_key)) as stored:
        pictures = stored.pictures(wanted.values())
    photos = {to / relative: pictures[picture] for relative, picture in wanted.items()}
    for path, photo in photos.items():
        targets.protect(path)
        targets.check(path, partial(cast.is_ours, path, photo), photo)
    write_all(photos)
    for path in photos:
        targets.remember(path)


def _export_video(result: Result, to: Path, targets: Targets, progress: Progress) -> None:
    from pipeline.exports.video import write_annotated
    from pipeline.exports.video_marks import is_annotated_copy
    from pipeline.video.container import open_film
    from pipeline.video.decode import DecodeOptions, Decoder, probe
    from pipeline.video.render import Renderer, quarter_turns
    from pipeline.video.stereo import as_scanned

    check_writable(to)
    is_ours = partial(is_annotated_copy, to, result)
    targets.check(to, is_ours)
    film = as_path(result.film.path)
    if not film.exists() or content_hash(film) != result.film.sha256:
        raise SceneActorsError(f"{film}: has moved or changed. Run `scene-actors process` on it where it is now.")
    renderer = Renderer(as_scanned(probe(film), result.film))
    with (
        closing(Decoder(film, DecodeOptions())) as decoder,
        open_film(film)[0] as sound_source,
        replacing(to) as unfinished,
        progress.stage("Writing", result.film.duration, "s") as advance_to,
    ):
        pictures = ((time_s, renderer.pixels(frame, quarter_turns(frame))) for time_s, frame in decoder.frames())
        write_annotated(result, pictures, sound_source, unfinished, to, advance_to)
        targets.check(to, is_ours)  # a file may have come while this one was written
    targets.remember(to)
