"""Whom a word means in a search or an export: an actor, a role, an id, or else part of a name or a role."""

import json
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from pipeline.base.errors import SceneActorsError, suggestion
from pipeline.base.progress import Progress
from pipeline.people.database import Database
from pipeline.people.queries import by_id, by_name, is_id, is_number_in_film, several_people
from pipeline.text.lists import some
from pipeline.text.names import name_key
from pipeline.text.search import as_part
from pipeline.text.shell import command

# A film, a number if seen there, a name or role, and the name and the id of the person whose it is.
_Term = tuple[int, int | None, str, str | None, str | None]
_TERMS = "SELECT film, number, text, name, person FROM terms"
_MAX_LISTED = 12
_NUMBER = re.compile(r"(?:person|p|)[ :#-]*(\d{1,9})(?: \((.+)\))?")


class NotChosen(SceneActorsError):
    """--person means nobody, or several people."""


@dataclass(frozen=True)
class Found:
    numbers: dict[int, set[int]]  # the film's own, by film; none where they are listed and were not seen
    names: list[str]  # one for each person, with the role if that is what matched
    keys: frozenset[str]  # of each name and role that matched, and of the names of those who have the roles
    is_partial: bool

    def in_words(self, typed: str) -> str:
        return f'Took "{typed}" to mean {"any of " if self.names[1:] else ""}{some(self.names, _MAX_LISTED)}.'


def search(database: Database, films: Collection[int], text: str, folder: Path) -> Found:
    """A whole name, role or id is never also read as a part."""
    if terms := [term for term in database.rows(f"{_TERMS} WHERE key = ?", name_key(text)) if term[0] in films]:
        if len(namesakes := {person for _, _, known, name, person in terms if known == name and person}) > 1:
            raise several_people(text, list(namesakes), folder)
        return _found(terms, is_partial=False)
    if who := by_id(database, text) or by_name(database, text, folder):
        if who.is_hidden:
            raise SceneActorsError(f"{folder}: {who.label} is hidden. To show them, give them a name again.")
        rows = database.rows("SELECT film, number FROM links WHERE person = ? AND number IS NOT NULL", who.id)
        name = who.name or who.id
        return _found([(film, number, name, name, None) for film, number in rows if film in films], is_partial=False)
    terms = [term for term in database.rows(_TERMS) if term[0] in films]
    fits = {known: as_part(text, known) for known in {term[2] for term in terms}}
    if is_id(text) or is_number_in_film(text) or not (best := max(fits.values(), default=0)):
        hint = f" Give an id from: {command('people', folder)}" if is_number_in_film(text) else suggestion(text, fits)
        raise SceneActorsError(f'{folder}: no film\'s cast has "{text}".{hint}')
    return _found((term for term in terms if fits[term[2]] == best), is_partial=True)


def choose(database: Database, titles: Mapping[int, str], text: str, source: Path, progress: Progress) -> Found:
    """For an export's --person, which does not take everyone whom a part fits. `titles` has the films that count."""
    try:
        found = _by_number(database, titles, text) or search(database, titles, text, source)
    except SceneActorsError as error:
        raise NotChosen(str(error)) from error
    if found.is_partial and len(found.names) > 1:
        raise NotChosen(f'{source}: "{text}" could be {some(found.names, _MAX_LISTED)}. Give more of the name.')
    if found.is_partial or len(found.names) > 1:
        progress.note(found.in_words(text))
    return found


def scenes_with(
    database: Database, film: int, people: Sequence[set[int]]
) -> Iterator[tuple[int, float, float, list[str]]]:
    """Each scene's number, start, end and actors, where someone of every set is present."""
    query = """SELECT number, name FROM links WHERE film = ? AND name IS NOT NULL AND NOT is_hidden
        ORDER BY shown_number"""
    names = database.rows(query, film)
    for number, start_s, end_s, present in json.loads(
        database.value("SELECT scenes FROM outlines WHERE film = ?", film)
    ):
        if all(not numbers.isdisjoint(present) for numbers in people):
            yield number, start_s, end_s, list(dict.fromkeys(name for own, name in names if own in present))


def _by_number(database: Database, titles: Mapping[int, str], text: str) -> Found | None:
    """For Person 3 of the only film, or Person 3 (a title) among several."""
    found = _NUMBER.fullmatch(name_key(text))
    if not found or database.rows("SELECT 1 FROM terms WHERE key = ?", name_key(text)):
        return None
    films = [film for film, title in titles.items() if found[2] in (None, name_key(title))]
    query = "SELECT number FROM links WHERE film = ? AND shown_number = ?"
    if len(films) == 1 and (numbers := database.column(query, films[0], int(found[1]))):
        return Found({films[0]: set(numbers)}, [text], frozenset(), is_partial=False)
    return None


def _found(terms: Iterable[_Term], *, is_partial: bool) -> Found:
    numbers: dict[int, set[int]] = defaultdict(set)
    names: dict[str, str] = {}
    keys: set[str] = set()
    for film, number, text, name, person in sorted(terms, key=lambda term: term[1] is None):
        key, owner = name_key(text), name_key(name or text)
        label = text if key == owner else f"{name} ({text})"
        if number is not None:
            numbers[film].add(number)
            names.setdefault(person or owner, label)
        elif owner not in keys:
            names[owner] = label
        keys |= {key, owner}
    return Found(dict(numbers), sorted(names.values()), frozenset(keys), is_partial)
