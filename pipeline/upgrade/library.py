"""The ladder of a library's formats. Each step takes library.sqlite from one version to the next.

In version 1 the database was only an index. The links were in each film's library.json, and the history in
library-names.json, which spoke of clusters and old names where version 2 speaks of pieces.
"""

import hashlib
import json
import os
import re
import sqlite3
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from pipeline.film.folder import listed_outs
from pipeline.records.library import FilmLinks, History, Link, NameChange, Naming
from pipeline.text.names import is_generic, name_key

Json = dict[str, Any]
_TICKS_FOR_A_CHANGE = 10**6  # the films' own corrections go in between
_LONG_AGO = -(10**12)
_USED_TABLES = ("facts", "films", "faces", "members")
# Each link beside what version 1 showed of it, but for the faces that some film has since called something else.
_THEN_AND_NOW = """WITH both AS (
    SELECT films.key AS film_key, links.*, old.name AS old_own_name, old.person AS old_id, shown_name,
    old.is_hidden AS was_hidden FROM version_1 AS old JOIN films ON films.key = film_id
    JOIN links ON links.film = films.id AND links.link = old.link WHERE links.number IS NOT NULL
) SELECT {} FROM both WHERE {} AND face NOT IN (SELECT face FROM both WHERE own_name IS NOT old_own_name)"""


def migrate(
    connection: sqlite3.Connection, create: Callable[[], None], top: Path, backup: History | None
) -> History | None:
    """Within a transaction. `create` makes today's tables. Returns the history in today's form."""
    version = connection.execute("PRAGMA user_version").fetchone()[0]
    if version == 1 or (backup and backup.format_version == 1):
        return _from_version_1(connection, create, top, backup)
    create()
    return backup


def _from_version_1(
    connection: sqlite3.Connection, create: Callable[[], None], top: Path, backup: History | None
) -> History | None:
    tables = [name for (name,) in connection.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall()]
    for table in tables:
        is_used = table in _USED_TABLES
        connection.execute(f"ALTER TABLE {table} RENAME TO old_{table}" if is_used else f"DROP TABLE {table}")
    create()
    if backup:  # without it, the films bring their names as if from another library
        facts = dict(connection.execute("SELECT * FROM old_facts")) if tables else {}
        stored = json.loads((top / "library-names.json").read_bytes())
        if backup.format_version == 1:
            backup = History(
                library=backup.library, revision=1, changes=_history(stored["changes"], top, backup.library)
            )
        places = _keep_what_was_shown(connection) if facts.get("settled") == _digest(stored) else {}
        _put_films(connection, top, backup, places)
        if facts.get("library") == json.dumps(backup.library):
            _put_faces(connection)
        highest = connection.execute("SELECT max(CAST(substr(face, 2) AS INTEGER)) FROM links").fetchone()[0] or 0
        kept = {"pages": facts.get("pages", "{}"), "next_cluster": str(max(highest + 1, stored.get("next_cluster", 1)))}
        connection.executemany("INSERT INTO facts VALUES (?, ?)", kept.items())
    for table in _USED_TABLES if tables else ():
        connection.execute(f"DROP TABLE old_{table}")
    return backup


def _digest(names_file: Json) -> str:
    """Version 1 stored this once its index showed every change."""
    content = {key: value for key, value in names_file.items() if key != "next_cluster"}
    return json.dumps(
        hashlib.sha256(json.dumps(content, separators=(",", ":"), ensure_ascii=False).encode()).hexdigest()
    )


def _keep_what_was_shown(connection: sqlite3.Connection) -> dict[tuple[str, int], str]:
    """For `changes_to_match`. Returns, by film and link, each cluster that a merge or a split had led elsewhere."""
    members = "FROM old_members JOIN old_films ON id = film"
    connection.execute(f"CREATE TABLE version_1 AS SELECT film_id, link, name, person, shown_name, is_hidden {members}")
    moved = connection.execute(f"SELECT film_id, link, place {members} WHERE place != cluster")
    return {(film, link): place for film, link, place in moved}


