"""The exports that an edit suite imports."""

from collections import defaultdict
from collections.abc import Callable
from fractions import Fraction

from pipeline.base.errors import SceneActorsError
from pipeline.exports import ale, editors_xml, fcpxml, otio, premiere
from pipeline.exports.clips import read_clips, title, too_many, warn_of_clocks
from pipeline.exports.footage import Clip, rate_text
from pipeline.exports.job import ExportJob
from pipeline.exports.targets import is_stream
from pipeline.people.gathering import GatheredFilm, read_each
from pipeline.text.lists import some

_MAX_PREMIERE_ITEMS = 60_000  # an appearance is one for its picture and one for each channel, all linked to each other
_MAX_OTIO_SHOTS = 50_000


def _counted_clips(job: ExportJob, *, keep_odd_rates: bool = False) -> dict[Clip, GatheredFilm]:
    clips = read_clips(job, keep_odd_rates=keep_odd_rates)
    warn_of_clocks(job, clips)
    return clips


def _clips_with_people(job: ExportJob) -> list[Clip]:
    if clips := [clip for clip in _counted_clips(job) if clip.appearances]:
        return clips
    raise SceneActorsError(f"{job.source}: nobody is seen in it, so nothing was written.")


def _export_fcpxml(job: ExportJob) -> None:
    job.write(fcpxml.event_xml(title(job), list(_counted_clips(job))), editors_xml.is_ours)


def _export_premiere(job: ExportJob) -> None:
    clips = _clips_with_people(job)
    if sum(len(clip.appearances) * (1 + clip.media.channels) for clip in clips) > _MAX_PREMIERE_ITEMS:
        raise too_many(job, f"{_MAX_PREMIERE_ITEMS:,} appearances, each counted again for every channel of sound")
    job.write(premiere.bins_xml(title(job), clips), editors_xml.is_ours)


def _export_ale(job: ExportJob) -> None:
    """`to` gets the rate with the most appearances, and each other rate a file beside it."""
    clips, by_rate = _clips_with_people(job), defaultdict[Fraction, list[Clip]](list)
    for clip in clips:
        by_rate[clip.clock.rate].append(clip)
    main, *others = sorted(by_rate, key=lambda rate: (-sum(len(clip.appearances) for clip in by_rate[rate]), rate))
    if others and is_stream(job.to):
        raise SceneActorsError(f"{job.to}: these films have several rates, and each needs a file. Give a file's name.")
    paths = {main: job.to}
    for rate in others:
        paths[rate] = job.to.with_name(f"{job.to.stem}-{rate_text(rate)}fps{job.to.suffix}")
    job.write({path: ale.log(by_rate[rate]) for rate, path in paths.items()}, ale.is_ours)
    if others:
        files = "; ".join(f"{rate_text(rate)} fps in {path}" for rate, path in paths.items())
        job.progress.note(f"An ALE has one rate, so there are {len(paths)} files: {files}.")
    if odd := [rate_text(rate) for rate in paths if rate not in ale.PROJECT_RATES]:
        job.progress.note(f"Warning: Avid may refuse the log at {some(odd)} fps, which is not a project's usual rate.")
    if split := [clip.name for clip in clips if ale.is_split_at_midnight(clip)]:
        job.progress.note(
            f"Warning: the timecode of {some(split)} passes midnight, where its rows are split and lose one frame."
        )
    if alike := [clip.name for clip in ale.easily_confused(clips)]:
        job.progress.note(
            f"Warning: Avid may relink a row to the wrong file, since these share a file name and timecodes: "
            f"{some(alike)}. Rename them, and run `batch` again."
        )


def _export_otio(job: ExportJob) -> None:
    clips = {film.out: (clip, film) for clip, film in _counted_clips(job, keep_odd_rates=job.is_one_film).items()}
    shots, total = {}, 0
    for film, result in read_each([film for _, film in clips.values()], GatheredFilm.result, job.progress):
        shots[clips[film.out][0]] = result.shots
        if (total := total + len(result.shots)) > _MAX_OTIO_SHOTS:
            raise too_many(job, f"{_MAX_OTIO_SHOTS:,} shots")
    job.write(otio.shots_json(title(job), shots, job.start_timecode, job.is_one_film), otio.is_ours)


WRITERS: dict[str, Callable[[ExportJob], None]] = {
    "fcpxml": _export_fcpxml,
    "premiere": _export_premiere,
    "ale": _export_ale,
    "otio": _export_otio,
}
