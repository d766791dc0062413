"""Turn what the user says of a person into a change for the whole library. The films follow at the next update."""

from pathlib import Path
from typing import NamedTuple

from pipeline.base.errors import SceneActorsError
from pipeline.people.database import IndexedFilm, PeopleIndex
from pipeline.people.home import Home, add_change, title_of
from pipeline.people.queries import Who, by_name, is_id, is_number_in_film, one_person
from pipeline.people.standing import Decisions, root_of
from pipeline.people.together import seen_together
from pipeline.people.updating import Library
from pipeline.records.library import NameChange, NameChanges
from pipeline.text.lists import some
from pipeline.text.names import as_path, name_key, printable, tidy


class _Seen(NamedTuple):
    """The person in one film."""

    film_id: str
    cluster: str
    place: str
    is_carried: bool
    has_word: bool


def give_name(library: Library, who: Who, name: str, folder: Path) -> NameChange | None:
    """`name` may be another person's name or id, which merges the two. None if that is so already."""
    index, changes = library.index, library.changes
    other = one_person(index, name, folder) if is_id(name) or is_number_in_film(name) else None
    if other and other.id == who.id:
        return None
    if other and other.is_hidden:
        raise SceneActorsError(f"{other.label} is hidden. Show them first, with a name or --unknown.")
    if other and not other.name and not who.name:
        if who.is_hidden:
            raise SceneActorsError(f"{who.label} is hidden. Show them first, with --unknown.")
        _warn_if_together(library, who, other)
        description, target = f"{who.id} is {other.id}", other.id.removeprefix("L")
        return add_change(changes, action="merge", description=description, clusters=[who.id[1:]], target=target)
    if other and not other.name:
        who, other = other, who
    namesake = other or by_name(index, name)
    if namesake and namesake.id != who.id:
        _warn_if_together(library, who, namesake)
        return _change(index, changes, who, "name", f"is {namesake.label}", namesake.name)
    spellings = index.rows("SELECT DISTINCT shown_name FROM members WHERE NOT is_plain AND person = ?", who.id)
    if spellings == [(tidy(name),)] and not who.is_hidden:
        return None
    return _change(index, changes, who, "name", f"is {tidy(name)}", tidy(name))


def _warn_if_together(library: Library, who: Who, other: Who) -> None:
    if where := seen_together(library.home, library.index, who.id, other.id):
        library.progress.note(
            f"Warning: {who.label} and {other.label} are in one frame, in {where}. "
            "Unless that is a mirror or a poster, undo this."
        )


def hide(index: PeopleIndex, changes: NameChanges, who: Who) -> NameChange | None:
    return None if who.is_hidden else _change(index, changes, who, "hide", "is hidden", who.name)


def unname(index: PeopleIndex, changes: NameChanges, who: Who) -> NameChange | None:
    if who.is_hidden:
        return _change(index, changes, who, "name" if who.name else "unname", "is shown again", who.name)
    return _change(index, changes, who, "unname", "has no name", None) if who.name else None


def _change(index: PeopleIndex, changes: NameChanges, who: Who, action: str, what: str, name: str | None) -> NameChange:
    """An unnamed person's cluster is given the name. A named one's name is changed, whatever gave it."""
    seen = [each for each in _seen(index, who) if who.piece in (None, each.place)]
    clusters, roots = {who.id[1:]}, set[str]()
    if who.name:
        clusters = {each.place for each in seen if each.is_carried and action == "hide"}
        roots = _roots(seen)
        if not who.piece:  # with the pieces whose films are away
            roots |= {
                root_of(each) for each, key in Decisions(changes.changes).names().items() if key == name_key(who.name)
            }
    label = f"L{who.piece}, who was part of {who.label}," if who.piece else who.label
    return add_change(
        changes,
        action=action,
        description=f"{label} {what}",
        clusters=sorted(clusters),
        films=sorted({each.film_id for each in seen}) if clusters else [],
        old_name=who.name,
        roots=sorted(roots),
        name=name,
    )


def split(home: Home, index: PeopleIndex, changes: NameChanges, who: Who, film_text: str) -> NameChange:
    """Make this person of one film somebody else."""
    seen = _seen(index, who)
    film_ids = {each.film_id for each in seen}
    film = _film(home, [film for film in index.films() if film.film_id in film_ids], film_text, who)
    if len(film_ids) == 1:
        raise SceneActorsError(f"{who.label} is in no other film. To take a name away, use --unknown.")
    leaving = [each for each in seen if each.film_id == film.film_id]
    return add_change(
        changes,
        action="split",
        description=f"{who.label} is not in {_title(film)}",
        clusters=sorted({each.place for each in leaving}),
        old_name=who.name,
        roots=sorted(_roots(leaving)) if who.name else [],
        name=who.name if any(each.has_word for each in leaving) else None,  # the rest keep what this film gave
        target=film.film_id,
    )


def undo(changes: NameChanges, number: int | None, *, is_redo: bool) -> NameChange:
    """The latest change in force, or for a redo the earliest of those undone since, or else the latest undone."""
    own = [change for change in changes.changes if not change.is_automatic]
    in_force = [change for change in own if not change.is_undone]
    if number is not None:
        chosen = [change for change in changes.changes if change.number == number and change.is_undone == is_redo]
    elif is_redo:
        chosen = [change for change in own if not in_force or change.number > in_force[-1].number][:1]
        chosen = chosen or [change for change in own if change.is_undone][-1:]
    else:
        chosen = in_force[-1:]
    if not chosen:
        raise SceneActorsError(
            f"There is no such change to {'redo' if is_redo else 'undo'}; --history lists them. "
            "A correction made in one film's folder is undone there."
        )
    chosen[0].is_undone = not is_redo
    return chosen[0]


def _seen(index: PeopleIndex, who: Who) -> list[_Seen]:
    query = """SELECT film_id, cluster, place, is_carried, word IS NOT NULL FROM members JOIN films ON id = film
        WHERE NOT is_plain AND person = ?1 OR root = ?2 AND person = ?1"""
    return [_Seen(*row) for row in index.rows(query, who.id, root_of(who.id[1:]))]


def _roots(seen: list[_Seen]) -> set[str]:
    return {root_of(cluster) for each in seen for cluster in (each.cluster, each.place)}


def _film(home: Home, films: list[IndexedFilm], text: str, who: Who) -> IndexedFilm:
    """By its path, its OUT, its title, or part of that."""
    path, key = Path(text).resolve(), name_key(printable(text))
    ways = (
        lambda film: path in (home.path / film.folder, as_path(film.path).resolve()),
        lambda film: key in (name_key(_title(film)), name_key(Path(_title(film)).name)),
        lambda film: key == name_key(Path(_title(film)).stem),
        lambda film: key and key in name_key(_title(film)),
    )
    fitting = next((found for way in ways if (found := list(filter(way, films)))), [])
    if len(fitting) == 1:
        return fitting[0]
    titles = some([_title(film) for film in fitting or films])
    raise SceneActorsError(
        f'"{text}" fits {len(fitting) or "none"} of the films with {who.label}. Give one of: {titles}.'
    )


def _title(film: IndexedFilm) -> str:
    return printable(title_of(film.folder or ""))
