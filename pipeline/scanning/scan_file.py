"""The stored scan: one SQLite file, with a transaction for each segment so that a kill loses seconds."""

import hashlib
import json
import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise
from pathlib import Path
from typing import Any

import numpy as np

from pipeline.files.writing import DamagedFile, check_version, sqlite_write_fault
from pipeline.records.scan import BodyTracklet, Face, Film, Observation, Scan, Segment, Tracklet
from pipeline.scanning import picture_rows
from pipeline.scanning.segment_rows import observations_in, row_from, sample_times_in, segment_from, tracklet_count_in

FORMAT_VERSION = 7
_PAGE_BYTES = 512  # the least, as rows of a few kilobytes leave a fifth of larger pages empty
_SCHEMA = f"""
PRAGMA page_size = {_PAGE_BYTES};
BEGIN;
CREATE TABLE facts (name TEXT PRIMARY KEY, json TEXT NOT NULL) WITHOUT ROWID;
{picture_rows.SCHEMA}
CREATE TABLE segments (
    id INTEGER PRIMARY KEY, start_s REAL, end_s REAL, opens_shot INTEGER, is_gradual INTEGER, keyframe INTEGER,
    checksum INTEGER, times BLOB, slide BLOB, sightings BLOB, observations BLOB, embeddings BLOB, clothes BLOB,
    thumbnails BLOB, gists BLOB, stills BLOB, body_times BLOB, body_sightings BLOB, body_colours BLOB,
    body_thumbnails BLOB
);
PRAGMA user_version = {FORMAT_VERSION};
COMMIT;
"""


@contextmanager
def open_scan(path: Path, *, create: bool = False) -> Iterator["ScanFile"]:
    if not create and not path.is_file():
        raise DamagedFile(f"{path}: the stored scan is missing. Run `process` again.")
    try:
        with closing(sqlite3.connect(path)) as database:
            database.row_factory = sqlite3.Row
            version = database.execute("PRAGMA user_version").fetchone()[0]
            check_version(path, version, FORMAT_VERSION, "scan")
            if version == 0 and create:
                database.executescript(_SCHEMA)
            yield ScanFile(database)
    except sqlite3.DatabaseError as error:
        if fault := sqlite_write_fault(path, error):
            raise fault from error
        raise DamagedFile(f"{path}: this scan is damaged ({error}). Delete it and process the film again.") from error


@dataclass(frozen=True)
class ScanState:
    is_finished: bool
    is_damaged: bool  # stretches of the film were lost, which says nothing of the scan's own file
    body_detector: str | None  # its hash


def scan_state(path: Path) -> ScanState:
    with open_scan(path) as stored:
        facts = {} if stored.is_blank() else stored.facts()
    body_detector = facts.get("body_detector") or {}
    return ScanState(bool(facts.get("complete")), bool(facts.get("damage")), body_detector.get("sha256"))


