"""The films that an export covers, from one OUT, a library's DIR or any folder of results.

A library is brought up to date first, and says who is the same person in two films. Any other folder is only read,
since making it a library would carry names between results that may be meant to differ.
"""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TypeVar

from pipeline.base.errors import SceneActorsError, plain_errors
from pipeline.base.progress import SILENT, Progress
from pipeline.files.writing import DamagedFile
from pipeline.film.folder import OutFolder, is_one_film, listed_outs
from pipeline.people.database import EACH, Database, open_database
from pipeline.people.library import Library, no_results, title_of
from pipeline.people.outlines import put_summary
from pipeline.people.queries import counted_once, films_under
from pipeline.people.searching import NotChosen, choose
from pipeline.people.updating import WAIT_FOR_FILM_S, apply_corrections, asking, make_current, write_queue
from pipeline.records.query import Query
from pipeline.records.results import Person, Result, Summary
from pipeline.text.lists import counted, some
from pipeline.text.names import as_path, is_placeholder, printable

Read = TypeVar("Read")
_FILMS_FOR_A_BAR = 50


@dataclass(frozen=True)
class GatheredFilm:
    out: OutFolder
    title: str  # the film's path in the library; for a lone OUT, the film's file name
    ids: Mapping[int, str] = field(default_factory=dict)  # the library's, by the number that the result shows
    labels: Mapping[int, str] = field(default_factory=dict)  # likewise, the library's names
    chosen: Sequence[set[int]] | None = None  # for each --person, the numbers that it means here; None without any
    chosen_keys: frozenset[str] = frozenset()  # name_key of the names and roles that it means, seen here or not

    def result(self) -> Result:
        return self.out.result()

    def summary(self) -> Summary:
        try:
            return self.out.summary()
        except DamagedFile:
            return self.result()

    def people(self, summary: Summary) -> list[Person]:
        """Everyone, or just those whom --person means."""
        return [
            person for person in summary.people if self.chosen is None or any(person.id in each for each in self.chosen)
        ]

    def may_answer(self, query: Query) -> bool:
        """As far as can be told without reading its result."""
        return self.chosen is None or (all if query.together else any)(self.chosen)

    def shared_label(self, person: Person) -> str | None:
        """A name, or else the library's id. Either means the same person in every film."""
        if person.name and not is_placeholder(person.name):
            return self.labels.get(person.id, person.label)
        return f"Person {self.ids[person.id]}" if person.id in self.ids else None


def warn_of_estimates(outs: Iterable[OutFolder], progress: Progress) -> None:
    if count := sum(out.is_quick for out in outs):
        films = counted(count, "film")
        progress.note(f"Warning: for {films} there is only a quick pass, which misses shots and estimates its times.")


def gather(source: Path, people: Sequence[str], progress: Progress) -> list[GatheredFilm]:
    """In order of path, each with its published files up to date. No result is kept in memory."""
    if is_one_film(source):
        make_current([out := OutFolder(source)], progress)
        film = GatheredFilm(out, "")
        films = [replace(film, title=printable(as_path(film.summary().film.path).name))]
        # A film's own result has its library's names. Only the library knows ids, and that Ann is no part of Anna.
        library = Library.around(source) if people else None
    else:
        films, library = _finished(source, progress), Library.around(source)
    if library and library.exists():
        try:
            with asking(library, progress) as database:
                return _from_library(library, database, source, films, people, progress)
        except NotChosen:
            raise
        except SceneActorsError as error:
            if os.access(library.path, os.W_OK):
                raise
            progress.note(f"Warning: the library's people are not up to date, and are left unlinked. {error}")
    if not people:
        return films
    with open_database(None) as database:
        summaries = read_each(films, GatheredFilm.summary, progress)
        rows = {put_summary(database, str(film.out.path), summary): film for film, summary in summaries}
        return _chosen(database, rows, people, source, progress)


