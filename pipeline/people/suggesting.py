"""Whom each unnamed person may be: by face first, and then by being in the same films as a listed actor."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set

import numpy as np
from scipy.sparse import csr_array

from pipeline.people.database import Database

_MAX_ALTERNATIVES = 3  # where more actors share the same films, the films say nothing of who is who
_MIN_OVERLAP = 0.5
# In a cluster with a photo's owner, or nearly in another cluster. CROSS JOIN makes the smaller table lead.
_BY_FACE = """SELECT DISTINCT own.person, other.name FROM photos
    CROSS JOIN links own INDEXED BY links_by_face ON own.face = photos.face AND own.key IS NULL
    CROSS JOIN links other ON other.face = own.face AND other.moved_to IS own.moved_to
    WHERE other.key IS NOT NULL AND NOT other.is_hidden
    UNION ALL SELECT DISTINCT own.person, coalesce(other.name, other.person) FROM links own INDEXED BY links_alike
    CROSS JOIN links other ON other.face = own.resembles AND other.moved_to IS NULL
    WHERE own.resembles IS NOT NULL AND own.name IS NULL AND NOT other.is_hidden
    AND own.person != other.person AND own.piece NOT LIKE '%-%'"""
_WITHOUT_PHOTO = """SELECT key, name, film FROM credits WHERE NOT has_photo AND text = name
    AND NOT EXISTS (SELECT 1 FROM links WHERE links.key = credits.key)
    AND NOT EXISTS (SELECT 1 FROM links WHERE links.film = credits.film AND credit = credits.name)"""
_IN_SEVERAL_FILMS = """SELECT id, film, people.screen_time FROM people CROSS JOIN links ON person = id
    WHERE people.name IS NULL AND only_film IS NULL AND number IS NOT NULL"""
_LONGEST_IN_ONE_FILM = """SELECT id, only_film, screen_time FROM people WHERE name IS NULL AND only_film = ?
    ORDER BY screen_time DESC LIMIT ?"""


def suggest(database: Database) -> None:
    suggested = defaultdict(list)
    for person, other in database.rows(_BY_FACE):
        suggested[person].append(other)
    listed, spellings, films, times_s = defaultdict(set), dict[str, str](), defaultdict(set), {}
    for key, name, film in database.rows(_WITHOUT_PHOTO):
        listed[spellings.setdefault(key, name)].add(film)
    for person, film, time_s in _unnamed(database, set[int]().union(*listed.values())):
        films[person].add(film)
        times_s[person] = time_s
    for person, actors in _by_shared_films(listed, films, times_s).items():
        suggested[person] += actors
    database.rows("DELETE FROM suggestions")
    database.insert("suggestions", [(person, json.dumps([*dict.fromkeys(own)])) for person, own in suggested.items()])


def _unnamed(database: Database, listing_films: Iterable[int]) -> Iterator[tuple[str, int, float]]:
    """Person, film and total screen time. Those in just one film all overlap alike, so only the longest seen count."""
    yield from database.rows(_IN_SEVERAL_FILMS)
    for film in listing_films:
        yield from database.rows(_LONGEST_IN_ONE_FILM, film, _MAX_ALTERNATIVES)


def _by_shared_films(
    actors: Mapping[str, Set[int]], people: Mapping[str, Set[int]], screen_times_s: Mapping[str, float]
) -> dict[str, list[str]]:
    """Actors by person. Each must be the other's best overlap: the share of their films that are common to both.

    Of people who overlap equally, the longest seen are offered, as a listed actor is seldom an extra.
    """
    if not actors or not people:
        return {}
    names, ids = list(actors), list(people)
    width = 1 + max(film for films in (*actors.values(), *people.values()) for film in films)
    listed, seen = _incidence(list(actors.values()), width), _incidence(list(people.values()), width)
    both = (listed @ seen.T).tocoo()
    overlaps = both.data / (listed.sum(axis=1)[both.row] + seen.sum(axis=1)[both.col] - both.data)
    actors_best, peoples_best = np.zeros(len(names)), np.zeros(len(ids))
    np.maximum.at(actors_best, both.row, overlaps)
    np.maximum.at(peoples_best, both.col, overlaps)
    is_best = (overlaps >= _MIN_OVERLAP) & (overlaps == actors_best[both.row]) & (overlaps == peoples_best[both.col])
    is_best &= np.bincount(both.col[is_best], minlength=len(ids))[both.col] <= _MAX_ALTERNATIVES
    rivals = np.bincount(both.col[is_best], minlength=len(ids))

    candidates = defaultdict(list)
    for actor, person in zip(both.row[is_best].tolist(), both.col[is_best].tolist(), strict=True):
        candidates[actor].append(person)
    suggested = defaultdict(list)
    for actor, own in sorted(candidates.items()):
        own.sort(key=lambda person: -screen_times_s[ids[person]])
        for person in own[: rivals[own[0]]]:
            suggested[ids[person]].append(names[actor])
    return suggested


def _incidence(rows: Sequence[Set[int]], width: int) -> csr_array:
    films = [film for row in rows for film in row]
    return csr_array((np.ones(len(films)), films, np.cumsum([0, *map(len, rows)])), shape=(len(rows), width))
