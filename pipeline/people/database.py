"""library.sqlite: the one owner of a library's people, their links to films, their names and their history.

It also holds each film's cast and scenes, so that a question opens one file and not thousands, and the queue of films
whose files are to be written. DIR may be on a network share, so the journal is SQLite's default and not WAL.
"""

import json
import os
import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pipeline.base.errors import SceneActorsError
from pipeline.files.writing import check_version, sqlite_write_fault
from pipeline.records.library import FilmLinks, NameChange
from pipeline.sources.titles import series_key

FORMAT_VERSION = 2
EACH = "IN (SELECT value FROM json_each(?))"  # for a list among a query's values
_WAIT_S = 60
_SCHEMA = """
CREATE TABLE facts (name TEXT PRIMARY KEY, json TEXT NOT NULL);
CREATE TABLE changes (tick INTEGER PRIMARY KEY, json TEXT NOT NULL);

-- A film that has left has no folder and no path. `due` is the queue: above 0, the film's files are to be written.
CREATE TABLE films (
    id INTEGER PRIMARY KEY, key TEXT UNIQUE, folder BLOB UNIQUE, path TEXT, sha256 TEXT, stamp TEXT,
    due INTEGER NOT NULL DEFAULT 0, start_ms INTEGER NOT NULL DEFAULT 0, hidden_ms INTEGER
);
-- Folders that hold a second result of some film, and are not counted.
CREATE TABLE copies (folder BLOB PRIMARY KEY, stamp TEXT, film INTEGER);
CREATE TABLE outlines (film INTEGER PRIMARY KEY, facts TEXT NOT NULL, scenes TEXT NOT NULL);
-- `content` is a hash of the result that the vectors came from. Films of one `space` can be compared.
CREATE TABLE faces (film INTEGER PRIMARY KEY, content TEXT, space TEXT, count INTEGER, sums BLOB NOT NULL);

-- A row for each name in a film's cast, and one for each of its roles.
CREATE TABLE credits (film INTEGER, name TEXT, actor TEXT, has_photo INTEGER, is_found INTEGER, text TEXT, key TEXT);
CREATE INDEX credits_by_film ON credits (film);
CREATE INDEX credits_by_key ON credits (key);
CREATE INDEX credits_by_actor ON credits (actor);
CREATE TABLE outside_ids (id TEXT PRIMARY KEY, actor TEXT NOT NULL) WITHOUT ROWID;
CREATE INDEX outside_ids_by_actor ON outside_ids (actor);
-- A row for each cluster in which an actor's photo has been matched. It outlasts the match, to keep the id taken.
CREATE TABLE photos (piece TEXT PRIMARY KEY, face TEXT, actor TEXT, since INTEGER, probability REAL) WITHOUT ROWID;
CREATE INDEX photos_by_face ON photos (face);
CREATE INDEX photos_by_actor ON photos (actor);

-- One person of one film. With no `number`, the film no longer shows them.
CREATE TABLE links (
    film INTEGER, link INTEGER, face TEXT, probability REAL, resembles TEXT, anchors TEXT, face_row INTEGER,
    -- What the film says of them:
    number INTEGER, own_name TEXT, is_dismissed INTEGER, photo TEXT, photo_since INTEGER,
    -- What its published result shows:
    shown_number INTEGER, screen_time REAL, picture INTEGER,
    -- Who they are, from `settling.py`. `is_said` is set if some change in the history affects this link.
    moved_to TEXT, piece TEXT, person TEXT, name TEXT, key TEXT, is_hidden INTEGER NOT NULL DEFAULT 0,
    is_said INTEGER NOT NULL DEFAULT 0, credit TEXT, answer TEXT,
    PRIMARY KEY (film, link)
) WITHOUT ROWID;
CREATE INDEX links_by_face ON links (face, key);
CREATE INDEX links_by_person ON links (person);
CREATE INDEX links_by_key ON links (key) WHERE key IS NOT NULL;
CREATE INDEX links_by_credit ON links (film, credit) WHERE credit IS NOT NULL;
CREATE INDEX links_moved ON links (moved_to) WHERE moved_to IS NOT NULL;
CREATE INDEX links_said ON links (is_hidden) WHERE is_said;
CREATE INDEX links_alike ON links (resembles) WHERE resembles IS NOT NULL;

-- Everyone who is on screen, summed over `links`, since most are extras whom no question should add up again.
CREATE TABLE people (id TEXT PRIMARY KEY, name TEXT, screen_time REAL, only_film INTEGER) WITHOUT ROWID;
CREATE INDEX people_by_time ON people (screen_time DESC, id, name, only_film);
CREATE INDEX unnamed_by_film ON people (only_film, screen_time DESC) WHERE name IS NULL;
CREATE TABLE suggestions (person TEXT PRIMARY KEY, json TEXT NOT NULL) WITHOUT ROWID;

-- Every name and role to search by. One with no number is listed, and was not seen.
CREATE VIEW terms AS
    SELECT film, key, name AS text, name, number, person FROM links
    WHERE key IS NOT NULL AND number IS NOT NULL AND NOT is_hidden
    UNION ALL SELECT credits.film, credits.key, text, coalesce(links.name, credits.name), number, person
    FROM credits LEFT JOIN links INDEXED BY links_by_credit ON links.film = credits.film AND credit = credits.name
    WHERE credit IS NULL OR text != credits.name AND NOT is_hidden
"""
# Rows of `people`, from the links that meet a condition.
SUMMED = """SELECT person AS id, max(name) AS name, round(sum(screen_time), 3) AS screen_time,
    CASE WHEN min(film) = max(film) THEN film END AS only_film FROM links
    WHERE {} AND +person IS NOT NULL AND screen_time IS NOT NULL AND NOT is_hidden GROUP BY person"""


