"""An actor with a photo in one film is known in the others that list them.

The oldest photos are lent, so that a new film seldom changes the casts of those that are finished.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from pipeline.files.reading import content_hash
from pipeline.records.cast import CastEntry
from pipeline.text.names import name_key

MAX_LENT_PHOTOS = 4

# What a cast list or a file is called when it is nobody in particular. Each film has its own.
_NOT_A_NAME = re.compile(
    r"(the )?(narrator|unknown( actor| actress)?|unnamed|uncredited|anonymous|various( artists| actors)?"
    r"|n/?a|none|tb[ad]|(him|her)?self|themselves|host|presenter|announcer|interviewer|interviewee|guest|speaker|voices?"
    r"|extras?|cast|actor|actress|person|man|woman|boy|girl|child|baby|mother|father|mum|mom|dad|bride|groom)"
    r"|.*[ #]\d{1,2}|[\W\d]*"
)


def lend_photos(casts: Mapping[Path, list[CastEntry]]) -> None:
    """Give each listed entry that has no photo those of the same person in other films."""
    by_name: dict[str, list[CastEntry]] = defaultdict(list)
    for cast in casts.values():
        for entry in cast:
            by_name[name_key(entry.name)].append(entry)
    for name, entries in by_name.items():
        if not _NOT_A_NAME.fullmatch(name):
            for person in _people_among(entries):
                _lend_within(person)


def _people_among(namesakes: list[CastEntry]) -> list[list[CastEntry]]:
    """One person, unless a database has two of this name. Then only an id says who is who."""
    if not _have_rival_ids(namesakes):
        return [namesakes]
    linked: dict[tuple[str, str], tuple[str, str]] = {}

    def root(identifier: tuple[str, str]) -> tuple[str, str]:
        while identifier in linked:
            identifier = linked[identifier]
        return identifier

    identified = [entry for entry in namesakes if entry.ids]
    for entry in identified:
        first, *others = sorted({root(identifier) for identifier in entry.ids.items()})
        linked |= dict.fromkeys(others, first)
    people = defaultdict(list)
    for entry in identified:
        people[root(min(entry.ids.items()))].append(entry)
    return [person for person in people.values() if not _have_rival_ids(person)]


def _have_rival_ids(entries: list[CastEntry]) -> bool:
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
