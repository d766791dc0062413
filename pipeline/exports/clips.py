"""An export's films as clips, with a name for each file and a label for each person that hold across them all."""

from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from itertools import groupby
from pathlib import Path

from pipeline.base.errors import SceneActorsError, plain_errors
from pipeline.base.progress import SILENT
from pipeline.exports.footage import Clip, Seen, SourceClock, distinct_names, rate_text
from pipeline.exports.job import ExportJob
from pipeline.files.reading import file_stamp
from pipeline.people.gathering import GatheredFilm, read_each
from pipeline.records.media import Media
from pipeline.records.query import moments
from pipeline.records.results import FilmInfo, Person, Result, Summary
from pipeline.text.lists import some
from pipeline.text.names import as_path, name_key, printable
from pipeline.text.shell import command

MAX_APPEARANCES = 100_000
_FILMS_FOR_A_BAR = 50


def read_clips(job: ExportJob, *, warn_of_files: bool = True, keep_odd_rates: bool = False) -> dict[Clip, GatheredFilm]:
    """With --person, only the films that they are in. Each has the name that it would have among them all."""
    from pipeline.video.media import probe_media

    films = _appearances(job)
    names = distinct_names([as_path(info.path) for _, info, _ in films], [film.title for film, _, _ in films])
    found = [
        (name, *film)
        for name, film in zip(names, films, strict=True)
        if film[2] or not (job.people or job.query.is_narrow)
    ]
    clips, missing = {}, []
    shown = job.progress if len(found) >= _FILMS_FOR_A_BAR else SILENT
    with shown.stage("Opening", len(found), "films") as advance_to:
        for name, film, info, appearances in found:
            path = as_path(info.path)
            try:
                with plain_errors():
                    media = probe_media(path, info)
            except SceneActorsError:
                media = Media((info.width, info.height))
                missing.append(printable(path))
            if job.is_for_final_cut and media.has_metadata_track:
                info = info.model_copy(update={"timecode": None})
            clips[Clip(name, path, SourceClock(info, keep_odd_rates), media, appearances)] = film
            advance_to(len(clips))
    if warn_of_files:
        _warn(job, "cannot be opened, so no sound is listed for them", missing)
        changed = (clip.name for clip, film in clips.items() if _is_resized(clip, film))
        _warn(job, "have changed since they were processed, so their times may be wrong", changed)
    return {clip: clips[clip] for clip in _in_shooting_order(clips)}


def _in_shooting_order(clips: Iterable[Clip]) -> Iterator[Clip]:
    """Within each folder whose clips have timecodes of their own. Others, such as episodes, stay in order of name."""
    for _, in_folder in groupby(clips, lambda clip: clip.path.parent):
        own = list(in_folder)
        starts_s = {clip: clip.clock.start / clip.clock.rate for clip in own if clip.clock.has_timecode}
        if len(set(starts_s.values())) == len(own):
            has_dates = all(clip.media.created for clip in own)  # the time of day starts again each day
            own.sort(key=lambda clip: (clip.media.created if has_dates else "", starts_s[clip]))
        yield from own


def warn_of_clocks(job: ExportJob, clips: Collection[Clip]) -> None:
    """For the formats that count frames."""
    if job.to.suffix.lower() == ".fcpxml":
        sonys = (clip.name for clip in clips if clip.media.has_metadata_track and clip.clock.has_timecode)
        _warn(
            job,
            "keep their timecode where Resolve reads it and Final Cut does not, so for that, add --final-cut",
            sonys,
        )
    clocks = {clip.name: clip.clock for clip in clips}
    unread = (name for name, clock in clocks.items() if clock.film.timecode and not clock.has_timecode)
    _warn(job, "have a timecode that does not fit their rate, so they count from 00:00:00:00", unread)
    rounded = (f"{name} ({rate_text(c.film.exact_rate)} fps)" for name, c in clocks.items() if not c.is_true_rate)
    _warn(job, "have a rate that edit suites lack, so they are counted at the nearest", rounded)


def title(job: ExportJob) -> str:
    """For an event, a project or a timeline."""
    return Path(job.film.title).stem if job.is_one_film else printable(job.source.resolve().name)


def _appearances(job: ExportJob) -> list[tuple[GatheredFilm, FilmInfo, list[Seen]]]:
    found, spellings, total, is_unlinked = [], dict[str, str](), 0, False

    def read(film: GatheredFilm) -> Summary:
        return film.result() if film.may_answer(job.query) else film.summary()  # which is far quicker

    for film, summary in read_each(job.films, read, job.progress):

        def label_of(person: Person, film: GatheredFilm = film) -> str:
            label = _label(person, film, job.is_one_film)
            return spellings.setdefault(name_key(label), label)

        own = moments(summary, film.chosen, job.query) if isinstance(summary, Result) else []
        is_unlinked |= not film.ids and any(not each.person.name for moment in own for each in moment.people)
        if (total := total + len(own)) > MAX_APPEARANCES:
            raise too_many(job, f"{MAX_APPEARANCES:,} appearances")
        found.append((film, summary.film, [Seen.of(moment, label_of) for moment in own]))
    if not total and job.query.is_narrow:
        raise job.nothing_fits()
    if job.people and not total:
        raise SceneActorsError(f"{job.source}: {' or '.join(job.people)} is not seen in it, so nothing was written.")
    if is_unlinked and len(found) > 1:
        job.progress.note(f"Unnamed people are listed film by film. To match them: {command('people', job.source)}")
    return found


def too_many(job: ExportJob, limit: str) -> SceneActorsError:
    return SceneActorsError(
        f"{job.source}: is past this format's limit of {limit}. Add --person, or give a folder within it."
    )


def _label(person: Person, film: GatheredFilm, is_one_film: bool) -> str:
    """A number such as Person 3 means somebody else in every film."""
    return person.label if is_one_film else film.shared_label(person) or f"Person {person.id} ({film.title})"


def _is_resized(clip: Clip, film: GatheredFilm) -> bool:
    """All that can be told without reading the whole file."""
    with suppress(SceneActorsError, OSError):
        record = film.out.film_record()
        return bool(record and record.stamp and record.stamp[0] != file_stamp(clip.path)[0])
    return False


def _warn(job: ExportJob, what: str, films: Iterable[str]) -> None:
    if listed := list(films):
        job.progress.note(f"Warning: these films {what}: {some(listed)}.")
