"""Store who everyone is, in the transaction that changed it, and queue the films whose names change.

Only the clusters that the history bears on, and those of a film that was just read, are worked out again.
"""

from collections import defaultdict
from collections.abc import Collection, Sequence

from pipeline.people.database import EACH, Database
from pipeline.people.identities import Identities, Identity, Member, Photo
from pipeline.records.library import Answer, NameChange
from pipeline.text.names import is_placeholder, name_key

_SETTLED = ("moved_to", "piece", "person", "name", "key", "is_hidden", "is_said", "credit", "answer")


def faces_of(database: Database, film: int) -> set[str]:
    """Those on which a film bears: its own people's, and the others that its actors' photos have matched."""
    by_cast = "SELECT face FROM photos WHERE actor IN (SELECT actor FROM credits WHERE film = ?1)"
    return set(database.column(f"SELECT face FROM links WHERE film = ?1 UNION {by_cast}", film))


def settle(database: Database, faces: Collection[str] = ()) -> None:
    changes = [change for change in database.changes() if not change.is_undone]
    actors, mentioned = _mentioned(database, changes)
    faces = {*faces, *mentioned, *database.column("SELECT face FROM links WHERE is_said")}
    rows = database.rows(
        f"""SELECT film, link, is_dismissed, (SELECT key FROM films WHERE id = film), face, probability, own_name,
        CASE WHEN number THEN photo END, photo_since, {", ".join(_SETTLED)} FROM links WHERE face {EACH}""",
        faces,
    )
    actors |= set(database.column(f"SELECT actor FROM photos WHERE face {EACH}", faces))
    members = [Member(*row[3:9]) for row in rows]
    found = _identities(database, changes, actors).identify(members)
    moved, people, due = [], set[str](), set[int]()
    for (film, link, is_dismissed, *row), member, identity in zip(rows, members, found, strict=True):
        before = dict(zip(_SETTLED, row[6:], strict=True))
        if (now := _settled(member, identity, bool(is_dismissed))) != before:
            moved.append({**now, "film": film, "link": link})
            people |= {now["person"], before["person"] or now["person"]}
            due |= {film} if now["answer"] != before["answer"] else set()
    update = f"UPDATE links SET {', '.join(f'{c} = :{c}' for c in _SETTLED)} WHERE film = :film AND link = :link"
    database.connection.executemany(update, moved)
    database.rows(f"UPDATE films SET due = due + 1 WHERE folder IS NOT NULL AND id {EACH}", due)
    database.recount(people)


def _mentioned(database: Database, changes: Sequence[NameChange]) -> tuple[set[str], set[str]]:
    """The actors and the faces that the changes speak of, by id or by name."""
    namings = [naming for change in changes for naming in change.namings]
    pieces = {piece for change in changes for piece in (*change.pieces, *change.others, change.into or "")}
    pieces |= {piece for naming in namings for piece in (*naming.pieces, naming.actor or "")}
    keys = {name_key(name or "") for name in (*(each.name for each in changes), *(each.name for each in namings))}
    actors = {piece for piece in pieces if ":" in piece}
    actors |= set(database.column(f"SELECT actor FROM credits WHERE text = name AND key {EACH}", keys))
    actors |= set(database.column(f"SELECT actor FROM photos WHERE piece {EACH}", pieces))
    return actors, pieces | set(database.column(f"SELECT face FROM photos WHERE actor {EACH}", actors))


def _identities(database: Database, changes: Sequence[NameChange], actors: set[str]) -> Identities:
    spellings, unfound, found_in = defaultdict(list), {}, defaultdict(set)
    keys = dict(database.rows("SELECT id, key FROM films"))
    query = f"""SELECT actor, name, is_found, film FROM credits
        WHERE text = name AND actor {EACH} ORDER BY has_photo DESC, film"""
    for actor, name, is_found, film in database.rows(query, actors):
        spellings[actor].append(name)
        if is_found:
            found_in[actor].add(film)
        else:
            unfound[keys[film], actor] = name
    series = database.series() if found_in else {}
    for actor, films in found_in.items():  # whoever is found in an episode is as good as listed in the others
        for film in set[int]().union(*{series[film] for film in films if film in series}) - films:
            unfound.setdefault((keys[film], actor), spellings[actor][0])
    photos = [Photo(*row) for row in database.rows(f"SELECT * FROM photos WHERE actor {EACH}", actors)]
    return Identities(changes, photos, spellings, unfound)


def _settled(member: Member, identity: Identity, is_dismissed: bool) -> dict:
    person, own_name = identity.person, None if is_placeholder(member.name or "") else member.name
    # An actor whom only photos have named keeps each film's own spelling.
    is_as_in_film = person.name == own_name or (identity.piece == member.photo and not person.is_typed)
    answer = None
    if person.is_hidden or not is_as_in_film:
        answer = Answer(
            name=person.name,
            is_hidden=person.is_hidden,
            probability=round(identity.probability, 4),
            listed_as=None if member.name else identity.credit,
            replaces=member.name,
            replaces_word=is_dismissed,
        ).model_dump_json()
    return {
        "moved_to": identity.place if identity.place != member.face else None,
        "piece": identity.piece,
        "person": person.id,
        "name": person.name,
        "key": person.name and name_key(person.name),
        "is_hidden": person.is_hidden,
        "is_said": identity.is_said,
        "credit": (own_name or identity.credit) if person.name else None,
        "answer": answer,
    }
