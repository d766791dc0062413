"""Store a change to someone in every film: a name, a merge, a split, or hiding them.

It is one transaction, after which the app, `people` and `find` show it. The films' files follow from the queue.
"""

from contextlib import suppress
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any, Literal

from pipeline.base.errors import Overtaken, SceneActorsError
from pipeline.base.progress import Progress
from pipeline.film.publishing import own_result
from pipeline.people.database import Database, Film
from pipeline.people.library import Library, title_of
from pipeline.people.queries import Who, by_name, is_id, is_number_in_film, one_person
from pipeline.people.settling import settle
from pipeline.records.library import NameChange
from pipeline.text.clock import clock, now
from pipeline.text.lists import some
from pipeline.text.names import as_path, is_generic, name_key, printable, tidy

_THEIR_FILMS = "film IN (SELECT film FROM links WHERE person = ?)"
_CREDITED_AS = """SELECT person FROM credits JOIN links USING (film)
    WHERE actor = ? AND credit = credits.name AND links.key = credits.key AND person != ?"""
_MAX_FILMS_CHECKED = 5  # for a frame that two people share; each film costs a read of its result


@dataclass(frozen=True)
class Request:
    action: Literal["name", "hide", "unname", "split"]
    who: str  # an id or a name
    text: str = ""  # the name, which may be another person's name or id; for a split, the film
    expects: tuple[str | None, bool] | None = None  # their name and whether they are hidden, as the user saw them


def change(library: Library, folder: Path, request: Request, progress: Progress) -> NameChange | None:
    """None if it is so already. `folder` is the one that the user gave, for messages."""
    with library.editing(progress) as database:
        who = one_person(database, request.who, folder)
        if request.expects and request.expects != (who.name, who.is_hidden):
            state = "hidden" if who.is_hidden else who.name or "unnamed"
            raise Overtaken(f"{who.id} has just been changed elsewhere, and is now {state}. Look, and answer again.")
        if request.action == "name":
            made = _name(library, database, who, tidy(request.text), folder, progress)
        elif request.action == "split":
            made = _split(library, database, who, request.text)
        elif request.action == "hide":
            made = None if who.is_hidden else _about(database, who, "is hidden", action="hide", name=who.name)
        elif who.is_hidden:
            made = _about(database, who, "is shown again", action="name" if who.name else "unname", name=who.name)
        else:
            made = _about(database, who, "has no name", action="unname") if who.name else None
        if made:
            database.put_changes([made])
            settle(database)
            library.commit(database)
        return made and with_title(database, made)


def with_title(database: Database, change: NameChange) -> NameChange:
    """A stored description has no film's title, so that it follows a move, and none outlasts its film."""
    if change.film is None:
        return change
    title = title_of(film.folder if (film := database.film_with_key(change.film)) else None)
    text = f"{change.description} {title}" if change.action == "split" else f"In {title}: {change.description}"
    return change.model_copy(update={"description": text})


def _name(
    library: Library, database: Database, who: Who, name: str, folder: Path, progress: Progress
) -> NameChange | None:
    other, actor = None, None
    if is_id(name) or is_number_in_film(name):
        other = one_person(database, name, folder)
    else:
        name, actor = _listed(database, who, name)
        namesakes = database.value(
            "SELECT count(DISTINCT actor) FROM credits WHERE key = ? AND text = name", name_key(name)
        )
        if not (is_generic(name) or (actor and namesakes > 1) or name_key(name) == name_key(who.name or "")):
            other = by_name(database, name, folder)
        elif actor and (known := database.value(_CREDITED_AS, actor, who.id)):
            _warn_if_together(library, database, who, one_person(database, known, folder), progress)
    if other is None:
        spellings = database.column("SELECT own_name FROM links WHERE person = ? AND answer IS NULL", who.id)
        is_so = who.name == name and not who.is_hidden and set(spellings) <= {name, None}
        return None if is_so else _about(database, who, f"is {name}", action="name", name=name, into=actor)
    if other.id == who.id:
        return None
    if other.is_hidden or (who.is_hidden and not other.name):
        hidden = other if other.is_hidden else who
        raise SceneActorsError(f"{hidden.label} is hidden. Show them first, with a name or --unknown.")
    _warn_if_together(library, database, who, other, progress)
    if not (who.name or other.name):
        return _about(database, who, f"is {other.id}", action="merge", into=other.id)
    who, other = (who, other) if other.name else (other, who)
    return _about(database, who, f"is {other.label}", action="name", name=other.name, into=other.id)


