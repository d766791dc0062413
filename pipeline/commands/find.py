"""List the scenes or appearances, across a library's results, in which people appear together."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import product
from pathlib import Path

from pipeline.base.errors import SceneActorsError, plain_errors
from pipeline.base.progress import SILENT, Progress
from pipeline.exports.footage import SourceClock
from pipeline.film.folder import OutFolder
from pipeline.people.database import Database, open_database
from pipeline.people.gathering import GatheredFilm, in_library, read_each, shown_numbers
from pipeline.people.library import Library, no_results
from pipeline.people.outlines import put_summary
from pipeline.people.queries import counted_once, films_under
from pipeline.people.searching import scenes_with, search
from pipeline.people.updating import WAIT_FOR_FILM_S, apply_corrections, asking, write_queue
from pipeline.records.results import Summary
from pipeline.text.names import as_path


@dataclass(frozen=True)
class SharedScene:
    film: str
    report: str
    scene: int
    start: float
    end: float
    actors: list[str]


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


@dataclass(frozen=True)
class _Hit:
    """A film that has everyone."""

    path: str
    out: OutFolder
    row: int  # in the database
    people: list[set[int]]  # for each name, the film's own numbers that answer to it
    scenes: list[tuple[int, float, float, list[str]]]


@plain_errors()
def find(folder: str | Path, names: Sequence[str], *, progress: Progress = SILENT) -> list[SharedScene]:
    """Scenes with every one of `names` in any result under `folder`.

    Each is an actor, a role or an id from `people`, or else part of a name or role.
    """
    with _searching(Path(folder), progress) as (library, database):
        hits = _hits(library, database, Path(folder), names, progress)
    return [SharedScene(hit.path, str(hit.out.report_file), *scene) for hit in hits for scene in hit.scenes]


@plain_errors()
def find_appearances(
    folder: str | Path, names: Sequence[str], *, faces_only: bool = False, progress: Progress = SILENT
) -> list[SharedAppearance]:
    """The stretches of shots in which every one of `names` is in the picture at once. `names` are as for `find`.

    With `faces_only`, all their faces must be visible.
    """
    with _searching(Path(folder), progress) as (library, database):
        hits, found = {hit.out: hit for hit in _hits(library, database, Path(folder), names, progress)}, []
        if due := [film.folder or "" for film in database.films("due") if film.id in {h.row for h in hits.values()}]:
            write_queue(library, progress, due)
        films = in_library(database, {hit.row: GatheredFilm(out, hit.path) for out, hit in hits.items()}).values()
        people = {out: [shown_numbers(database, hit.row, each) for each in hit.people] for out, hit in hits.items()}
    for film, summary in read_each(list(films), GatheredFilm.summary, progress):
        hit, clock = hits[film.out], SourceClock(summary.film)
        scenes = {shot: scene.id for scene in summary.scenes for shot in scene.shots}
        for shot, start, end, *who in _together(film, summary, people[film.out], faces_only):
            frames = clock.frames(start, end)
            times = start, end, clock.timecode(frames.start), clock.timecode(frames.stop)
            found.append(
                SharedAppearance(hit.path, str(hit.out.report_file), scenes[shot], shot, *times, *map(list, who))
            )
    return found


def _together(
    film: GatheredFilm, summary: Summary, people: Sequence[set[int]], faces_only: bool
) -> list[tuple[int, float, float, tuple[str, ...], tuple[str, ...]]]:
    """Each stretch's shot, start, end, people and those with no face, where someone of every set is in the picture."""
    by_shot = defaultdict(list)
    for person in summary.people:
        for seen, has_face in person.in_frame(with_faceless=not faces_only):
            by_shot[seen.shot].append((person.id, film.shared_label(person) or person.label, seen, has_face))
    stretches = set()
    for shot, present in by_shot.items():
        for chosen in product(*([each for each in present if each[0] in numbers] for numbers in people)):
            spans = [seen for _, _, seen, _ in chosen]
            if chosen and (start := max(seen.start for seen in spans)) < (end := min(seen.end for seen in spans)):
                labels = sorted({(label, has_face) for _, label, _, has_face in chosen})
                faceless = tuple(label for label, has_face in labels if not has_face)
                stretches.add((shot, start, end, tuple(label for label, _ in labels), faceless))
    return sorted(stretches)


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


def _hits(library: Library, database: Database, folder: Path, names: Sequence[str], progress: Progress) -> list[_Hit]:
    films = counted_once(database, films_under(library, database, folder))
    if not films:
        raise no_results(folder)
    answers, hits = [search(database, films, name, folder) for name in names], []
    for name, answer in zip(names, answers, strict=True):
        if answer.is_partial:
            progress.note(answer.in_words(name))
    for film in films.values():
        people = [answer.numbers.get(film.id, set()) for answer in answers]
        if all(people) and (scenes := list(scenes_with(database, film.id, people))):
            out = OutFolder(folder / os.path.relpath(library.out(film.folder).path, folder.resolve()))
            hits.append(_Hit(film.path, out, film.id, people, scenes))
    if gone := [film for film in dict.fromkeys(hit.path for hit in hits) if not os.access(as_path(film), os.F_OK)]:
        progress.note(
            f"Warning: {len(gone)} of these films cannot be found, such as {gone[0]}. "
            "`batch` follows films that have moved, and --prune removes those that have gone."
        )
    return hits