@dataclass(frozen=True)
class Film:
    id: int
    key: str
    folder: str | None  # within the library's DIR
    path: str
    sha256: str | None
    stamp: str | None
    due: int


class DamagedDatabase(SceneActorsError):
    """Unlike a film's `DamagedFile`, this cannot be passed over."""


@contextmanager
def open_database(path: Path | None) -> Iterator["Database"]:
    """None opens an empty one in memory. A file may be new, or of an earlier version."""
    try:
        with closing(sqlite3.connect(path or ":memory:", timeout=_WAIT_S)) as connection:
            database = Database(connection)
            database.rows("PRAGMA secure_delete = ON")  # what is erased must not stay in the file's free pages
            check_version(path or Path(), database.version, FORMAT_VERSION, "library")
            if path is None:
                database.create()
            yield database
    except sqlite3.DatabaseError as error:
        if fault := sqlite_write_fault(path or Path(), error):
            raise fault from error
        if isinstance(error, sqlite3.IntegrityError | sqlite3.ProgrammingError):  # our own fault, not the file's
            raise
        remedy = "Restore it, or delete it, and it is made again from library-names.json and the films."
        raise DamagedDatabase(f"{path}: is damaged ({error}). {remedy}") from error


class Database:
    """Nothing is stored until the connection commits."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self.connection = connection

    @property
    def version(self) -> int:
        return int(self.value("PRAGMA user_version"))

    def create(self) -> None:
        for statement in _SCHEMA.split(";\n"):  # one at a time, since a script would commit
            self.rows(statement)
        self.rows(f"PRAGMA user_version = {FORMAT_VERSION}")

    def cursor(self, query: str, *values: object) -> sqlite3.Cursor:
        bound = [json.dumps(list(value)) if isinstance(value, list | set) else value for value in values]
        return self.connection.execute(query, bound)

    def rows(self, query: str, *values: object) -> list[Any]:
        return self.cursor(query, *values).fetchall()

    def column(self, query: str, *values: object) -> list[Any]:
        return [row[0] for row in self.cursor(query, *values)]

    def value(self, query: str, *values: object) -> Any:
        return next(iter(self.column(query, *values)), None)

    def insert(self, table: str, rows: Sequence[Sequence[object]]) -> None:
        """`table` may list its columns."""
        if rows:
            self.connection.executemany(f"INSERT OR REPLACE INTO {table} VALUES (?{', ?' * (len(rows[0]) - 1)})", rows)

    def fact(self, name: str) -> Any:
        return json.loads(self.value("SELECT json FROM facts WHERE name = ?", name) or "null")

    def set_fact(self, name: str, value: object) -> None:
        self.insert("facts", [(name, json.dumps(value))])

    def tick(self) -> int:
        """The next moment in the order of this library's changes and photos."""
        self.set_fact("tick", tick := (self.fact("tick") or 0) + 1)
        return tick

    def changes(self) -> list[NameChange]:
        """The history, oldest first."""
        return list(map(NameChange.model_validate_json, self.column("SELECT json FROM changes ORDER BY tick")))

    def put_changes(self, changes: Sequence[NameChange], removed: Sequence[NameChange] = ()) -> None:
        if changes or removed:
            self.rows(f"DELETE FROM changes WHERE tick {EACH}", [each.tick for each in removed])
            self.insert("changes", [(each.tick, each.model_dump_json(exclude_defaults=True)) for each in changes])
            self.set_fact("revision", (self.fact("revision") or 0) + 1)

    def next_number(self) -> int:
        """For a change. That of one which has been removed is not given again."""
        self.set_fact("number", number := (self.fact("number") or 0) + 1)
        return number

    def films(self, condition: str = "folder IS NOT NULL", *values: object) -> list[Film]:
        query = f"SELECT id, key, folder, path, sha256, stamp, due FROM films WHERE {condition} ORDER BY folder"
        rows = self.rows(query, *values)
        return [Film(film, key, folder and os.fsdecode(folder), *rest) for film, key, folder, *rest in rows]

    def film_in(self, folder: str) -> Film | None:
        return next(iter(self.films("folder = ?", os.fsencode(folder))), None)

    def film_with_key(self, key: str | None) -> Film | None:
        return next(iter(self.films("key = ?", key)), None)

    def links(self, film: Film) -> FilmLinks:
        """As library.json is to hold them."""
        query = """SELECT json_group_array(json_object(
            'cluster', substr(face, 2), 'probability', probability, 'anchors', json(anchors),
            'resembles', substr(resembles, 2), 'answer', json(answer),
            'photo', json(CASE WHEN photo IS NOT NULL THEN json_array(photo, photo_since) END)
        )) FROM (SELECT * FROM links WHERE film = ? AND anchors IS NOT NULL ORDER BY link)"""
        [(start_ms, hidden_ms)] = self.rows("SELECT start_ms, hidden_ms FROM films WHERE id = ?", film.id)
        about = {"library": self.fact("library"), "film": film.key, "start_ms": start_ms, "hidden_ms": hidden_ms}
        return FilmLinks.model_validate({**about, "links": json.loads(self.value(query, film.id))})

    def series(self) -> dict[int, frozenset[int]]:
        """For each episode, all those of its series."""
        by_key = defaultdict(list)
        for row, path in self.rows("SELECT id, path FROM films WHERE path NOT NULL"):
            by_key[series_key(path)].append(row)
        by_key.pop(None, None)
        return {row: episodes for episodes in map(frozenset, by_key.values()) for row in episodes}

    def versions(self) -> dict[int, int]:
        """For each film that is another version of one, or a link to it: the film that counts for both."""
        return dict(self.fact("versions") or ())

    def people_in(self, film: int) -> set[str]:
        return set(self.column("SELECT person FROM links WHERE film = ? AND +person IS NOT NULL", film))

    def recount(self, people: Iterable[str]) -> None:
        """After their links have changed. The suggestions and the index page are then due as well."""
        if ids := set(people):
            self.rows(f"DELETE FROM people WHERE id {EACH}", ids)
            self.rows(
                "INSERT INTO people " + SUMMED.format(f"person {EACH} AND NOT +film {EACH}"), ids, [*self.versions()]
            )
            self.set_fact("is_index_due", True)
