"""The films that an export covers, from one OUT, a library's DIR or any folder of results.

A library is brought up to date first, and says who is the same person in two films. Any other folder is only read,
since making it a library would carry names between results that may be meant to differ.
"""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TypeVar

from pipeline.base.errors import SceneActorsError, plain_errors
from pipeline.base.progress import SILENT, Progress
from pipeline.files.writing import DamagedFile
from pipeline.film.folder import OutFolder, listed_outs
from pipeline.people.choosing import NotChosen, choose
from pipeline.people.database import PeopleIndex, open_index
from pipeline.people.home import Home, no_results, title_of
from pipeline.people.queries import films_under, ids_in
from pipeline.people.updating import ask
from pipeline.records.results import Person, Result, Summary
from pipeline.text.lists import some
from pipeline.text.names import as_path, is_placeholder, printable

Read = TypeVar("Read")
_FILMS_FOR_A_BAR = 50


@dataclass(frozen=True)
class GatheredFilm:
    out: OutFolder
    title: str  # the film's path in the library; for a lone OUT, the film's file name
    ids: Mapping[int, str] = field(default_factory=dict)  # the library's, by the film's own number for a person
    chosen: frozenset[int] | None = None  # the numbers that --person means here; None without it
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
        return [person for person in summary.people if self.chosen is None or person.id in self.chosen]

    def shared_label(self, person: Person) -> str | None:
        """A name, or else the library's id. Either means the same person in every film."""
        if person.name and not is_placeholder(person.name):
            return person.label
        return f"Person {self.ids[person.id]}" if person.id in self.ids else None


def is_one_film(source: Path) -> bool:
    """Also for an OUT that is unfinished or mistyped, so that reading it says what is wrong."""
    if OutFolder(source).result_file.exists() or not source.is_dir():
        return True
    return [path for path, _ in listed_outs(source)] == [source]


def gather(
    source: Path, people: Sequence[str], catch_up: Callable[[OutFolder, Progress], None], progress: Progress
) -> list[GatheredFilm]:
    """In order of path. No result is kept in memory. `catch_up` applies the corrections that an OUT has waiting."""
    if is_one_film(source):
        catch_up(out := OutFolder(source), progress)
        film = GatheredFilm(out, "")
        films = [replace(film, title=printable(as_path(film.summary().film.path).name))]
        # A film's own result has its library's names. Only the library knows ids, and that Ann is no part of Anna.
        home = Home.around(source) if people else None
    else:
        films, home = _finished(source, catch_up, progress), Home.around(source)
    if home and home.changes_file.exists():
        try:
            return ask(home, progress, lambda index: _from_library(home, index, source, films, people, progress))
        except NotChosen:
            raise
        except SceneActorsError as error:
            if os.access(home.path, os.W_OK):
                raise
            progress.note(f"Warning: the library's people are not up to date, and are left unlinked. {error}")
    if not people:
        return films
    with open_index(None) as index:
        rows = {}
        for film, summary in read_each(films, GatheredFilm.summary, progress):
            rows[row := index.new_film(str(film.out.path))] = film
            index.put_shown(row, summary, None)
        return _chosen(index, rows, people, source, progress)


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


def _finished(source: Path, catch_up: Callable[[OutFolder, Progress], None], progress: Progress) -> list[GatheredFilm]:
    top, films, unfinished = (Home.around(source) or Home(source.resolve())).path, [], []
    within = source.resolve().relative_to(top)
    for path, names in listed_outs(source):
        film = GatheredFilm(OutFolder(path), printable(title_of((within / path.relative_to(source)).as_posix())))
        if film.out.result_file.name not in names:
            unfinished += [film.title] * (path != source)
            continue
        try:
            with plain_errors():
                catch_up(film.out, progress)
            films.append(film)
        except SceneActorsError as error:  # its names may be ones that the user has said are wrong
            progress.note(f"Warning: {film.title} is left out, since its corrections cannot be applied. {error}")
    if unfinished:
        progress.note(f"Warning: left out, with no finished result: {some(unfinished)}. Run `batch` again.")
    if not films:
        raise no_results(source)
    return films


def _from_library(
    home: Home,
    index: PeopleIndex,
    source: Path,
    films: Sequence[GatheredFilm],
    people: Sequence[str],
    progress: Progress,
) -> list[GatheredFilm]:
    indexed = {film.folder: row for row, film in films_under(home, index, source).items()}
    within, rows = source.resolve().relative_to(home.path), {}
    for film in films:
        row = indexed.get(str(within / film.out.path.relative_to(source)))
        if row is not None:
            rows[row] = replace(film, ids=ids_in(index, row))
        else:
            progress.note(f"Warning: {film.title} is left out, since it is not in this library's index.")
    if not rows:
        raise no_results(source)
    return _chosen(index, rows, people, source, progress) if people else list(rows.values())


def _chosen(
    index: PeopleIndex, films: Mapping[int, GatheredFilm], people: Sequence[str], source: Path, progress: Progress
) -> list[GatheredFilm]:
    titles = {row: film.title for row, film in films.items()}
    answers = [choose(index, titles, text, source, progress) for text in people]
    unseen = [text for text, answer in zip(people, answers, strict=True) if not answer.numbers]
    if 0 < len(unseen) < len(people):
        progress.note(f"Warning: there is no appearance of {some(unseen)}.")
    keys = frozenset(key for answer in answers for key in answer.keys)
    return [
        replace(film, chosen=frozenset(n for each in answers for n in each.numbers.get(row, ())), chosen_keys=keys)
        for row, film in films.items()
    ]
