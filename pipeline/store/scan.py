"""The stored scan: one SQLite file, with a transaction for each segment so that a kill loses seconds."""

import hashlib
import json
import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any

from pipeline.base.errors import SceneActorsError
from pipeline.records.scan import Film, Observation, Scan, Segment
from pipeline.store.files import cannot_write, check_version
from pipeline.store.segment_rows import row_from, segment_from

FORMAT_VERSION = 3
_SCHEMA = f"""
BEGIN;
CREATE TABLE facts (name TEXT PRIMARY KEY, json TEXT NOT NULL);
CREATE TABLE pictures (id INTEGER PRIMARY KEY, jpeg BLOB NOT NULL);
CREATE TABLE segments (
    id INTEGER PRIMARY KEY, start_s REAL, end_s REAL, opens_shot INTEGER, is_gradual INTEGER, keyframe INTEGER,
    checksum INTEGER, times BLOB, slide BLOB, sightings BLOB, observations BLOB, embeddings BLOB, clothes BLOB,
    thumbnails BLOB, gists BLOB
);
PRAGMA user_version = {FORMAT_VERSION};
COMMIT;
"""
_WRITE_FAULTS = ("SQLITE_FULL", "SQLITE_IOERR", "SQLITE_READONLY", "SQLITE_CANTOPEN", "SQLITE_PERM", "SQLITE_BUSY")


@contextmanager
def open_scan(path: Path, *, create: bool = False) -> Iterator["ScanFile"]:
    if not create and not path.is_file():
        raise SceneActorsError(f"{path}: the stored scan is missing. Run `scene-actors process` again.")
    try:
        with closing(sqlite3.connect(path)) as database:
            database.row_factory = sqlite3.Row
            version = database.execute("PRAGMA user_version").fetchone()[0]
            check_version(path, version, FORMAT_VERSION, "scan")
            if version == 0 and create:
                database.executescript(_SCHEMA)
            yield ScanFile(database)
    except sqlite3.DatabaseError as error:
        if getattr(error, "sqlite_errorname", "").startswith(_WRITE_FAULTS):
            raise cannot_write(path, str(error)) from error
        raise SceneActorsError(
            f"{path}: this scan is damaged ({error}). Delete it and process the film again."
        ) from error


@dataclass(frozen=True)
class ScanState:
    is_finished: bool
    is_damaged: bool  # stretches of the film were lost, which says nothing of the scan's own file


def scan_state(path: Path) -> ScanState:
    with open_scan(path) as stored:
        facts = {} if stored.is_blank() else stored.facts()
    return ScanState(bool(facts.get("complete")), bool(facts.get("damage")))


class ScanFile:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database

    def is_blank(self) -> bool:
        """As a kill or a full disk leaves it before the tables are made."""
        return not self._database.execute("PRAGMA user_version").fetchone()[0]

    def digest(self) -> str:
        """Equal for two scans that found the same."""
        rows = self._database.execute("SELECT start_s, end_s, opens_shot, checksum FROM segments ORDER BY id")
        found = [self.facts().get("warnings"), *map(tuple, rows)]
        return hashlib.sha256(repr(found).encode()).hexdigest()

    def facts(self) -> dict[str, Any]:
        """What was scanned and how, and where to resume."""
        try:
            return {name: json.loads(text) for name, text in self._database.execute("SELECT name, json FROM facts")}
        except (ValueError, TypeError) as error:
            raise sqlite3.DatabaseError("its description is unreadable") from error

    def append(
        self, segment: Segment, keyframe: bytes, thumbnails: Mapping[Observation, bytes], facts: dict[str, Any]
    ) -> None:
        with self._database as database:
            keyframe_id = self._add_picture(keyframe)
            row = row_from(segment, keyframe_id, {seen: self._add_picture(jpeg) for seen, jpeg in thumbnails.items()})
            database.execute(f"INSERT INTO segments ({', '.join(row)}) VALUES (:{', :'.join(row)})", row)
            named = [(name, json.dumps(value)) for name, value in facts.items()]
            database.executemany("INSERT OR REPLACE INTO facts VALUES (?, ?)", named)

    def _add_picture(self, jpeg: bytes) -> int:
        return self._database.execute("INSERT INTO pictures (jpeg) VALUES (?)", [jpeg]).lastrowid or 0

    def load(self) -> Scan:
        facts = self.facts()
        query = (
            "SELECT segments.*, jpeg FROM segments LEFT JOIN pictures ON pictures.id = keyframe ORDER BY segments.id"
        )
        segments = tuple(segment_from(dict(row)) for row in self._database.execute(query))
        if not facts.get("complete") or not segments or any(a.end_s != b.start_s for a, b in pairwise(segments)):
            raise sqlite3.DatabaseError("part of the film is missing from it")
        damage_s = tuple((start_s, end_s) for start_s, end_s in facts.get("damage", ()))
        return Scan(Film(**facts["film"]), segments, tuple(facts["warnings"]), damage_s)

    def pictures(self, ids: Iterable[int]) -> dict[int, bytes]:
        query = "SELECT id, jpeg FROM pictures WHERE id IN (SELECT value FROM json_each(?))"
        return dict(self._database.execute(query, [json.dumps(list(ids))]))
