"""List the scenes or appearances, across a library's results, in which people appear together."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from pipeline.base.errors import SceneActorsError, plain_errors
from pipeline.base.progress import SILENT, Progress
from pipeline.exports.footage import SourceClock
from pipeline.film.folder import OutFolder
from pipeline.people.database import Database, open_database
from pipeline.people.gathering import GatheredFilm, in_library, read_each, shown_numbers, warn_of_estimates
from pipeline.people.library import Library, no_results
from pipeline.people.outlines import put_summary
from pipeline.people.queries import counted_once, films_under
from pipeline.people.searching import scenes_with, search
from pipeline.people.updating import WAIT_FOR_FILM_S, apply_corrections, asking, write_queue
from pipeline.records.query import Query, moments
from pipeline.records.results import Result
from pipeline.text.names import as_path


@dataclass(frozen=True)
class SharedScene:
    film: str
    report: str
    scene: int
    start: float
    end: float
    actors: list[str]
    times_are_estimates: bool = False  # the film has had only the quick pass


@dataclass(frozen=True)
class SharedAppearance:
    film: str
    report: str
    scene: int
    shot: int
    start: float
    end: float
    start_timecode: str  # the source's, or from 00:00:00:00
    end_timecode: str  # of the frame after the last
    actors: list[str]
    without_face: list[str] = field(default_factory=list)  # those of them whose face is not visible
    scale: str | None = None  # of the shot
    head_count: int | None = None
    probability: float = 1  # of the least sure of them
    times_are_estimates: bool = False


@dataclass(frozen=True)
class _Hit:
    """A film that has everyone."""

    path: str
    out: OutFolder
    row: int  # in the database
    people: list[set[int]]  # for each name, the film's own numbers that answer to it
    scenes: list[tuple[int, float, float, list[str]]]


@plain_errors()
def find(
    folder: str | Path, names: Sequence[str], *, any_of: bool = False, progress: Progress = SILENT
) -> list[SharedScene]:
    """Scenes with every one of `names`, or `any_of` them, in any result under `folder`.

    Each is an actor, a role or an id from `people`, or else part of a name or role.
    """
    with _searching(Path(folder), progress) as (library, database):
        hits = _hits(library, database, Path(folder), names, progress, any_of=any_of)
    found: list[SharedScene] = []
    for hit in hits:
        report, is_quick = str(hit.out.report_file), hit.out.is_quick
        found += [SharedScene(hit.path, report, *scene, is_quick) for scene in hit.scenes]
    return found


@plain_errors()
def find_appearances(
    folder: str | Path,
    names: Sequence[str],
    *,
    any_of: bool = False,
    only_them: bool = False,
    faces_only: bool = False,
    scale: str | Sequence[str] | None = None,
    min_length: float | None = None,
    min_probability: float | None = None,
    progress: Progress = SILENT,
) -> list[SharedAppearance]:
    """The stretches of shots in which every one of `names` is in the picture at once. `names` are as for `find`.

    With `any_of`, one of them will do, and with `only_them`, nobody else is in the shot. With `faces_only`, their faces
    must be visible. `scale` is one or more of "close-up", "medium" and "wide", and `min_length` is in seconds.
    """
    query = Query.of(not any_of, only_them, not faces_only, scale, min_length, min_probability)
    with _searching(Path(folder), progress) as (library, database):
        hits = {hit.out: hit for hit in _hits(library, database, Path(folder), names, progress, any_of=any_of)}
        if due := [film.folder or "" for film in database.films("due") if film.id in {h.row for h in hits.values()}]:
            write_queue(library, progress, due)
        films = {
            hit.row: GatheredFilm(out, hit.path, chosen=[shown_numbers(database, hit.row, each) for each in hit.people])
            for out, hit in hits.items()
        }
        films = in_library(database, films)
    results = read_each(list(films.values()), GatheredFilm.result, progress)
    return [each for film, result in results for each in appearances_in(film, result, query)]


def appearances_in(film: GatheredFilm, result: Result, query: Query) -> Iterator[SharedAppearance]:
    clock = SourceClock(result.film)
    for moment in moments(result, film.chosen, query):
        shot, frames = moment.shot, clock.frames(moment.start_s, moment.end_s)
        labels = sorted((film.shared_label(each.person) or each.person.label, each.has_face) for each in moment.people)
        yield SharedAppearance(
            *(film.title, str(film.out.report_file), shot.scene, shot.id, moment.start_s, moment.end_s),
            start_timecode=clock.timecode(frames.start),
            end_timecode=clock.timecode(frames.stop),
            actors=[label for label, _ in labels],
            without_face=[label for label, has_face in labels if not has_face],
            scale=shot.scale,
            head_count=shot.head_count,
            probability=min(each.probability or 0 for each in moment.people),
            times_are_estimates=result.times_are_estimates,
        )


@contextmanager
def _searching(folder: Path, progress: Progress) -> Iterator[tuple[Library, Database]]:
    """Any folder can be searched by name. One that is no library, or cannot be written to, is only read."""
    library = Library.around(folder)
    if library and library.exists() and os.access(library.path, os.W_OK):
        with asking(library, progress) as database:
            yield library, database
        return
    with open_database(None) as database:
        library = Library(folder.resolve())
        for place in library.stamps(progress, with_other_libraries=True):
            try:
                with plain_errors():
                    apply_corrections(out := OutFolder(folder / place), progress, WAIT_FOR_FILM_S)
                    put_summary(database, place, out.summary())
            except SceneActorsError as error:
                progress.note(f"Warning: {error}")
        yield library, database


def _hits(
    library: Library,
    database: Database,
    folder: Path,
    names: Sequence[str],
    progress: Progress,
    *,
    any_of: bool = False,
) -> list[_Hit]:
    films = counted_once(database, films_under(library, database, folder))
    if not films:
        raise no_results(folder)
    answers, hits = [search(database, films, name, folder) for name in names], []
    for name, answer in zip(names, answers, strict=True):
        if answer.is_partial:
            progress.note(answer.in_words(name))
    for film in films.values():
        people = [answer.numbers.get(film.id, set()) for answer in answers]
        needed = [set[int]().union(*people)] if any_of else people
        if all(needed):  # even if their faces share no scene, since a body may be in a shot without its face
            scenes = list(scenes_with(database, film.id, needed))
            out = OutFolder(folder / os.path.relpath(library.out(film.folder).path, folder.resolve()))
            hits.append(_Hit(film.path, out, film.id, people, scenes))
    warn_of_estimates((hit.out for hit in hits), progress)
    if gone := [
        film for film in dict.fromkeys(hit.path for hit in hits if hit.scenes) if not os.access(as_path(film), os.F_OK)
    ]:
        progress.note(
            f"Warning: {len(gone)} of these films cannot be found, such as {gone[0]}. "
            "`batch` follows films that have moved, and --prune removes those that have gone."
        )
    return hits
