"""Who is in the library, and whom an id or a name means."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from pipeline.base.errors import SceneActorsError, suggestion
from pipeline.people.database import SUMMED, Database, Film
from pipeline.people.identities import Identities
from pipeline.people.library import Library
from pipeline.records.library import LibraryPerson
from pipeline.text.lists import some
from pipeline.text.names import name_key
from pipeline.text.shell import command

Value = TypeVar("Value")
_CONDITIONS = {"all": "TRUE", "named": "name IS NOT NULL", "unnamed": "name IS NULL"}
_ID = re.compile(r"(?:person )?([la]) ?(\d+(?:-[0-9a-f]{8})*)")
_PEOPLE_AT_ONCE = 20_000
# The people who are credited as an actor whom some film spells this way, and who still have one of that actor's names.
_BY_ANOTHER_SPELLING = """credits typed JOIN credits own USING (actor)
    JOIN links ON links.film = own.film AND credit = own.name WHERE typed.key = ? AND typed.text = typed.name
    AND links.key IN (SELECT key FROM credits WHERE actor = typed.actor AND text = name)"""
_FILMS_OF = """SELECT film FROM links WHERE person = ? AND screen_time IS NOT NULL
    GROUP BY film ORDER BY sum(screen_time) DESC, film"""


@dataclass(frozen=True)
class Who:
    """One person, hidden or not."""

    id: str
    name: str | None
    is_hidden: bool
    piece: str | None = None  # the id that was asked for, if only its name made it part of this person

    @property
    def label(self) -> str:
        return f"{self.name} ({self.id})" if self.name else self.id


def films_under(library: Library, database: Database, folder: Path) -> dict[int, Film]:
    """By row. `folder` is the library's DIR or one inside it."""
    within = folder.resolve().relative_to(library.path).parts
    films = database.films("folder IS NOT NULL AND path IS NOT NULL")
    return {film.id: film for film in films if not within or Path(film.folder or "").parts[: len(within)] == within}


def counted_once(database: Database, films: Mapping[int, Value]) -> dict[int, Value]:
    """With one version of each film."""
    versions, chosen = database.versions(), dict[int, int]()
    for row in sorted(films, key=lambda row: row in versions):
        chosen.setdefault(versions.get(row, row), row)
    return {row: film for row, film in films.items() if chosen[versions.get(row, row)] == row}


class Listing:
    """The people of some films, longest seen first. `films` says what to call each film."""

    def __init__(self, database: Database, films: Mapping[int, str], quick_films: Iterable[int] = ()) -> None:
        self._quick_films = set(quick_films)
        self._database, self._films, self._table = database, counted_once(database, films), "people"
        if len(films) < database.value("SELECT count(*) FROM films WHERE path IS NOT NULL"):
            self._table = f"({SUMMED.format('film IN (' + ', '.join(map(str, self._films)) + ')')})"

    def count(self) -> int:
        return int(self._database.value(f"SELECT count(*) FROM {self._table}"))

    def ids(self, which: str, skip: int, count: int) -> list[str]:
        """One page of "all", the "named" or the "unnamed"."""
        query = (
            f"SELECT id FROM {self._table} WHERE {_CONDITIONS[which]} ORDER BY screen_time DESC, id LIMIT ? OFFSET ?"
        )
        return self._database.column(query, count, skip)

    def people(self, limit: int = -1) -> list[LibraryPerson]:
        return [LibraryPerson(**each) for part in self.as_json(limit) for each in json.loads(f"[{part}]")]

    def as_json(self, limit: int = -1) -> Iterator[str]:
        """Objects with commas between them, some thousands at a time. A large library has over a million people."""
        database, films = self._database, {film: json.dumps(name) for film, name in self._films.items()}
        suggested = dict(database.rows("SELECT person, json FROM suggestions"))

        def films_of(person: str) -> list[int]:
            return [film for (film,) in database.cursor(_FILMS_OF, person) if film in films]

        query = f"SELECT id, name, screen_time, only_film FROM {self._table} ORDER BY screen_time DESC, id LIMIT ?"
        rows = database.cursor(query, limit)
        while part := [
            f'{{"id": "{person}", "name": {json.dumps(name) if name else "null"}, "screen_time": {time_s}, '
            f'"films": [{", ".join([films[film] for film in own])}], '
            f'"suggestions": {"[]" if name else suggested.get(person, "[]")}, '
            f'"times_are_estimates": {"false" if self._quick_films.isdisjoint(own) else "true"}}}'
            for person, name, time_s, only_film in rows.fetchmany(_PEOPLE_AT_ONCE)
            for own in [[only_film] if only_film else films_of(person)]
        ]:
            yield ", ".join(part)


