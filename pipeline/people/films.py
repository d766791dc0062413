"""Which of the library's films an OUT holds, and what stays of a film that has left."""

import hashlib
import os
import uuid

from pipeline.film.folder import is_named_by_us
from pipeline.people.database import Database, Film
from pipeline.people.gallery import put_faces, stored_faces
from pipeline.people.library import Library, stamp_of
from pipeline.people.settling import faces_of, settle
from pipeline.records.library import FilmLinks
from pipeline.records.results import FilmInfo


def film_for(library: Library, database: Database, folder: str, info: FilmInfo, links: FilmLinks | None) -> Film | None:
    """Its row, as it was before it was given this folder. None for a second result of a film that is counted."""
    out, here = library.out(folder), database.film_in(folder)
    database.rows("DELETE FROM copies WHERE folder = ?", os.fsencode(folder))
    if here and here.key is None:  # only its summary could be read before
        let_go(database, here.id)
        here = None
    key = links.film if links and links.library == database.fact("library") else None
    film = database.film_with_key(key) if key else here if here and here.sha256 in (None, info.sha256) else None
    original = film if film and _is_elsewhere(library, film, folder) else None
    if original and is_named_by_us(out.path):  # the film itself was copied, and `batch` copied its OUT
        film = original = key = None
    twins = database.films("path = ? AND sha256 = ? AND stamp IS NOT NULL", info.path, info.sha256)
    original = original or next((twin for twin in twins if _is_elsewhere(library, twin, folder)), None)
    if original and is_named_by_us(out.path) and not is_named_by_us(library.out(original.folder).path):
        film = film or original
        _note_copy(library, database, original.folder or "", film)
    elif original:
        _note_copy(library, database, folder, original)
        return None
    if film is None:
        key = key or hashlib.sha256(os.fsencode(folder) + out.film_ids()[0].encode()).hexdigest()[:8]
        if (film := database.film_with_key(key)) is None or _is_elsewhere(library, film, folder):
            database.rows("INSERT INTO films (key) VALUES (?)", key := uuid.uuid4().hex[:8] if film else key)
            [film] = database.films("key = ?", key)
    _vacate(database, folder)
    database.rows("UPDATE films SET folder = ? WHERE id = ?", os.fsencode(folder), film.id)
    return film


def _is_elsewhere(library: Library, film: Film, folder: str) -> bool:
    """Whether the film is still in another folder. It may have left that, or changed places with another."""
    if film.folder in (None, folder):
        return False
    out = library.out(film.folder)
    links = out.links()
    return out.result_file.exists() and (links.film == film.key if links else stamp_of(out) == film.stamp)


def _note_copy(library: Library, database: Database, folder: str, film: Film) -> None:
    _vacate(database, folder)
    database.insert("copies", [(os.fsencode(folder), stamp_of(library.out(folder)), film.id)])


def _vacate(database: Database, folder: str) -> None:
    database.rows("UPDATE films SET folder = NULL WHERE folder = ?", os.fsencode(folder))


def let_go(database: Database, film: int) -> None:
    """Of a film that has left, keep only the people whom the history bears on, so that their faces are known again."""
    faces, people = faces_of(database, film), database.people_in(film)
    database.rows("DELETE FROM links WHERE film = ? AND NOT is_said", film)
    for table in ("outlines", "credits", "copies"):
        database.rows(f"DELETE FROM {table} WHERE film = ?", film)
    own = "number, own_name, photo, shown_number, screen_time, picture, resembles"
    database.rows(f"UPDATE links SET ({own}) = (NULL, NULL, NULL, NULL, NULL, NULL, NULL) WHERE film = ?", film)
    database.rows(
        "UPDATE films SET (folder, path, sha256, stamp, due) = (NULL, NULL, NULL, NULL, 0) WHERE id = ?", film
    )
    drop_unused_faces(database, film)
    if not database.people_in(film):
        database.rows("DELETE FROM films WHERE id = ?", film)
    settle(database, faces)
    database.recount(people)
    database.set_fact("is_index_due", True)


def drop_unused_faces(database: Database, film: int) -> None:
    kept = database.rows("SELECT face_row, link FROM links WHERE film = ? AND face_row IS NOT NULL ORDER BY 1", film)
    space = database.value("SELECT space FROM faces WHERE film = ?", film)
    stored = dict(stored_faces(database, "film = ?", film))
    database.rows("DELETE FROM faces WHERE film = ?", film)
    if stored and kept:
        put_faces(database, film, None, space, stored[film][[row for row, _ in kept]])
    moves = [(row, film, link) for row, (_, link) in enumerate(kept)]
    database.connection.executemany("UPDATE links SET face_row = ? WHERE film = ? AND link = ?", moves)