def changes_to_match(connection: sqlite3.Connection) -> Iterator[list[NameChange]]:
    """Once the films have been read. Store and settle each list before asking for the next.

    Today's rules can give a tangled history another outcome. These changes bring back the names, and then the ids,
    that the user saw before the upgrade.
    """
    if not connection.execute("SELECT 1 FROM sqlite_master WHERE name = 'version_1'").fetchall():
        return

    def change(action: str, **fields: Any) -> NameChange:
        return NameChange(number=None, date="", action=action, description="", is_automatic=True, **fields)  # type: ignore[arg-type]

    # A photo's name is left to the photo, since an outside id may just have given it another spelling.
    differs = "(name IS NOT shown_name OR is_hidden != was_hidden) AND NOT (piece IS photo AND own_name IS shown_name)"
    columns, names = "film_key, coalesce(moved_to, face), photo, key, is_hidden, shown_name, was_hidden", []
    for film, place, photo, key, is_hidden, name, was_hidden in connection.execute(
        _THEN_AND_NOW.format(columns, differs)
    ):
        if (key or "", is_hidden) != (name_key(name or ""), was_hidden) and not (name and is_generic(name)):
            names.append(change("split", pieces=[place], others=[photo] if photo else [], film=film))
            names.append(change("hide" if was_hidden else "name", pieces=[f"{place}-{film}"], name=name))
    yield names
    ids = connection.execute(_THEN_AND_NOW.format("DISTINCT old_id", "person != old_id")).fetchall()
    connection.execute("DROP TABLE version_1")
    yield [change("keep_id", pieces=[old_id]) for (old_id,) in ids]


def _links_files(top: Path, library: str, pattern: str) -> Iterator[tuple[Path, Json, FilmLinks]]:
    for folder, names in listed_outs(top):
        for name in filter(re.compile(pattern).fullmatch, names):
            with suppress(OSError, ValueError):  # a damaged one is made again
                content = json.loads((folder / name).read_bytes())
                if (links := FilmLinks.model_validate(content)).library == library:
                    yield folder, content, links


def _history(changes: Sequence[Json], top: Path, library: str) -> list[NameChange]:
    roots, pieces = {root for change in changes for root in change["roots"]}, defaultdict[str, list[str]](list)
    heard: list[tuple[Any, ...]] = []
    for _, content, links in _links_files(top, library, r"library(-[0-9a-f]{8}(-\d+)?)?\.json"):
        for link in content["links"]:
            if (root := link["cluster"].partition("-")[0]) in roots:
                pieces[root] += [link["cluster"], f"{link['cluster']}-{links.film}"]
            if word := link.get("word"):  # which stands in for the film's corrections until they are read
                naming = Naming(pieces=[f"L{link['cluster']}"], name=word["name"])
                heard.append((word["after_change"], word["made_ns"], links.film, f"L{link['cluster']}", [naming]))
        heard += [(*moment, links.film, key, []) for key, moment in content.get("heard", {}).items()]
    for change in changes:
        for cluster in change["clusters"] if change["action"] == "split" else ():
            pieces[cluster.partition("-")[0]].append(f"{cluster}-{change['target']}")
    last_in_force = max((c["number"] for c in changes if not (c["is_undone"] or c["is_automatic"])), default=0)
    history = [_change(change, pieces, last_in_force, len(changes)) for change in changes]
    for order, (after_change, _, film, key, namings) in enumerate(sorted(heard, key=lambda each: each[:2]), 1):
        about = {"tick": after_change * _TICKS_FOR_A_CHANGE + order, "film": film, "film_change": key}
        history.append(NameChange(number=None, date="", action="correct", description="", namings=namings, **about))
    return history


