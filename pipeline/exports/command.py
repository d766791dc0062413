"""Write stored results in another tool's format."""

from collections.abc import Callable, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path

from pipeline.base.errors import SceneActorsError, plain_errors, suggestion
from pipeline.base.progress import SILENT, Progress
from pipeline.exports import cast, edl, for_editors, for_researchers, mot
from pipeline.exports.for_supercuts import export_supercut
from pipeline.exports.job import ExportJob
from pipeline.files.reading import content_hash
from pipeline.files.writing import check_writable, replacing, write_all
from pipeline.film.folder import is_one_film
from pipeline.film.subtitles import FORMATS, displacement_warning
from pipeline.people.gathering import gather, warn_of_estimates
from pipeline.records.query import Query, moments
from pipeline.scanning.scan_file import open_scan
from pipeline.text.names import as_path
from pipeline.text.shell import command

_FOR_FOLDERS = ("fcpxml", "premiere", "ale", "otio", "supercut", "table")
_WITH_A_QUERY = (*_FOR_FOLDERS, "edl")
_ALSO_CALLED = {"csv": "table", "tsv": "table", "xlsx": "table", "xml": "premiere", "srt": "vtt", "mp4": "supercut"}
_WITH_A_START = ("edl", "otio", "supercut")


@plain_errors()
def export(
    out: str | Path,
    format: str,
    to: str | Path,
    *,
    person: str | Sequence[str] | None = None,
    together: bool = False,
    only_them: bool = False,
    in_frame: bool = False,
    scale: str | Sequence[str] | None = None,
    min_length: float | None = None,
    min_probability: float | None = None,
    attributes: str | Path | None = None,
    final_cut: bool = False,
    handles: float | None = None,
    start_timecode: str | None = None,
    overwrite: bool = False,
    progress: Progress = SILENT,
) -> Path:
    """Write the result in `out`, or all the results under it, to `to`.

    `person` keeps to one or more actors, roles or ids, and the next six narrow or widen that as for `find_appearances`.
    `attributes` is a CSV of people's groups, for the tables. `final_cut` leaves out timecodes that it cannot read.
    `handles` is the seconds that a supercut adds around each. `start_timecode` is where an edl or a timeline starts.
    A file that is there already is replaced only if it is an earlier export, or with `overwrite`.
    """
    source, to, format = Path(out), Path(to), format.lower()
    people = [person] if isinstance(person, str) else list(person or ())
    if format not in WRITERS:
        hint = suggestion(_ALSO_CALLED.get(format.lstrip("."), format), WRITERS)
        raise SceneActorsError(f'No format is called "{format}".{hint} Choose from {", ".join(WRITERS)}.')
    query = Query.of(together, only_them, in_frame, scale, min_length, min_probability)
    is_one = is_one_film(source)
    if not is_one and format not in _FOR_FOLDERS:
        raise SceneActorsError(
            f"{source}: holds the results of several films, and {format} is for one. "
            f"Give one film's folder within it, or choose from {', '.join(_FOR_FOLDERS)}."
        )
    if (people or query != Query()) and format not in _WITH_A_QUERY:
        flags = "--person" if people else "A choice of shots" if query.is_narrow else "--in-frame"
        raise SceneActorsError(f"{flags} is for {', '.join(_WITH_A_QUERY)}. Leave it out for {format}.")
    if (together or only_them) and len(people) < 1 + together:
        raise SceneActorsError("--together is for two or more people, and --only-them for one or more. Add --person.")
    if attributes and format != "table":
        raise SceneActorsError(f"--attributes is for table. Leave it out for {format}.")
    if final_cut and "fcpxml" not in (format, to.suffix.lower()[1:]):
        raise SceneActorsError("--final-cut is for an .fcpxml file. Leave it out for any other.")
    if handles is not None and format != "supercut":
        raise SceneActorsError(f"--handles is for supercut. Leave it out for {format}.")
    if start_timecode and format not in _WITH_A_START:
        progress.note(f"--start-timecode is for {', '.join(_WITH_A_START)}, and changes nothing in {format}.")
    films = gather(source, people, progress)
    if format in ("labels", "eaf") and films[0].out.is_quick:
        raise SceneActorsError(f"{source}: the quick pass does not find real shots. Process it with --config default.")
    warn_of_estimates((film.out for film in films), progress)
    job = ExportJob(
        source,
        is_one,
        films,
        to,
        people,
        handles or 0,
        start_timecode,
        overwrite,
        progress,
        query,
        Path(attributes) if attributes else None,
        final_cut,
    )
    job.targets.protect(to)
    WRITERS[format](job)
    return to


