"""Which actor each name in a film's cast is. Outside ids join spellings and part namesakes."""

import hashlib
from collections.abc import Collection, Mapping

from pipeline.film.inputs import Inputs, StoredActor
from pipeline.people.database import EACH, Database, Film
from pipeline.text.names import is_generic, name_key, roles_in


def put_cast(database: Database, film: Film, inputs: Inputs, found: Collection[str | None]) -> dict[str, str]:
    """Returns the actors' keys by name. `found` has the names that the film itself has given to a face."""
    actors = {each.name: _actor(database, film, each, inputs.outside_ids.get(each.name, {})) for each in inputs.cast}
    database.rows("DELETE FROM credits WHERE film = ?", film.id)
    for each in inputs.cast:
        put_credit(database, film.id, each.name, each.role, actors[each.name], bool(each.faces), each.name in found)
    return actors


def put_credit(
    database: Database, film: int, name: str, role: str | None, actor: str | None, has_photo: bool, is_found: bool
) -> None:
    texts = dict.fromkeys([name, *roles_in(role or "")])
    database.insert("credits", [(film, name, actor, has_photo, is_found, text, name_key(text)) for text in texts])


def _actor(database: Database, film: Film, credit: StoredActor, by_database: Mapping[str, str]) -> str:
    ids, key = sorted(f"{source}:{value}" for source, value in by_database.items()), name_key(credit.name)
    actor = database.value(f"SELECT actor FROM outside_ids WHERE id {EACH} ORDER BY id", ids)
    if actor is None and not is_generic(credit.name):
        namesakes = database.column("SELECT DISTINCT actor FROM credits WHERE key = ? AND text = name", key)
        possible = [each for each in namesakes if not _has_rival_id(database, each, by_database)]
        actor = possible[0] if len(possible) == 1 else _key(f"name {key}") if not namesakes and not ids else None
    if actor is None and ids:
        actor = _key(ids[0])
    if actor is None:  # the name says nothing of who this is, but the very same photo does
        actor = _key(repr(credit.faces[0].embedding) if credit.faces else f"film {film.key} {key}")
    database.connection.executemany("INSERT OR IGNORE INTO outside_ids VALUES (?, ?)", [(each, actor) for each in ids])
    return str(actor)


def _key(text: str) -> str:
    """Hashed, since a key stays in the history after its actor has been erased."""
    return f"actor:{hashlib.sha256(text.encode()).hexdigest()[:16]}"


def _has_rival_id(database: Database, actor: str, by_database: Mapping[str, str]) -> bool:
    """None of the credit's ids is known, so any that the actor has in one of those databases is another."""
    known = database.column("SELECT id FROM outside_ids WHERE actor = ?", actor)
    return any(each.partition(":")[0] in by_database for each in known)
