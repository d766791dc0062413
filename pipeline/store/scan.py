"""The stored scan: one SQLite file, with a transaction for each segment so that a kill loses seconds.

Arrays are stored as little-endian bytes under a checksum, since SQLite does not notice damage inside a blob.
"""

import json
import sqlite3
import zlib
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from pipeline.base.errors import SceneActorsError
from pipeline.records.scan import HISTOGRAM_BINS, Face, Film, Observation, Scan, Segment, Tracklet, Traits
from pipeline.store.files import cannot_write, check_version

FORMAT_VERSION = 1
_SCHEMA = f"""
BEGIN;
CREATE TABLE facts (name TEXT PRIMARY KEY, json TEXT NOT NULL);
CREATE TABLE pictures (id INTEGER PRIMARY KEY, jpeg BLOB NOT NULL);
CREATE TABLE segments (
    id INTEGER PRIMARY KEY, start_s REAL, end_s REAL, opens_shot INTEGER, keyframe INTEGER, checksum INTEGER,
    times BLOB, slide BLOB, look BLOB, sightings BLOB, observations BLOB, embeddings BLOB, clothes BLOB
);
PRAGMA user_version = {FORMAT_VERSION};
COMMIT;
"""
_BLOB_TYPES = ("<f8", "<f8", "<f2", "<f8", "<f8", "<f4", "<f2")
_SIGHTING_COLUMNS = 7  # tracklet, time, box, confidence
_OBSERVATION_COLUMNS = 9  # tracklet, time, confidence, is portrait, traits
_WRITE_FAULTS = ("SQLITE_FULL", "SQLITE_IOERR", "SQLITE_READONLY", "SQLITE_CANTOPEN", "SQLITE_PERM", "SQLITE_BUSY")


@contextmanager
def open_scan(path: Path, *, create: bool = False) -> Iterator["ScanFile"]:
    if not create and not path.is_file():
        raise SceneActorsError(f"{path}: the stored scan is missing. Run `scene-actors process` again.")
    try:
        with closing(sqlite3.connect(path)) as database:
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


class ScanFile:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database

    def facts(self) -> dict[str, Any]:
        """What was scanned and how, and where to resume."""
        try:
            return {name: json.loads(text) for name, text in self._database.execute("SELECT name, json FROM facts")}
        except (ValueError, TypeError) as error:
            raise sqlite3.DatabaseError("its description is unreadable") from error

    def append(self, segment: Segment, keyframe: bytes, thumbnails: list[bytes], facts: dict[str, Any]) -> None:
        blobs = [np.asarray(values, kind).tobytes() for values, kind in zip(_arrays(segment), _BLOB_TYPES, strict=True)]
        with self._database as database:
            # A segment's thumbnails take the ids that follow its keyframe's.
            keyframe_id = database.execute("INSERT INTO pictures (jpeg) VALUES (?)", [keyframe]).lastrowid
            database.executemany("INSERT INTO pictures (jpeg) VALUES (?)", [[jpeg] for jpeg in thumbnails])
            row = [segment.start_s, segment.end_s, segment.opens_shot, keyframe_id, zlib.crc32(b"".join(blobs)), *blobs]
            database.execute("INSERT INTO segments VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", row)
            named = [(name, json.dumps(value)) for name, value in facts.items()]
            database.executemany("INSERT OR REPLACE INTO facts VALUES (?, ?)", named)

    def load(self) -> Scan:
        facts = self.facts()
        segments = tuple(_segment(*row[1:]) for row in self._database.execute("SELECT * FROM segments ORDER BY id"))
        if not facts.get("complete") or not segments or any(a.end_s != b.start_s for a, b in pairwise(segments)):
            raise sqlite3.DatabaseError("part of the film is missing from it")
        return Scan(Film(**facts["film"]), segments, tuple(facts["warnings"]))

    def pictures(self, ids: Iterable[int]) -> dict[int, bytes]:
        query = "SELECT id, jpeg FROM pictures WHERE id IN (SELECT value FROM json_each(?))"
        return dict(self._database.execute(query, [json.dumps(list(ids))]))


def _arrays(segment: Segment) -> list[Any]:
    numbered = list(enumerate(segment.tracklets))
    seen = [(index, observation) for index, tracklet in numbered for observation in tracklet.observations]
    return [
        segment.sample_times_s,
        segment.camera_motion_px,
        segment.histogram,
        [
            (i, time_s, *box, c)
            for i, t in numbered
            for time_s, box, c in zip(t.times_s, t.boxes, t.confidences, strict=True)
        ],
        [(index, o.time_s, o.confidence, o.is_portrait, *o.face.traits) for index, o in seen],
        [o.face.embedding for _, o in seen],
        [np.zeros(HISTOGRAM_BINS) if o.clothes is None else o.clothes for _, o in seen],
    ]


def _segment(start_s: float, end_s: float, opens_shot: int, keyframe: int, checksum: int, *blobs: bytes) -> Segment:
    if not all(isinstance(blob, bytes) for blob in blobs) or zlib.crc32(b"".join(blobs)) != checksum:
        raise sqlite3.DatabaseError("a checksum is wrong")
    times_s, camera_motion_px, histogram, sightings, described, embeddings, clothes = map(
        np.frombuffer, blobs, _BLOB_TYPES
    )
    sightings, rows = sightings.reshape(-1, _SIGHTING_COLUMNS), described.reshape(-1, _OBSERVATION_COLUMNS).tolist()
    clothes = clothes.reshape(-1, HISTOGRAM_BINS).astype(np.float32)
    by_tracklet = np.split(sightings, np.flatnonzero(np.diff(sightings[:, 0])) + 1) if len(sightings) else []
    observations: list[list[Observation]] = [[] for _ in by_tracklet]
    for index, (tracklet, time_s, confidence, is_portrait, *traits) in enumerate(rows):
        face = Face(embeddings.reshape(len(rows), -1)[index], Traits(*traits))
        worn = clothes[index] if clothes[index].any() else None
        observations[int(tracklet)].append(
            Observation(time_s, face, confidence, worn, bool(is_portrait), keyframe + 1 + index)
        )
    tracklets = tuple(
        Tracklet(p[:, 1], p[:, 2:6], p[:, 6], tuple(seen)) for p, seen in zip(by_tracklet, observations, strict=True)
    )
    return Segment(
        start_s,
        end_s,
        bool(opens_shot),
        times_s,
        camera_motion_px.reshape(-1, 2),
        histogram.astype(np.float32),
        tracklets,
        keyframe,
    )