def hidden_people(database: Database) -> list[Who]:
    rows = database.rows("SELECT DISTINCT person, name FROM links WHERE is_said AND is_hidden = 1 ORDER BY person")
    return [Who(person, name, True) for person, name in rows]


def is_id(text: str) -> bool:
    return bool(_ID.fullmatch(name_key(text)))


def is_number_in_film(text: str) -> bool:
    return bool(re.fullmatch(r"(person|p|track|t|)[ :#-]*\d+", name_key(text)))


def by_id(database: Database, text: str) -> Who | None:
    """An id that was merged into another still finds its person."""
    if not (match := _ID.fullmatch(name_key(text))):
        return None
    asked, columns = match[1].upper() + match[2], "person, name, is_hidden, piece"
    rows = database.rows(f"SELECT {columns} FROM links WHERE person = ? LIMIT 1", asked)
    if rows:
        return Who(rows[0][0], rows[0][1], bool(rows[0][2]))
    face = database.value("SELECT face FROM photos WHERE piece = ?", asked) or asked
    place = Identities(database.changes()).place(face)
    rows = database.rows(
        f"""SELECT {columns} FROM links WHERE (face = ?1 OR moved_to = ?2 OR face = ?2) AND (?3 LIKE 'L%' OR photo = ?3)
        ORDER BY piece != ?3, piece != ?2, moved_to IS NOT NULL LIMIT 1""",
        *(face, place, asked),
    )
    return next(
        (Who(id_, name, bool(hidden), asked if name and piece == asked else None) for id_, name, hidden, piece in rows),
        None,
    )


def by_name(database: Database, text: str, folder: Path) -> Who | None:
    """Someone whose films have all gone counts only if nobody on screen has the name."""
    query = "SELECT person, links.name, is_hidden, max(number IS NOT NULL) FROM {} AND +person NOT NULL GROUP BY person"
    rows = database.rows(query.format("links WHERE key = ?"), name_key(text))
    rows = rows or database.rows(query.format(_BY_ANOTHER_SPELLING), name_key(text))
    found = [Who(person, name, bool(hidden)) for person, name, hidden, seen in rows if seen == max(r[3] for r in rows)]
    if found[1:]:
        raise several_people(text, [who.id for who in found], folder)
    return next(iter(found), None)


def several_people(text: str, ids: list[str], folder: Path) -> SceneActorsError:
    return SceneActorsError(
        f'{folder}: "{text}" is the name of {len(ids)} people: {some(sorted(ids), 12)}. '
        f"Give the id instead. To tell them apart: {command('people', folder)}"
    )


def one_person(database: Database, text: str, folder: Path) -> Who:
    if who := by_id(database, text) or by_name(database, text, folder):
        return who
    if is_number_in_film(text):
        raise SceneActorsError(
            f'{folder}: "{text}" is a number within one film. Give that film\'s folder, '
            f"or an id such as L1 from: {command('people', folder)}"
        )
    hint = suggestion(text, database.column("SELECT DISTINCT name FROM links WHERE key IS NOT NULL"))
    raise SceneActorsError(
        f'{folder}: nobody in it is "{text}".{hint} Give an id or a name from: {command("people", folder)}'
    )