def _export_subtitles(format: str, job: ExportJob) -> None:
    result = job.film.result()
    job.write(FORMATS[format].subtitles(result), lambda old, _: old.startswith(FORMATS[format].SIGNATURE))
    film = as_path(result.film.path)
    if job.to.absolute().parent.resolve() == film.parent.resolve() and job.to.name.startswith(f"{film.stem}."):
        job.progress.note(displacement_warning({}))


def _export_edl(job: ExportJob) -> None:
    result = job.film.result()
    if job.to.absolute() == as_path(result.film.path).with_suffix(".edl"):
        raise SceneActorsError(f"{job.to}: Kodi would take that name for a list of parts to skip. Give another --to.")
    if not (found := moments(result, job.film.chosen, job.query)) and job.query.is_narrow:
        raise job.nothing_fits()
    job.write(edl.markers(result.film, found, job.start_timecode), edl.is_ours)


def _export_cast(job: ExportJob) -> None:
    folder, result, to, targets = job.film.out, job.film.result(), job.to, job.targets
    wanted = cast.best_views(result)
    if not wanted:
        raise SceneActorsError(
            f"{folder.path}: nobody in it has a name yet. Name people in the app: {command('serve', folder.path)}"
        )
    with open_scan(folder.scan_file(folder.inputs().scan_key)) as stored:
        pictures = stored.pictures(wanted.values())
    if not (photos := {to / relative: pictures[picture] for relative, picture in wanted.items() if pictures[picture]}):
        raise SceneActorsError(f"{folder.path}: its tracks have no pictures. Give `save_tracks` a picture of each.")
    for path, photo in photos.items():
        targets.protect(path)
        targets.check(path, partial(cast.is_ours, path, photo), photo)
    write_all(photos)
    for path in photos:
        targets.remember(path)


def _export_video(job: ExportJob) -> None:
    from pipeline.exports.video import write_annotated
    from pipeline.exports.video_marks import is_annotated_copy
    from pipeline.video.container import open_film
    from pipeline.video.decode import DecodeOptions, Decoder, probe
    from pipeline.video.render import Renderer, quarter_turns
    from pipeline.video.stereo import as_scanned

    result, to, targets = job.film.result(), job.to, job.targets
    check_writable(to)
    is_ours = partial(is_annotated_copy, to, result)
    targets.check(to, is_ours)
    film = as_path(result.film.path)
    if not film.exists() or content_hash(film) != result.film.sha256:
        raise SceneActorsError(f"{film}: has moved or changed. Run `process` on it where it is now.")
    renderer = Renderer(as_scanned(probe(film), result.film))
    with (
        closing(Decoder(film, DecodeOptions())) as decoder,
        open_film(film)[0] as sound_source,
        replacing(to) as unfinished,
        job.progress.stage("Writing", result.film.duration, "s") as advance_to,
    ):
        pictures = ((time_s, renderer.pixels(frame, quarter_turns(frame))) for time_s, frame in decoder.frames())
        write_annotated(result, pictures, sound_source, unfinished, to, advance_to)
        targets.check(to, is_ours)  # a file may have come while this one was written
    targets.remember(to)


WRITERS: dict[str, Callable[[ExportJob], None]] = {
    **{format: partial(_export_subtitles, format) for format in FORMATS},
    **for_editors.WRITERS,
    "supercut": export_supercut,
    "edl": _export_edl,
    **for_researchers.WRITERS,
    "mot": lambda job: job.write(mot.rows(job.film.result()), mot.is_ours),
    "video": _export_video,
    "cast": _export_cast,
}