class ScanFile:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database
        self._version: int = database.execute("PRAGMA user_version").fetchone()[0]

    def is_blank(self) -> bool:
        """As a kill or a full disk leaves it before the tables are made."""
        return not self._version

    def digest(self) -> str:
        """Equal for two scans that found the same."""
        rows = self._database.execute("SELECT start_s, end_s, opens_shot, checksum FROM segments ORDER BY id")
        found = [*map(self.facts().get, ("warnings", "body_detector")), *map(tuple, rows)]
        return hashlib.sha256(repr(found).encode()).hexdigest()

    def facts(self) -> dict[str, Any]:
        """What was scanned and how, and where to resume."""
        try:
            return {name: json.loads(text) for name, text in self._database.execute("SELECT name, json FROM facts")}
        except (ValueError, TypeError) as error:
            raise sqlite3.DatabaseError("its description is unreadable") from error

    def append(
        self,
        segment: Segment,
        keyframe: bytes,
        thumbnails: Mapping[Observation | BodyTracklet, bytes],
        facts: dict[str, Any],
    ) -> None:
        with self._database as database:
            keyframe_id = picture_rows.add_keyframe(database, keyframe)
            thumbnail_ids = picture_rows.add_faces(database, [*thumbnails.values()])
            row = row_from(segment, keyframe_id, dict(zip(thumbnails, thumbnail_ids, strict=True)))
            database.execute(f"INSERT INTO segments ({', '.join(row)}) VALUES (:{', :'.join(row)})", row)
            named = [(name, json.dumps(value)) for name, value in facts.items()]
            database.executemany("INSERT OR REPLACE INTO facts VALUES (?, ?)", named)

    def load(self) -> Scan:
        facts = self.facts()
        query = (
            "SELECT segments.*, jpeg FROM segments LEFT JOIN pictures ON pictures.id = keyframe ORDER BY segments.id"
        )
        segments = tuple(segment_from(dict(row), self._version) for row in self._database.execute(query))
        if not facts.get("complete") or not segments or any(a.end_s != b.start_s for a, b in pairwise(segments)):
            raise sqlite3.DatabaseError("part of the film is missing from it")
        damage_s = tuple((start_s, end_s) for start_s, end_s in facts.get("damage", ()))
        scan = Scan(
            Film(**facts["film"]),
            segments,
            tuple(facts["warnings"]),
            damage_s,
            self._version < 5,
            "tracks_are_given" in facts,
        )
        return _as_played(scan, **facts["played"]) if "played" in facts else scan

    def has_more_tracklets_than(self, limit: int) -> bool:
        """In a small part of the time and memory that `load` takes."""
        [(stored_bytes,)] = self._database.execute("SELECT total(length(sightings)) FROM segments")  # each takes some
        rows = self._database.execute("SELECT * FROM segments")
        totals = accumulate(tracklet_count_in(dict(row), self._version) for row in rows)
        return stored_bytes > limit and any(total > limit for total in totals)

    def film(self) -> Film:
        """Of a finished scan, on the clock that `load` uses."""
        facts = self.facts()
        scan = Scan(Film(**facts["film"]), ())
        return (_as_played(scan, **facts["played"]) if "played" in facts else scan).film

    def note_remux(self, start_s: float, timecode: str | None) -> None:
        """The pictures are the same but start elsewhere on the player's clock, so `load` is to move them there."""
        with self._database as database:
            played = json.dumps({"start_s": start_s, "timecode": timecode})
            database.execute("INSERT OR REPLACE INTO facts VALUES ('played', ?)", [played])

    def check(self) -> None:
        """Read all of it, so that any damage shows."""
        try:
            if self._database.execute("PRAGMA quick_check(1)").fetchone()[0] != "ok":
                raise sqlite3.DatabaseError("its pages do not fit together")
            if not self.is_blank() and self.facts().get("complete"):
                self.load()
        except (ValueError, TypeError, KeyError, IndexError) as error:
            raise sqlite3.DatabaseError("part of it is unreadable") from error

    def faces(self) -> dict[int, Face]:
        """Every embedded face, by its picture's id."""
        rows = self._database.execute("SELECT * FROM segments")
        return {seen.picture_id: seen.face for row in rows for _, seen in observations_in(dict(row), self._version)}

    def keyframe_times(self, ids: list[int]) -> dict[int, float]:
        """When each was taken, on the clock that `load` uses."""
        query = "SELECT * FROM segments WHERE keyframe IN (SELECT value FROM json_each(?))"
        times_s = {
            row["keyframe"]: sample_times_in(dict(row), self._version)
            for row in self._database.execute(query, [json.dumps(ids)])
        }
        return {keyframe: float(each[len(each) // 2]) + self._shift_s() for keyframe, each in times_s.items()}

    def keyframe_near(self, time_s: float, reach_s: float = 0.0) -> bytes:
        """The most detailed within `reach_s`, since only some keyframes are large."""
        query = """
            SELECT keyframe FROM segments WHERE start_s <= :last
            AND id >= (SELECT coalesce(max(id), 0) FROM segments WHERE start_s <= :first)
        """
        time_s -= self._shift_s()
        ids = [row[0] for row in self._database.execute(query, {"first": time_s - reach_s, "last": time_s + reach_s})]
        return max(self.pictures(ids).values(), key=len, default=b"")

    def _shift_s(self) -> float:
        return self.film().start_s - Film(**self.facts()["film"]).start_s

    def pictures(self, ids: Iterable[int]) -> dict[int, bytes]:
        query = "SELECT id, jpeg FROM pictures WHERE id IN (SELECT value FROM json_each(?))"
        return dict(self._database.execute(query, [json.dumps(list(ids))]))


def _as_played(scan: Scan, start_s: float, timecode: str | None) -> Scan:
    shift_s = start_s - scan.film.start_s

    def moved(time_s: float) -> float:
        return max(0.0, round(time_s + shift_s, 6))

    def all_moved(times_s: np.ndarray) -> np.ndarray:
        return np.array([*map(moved, times_s.tolist())])

    def moved_tracklet(tracklet: Tracklet) -> Tracklet:
        seen = tuple(replace(each, time_s=moved(each.time_s)) for each in tracklet.observations)
        return replace(tracklet, times_s=all_moved(tracklet.times_s), observations=seen)

    segments = tuple(
        replace(
            segment,
            start_s=moved(segment.start_s),
            end_s=moved(segment.end_s),
            sample_times_s=all_moved(segment.sample_times_s),
            tracklets=tuple(map(moved_tracklet, segment.tracklets)),
            body_times_s=all_moved(segment.body_times_s),
            bodies=tuple(replace(body, times_s=all_moved(body.times_s)) for body in segment.bodies),
        )
        for segment in scan.segments
    )
    film = replace(scan.film, start_s=start_s, duration_s=moved(scan.film.duration_s), timecode=timecode)
    damage_s = tuple((moved(first), moved(last)) for first, last in scan.damage_s)
    return replace(scan, film=film, segments=segments, damage_s=damage_s)
