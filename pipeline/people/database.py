"""library.sqlite: every film's people, faces and scenes, so that a question opens one file and not thousands.

It holds nothing that the OUT folders and the list of changes do not, except the faces of named people whose films
have gone. So one that is damaged, or of another version, is made again.
"""

import json
import os
import sqlite3
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from pipeline.base.errors import SceneActorsError
from pipeline.files.writing import cannot_write, check_version
from pipeline.records.library import Answer, Link, Member, Standing, Word
from pipeline.records.results import Summary
from pipeline.scanning.scan_file import WRITE_FAULTS
from pipeline.text.names import name_key, roles_in

FORMAT_VERSION = 1
_WAIT_S = 60
_EACH = "(SELECT value FROM json_each(?))"
_SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS facts (name TEXT PRIMARY KEY, json TEXT NOT NULL);
-- A film that has left the library has no folder. `content` is a hash of the result that its faces came from.
CREATE TABLE IF NOT EXISTS films (
    id INTEGER PRIMARY KEY, folder BLOB UNIQUE, path TEXT, stamp TEXT, film_id TEXT, content TEXT, space TEXT
);
CREATE INDEX IF NOT EXISTS films_by_id ON films (film_id);
CREATE TABLE IF NOT EXISTS outlines (film INTEGER PRIMARY KEY, facts TEXT NOT NULL, scenes TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS faces (film INTEGER PRIMARY KEY, links TEXT NOT NULL, sums BLOB NOT NULL);
-- As the film's result shows them.
CREATE TABLE IF NOT EXISTS people (
    film INTEGER, number INTEGER, name TEXT, screen_time REAL, picture INTEGER, person TEXT, PRIMARY KEY (film, number)
) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS people_by_person ON people (person);
-- Each library id's sum over `people`, since most are extras whom no question should have to add up again.
CREATE TABLE IF NOT EXISTS totals (
    person TEXT PRIMARY KEY, name TEXT, screen_time REAL, only_film INTEGER
) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS totals_by_time ON totals (screen_time DESC, person, name, only_film);
CREATE INDEX IF NOT EXISTS unnamed_by_film ON totals (only_film, screen_time DESC) WHERE name IS NULL;
-- Names and roles. One with no number is listed, and was not seen.
CREATE TABLE IF NOT EXISTS terms (film INTEGER, key TEXT, text TEXT, number INTEGER);
CREATE INDEX IF NOT EXISTS terms_by_key ON terms (key);
CREATE INDEX IF NOT EXISTS terms_by_film ON terms (film);
-- As the film alone knows them, and then their standing. Most are plain: unnamed, and in the cluster that they joined.
CREATE TABLE IF NOT EXISTS members (
    film INTEGER, link INTEGER, number INTEGER, cluster TEXT, root TEXT, probability REAL, resembles TEXT, name TEXT,
    confidence REAL, word TEXT, answer TEXT, place TEXT, person TEXT, shown_name TEXT, is_hidden INTEGER,
    is_carried INTEGER, is_plain INTEGER, PRIMARY KEY (film, link)
) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS members_by_root ON members (root);
CREATE INDEX IF NOT EXISTS members_of_note ON members (person, shown_name, is_hidden, place, root, is_plain)
    WHERE NOT is_plain;
CREATE INDEX IF NOT EXISTS members_by_place ON members (place) WHERE NOT is_plain;
CREATE INDEX IF NOT EXISTS members_alike ON members (resembles) WHERE resembles IS NOT NULL;
-- Listed actors for whom the film alone found nobody.
CREATE TABLE IF NOT EXISTS unfound (film INTEGER, name TEXT, has_photo INTEGER);
CREATE INDEX IF NOT EXISTS unfound_by_film ON unfound (film);
CREATE TABLE IF NOT EXISTS suggestions (person TEXT PRIMARY KEY, json TEXT NOT NULL);
PRAGMA user_version = {FORMAT_VERSION};
COMMIT;
"""
# Rows of `totals`, from those of `people` that meet a condition. Of a name's spellings, capitals sort first.
SUMMED = """SELECT person, min(name) AS name, round(sum(screen_time), 3) AS screen_time,
    CASE WHEN min(film) = max(film) THEN film END AS only_film FROM people WHERE {} GROUP BY person"""


@dataclass(frozen=True)
class IndexedFilm:
    id: int
    folder: str | None  # within the library's DIR
    path: str
    stamp: str | None
    film_id: str | None
    content: str | None


@dataclass(frozen=True)
class FilmFaces:
    film: int
    film_id: str
    links: list[tuple[int, str]]  # each person's link and cluster
    sums: np.ndarray


@contextmanager
def open_index(path: Path | None) -> Iterator["PeopleIndex"]:
    """None opens an empty one in memory."""
    try:
        with closing(sqlite3.connect(path or ":memory:", timeout=_WAIT_S)) as database:
            version = database.execute("PRAGMA user_version").fetchone()[0]
            check_version(path or Path(), version, FORMAT_VERSION, "index")
            if version == 0:
                database.executescript(_SCHEMA)
            yield PeopleIndex(database)
    except sqlite3.DatabaseError as error:
        if getattr(error, "sqlite_errorname", "").startswith(WRITE_FAULTS):
            raise cannot_write(path or Path(), str(error)) from error
        raise DamagedIndex(f"{path}: this index is damaged ({error}). Delete it, and it is made again.") from error


class DamagedIndex(SceneActorsError):
    """Unlike a film's `DamagedFile`, this cannot be passed over."""


class PeopleIndex:
    """Nothing is stored until `commit`."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database

    def rows(self, query: str, *values: object) -> list[Any]:
        """A list among the values is bound as JSON, for `json_each`."""
        bound = [json.dumps(value) if isinstance(value, list) else value for value in values]
        return self._database.execute(query, bound).fetchall()

    def commit(self) -> None:
        self._database.commit()

    def roll_back(self) -> None:
        self._database.rollback()

    def fact(self, name: str) -> Any:
        return next((json.loads(text) for (text,) in self.rows("SELECT json FROM facts WHERE name = ?", name)), None)

    def set_fact(self, name: str, value: object) -> None:
        self.rows("INSERT OR REPLACE INTO facts VALUES (?, ?)", name, json.dumps(value))

    def films(self) -> list[IndexedFilm]:
        return self._films("ORDER BY folder")

    def film_in(self, folder: str) -> IndexedFilm | None:
        return next(iter(self._films("WHERE folder = ?", os.fsencode(folder))), None)

    def film_with_id(self, film_id: str) -> IndexedFilm | None:
        return next(iter(self._films("WHERE film_id = ? ORDER BY folder IS NULL", film_id)), None)

    def _films(self, clause: str, *values: object) -> list[IndexedFilm]:
        rows = self.rows(f"SELECT id, folder, path, stamp, film_id, content FROM films {clause}", *values)
        return [IndexedFilm(film, folder and os.fsdecode(folder), *rest) for film, folder, *rest in rows]

    def new_film(self, folder: str) -> int:
        return int(self.rows("INSERT INTO films (folder) VALUES (?) RETURNING id", os.fsencode(folder))[0][0])

    def move_film(self, film: int, folder: str | None) -> None:
        self.rows("UPDATE films SET folder = ?, stamp = NULL WHERE id = ?", folder and os.fsencode(folder), film)
        self._remove_shown(film)

    def remove_film(self, film: int, *, keep_faces: bool) -> None:
        self._remove_shown(film)
        self._delete(film, "members", "unfound")
        if not keep_faces:
            self._delete(film, "faces")
            self.rows("DELETE FROM films WHERE id = ?", film)

    def put_shown(self, film: int, summary: Summary, stamp: str | None) -> None:
        """What `find`, `people` and the index page need of a published result."""
        self._delete(film, "outlines", "terms")
        self.rows("UPDATE films SET path = ?, stamp = ? WHERE id = ?", summary.film.path, stamp, film)
        facts = {
            "duration_s": summary.film.duration,
            "named": [person.label_with_role for person in summary.people if person.name],
            "unnamed": sum(person.name is None for person in summary.people),
            "without_photo": [member.name for member in summary.cast if member.status == "not measured"],
            "warnings": len(summary.warnings),
        }
        scenes = [(scene.id, scene.start, scene.end, scene.actors, scene.people) for scene in summary.scenes]
        self._insert("outlines", [(film, json.dumps(facts), json.dumps(scenes))])
        self._put_people(film, [(p.id, p.name, p.screen_time, p.picture) for p in summary.people])
        numbers = {person.name: person.id for person in summary.people}
        self._insert(
            "terms",
            [
                (film, name_key(text), text, numbers.get(member.name))
                for member in summary.cast
                for text in (member.name, *roles_in(member.role or ""))
            ],
        )

    def put_members(self, film: int, film_id: str, alone: Summary, links: Iterable[tuple[int, Link, int]]) -> None:
        """Each link with its place in library.json and its person's number."""
        self._delete(film, "members", "unfound")
        self.rows("UPDATE films SET film_id = ? WHERE id = ?", film_id, film)
        people, rows = {person.id: person for person in alone.people}, []
        for place, link, number in links:
            name, cluster = people[number].name, link.cluster
            word, answer = (each and each.model_dump_json() for each in (link.word, link.answer))
            joined = cluster, cluster.partition("-")[0], link.probability, link.resembles
            standing = cluster, f"L{cluster}", None, False, False, not (name or word or answer)
            rows.append((film, place, number, *joined, name, people[number].confidence or 1, word, answer, *standing))
        self._insert("members", rows)
        self._insert("unfound", [(film, each.name, each.photos > 0) for each in alone.cast if each.status != "seen"])

    def put_faces(self, film: int, content: str, space: str, links: list[tuple[int, str]], sums: np.ndarray) -> None:
        self.rows("UPDATE films SET content = ?, space = ? WHERE id = ?", content, space, film)
        self.rows("INSERT OR REPLACE INTO faces VALUES (?, ?, ?)", film, links, sums.astype("<f4").tobytes())

    def relabel_faces(self, film: int, clusters: Mapping[int, str]) -> list[str]:
        """Give some links another cluster, and return all."""
        stored = [
            link for (text,) in self.rows("SELECT links FROM faces WHERE film = ?", film) for link in json.loads(text)
        ]
        links = [(link, clusters.get(link, cluster)) for link, cluster in stored]
        self.rows("UPDATE faces SET links = ? WHERE film = ?", links, film)
        return [cluster for _, cluster in links]

    def faces(self, space: str) -> Iterator[FilmFaces]:
        """Of the films whose faces can be compared with each other."""
        query = "SELECT film, film_id, links, sums FROM faces JOIN films ON id = film WHERE space = ? ORDER BY film"
        for film, film_id, text, sums in self._database.execute(query, [space]):
            if links := json.loads(text):
                yield FilmFaces(film, film_id, links, np.frombuffer(sums, "<f4").reshape(len(links), -1))

    def members_of_note(self, roots: Iterable[str]) -> list[tuple[Member, Standing, Answer | None]]:
        """Whole clusters: those with these roots, and those in which anyone is not plain."""
        rows = self.rows(
            """SELECT film, film_id, link, number, cluster, probability, name, confidence, word, answer,
            place, person, shown_name, is_hidden, is_carried FROM members JOIN films ON id = film
            WHERE root IN (SELECT value FROM json_each(?) UNION SELECT root FROM members WHERE NOT is_plain)
            ORDER BY film, link""",
            list(roots),
        )
        return [
            (
                Member(*row[:8], word=row[8] and Word.model_validate_json(row[8])),  # type: ignore[misc]
                Standing(row[10], row[11], row[12], bool(row[13]), is_carried=bool(row[14])),
                row[9] and Answer.model_validate_json(row[9]),
            )
            for row in rows
        ]

    def put_standing(self, member: Member, standing: Standing, answer: Answer | None) -> None:
        is_plain = not (member.name or member.word or answer or standing.person != f"L{member.cluster}")
        self.rows(
            """UPDATE members SET place = ?, person = ?, shown_name = ?, is_hidden = ?, is_carried = ?, answer = ?,
            is_plain = ? WHERE film = ? AND link = ?""",
            *(standing.cluster, standing.person, standing.name, standing.is_hidden, standing.is_carried),
            *(answer and answer.model_dump_json(), is_plain, member.film, member.link),
        )

    def number_people(self, film: int) -> None:
        """After the standing of any of the film's members has changed."""
        self._put_people(film, self.rows("SELECT number, name, screen_time, picture FROM people WHERE film = ?", film))

    def _put_people(self, film: int, shown: Sequence[tuple[int, str | None, float, int]]) -> None:
        """Each gets their library id. Of several links to one person, a named one leads."""
        query = "SELECT number, person FROM members WHERE film = ? ORDER BY shown_name IS NOT NULL, link DESC"
        ids, before = dict(self.rows(query, film)), set(self.rows("SELECT * FROM people WHERE film = ?", film))
        now = {(film, *row, ids.get(row[0])) for row in shown}
        self.rows(f"DELETE FROM people WHERE film = ? AND number IN {_EACH}", film, [row[1] for row in before - now])
        self._insert("people", sorted(now - before))
        changed = list({person for *_, person in before ^ now if person})
        self.rows(f"DELETE FROM totals WHERE person IN {_EACH}", changed)
        self.rows("INSERT INTO totals " + SUMMED.format(f"person IN {_EACH}"), changed)

    def _remove_shown(self, film: int) -> None:
        self._delete(film, "outlines", "terms")
        self._put_people(film, [])

    def put_suggestions(self, by_person: Mapping[str, Sequence[str]]) -> None:
        self.rows("DELETE FROM suggestions")
        self._insert("suggestions", [(person, json.dumps(each)) for person, each in by_person.items()])

    def _insert(self, table: str, rows: Sequence[Sequence[object]]) -> None:
        if rows:
            self._database.executemany(f"INSERT INTO {table} VALUES ({', '.join('?' * len(rows[0]))})", rows)

    def _delete(self, film: int, *tables: str) -> None:
        for table in tables:
            self.rows(f"DELETE FROM {table} WHERE film = ?", film)
