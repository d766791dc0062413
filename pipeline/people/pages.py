"""Write a library's index.html from its index. Each --out of `batch` has one."""

import base64
import json
import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from pipeline.base.errors import SceneActorsError
from pipeline.files.writing import write_all
from pipeline.film.checksums import scan_in_use
from pipeline.outputs.pages import IndexPerson, IndexRow, index_html, link
from pipeline.people.database import PeopleIndex
from pipeline.people.home import Home, is_index_page, title_of
from pipeline.people.queries import Listing, films_under
from pipeline.scanning.scan_file import open_scan
from pipeline.text.names import printable

_PEOPLE_SHOWN = 60


def note_batch(home: Home, index: PeopleIndex, folder: Path, title: str, failures: Mapping[str, str]) -> None:
    """What only `batch` knows, for whichever command next writes that folder's page."""
    place = os.path.relpath(folder, home.path)
    pages, page = index.fact("pages") or {}, {"title": title, "failures": dict(failures)}
    if pages.get(place) != page or not is_index_page(folder / "index.html"):
        index.set_fact("pages", {**pages, place: page})
        index.set_fact("settled", None)
        index.commit()


def write_pages(home: Home, index: PeopleIndex) -> None:
    pages = index.fact("pages") or {}
    if is_index_page(home.path / "index.html"):  # from before the index, which may have been made again
        pages.setdefault(".", {"title": printable(home.path.name), "failures": {}})
    for place, page in pages.items():
        if (folder := home.path / place).is_dir():
            text = index_html(page["title"], _rows(home, index, folder), _people(home, index, folder), page["failures"])
            write_all({folder / "index.html": text})


def _rows(home: Home, index: PeopleIndex, folder: Path) -> list[IndexRow]:
    facts, rows = dict(index.rows("SELECT film, facts FROM outlines")), []
    for film in films_under(home, index, folder).values():
        if film.id in facts:
            out = home.out(film.folder or "")
            title = printable(title_of(os.path.relpath(out.path, folder)))
            rows.append(IndexRow(title, link(out.report_file, folder), **json.loads(facts[film.id])))
    return rows


def _people(home: Home, index: PeopleIndex, folder: Path) -> list[IndexPerson]:
    folders = {film.id: film.folder or "" for film in films_under(home, index, folder).values()}
    row_of, people = {place: film for film, place in folders.items()}, []
    for person in Listing(index, folders).people(_PEOPLE_SHOWN):
        query = "SELECT picture FROM people WHERE film = ? AND person = ? ORDER BY screen_time DESC"
        picture, out, jpeg = index.rows(query, row_of[person.films[0]], person.id)[0][0], home.out(person.films[0]), b""
        with suppress(SceneActorsError, OSError), open_scan(out.scan_file(scan_in_use(out).key)) as stored:
            jpeg = stored.pictures([picture]).get(picture, b"")
        facts = person.id, person.name, person.screen_time, len(person.films), person.suggestions
        people.append(IndexPerson(*facts, base64.b64encode(jpeg).decode()))
    return people
