"""Write a library's index.html from its database. Each --out of `batch` has one."""

import base64
import json
import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from pipeline.base.errors import SceneActorsError
from pipeline.files.writing import write_all
from pipeline.film.checksums import scan_in_use
from pipeline.film.folder import OutFolder
from pipeline.outputs.pages import IndexPerson, IndexRow, index_html, is_index_page, relative_link
from pipeline.people.database import Database, Film
from pipeline.people.library import Library, title_of
from pipeline.people.queries import Listing, films_under
from pipeline.scanning.scan_file import open_scan
from pipeline.text.names import printable

_PEOPLE_SHOWN = 60


def note_batch(library: Library, database: Database, folder: Path, title: str, failures: Mapping[str, str]) -> None:
    """What only `batch` knows, for whichever command next writes that folder's page."""
    place = os.path.relpath(folder, library.path)
    pages, page = database.fact("pages") or {}, {"title": title, "failures": dict(failures)}
    if pages.get(place) != page or not is_index_page(folder / "index.html"):
        database.set_fact("pages", {**pages, place: page})
        database.set_fact("is_index_due", True)


def write_index_pages(library: Library, database: Database) -> None:
    pages = database.fact("pages") or {}
    if is_index_page(library.path / "index.html"):  # the database may be newer than the last `batch`
        pages.setdefault(".", {"title": printable(library.path.name), "failures": {}})
    for place, page in pages.items():
        if (folder := library.path / place).is_dir():
            films = films_under(library, database, folder)
            rows, people = _rows(library, database, films, folder), _people(library, database, films)
            write_all({folder / "index.html": index_html(page["title"], rows, people, page["failures"])})


def _rows(library: Library, database: Database, films: Mapping[int, Film], folder: Path) -> list[IndexRow]:
    facts, rows = dict(database.rows("SELECT film, facts FROM outlines")), []
    for film in films.values():
        if film.id in facts:
            out = OutFolder(Path(os.path.relpath(library.out(film.folder).path, folder)))
            title, link = title_of(str(out.path)), relative_link(str(out.report_file))
            rows.append(IndexRow(title, link, **json.loads(facts[film.id]), is_quick=library.out(film.folder).is_quick))
    return rows


def _people(library: Library, database: Database, films: Mapping[int, Film]) -> list[IndexPerson]:
    people = []
    for person in Listing(database, {film: str(film) for film in films}).people(_PEOPLE_SHOWN):
        film, jpeg = films[int(person.films[0])], b""
        query = "SELECT picture FROM links WHERE film = ? AND +person = ? ORDER BY screen_time DESC"
        picture, out = database.value(query, film.id, person.id), library.out(film.folder)
        with suppress(SceneActorsError, OSError), open_scan(out.scan_file(scan_in_use(out).key)) as stored:
            jpeg = stored.pictures([picture]).get(picture, b"")
        facts = person.id, person.name, person.screen_time, len(person.films), person.suggestions
        people.append(IndexPerson(*facts, base64.b64encode(jpeg).decode()))
    return people