def _change(old: Json, pieces: Mapping[str, Sequence[str]], last_in_force: int, count: int) -> NameChange:
    number, action = old["number"], old["action"]
    clusters = dict.fromkeys(cluster for root in old["roots"] for cluster in (root, *pieces.get(root, ())))
    # A redo took the earliest of those after the last change in force, or else the latest.
    undone = 2 * count + 1 - number if number > last_in_force else number
    return NameChange(
        **{field: old[field] for field in ("number", "date", "action", "is_automatic", "name")},
        description=re.sub(r"(?s)(?<= is not in) .*", "", old["description"])
        if action == "split"
        else old["description"],
        tick=number * _TICKS_FOR_A_CHANGE,
        undone=undone * old["is_undone"],
        pieces=[f"L{cluster}" for cluster in old["clusters"]],
        others=[f"{kind}{cluster}" for cluster in clusters for kind in "AL"],
        was=old["old_name"],
        into=f"L{old['target']}" if action == "merge" else None,
        film=old["target"] if action == "split" else None,
    )


def _put_films(
    connection: sqlite3.Connection, top: Path, history: History, places: Mapping[tuple[str, int], str]
) -> None:
    """With no stamp, so that each is read. A path of "" has the library let go of one that turns out to have left."""
    in_force = [change for change in history.changes if not change.is_undone]
    named_at = {piece: change.tick for change in in_force if change.action != "merge" for piece in change.pieces}
    renamed = {(piece, change.was) for change in in_force for piece in change.others}

    def photo(link: Link, place: str | None) -> tuple[str, int]:
        """In case the film names them by one. Ids went to the lowest cluster, and photos came before every change."""
        piece, root = f"A{link.cluster}", int(link.cluster.partition("-")[0])
        is_overruled = link.answer and link.answer.replaces and (piece, link.answer.replaces) not in renamed
        since = (is_overruled and named_at.get(f"L{link.cluster}")) or _LONG_AGO + root
        return link.photo or (f"A{place or link.cluster}", since)

    for folder, _, links in _links_files(top, history.library, r"library\.json"):
        about = links.film, os.fsencode(os.path.relpath(folder, top)), links.start_ms, links.hidden_ms
        add = (
            "INSERT OR IGNORE INTO films (key, folder, start_ms, hidden_ms, path) VALUES (?, ?, ?, ?, '') RETURNING id"
        )
        for (film,) in connection.execute(add, about).fetchall():
            rows = [
                (film, row, f"L{link.cluster}", link.probability, json.dumps(link.anchors), *photo(link, place), alike)
                for row, link in enumerate(links.links)
                for place, alike in [(places.get((links.film, row)), link.resembles and f"L{link.resembles}")]
            ]
            columns = "film, link, face, probability, anchors, photo, photo_since, resembles"
            connection.executemany(f"INSERT INTO links ({columns}) VALUES (?, ?, ?, ?, ?, ?, ?, ?)", rows)


def _put_faces(connection: sqlite3.Connection) -> None:
    """Also of the films that have left, and of any whose library.json is lost."""
    query = "SELECT film, film_id, folder, content, space, links FROM old_faces JOIN old_films ON id = film"
    for old, key, folder, content, space, links in connection.execute(query).fetchall():
        folder = None if connection.execute("SELECT 1 FROM films WHERE folder = ?", [folder]).fetchall() else folder
        connection.execute("INSERT OR IGNORE INTO films (key, folder, path) VALUES (?, ?, '')", [key, folder])
        for (film,) in connection.execute("SELECT id FROM films WHERE key = ?", [key]).fetchall():
            rows = [(film, link, f"L{cluster}", row) for row, (link, cluster) in enumerate(json.loads(links))]
            connection.executemany(
                """INSERT INTO links (film, link, face, probability, face_row) VALUES (?1, ?2, ?3, 1, ?4)
                ON CONFLICT DO UPDATE SET face_row = ?4""",
                rows,
            )
            connection.execute(
                "INSERT OR IGNORE INTO faces SELECT ?, ?, ?, ?, sums FROM old_faces WHERE film = ?",
                [film, content, space, len(rows), old],
            )