def _listed(database: Database, who: Who, typed: str) -> tuple[str, str | None]:
    """The name that is meant, and its actor if the person's own films list just one. A role there means its actor."""
    key = name_key(typed)
    actors = database.column(
        f"SELECT DISTINCT actor FROM credits WHERE key = ? AND text = name AND {_THEIR_FILMS}", key, who.id
    )
    if actors or database.value("SELECT 1 FROM links WHERE key = ? LIMIT 1", key):
        return typed, actors[0] if len(actors) == 1 else None
    players = database.column(f"SELECT DISTINCT name FROM terms WHERE key = ? AND {_THEIR_FILMS}", key, who.id)
    if players[1:]:
        raise SceneActorsError(
            f'"{typed}" is the role of {len(players)} actors: {some(players, 12)}. Give one of those.'
        )
    return _listed(database, who, players[0]) if players and name_key(players[0]) != key else (typed, None)


def _about(database: Database, who: Who, what: str, **fields: Any) -> NameChange:
    """The change lists the pieces that the user saw, so it never reaches a face that joins by name alone later."""
    others = database.column("SELECT DISTINCT piece FROM links WHERE person = ?1 AND piece != ?1", who.id)
    label = f"{who.piece}, who was part of {who.label}," if who.piece else who.label
    about: dict[str, Any] = {"pieces": [who.piece or who.id], "others": [] if who.piece else others, "was": who.name}
    number, tick = database.next_number(), database.tick()
    return NameChange(number=number, tick=tick, date=now(), description=f"{label} {what}", **about | fields)


def _split(library: Library, database: Database, who: Who, film_text: str) -> NameChange:
    """Make this person of one film somebody else."""
    films = database.films("folder IS NOT NULL AND id IN (SELECT film FROM links WHERE person = ?)", who.id)
    film = film_meant(library, films, film_text, f"the films with {who.label}")
    if len(films) == 1:
        raise SceneActorsError(f"{who.label} is in no other film. To take a name away, use --unknown.")
    query = "SELECT coalesce(moved_to, face), photo FROM links WHERE film = ? AND +person = ?"
    places, photos = (
        sorted(set(filter(None, each))) for each in zip(*database.rows(query, film.id, who.id), strict=True)
    )
    whole = Who(who.id, who.name, who.is_hidden)
    return _about(database, whole, "is not in", action="split", pieces=places, others=photos, film=film.key)


def film_meant(library: Library, films: list[Film], text: str, which: str, *, by_part: bool = True) -> Film:
    """By its path, its OUT, its title, or part of that."""
    path, key = Path(text).resolve(), name_key(printable(text))
    ways = (
        lambda film: path in (library.out(film.folder).path, as_path(film.path).resolve()),
        lambda film: key in (name_key(title_of(film.folder)), name_key(Path(title_of(film.folder)).name)),
        lambda film: key == name_key(Path(title_of(film.folder)).stem),
        lambda film: by_part and key and key in name_key(title_of(film.folder)),
    )
    fitting = next((found for way in ways if (found := list(filter(way, films)))), [])
    if len(fitting) == 1:
        return fitting[0]
    titles = some([title_of(film.folder) for film in fitting or films])
    raise SceneActorsError(f'"{text}" fits {len(fitting) or "none"} of {which}. Give one of: {titles}.')


def _warn_if_together(library: Library, database: Database, one: Who, other: Who, progress: Progress) -> None:
    """Two people in one frame should not be merged."""
    query = """SELECT a.film, a.number, b.number FROM links a JOIN links b ON b.film = a.film AND b.person = ?2
        WHERE a.person = ?1 AND a.number AND b.number ORDER BY min(a.screen_time, b.screen_time) DESC LIMIT ?3"""
    for row, *numbers in database.rows(query, one.id, other.id, _MAX_FILMS_CHECKED):
        [film] = database.films("id = ?", row)
        with suppress(SceneActorsError, OSError):  # the queue reports a result that cannot be read
            tracks = own_result(library.out(film.folder)).tracks
            for a, b in product(*([track for track in tracks if track.person == number] for number in numbers)):
                if a.meets(b):
                    progress.note(
                        f"Warning: {one.label} and {other.label} are in one frame, in {title_of(film.folder)} at "
                        f"{clock(max(a.boxes[0][0], b.boxes[0][0]))}. Unless that is a mirror or a poster, undo this."
                    )
                    return
