"""A scan's pictures, stored without waste.

A JPEG's header is as large as a small face, so the faces share theirs. Small rows leave pages part empty, so one
segment's faces are bundled. The view `pictures` joins the parts again, and is read just as the table of that name in
earlier versions is.
"""

import sqlite3
from collections.abc import Sequence

SCHEMA = """
CREATE TABLE headers (id INTEGER PRIMARY KEY, before_size BLOB NOT NULL, after_size BLOB NOT NULL);
CREATE TABLE bundles (id INTEGER PRIMARY KEY, content BLOB NOT NULL);
CREATE TABLE parts (id INTEGER PRIMARY KEY, header INTEGER, size BLOB, bundle INTEGER, start INTEGER, bytes INTEGER);
CREATE VIEW pictures (id, jpeg) AS SELECT id, CAST(
    coalesce((SELECT before_size || size || after_size FROM headers WHERE headers.id = header), '')
    || coalesce((SELECT substr(content, start, bytes) FROM bundles WHERE bundles.id = bundle), '')
AS BLOB) FROM parts;
"""
_START_OF_FRAME, _START_OF_SCAN = b"\xff\xc0", b"\xff\xda"
_MAX_HEADERS = 8  # beyond a few they are not being shared, and each picture would search them all
_Parts = tuple[int | None, bytes | None, bytes]  # a header's id, the height and width, and the rest


def add_keyframe(database: sqlite3.Connection, jpeg: bytes) -> int:
    """Alone, since loading a scan reads every keyframe and no face."""
    return _add_bundle(database, [(None, None, jpeg)])[0]


def add_faces(database: sqlite3.Connection, jpegs: Sequence[bytes]) -> list[int]:
    return _add_bundle(database, [_parts_of(database, jpeg) for jpeg in jpegs]) if jpegs else []


def _add_bundle(database: sqlite3.Connection, pictures: Sequence[_Parts]) -> list[int]:
    bundle = _insert(database, "bundles", b"".join(rest for *_, rest in pictures))
    ids, start = [], 1
    for header, size, rest in pictures:
        ids.append(_insert(database, "parts", header, size, bundle, start, len(rest)))
        start += len(rest)
    return ids


def _parts_of(database: sqlite3.Connection, jpeg: bytes) -> _Parts:
    """Wherever it is cut, the parts join to the same bytes. So a false marker costs only room."""
    size_at, rest_at = jpeg.find(_START_OF_FRAME) + 5, jpeg.find(_START_OF_SCAN)
    size_end = size_at + 4
    header = _header_id(database, jpeg[:size_at], jpeg[size_end:rest_at]) if size_end <= rest_at else None
    return (None, None, jpeg) if header is None else (header, jpeg[size_at:size_end], jpeg[rest_at:])


def _header_id(database: sqlite3.Connection, *header: bytes) -> int | None:
    if known := database.execute("SELECT id FROM headers WHERE before_size = ? AND after_size = ?", header).fetchone():
        return int(known[0])
    is_full = database.execute("SELECT count(*) FROM headers").fetchone()[0] >= _MAX_HEADERS
    return None if is_full else _insert(database, "headers", *header)


def _insert(database: sqlite3.Connection, table: str, *values: object) -> int:
    return database.execute(f"INSERT INTO {table} VALUES (NULL{', ?' * len(values)})", values).lastrowid or 0
