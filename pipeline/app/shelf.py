"""The films that the app was given: one OUT, or those under a library's DIR. Nothing else can be asked for."""

import hashlib
import json
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from pipeline.base.progress import Progress
from pipeline.changes.name import is_one_film
from pipeline.film.folder import OutFolder
from pipeline.people.database import PeopleIndex, open_index
from pipeline.people.home import Home, home_for, no_results
from pipeline.people.queries import films_under
from pipeline.people.updating import ask
from pipeline.sources.cast_lists import CastLists
from pipeline.sources.shown_titles import shown_title, title_from_name
from pipeline.text.names import as_path, printable

_NFOS_KEPT = 200  # with their casts, while titles are read


@dataclass(frozen=True)
class ShelvedFilm:
    id: str
    out: OutFolder
    path: str
    row: int = 0  # in the library's index


class Shelf:
    def __init__(self, folder: Path, progress: Progress) -> None:
        self.folder, self.home = folder.resolve(), None if is_one_film(folder) else home_for(folder)
        self._titles: dict[str, str] = {}  # by the film's path
        self._films: dict[str, ShelvedFilm] = {}
        self._read_at, self._lock, self._titling = "", threading.Lock(), threading.Lock()
        if self.home is None:
            out = OutFolder(self.folder)
            self._films = {"film": ShelvedFilm("film", out, OutFolder(folder).result().film.path)}
            self._read_titles()
            return
        if not self.home.stamps(Progress()):
            raise no_results(folder)
        ask(self.home, progress, lambda _: None)
        if not self.films():
            raise no_results(folder)

    @property
    def name(self) -> str:
        return self.title(self._films["film"]) if self.home is None else printable(self.folder.name)

    def stamp(self) -> str:
        """It changes when the library's people, films or titles may have."""
        return f"{self._index_stamp()} {len(self._titles) if not self._titling.locked() else ''}"

    def films(self) -> dict[str, ShelvedFilm]:
        with self._lock:
            if self.home and (stamp := self._index_stamp()) != self._read_at:
                self._films, self._read_at = self._listed(self.home), stamp
                threading.Thread(target=self._read_titles, daemon=True).start()  # a share may be slow, or asleep
            return self._films

    def by_row(self) -> dict[int, ShelvedFilm]:
        return {film.row: film for film in self.films().values()}

    def title(self, film: ShelvedFilm) -> str:
        return self._titles.get(film.path) or title_from_name(Path(film.path))

    def cards(self, index: PeopleIndex, films: list[ShelvedFilm]) -> list[dict[str, object]]:
        query = "SELECT film, facts FROM outlines WHERE film IN (SELECT value FROM json_each(?))"
        facts = {row: json.loads(text) for row, text in index.rows(query, [film.row for film in films])}
        return [{"id": film.id, "title": self.title(film), **facts[film.row]} for film in films if film.row in facts]

    def durations_s(self) -> dict[str, float]:
        """By film id. A library's come from its index, so that no result is opened."""
        if self.home is None:
            return {"film": self._films["film"].out.summary().film.duration}
        films = self.by_row()
        with self.index() as index:
            rows = index.rows("SELECT film, json_extract(facts, '$.duration_s') FROM outlines")
        return {films[row].id: duration_s for row, duration_s in rows if row in films}

    @contextmanager
    def index(self) -> Iterator[PeopleIndex]:
        assert self.home
        if not self.home.index_file.exists():
            ask(self.home, Progress(), lambda _: None)
        with open_index(self.home.index_file) as index:
            yield index

    def _index_stamp(self) -> str:
        with suppress(OSError):
            return str(self.home and self.home.index_file.stat().st_mtime_ns)
        return "lost"

    def _listed(self, home: Home) -> dict[str, ShelvedFilm]:
        with self.index() as index:
            indexed = films_under(home, index, self.folder).values()
        films = (
            ShelvedFilm(hashlib.sha256(os.fsencode(place)).hexdigest()[:12], home.out(place), film.path, film.id)
            for film in indexed
            for place in [film.folder or ""]
        )
        return {film.id: film for film in films}

    def _read_titles(self) -> None:
        if untitled := [film.path for film in self._films.values() if film.path not in self._titles]:
            with self._titling:
                for count, path in enumerate(path for path in untitled if path not in self._titles):
                    if count % _NFOS_KEPT == 0:
                        lists = CastLists()
                    self._titles[path] = title_from_name(Path(path))
                    with suppress(OSError):
                        self._titles[path] = shown_title(as_path(path), lists)
