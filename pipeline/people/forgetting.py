"""Take a person or a film out of the library's database, and leave everybody else with their id and their name.

The history keeps its merges and splits, since other people's ids depend on them. Only the erased names are replaced.
"""

import re
from collections.abc import Collection, Iterable

from pipeline.people.database import EACH, Database
from pipeline.people.films import drop_unused_faces, let_go
from pipeline.people.settling import settle
from pipeline.records.library import NameChange
from pipeline.text.names import name_key

_ONLY_IN_FILM = """SELECT face, piece, name FROM links own WHERE film = ?1
    AND NOT EXISTS (SELECT 1 FROM links WHERE person = own.person AND film != ?1)"""


def names_given_to(database: Database, pieces: Collection[str]) -> set[str]:
    """Every name that the history has had for these pieces, such as a first, mistyped one."""
    changes = database.changes()
    names = {name for change in changes if _is_about(change, pieces) for name in (change.name, change.was)}
    namings = (naming for change in changes for naming in change.namings)
    return set(filter(None, names | {naming.name for naming in namings if set(naming.pieces) <= set(pieces)}))


def films_that_said(database: Database, names: Collection[str]) -> list[int]:
    """Those whose own corrections or labels have one of these names."""
    keys = [change.film for change in database.changes() if change.film and mentions(change.description, names)]
    return [film.id for film in database.films(f"key {EACH}", keys)]


def forget_person(database: Database, links: Iterable[tuple[int, str]], actors: list[str], names: list[str]) -> None:
    """`links` are a film and a face each."""
    for film, face in links:
        people = database.column("DELETE FROM links WHERE film = ? AND face = ? RETURNING person", film, face)
        drop_unused_faces(database, film)
        database.recount(people)
    database.rows(f"DELETE FROM credits WHERE actor {EACH}", actors)
    forget_unused(database, names)


def forget_film(database: Database, key: str, title: str) -> None:
    """Names that were given in it stay with the people who are in other films too."""
    film, changes = database.film_with_key(key), database.changes()
    made_in_it = [change for change in changes if change.film == key and change.action in ("correct", "label")]
    names = set()
    if film:
        rows = database.rows(_ONLY_IN_FILM, film.id)
        names = names_given_to(database, {piece for row in rows for piece in row[:2]}) | {row[2] or "" for row in rows}
        database.rows("UPDATE links SET is_said = 0 WHERE film = ?", film.id)
        let_go(database, film.id)
    kept = [change.model_copy(update=_only_namings(change)) for change in made_in_it if change.namings]
    database.put_changes(kept, removed=made_in_it)
    pages = database.fact("pages") or {}
    for page in pages.values():
        page["failures"] = {name: why for name, why in page["failures"].items() if not title.endswith(name)}
    database.set_fact("pages", pages)
    forget_unused(database, [name for name in names if name])


def forget_unused(database: Database, names: Collection[str] = ()) -> None:
    """The outside ids of actors whom no film lists, and those of these names that nobody has any longer."""
    database.rows("DELETE FROM outside_ids WHERE actor NOT IN (SELECT actor FROM credits WHERE actor IS NOT NULL)")
    in_use = "SELECT 1 FROM links WHERE key = ?1 UNION ALL SELECT 1 FROM credits WHERE key = ?1"
    unused = {name: name_key(name) for name in names if not database.value(in_use, name_key(name))}
    stand_ins = {key: f"Erased-{database.tick()}" for key in dict.fromkeys(unused.values())}
    database.put_changes([new for old in database.changes() if (new := _reworded(old, unused, stand_ins)) != old])
    settle(database)


def mentions(text: str, names: Iterable[str]) -> bool:
    return any(re.search(_word(name_key(name)), name_key(text)) for name in names)


def _is_about(change: NameChange, pieces: Collection[str]) -> bool:
    return change.action != "split" and bool(change.pieces) and change.pieces[0] in pieces


def _only_namings(change: NameChange) -> dict[str, object]:
    names = ", ".join(dict.fromkeys(naming.name or "Nobody in the cast" for naming in change.namings))
    return {"film_change": None, "description": names}


def _reworded(change: NameChange, spellings: Iterable[str], stand_ins: dict[str, str]) -> NameChange:
    def replaced(name: str | None) -> str | None:
        return name and stand_ins.get(name_key(name), name)

    namings = [naming.model_copy(update={"name": replaced(naming.name)}) for naming in change.namings]
    new = change.model_copy(update={"name": replaced(change.name), "was": replaced(change.was), "namings": namings})
    if name_key(change.film_change or "").endswith(tuple(f" name {key}" for key in stand_ins)):
        new.film_change = None  # its rows have left the film's corrections
    for name in sorted(spellings, key=len, reverse=True) if new != change or change.film else ():
        new.description = re.sub(_word(name), stand_ins[name_key(name)], new.description, flags=re.IGNORECASE)
    return new


def _word(text: str) -> str:
    return rf"(?<!\w){re.escape(text)}(?!\w)"
