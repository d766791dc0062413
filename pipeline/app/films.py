"""The films that the app was given: one OUT, or those under a library's DIR. Nothing else can be asked for."""

import json
import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from pipeline.base.errors import SceneActorsError
from pipeline.base.progress import SILENT, Progress
from pipeline.files import batch_options
from pipeline.film.folder import OutFolder, is_one_film
from pipeline.people.database import EACH, Database
from pipeline.people.library import Library, no_results
from pipeline.people.queries import films_under
from pipeline.people.updating import take_in
from pipeline.sources.cast_lists import CastLists
from pipeline.sources.shown_titles import shown_title, title_from_name
from pipeline.text.names import as_path, printable

_NFOS_KEPT = 200  # with their casts, while titles are read


@dataclass(frozen=True)
class ServedFilm:
    id: str
    out: OutFolder
    path: str
    row: int = 0  # in the library's database
    is_quick: bool = False


class ServedFilms:
    def __init__(self, folder: Path, progress: Progress, *, may_be_empty: bool = False) -> None:
        if may_be_empty:
            folder.mkdir(parents=True, exist_ok=True)
        if not folder.exists():
            raise SceneActorsError(f"{folder}: no such folder. Give the --out folder of `process` or `batch`.")
        self.folder, self.library = folder.resolve(), None
        if not is_one_film(folder):
            self.library = (Library.around(folder) or Library(self.folder)) if may_be_empty else Library.at(folder)
        self._titles: dict[str, str] = {}  # by the film's path
        self._titles_changed, self._titles_are_of = 0, ""
        self._films: dict[str, ServedFilm] = {}
        self._read_at, self._lock, self._titling = "", threading.Lock(), threading.Lock()
        if self.library is None:
            out = OutFolder(self.folder)
            self._films = {"film": ServedFilm("film", out, OutFolder(folder).result().film.path)}
            self._read_titles()
            return
        self.library.stamps(progress)  # which says if another library lies within this one
        take_in(self.library, progress)
        if not (self.all() or may_be_empty):
            raise no_results(folder)

    @property
    def name(self) -> str:
        return self.title(self._films["film"]) if self.library is None else printable(self.folder.name)

    def stamp(self) -> str:
        """It changes when the library's people, films or titles may have."""
        return f"{self._database_stamp()} {self._titles_changed}"

    def all(self) -> dict[str, ServedFilm]:
        with self._lock:
            if self.library and (stamp := self._database_stamp() + self._run_stamp()) != self._read_at:
                self._films, self._read_at = self._listed(self.library), stamp
                threading.Thread(target=self._read_titles, daemon=True).start()  # a share may be slow, or asleep
            return self._films

    def by_row(self) -> dict[int, ServedFilm]:
        return {film.row: film for film in self.all().values()}

    def title(self, film: ServedFilm) -> str:
        return self._titles.get(film.path) or title_from_name(Path(film.path))

    def cards(self, database: Database, films: list[ServedFilm]) -> list[dict[str, object]]:
        query = f"SELECT film, facts FROM outlines WHERE film {EACH}"
        facts = {row: json.loads(text) for row, text in database.rows(query, [film.row for film in films])}
        return [
            {
                "id": film.id,
                "title": self.title(film),
                "is_estimate": film.is_quick,
                "is_missing": not os.access(as_path(film.path), os.F_OK),
                **facts[film.row],
            }
            for film in films
            if film.row in facts
        ]

    def durations_s(self) -> dict[str, float]:
        """By film id. A library's come from its database, so that no result is opened."""
        if self.library is None:
            return {"film": self._films["film"].out.summary().film.duration}
        films = self.by_row()
        with self.database() as database:
            rows = database.rows("SELECT film, json_extract(facts, '$.duration_s') FROM outlines")
        return {films[row].id: duration_s for row, duration_s in rows if row in films}

    @contextmanager
    def database(self) -> Iterator[Database]:
        assert self.library
        if not self.library.database_file.exists():
            take_in(self.library, SILENT)
        with self.library.reading() as database:
            if database is None:
                raise SceneActorsError(f"{self.library.database_file}: cannot be read. Start the app again.")
            yield database

    def _database_stamp(self) -> str:
        with suppress(OSError):
            return str(self.library and self.library.database_file.stat().st_mtime_ns)
        return "lost"

    def _run_stamp(self) -> str:
        """An NFO may have changed by the next `batch`, or in a watched library, by the next hour."""
        with suppress(OSError):
            return f"{(self.folder / batch_options.FILE_NAME).stat().st_mtime_ns} {time.time() // 3600}"
        return ""

    def _listed(self, library: Library) -> dict[str, ServedFilm]:
        with self.database() as database:
            listed = films_under(library, database, self.folder).values()
        ids = {film.key or f"row{film.id}": film for film in listed}  # a key outlasts a rename
        outs = {id: library.out(film.folder) for id, film in ids.items()}
        return {id: ServedFilm(id, outs[id], film.path, film.id, outs[id].is_quick) for id, film in ids.items()}

    def _read_titles(self) -> None:
        with self._titling:
            before, is_new_run = dict(self._titles), self._titles_are_of != self._run_stamp()
            self._titles_are_of = self._run_stamp()
            for count, path in enumerate(f.path for f in self._films.values() if is_new_run or f.path not in before):
                if count % _NFOS_KEPT == 0:
                    lists = CastLists()
                self._titles.setdefault(path, title_from_name(Path(path)))
                with suppress(OSError):
                    self._titles[path] = shown_title(as_path(path), lists)
            self._titles_changed += self._titles != before
