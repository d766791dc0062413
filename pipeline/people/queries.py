"""What the index can say at once: who is in the library, and in which scenes."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from pipeline.base.errors import SceneActorsError, suggestion
from pipeline.people.database import SUMMED, IndexedFilm, PeopleIndex
from pipeline.people.home import Home
from pipeline.records.library import LibraryPerson
from pipeline.text.names import name_key
from pipeline.text.shell import command

_UNNAMED = "(name IS NULL OR name GLOB 'Person [0-9]*')"
_CONDITIONS = {"all": "TRUE", "named": f"NOT {_UNNAMED}", "unnamed": _UNNAMED}
_ID = re.compile(r"([la]) ?(\d+(?:-[0-9a-f]{8})*)")


@dataclass(frozen=True)
class Who:
    """One person, hidden or not."""

    id: str
    name: str | None
    is_hidden: bool
    piece: str | None = None  # the cluster that was asked for, if only its name made it part of this person

    @property
    def label(self) -> str:
        return f"{self.name} ({self.id})" if self.name else self.id


def films_under(home: Home, index: PeopleIndex, folder: Path) -> dict[int, IndexedFilm]:
    """By row. `folder` is the library's DIR or one inside it."""
    within = folder.resolve().relative_to(home.path).parts
    films = (film for film in index.films() if film.folder is not None and film.path is not None)
    return {film.id: film for film in films if not within or Path(film.folder or "").parts[: len(within)] == within}


def ids_in(index: PeopleIndex, film: int) -> dict[int, str]:
    """The library's ids, by the film's own number for a person."""
    return dict(index.rows("SELECT number, person FROM people WHERE film = ? AND person IS NOT NULL", film))


class Listing:
    """The people of some films. `films` says what to call each film that counts."""

    def __init__(self, index: PeopleIndex, films: dict[int, str]) -> None:
        self._index, self._films, self._table = index, films, "totals"
        if len(films) < index.rows("SELECT count(*) FROM films WHERE folder IS NOT NULL AND path IS NOT NULL")[0][0]:
            within = f"film IN ({', '.join(map(str, films))}) AND +person IS NOT NULL"  # + keeps to the films' index
            self._table = f"({SUMMED.format(within)})"

    def count(self) -> int:
        return int(self._index.rows(f"SELECT count(*) FROM {self._table}")[0][0])

    def longest_unnamed(self) -> str | None:
        return next((person for person, *_ in self._longest("name IS NULL", 1)), None)

    def people(self, limit: int | None = None) -> list[LibraryPerson]:
        """Longest first, as are each one's films."""
        suggested = dict(self._index.rows("SELECT person, json FROM suggestions"))
        return [
            LibraryPerson(
                person,
                name,
                time_s,
                self._films_of(person) if only_film is None else [self._films[only_film]],
                json.loads(suggested[person]) if person in suggested else [],
            )
            for person, name, time_s, only_film in self._longest("TRUE", limit)
        ]

    def ids(self, which: str, skip: int, count: int) -> list[str]:
        """One page of "all", the "named" or the "unnamed", longest first."""
        return [person for person, *_ in self._longest(_CONDITIONS[which], count, skip)]

    def _longest(
        self, condition: str, limit: int | None, skip: int = 0
    ) -> list[tuple[str, str | None, float, int | None]]:
        query = f"SELECT * FROM {self._table} WHERE {condition} ORDER BY screen_time DESC, person LIMIT ? OFFSET ?"
        return self._index.rows(query, -1 if limit is None else limit, skip)

    def _films_of(self, person: str) -> list[str]:
        rows = self._index.rows("SELECT film FROM people WHERE person = ? ORDER BY screen_time DESC, film", person)
        return [self._films[film] for (film,) in dict.fromkeys(rows) if film in self._films]


def hidden_people(index: PeopleIndex) -> list[Who]:
    rows = index.rows(
        "SELECT DISTINCT person, shown_name FROM members WHERE NOT is_plain AND is_hidden ORDER BY person"
    )
    return [Who(person, name, True) for person, name in rows]


def is_id(text: str) -> bool:
    return bool(_ID.fullmatch(name_key(text)))


def is_number_in_film(text: str) -> bool:
    return bool(re.fullmatch(r"(person|p|track|t|)[ :#-]*\d+", name_key(text)))


def by_id(index: PeopleIndex, text: str) -> Who | None:
    """An id that was merged into another still finds its person."""
    if not (match := _ID.fullmatch(name_key(text))):
        return None
    person, cluster = match[1].upper() + match[2], match[2]
    rows = index.rows(
        """SELECT person, shown_name, is_hidden, place FROM members WHERE (film, link) IN (
            SELECT film, link FROM members WHERE root = ?3
            UNION SELECT film, link FROM members WHERE NOT is_plain AND person = ?1
            UNION SELECT film, link FROM members WHERE NOT is_plain AND place = ?2
        ) AND (person = ?1 OR ?2 IN (place, cluster) AND (?1 LIKE 'L%' OR name IS NOT NULL AND word IS NULL))
        ORDER BY person != ?1, place != ?2, place LIKE '%-%', is_hidden, shown_name""",
        person,
        cluster,
        cluster.partition("-")[0],
    )
    if not rows:
        return None
    found, name, is_hidden, place = rows[0]
    return Who(found, name, bool(is_hidden), place if name and place == cluster != found[1:] else None)


def by_name(index: PeopleIndex, text: str) -> Who | None:
    key = name_key(text)
    return next((who for who in _named(index) if name_key(who.name or "") == key), None)


def one_person(index: PeopleIndex, text: str, folder: Path) -> Who:
    if who := by_id(index, text) or by_name(index, text):
        return who
    if is_number_in_film(text):
        raise SceneActorsError(
            f'{folder}: "{text}" is a number within one film. Give that film\'s folder, '
            f"or an id such as L1 from: {command('people', folder)}"
        )
    hint = suggestion(text, (who.name or "" for who in _named(index)))
    raise SceneActorsError(
        f'{folder}: nobody in it is "{text}".{hint} Give an id or a name from: {command("people", folder)}'
    )


def _named(index: PeopleIndex) -> list[Who]:
    query = """SELECT person, min(shown_name), min(is_hidden) FROM members
        WHERE NOT is_plain AND shown_name IS NOT NULL GROUP BY person"""
    return [Who(person, name, bool(is_hidden)) for person, name, is_hidden in index.rows(query)]


def scenes_with(
    index: PeopleIndex, film: int, people: Sequence[set[int]]
) -> Iterator[tuple[int, float, float, list[str]]]:
    """Each scene's number, start, end and actors, where someone of every set is present."""
    for *scene, present in json.loads(index.rows("SELECT scenes FROM outlines WHERE film = ?", film)[0][0]):
        if all(not numbers.isdisjoint(present) for numbers in people):
            yield tuple(scene)
