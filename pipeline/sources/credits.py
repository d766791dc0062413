"""Which credits in cast lists are one person. Outside ids, such as TMDb's, join spellings and part namesakes.

An actor with a photo in one film is known in the others that list them. The oldest photos are lent, so that a new film
seldom changes the casts of those that are finished.
"""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from pipeline.files.reading import content_hash
from pipeline.records.cast import CastEntry
from pipeline.text.names import is_generic, joined_roles, name_key

MAX_LENT_PHOTOS = 4


def one_entry_each(credits: Sequence[CastEntry]) -> list[CastEntry]:
    """A film's cast, from all its credits. Namesakes get their role, or else their id, added to their name."""
    people = list(map(_joined, _people_among(credits)))
    by_name = Counter(name_key(person.name) for person in people)
    by_role = Counter((name_key(person.name), person.role) for person in people)
    cast = defaultdict(list)
    for person in people:
        if person.ids and by_name[key := name_key(person.name)] > 1:
            is_told_by_role = person.role and by_role[key, person.role] == 1
            person.name += f" ({person.role if is_told_by_role else ' '.join(min(person.ids.items()))})"
        cast[name_key(person.name)].append(person)
    return list(map(_joined, cast.values()))


def lend_photos(casts: Mapping[Path, list[CastEntry]]) -> None:
    """Give each listed entry that has no photo those of the same person in other films."""
    entries = [entry for cast in casts.values() for entry in cast if entry.ids or not is_generic(entry.name)]
    for person in _people_among(entries):
        if not _have_rival_ids(person):
            _lend_within(person)


def _joined(credits: Sequence[CastEntry]) -> CastEntry:
    ids = {database: value for credit in reversed(credits) for database, value in credit.ids.items()}
    photos = dict.fromkeys(photo for credit in credits for photo in credit.photos)
    role = joined_roles(*(credit.role for credit in credits))
    thumb = next((credit.thumb for credit in credits if credit.thumb), "")
    return CastEntry(credits[0].name, role, list(photos), ids, thumb=thumb)


def _people_among(entries: Sequence[CastEntry]) -> list[list[CastEntry]]:
    """In order of first credit. One id is one person. So is one name, unless a database has two of that name."""
    from scipy.cluster.hierarchy import DisjointSet  # slow to import

    people, first_with = DisjointSet(range(len(entries))), dict[Hashable, int]()
    by_name = defaultdict(list)
    for row, entry in enumerate(entries):
        by_name[name_key(entry.name)].append(row)
        for identifier in entry.ids.items():
            people.merge(first_with.setdefault(identifier, row), row)
    for rows in by_name.values():
        if not _have_rival_ids([entries[row] for row in rows]):
            for row in rows:
                people.merge(rows[0], row)
    return [[entries[row] for row in rows] for rows in sorted(map(sorted, people.subsets()))]


def _have_rival_ids(entries: Sequence[CastEntry]) -> bool:
    identifiers = {identifier for entry in entries for identifier in entry.ids.items()}
    return len(identifiers) > len({database for database, _ in identifiers})


def _lend_within(person: list[CastEntry]) -> None:
    if borrowers := [entry for entry in person if entry.is_listed and not entry.photos]:
        photos = _oldest_distinct({photo for entry in person for photo in entry.photos})
        for entry in borrowers:
            entry.photos = list(photos)


def _oldest_distinct(photos: Iterable[Path]) -> list[Path]:
    """A photo that cannot be read is left to its own film, which warns of it."""
    dated = []
    for photo in photos:
        with suppress(OSError):
            if photo.is_file() and (status := photo.stat()).st_size:
                dated.append((status.st_mtime_ns, status.st_ctime_ns, photo))  # a copy may keep the first date
    by_content: dict[str, Path] = {}
    for *_, photo in sorted(dated):
        with suppress(OSError):
            by_content.setdefault(content_hash(photo), photo)
        if len(by_content) == MAX_LENT_PHOTOS:
            break
    return list(by_content.values())