def in_library(database: Database, films: Mapping[int, GatheredFilm]) -> dict[int, GatheredFilm]:
    """With the library's ids and names. A name that two people have gets the id added."""
    query = "SELECT key FROM links WHERE key IS NOT NULL AND number GROUP BY key HAVING min(person) != max(person)"
    shared, linked = set(database.column(query)), {}
    for row, film in films.items():
        query = "SELECT shown_number, person, name, key FROM links WHERE film = ? AND shown_number AND person NOT NULL"
        people = database.rows(query, row)
        labels = {number: f"{name} ({id_})" if key in shared else name for number, id_, name, key in people if name}
        linked[row] = replace(film, ids={number: id_ for number, id_, *_ in people}, labels=labels)
    return linked


def shown_numbers(database: Database, film: int, own_numbers: set[int]) -> set[int]:
    query = f"SELECT shown_number FROM links WHERE film = ? AND shown_number AND number {EACH}"
    return set(database.column(query, film, own_numbers))


def read_each(
    films: Sequence[GatheredFilm], read: Callable[[GatheredFilm], Read], progress: Progress
) -> Iterator[tuple[GatheredFilm, Read]]:
    """One damaged result among many is reported, and costs only its own film."""
    faults: list[SceneActorsError] = []
    with (progress if len(films) >= _FILMS_FOR_A_BAR else SILENT).stage("Reading", len(films), "films") as advance_to:
        for done, film in enumerate(films, 1):
            try:
                with plain_errors():
                    content = read(film)
            except SceneActorsError as error:
                faults.append(error)
                if len(faults) == len(films):
                    raise
                progress.note(f"Warning: {film.title} is left out. {error}")
            else:
                yield film, content
            advance_to(done)


def _finished(source: Path, progress: Progress) -> list[GatheredFilm]:
    top, films, unfinished = (Library.around(source) or Library(source.resolve())).path, [], []
    within = source.resolve().relative_to(top)
    for path, names in listed_outs(source):
        film = GatheredFilm(OutFolder(path), title_of((within / path.relative_to(source)).as_posix()))
        if film.out.result_file.name not in names:
            unfinished += [film.title] * (path != source)
            continue
        try:
            with plain_errors():
                apply_corrections(film.out, progress, WAIT_FOR_FILM_S)
            films.append(film)
        except SceneActorsError as error:  # its names may be ones that the user has said are wrong
            progress.note(f"Warning: {film.title} is left out, since its corrections cannot be applied. {error}")
    if unfinished:
        progress.note(f"Warning: left out, with no finished result: {some(unfinished)}. Run `batch` again.")
    if not films:
        raise no_results(source)
    return films


def _from_library(
    library: Library,
    database: Database,
    source: Path,
    films: Sequence[GatheredFilm],
    people: Sequence[str],
    progress: Progress,
) -> list[GatheredFilm]:
    if due := [film.folder or "" for film in films_under(library, database, source).values() if film.due]:
        write_queue(library, SILENT, due)
    known = {film.folder: film for film in films_under(library, database, source).values()}
    within, rows = source.resolve().relative_to(library.path), {}
    for film in films:
        row = known.get(str(within / film.out.path.relative_to(source)))
        if row and not row.due:
            rows[row.id] = film
        else:
            cause = "its result cannot be given the library's names" if row else "the library does not count it"
            progress.note(f"Warning: {film.title} is left out, since {cause}.")
    if not rows:
        raise no_results(source)
    once = counted_once(database, rows)
    if versions := [film.title for row, film in rows.items() if row not in once]:
        progress.note(f"Left out, as another version or a link counts for each: {some(versions)}.")
    rows = in_library(database, once)
    return _chosen(database, rows, people, source, progress) if people else list(rows.values())


def _chosen(
    database: Database, films: Mapping[int, GatheredFilm], people: Sequence[str], source: Path, progress: Progress
) -> list[GatheredFilm]:
    titles = {row: film.title for row, film in films.items()}
    answers = [choose(database, titles, text, source, progress) for text in people]
    unseen = [text for text, answer in zip(people, answers, strict=True) if not answer.numbers]
    if 0 < len(unseen) < len(people):
        progress.note(f"Warning: there is no appearance of {some(unseen)}.")
    keys, chosen = frozenset(key for answer in answers for key in answer.keys), []
    for row, film in films.items():
        numbers = [shown_numbers(database, row, each.numbers.get(row, set())) for each in answers]
        chosen.append(replace(film, chosen=numbers, chosen_keys=keys))
    return chosen
