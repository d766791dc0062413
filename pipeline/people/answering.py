"""Whom a typed word means: an actor, a role, an id, or else part of a name or a role."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from pathlib import Path

from pipeline.base.errors import SceneActorsError, suggestion
from pipeline.people.database import PeopleIndex
from pipeline.people.queries import by_id, by_name, is_id, is_number_in_film
from pipeline.text.lists import some
from pipeline.text.names import name_key
from pipeline.text.search import as_part
from pipeline.text.shell import command

_Term = tuple[int, int | None, str, str | None]  # a film, a number if seen there, a name or role, and whose it is
_MAX_LISTED = 12
_BEFORE_AN_ID = re.compile(r"^person (?=[la]\d)", re.IGNORECASE)  # as the exports write one
_TERMS = "SELECT film, number, text, name FROM terms LEFT JOIN people USING (film, number)"


@dataclass(frozen=True)
class Answering:
    numbers: dict[int, set[int]]  # by film; none where they are listed and were not seen
    names: list[str]  # one for each person, with the role if that is what matched
    keys: frozenset[str]  # of each name and role that matched, and of the names of those who have the roles
    is_partial: bool

    @property
    def listed(self) -> str:
        return some(self.names, _MAX_LISTED)

    def in_words(self, typed: str) -> str:
        return f'Took "{typed}" to mean {"any of " if self.names[1:] else ""}{self.listed}.'


def answering(index: PeopleIndex, films: Collection[int], text: str, folder: Path) -> Answering:
    """A whole name, role or id is never also read as a part."""
    if terms := [term for term in index.rows(f"{_TERMS} WHERE key = ?", name_key(text)) if term[0] in films]:
        return _of_terms(terms, is_partial=False)
    text = _BEFORE_AN_ID.sub("", text)
    if who := by_id(index, text) or by_name(index, text):
        if who.is_hidden:
            raise SceneActorsError(f"{folder}: {who.label} is hidden. To show them, give them a name again.")
        rows = index.rows("SELECT film, number FROM people WHERE person = ?", who.id)
        name = who.name or who.id
        return _of_terms([(film, number, name, name) for film, number in rows if film in films], is_partial=False)
    terms = [term for term in index.rows(_TERMS) if term[0] in films]
    fits = {known: as_part(text, known) for _, _, known, _ in terms}
    if is_id(text) or is_number_in_film(text) or not (best := max(fits.values(), default=0)):
        hint = f" Give an id from: {command('people', folder)}" if is_number_in_film(text) else suggestion(text, fits)
        raise SceneActorsError(f'{folder}: no film\'s cast has "{text}".{hint}')
    return _of_terms((term for term in terms if fits[term[2]] == best), is_partial=True)


def _of_terms(terms: Iterable[_Term], *, is_partial: bool) -> Answering:
    numbers: dict[int, set[int]] = defaultdict(set)
    names: dict[str, str] = {}
    keys: set[str] = set()
    for film, number, text, name in sorted(terms, key=lambda term: term[1] is None):
        key, owner = name_key(text), name_key(name or text)
        if number is not None:
            numbers[film].add(number)
            names.setdefault(owner, text if key == owner else f"{name} ({text})")
        elif key not in keys:  # the index does not say whose role this is
            names[key] = text
        keys |= {key, owner}
    return Answering(dict(numbers), sorted(names.values()), frozenset(keys), is_partial)
