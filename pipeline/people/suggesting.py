"""Store whom each unnamed person may be: by face first, and then by being in the same films as a listed actor."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from pipeline.people.database import PeopleIndex
from pipeline.people.suggest import MAX_ALTERNATIVES, by_shared_films
from pipeline.text.names import name_key

# In a cluster with a photo's owner, or nearly in another cluster. CROSS JOIN makes the smaller table lead.
_BY_FACE = """SELECT DISTINCT own.person, other.shown_name FROM (
        SELECT DISTINCT root, place, shown_name FROM members
        WHERE NOT is_plain AND shown_name IS NOT NULL AND NOT is_hidden
    ) other CROSS JOIN members own ON own.root = other.root AND own.place = other.place WHERE own.shown_name IS NULL
    UNION ALL SELECT DISTINCT own.person, coalesce(other.shown_name, other.person) FROM members own
    CROSS JOIN members other ON other.root = own.resembles AND other.place = own.resembles
    WHERE own.resembles IS NOT NULL AND own.shown_name IS NULL AND NOT other.is_hidden
    AND own.person != other.person AND own.place NOT LIKE '%-%'"""
_IN_SEVERAL_FILMS = """SELECT person, film, totals.screen_time FROM totals CROSS JOIN people USING (person)
    WHERE totals.name IS NULL AND only_film IS NULL"""
_LONGEST_IN_ONE_FILM = """SELECT person, only_film, screen_time FROM totals WHERE name IS NULL AND only_film = ?
    ORDER BY screen_time DESC LIMIT ?"""


def suggest(index: PeopleIndex) -> None:
    suggested = defaultdict(list)
    for person, other in index.rows(_BY_FACE):
        suggested[person].append(other)

    listed, films, times_s = _listed_without_photo(index), defaultdict(set), {}
    for person, film, time_s in _unnamed(index, set[int]().union(*listed.values())):
        films[person].add(film)
        times_s[person] = time_s
    for person, actors in by_shared_films(listed, films, times_s).items():
        suggested[person] += actors
    index.put_suggestions({person: list(dict.fromkeys(each)) for person, each in suggested.items()})


def _listed_without_photo(index: PeopleIndex) -> dict[str, set[int]]:
    """The films of each actor whose name nobody in the library has."""
    named = index.rows("SELECT DISTINCT shown_name FROM members WHERE NOT is_plain AND shown_name IS NOT NULL")
    known, listed, spellings = {name_key(name) for (name,) in named}, defaultdict(set), dict[str, str]()
    for film, name in index.rows("SELECT film, name FROM unfound WHERE NOT has_photo"):
        if (key := name_key(name)) not in known:
            listed[spellings.setdefault(key, name)].add(film)
    return listed


def _unnamed(index: PeopleIndex, listing_films: Iterable[int]) -> Iterator[tuple[str, int, float]]:
    """Person, film and total screen time. Those in just one film all overlap alike, so only the longest seen count."""
    yield from index.rows(_IN_SEVERAL_FILMS)
    for film in listing_films:
        yield from index.rows(_LONGEST_IN_ONE_FILM, film, MAX_ALTERNATIVES)
