"""Someone's appearances across films, end to end: as one video, or as a timeline."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing
from functools import partial
from itertools import groupby
from operator import itemgetter
from typing import TYPE_CHECKING

from pipeline.base.errors import SceneActorsError, plain_errors
from pipeline.exports import editors_xml, fcpxml, otio, premiere
from pipeline.exports.clips import read_clips, warn_of_clocks
from pipeline.exports.footage import Clip
from pipeline.exports.job import ExportJob, IsOurs
from pipeline.exports.selects import Select, Timeline, selects_of
from pipeline.files.reading import content_hash, file_stamp
from pipeline.files.writing import check_writable, replacing
from pipeline.people.gathering import GatheredFilm
from pipeline.records.results import NO_FACE
from pipeline.text.clock import clock
from pipeline.text.lists import some

if TYPE_CHECKING:
    import av
    import numpy as np

    from pipeline.exports.supercut import Supercut

_TIMELINES: dict[str, tuple[Callable[[Timeline], str], IsOurs]] = {
    ".fcpxml": (fcpxml.timeline_xml, editors_xml.is_ours),
    ".xml": (premiere.timeline_xml, editors_xml.is_ours),
    ".otio": (otio.selects_json, otio.is_ours),
}


def export_supercut(job: ExportJob) -> None:
    from pipeline.exports.video import CONTAINERS

    suffix = job.to.suffix.lower()
    if not job.people:
        raise SceneActorsError("A supercut is of somebody. Add --person with a name, a role or an id from `people`.")
    if not (math.isfinite(job.handles_s) and job.handles_s >= 0):
        raise SceneActorsError(f"--handles is {job.handles_s:g}. Give a number of seconds, 0 or more.")
    if suffix in _TIMELINES:
        write, is_ours = _TIMELINES[suffix]
        warn_of_clocks(job, clips := read_clips(job))
        job.write(write(_timeline(job, list(clips))), is_ours)
    elif suffix in CONTAINERS:
        _export_video(job)
    else:
        raise SceneActorsError(
            f"{job.to}: give a name that ends in {', '.join(CONTAINERS)} for a video, "
            f"or in {', '.join(_TIMELINES)} for a timeline."
        )


def _timeline(job: ExportJob, clips: Sequence[Clip]) -> Timeline:
    labels = list(dict.fromkeys(seen.label.replace(f" {NO_FACE}", "") for clip in clips for seen in clip.appearances))
    return Timeline(some(labels), [s for clip in clips for s in selects_of(clip, job.handles_s)], job.start_timecode)


def _export_video(job: ExportJob) -> None:
    from pipeline.exports.supercut import open_supercut
    from pipeline.exports.video_marks import is_supercut

    check_writable(job.to)
    job.targets.check(job.to, is_ours := partial(is_supercut, job.to))
    if job.start_timecode:
        job.progress.note("--start-timecode is for a timeline, and changes nothing in a video.")
    clips = _as_processed(job, read_clips(job, warn_of_files=False))
    timeline = _timeline(job, clips)
    total_s = sum(select.end_s - select.start_s for select in timeline.selects)
    with replacing(job.to) as unfinished, job.progress.stage("Writing", total_s, "s") as advance_to:
        has_sound = any(clip.media.sound for clip in clips)
        with open_supercut(unfinished, timeline.size_px, timeline.rate, has_sound) as supercut:
            for clip, selects in groupby(timeline.selects, lambda select: select.clip):
                if lost := _add_film(supercut, timeline, clip, list(selects), advance_to):
                    job.progress.note(f"Warning: {clip.name} cannot be decoded at {some(lost)}, which is left out.")
        if not supercut.length_s:
            raise SceneActorsError(
                f"{job.source}: none of these appearances can be decoded. Check that the films play."
            )
        job.targets.check(job.to, is_ours)  # a file may have come while this one was written
    job.targets.remember(job.to)


def _as_processed(job: ExportJob, clips: Mapping[Clip, GatheredFilm]) -> list[Clip]:
    """In any other file, the times would show somebody else."""
    usable, faults = [], []
    for clip, film in clips.items():
        try:
            with plain_errors():
                record = film.out.film_record()
                is_untouched = record and record.is_unchanged(clip.path, file_stamp(clip.path))
                is_same = is_untouched or content_hash(clip.path) == clip.clock.film.sha256
        except SceneActorsError:
            is_same = False
        if is_same:
            usable.append(clip)
        else:
            faults.append(f"{clip.path}: has moved or changed. Run `process` or `batch` on it again.")
    if not usable:
        raise SceneActorsError(faults[0])
    for fault in faults:
        job.progress.note(f"Warning: a film is left out. {fault}")
    return usable


def _add_film(
    supercut: "Supercut", timeline: Timeline, clip: Clip, selects: Sequence[Select], advance_to: Callable[[float], None]
) -> list[str]:
    """Returns the times of the selects that gave no picture."""
    from pipeline.exports.video import SOUND_RATE
    from pipeline.video.decode import DecodeOptions, Decoder, probe
    from pipeline.video.excerpts import excerpts
    from pipeline.video.render import Renderer, quarter_turns
    from pipeline.video.sound import SoundReader
    from pipeline.video.stereo import as_scanned

    renderer = Renderer(as_scanned(probe(clip.path), clip.clock.film))
    spans_s = [(select.start_s, select.end_s) for select in selects]
    lost = {place: clock(start_s) for place, (start_s, _) in enumerate(spans_s)}

    def pictures(steps: Iterator[tuple[int, float, "av.VideoFrame"]]) -> Iterator[tuple[float, "np.ndarray"]]:
        rendered = None
        for _, time_s, frame in steps:
            if frame is not rendered:
                rendered, picture = frame, renderer.pixels(frame, quarter_turns(frame))
            yield time_s, picture
            advance_to(supercut.length_s)

    with closing(Decoder(clip.path, DecodeOptions())) as decoder, closing(SoundReader(clip.path, SOUND_RATE)) as sound:
        steps = excerpts(decoder.frames_within(spans_s), spans_s, decoder.clock.frame_s, float(1 / timeline.rate))
        for place, cut in groupby(steps, itemgetter(0)):
            supercut.add_cut(pictures(cut), sound.samples)
            del lost[place]
    return list(lost.values())
