"""Find the films of a library that are one film: its versions, and links to one file.

Each keeps its own result, since a player may be given any of them, and names reach them all. Only one is counted.
Files are versions if they are named so and their cuts and faces agree, since home videos may be named so too.
"""

import hashlib
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from contextlib import suppress

from pipeline.base.errors import SceneActorsError
from pipeline.base.progress import Progress
from pipeline.people.database import Database, Film
from pipeline.people.library import Library, title_of
from pipeline.records.edits import share_footage
from pipeline.sources.titles import version_key
from pipeline.text.lists import some
from pipeline.text.names import as_path


def find_versions(library: Library, database: Database, progress: Progress) -> None:
    films = database.films("folder IS NOT NULL AND sha256 IS NOT NULL")
    # Results are read only for a group that has changed, as this runs after every correction.
    earlier, known, versions = database.versions(), database.fact("groups") or {}, dict[int, int]()
    groups = {}
    for group in _groups(films):
        about = [(film.id, film.path, film.sha256, _is_corrected(library, film)) for film in group]
        key = hashlib.sha256(ascii(about).encode()).hexdigest()[:16]
        with suppress(SceneActorsError, OSError):  # a result that is being repaired is looked at next time
            groups[key] = known[key] if key in known else list(_versions_among(library, database, group))
            versions |= dict(groups[key])
    for row, counted in versions.items():
        while counted in versions:  # a link to one version of another
            counted = versions[row] = versions[counted]
    if groups != known:
        database.set_fact("groups", groups)
    if versions != earlier:
        database.set_fact("versions", list(versions.items()))
        database.recount(person for row in versions.keys() ^ earlier.keys() for person in database.people_in(row))
        if new := [title_of(film.folder) for film in films if film.id in versions.keys() - earlier.keys()]:
            progress.note(f"Counted once, with another version or a link: {some(new)}.")


def _groups(films: Sequence[Film]) -> list[list[Film]]:
    """Those that may be one film, by their names or their bytes."""
    by_key = defaultdict[Hashable, list[Film]](list)
    for film in films:
        by_key[film.sha256].append(film)
        by_key[version_key(as_path(film.path))].append(film)
    return [group for group in by_key.values() if group[1:]]


def _versions_among(library: Library, database: Database, films: Sequence[Film]) -> Iterator[tuple[int, int]]:
    """Each with the one that counts: one that the user has corrected, or else the longest, or the largest."""
    results = {film: library.out(film.folder).result() for film in films}

    def rank(film: Film) -> tuple[int, ...]:
        return not _is_corrected(library, film), -round(results[film].film.duration), -results[film].film.width, film.id

    def are_versions(one: Film, other: Film) -> bool:
        is_named_so = version_key(as_path(one.path)) == version_key(as_path(other.path))
        return is_named_so and share_footage(results[one], results[other]) and _share_people(database, one, other)

    counted: list[Film] = []
    for film in sorted(films, key=rank):
        if other := next((each for each in counted if _is_one_file(film, each) or are_versions(film, each)), None):
            yield film.id, other.id
        else:
            counted.append(film)


def _is_corrected(library: Library, film: Film) -> bool:
    return library.out(film.folder).corrections_file.exists()


def _share_people(database: Database, one: Film, other: Film) -> bool:
    """For half of their time. Two unbroken takes of one length have the same cuts, whoever is in them."""
    query = """SELECT total(screen_time * (face IN (SELECT face FROM links WHERE film = ?2))) >= total(screen_time) / 2
        FROM links WHERE film = ?1"""
    return bool(database.value(query, one.id, other.id) and database.value(query, other.id, one.id))


def _is_one_file(one: Film, other: Film) -> bool:
    with suppress(OSError):
        return one.sha256 == other.sha256 and as_path(one.path).samefile(as_path(other.path))
    return False
