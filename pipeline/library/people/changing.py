"""Turn what the user says of a person into a change for the whole library. The films follow at the next update."""

from pathlib import Path

from pipeline.base.errors import SceneActorsError
from pipeline.library.people.home import Home, add_change, title_of
from pipeline.library.people.queries import Who, by_name, is_id, one_person
from pipeline.records.library import NameChange, NameChanges
from pipeline.store.people_index import IndexedFilm, PeopleIndex
from pipeline.text.lists import some
from pipeline.text.names import as_path, name_key, printable, tidy


def give_name(index: PeopleIndex, changes: NameChanges, who: Who, name: str, folder: Path) -> NameChange | None:
    """`name` may be another person's name or id, which merges the two. None if that is so already."""
    other = one_person(index, name, folder) if is_id(name) else None
    if other and other.id == who.id:
        return None
    if other and other.is_hidden:
        raise SceneActorsError(f"{other.label} is hidden. Show them first, with a name or --unknown.")
    if other and not other.name and not who.name:
        if who.is_hidden:
            raise SceneActorsError(f"{who.label} is hidden. Show them first, with --unknown.")
        description, target = f"{who.id} is {other.id}", other.id.removeprefix("L")
        return add_change(changes, action="merge", description=description, clusters=_cluster(who), target=target)
    if other and not other.name:
        who, other = other, who
    namesake = other or by_name(index, name)
    name = tidy(name) if namesake is None or namesake.id == who.id else namesake.name or ""
    if name == who.name and not who.is_hidden:
        return None
    description = f"{who.label} is {namesake.label if namesake and namesake.id != who.id else name}"
    return add_change(
        changes, action="name", description=description, clusters=_cluster(who), old_name=who.name, name=name
    )


def hide(changes: NameChanges, who: Who) -> NameChange | None:
    if who.is_hidden:
        return None
    description = f"{who.label} is hidden"
    return add_change(
        changes, action="hide", description=description, clusters=_cluster(who), old_name=who.name, name=who.name
    )


def unname(changes: NameChanges, who: Who) -> NameChange | None:
    if not who.name and not who.is_hidden:
        return None
    description = f"{who.label} has no name" if who.name else f"{who.id} is shown again"
    return add_change(changes, action="unname", description=description, clusters=_cluster(who), old_name=who.name)


def split(home: Home, index: PeopleIndex, changes: NameChanges, who: Who, film_text: str) -> NameChange:
    """Make this person of one film somebody else."""
    rows = index.rows("SELECT film, place, is_carried FROM members WHERE person = ?", who.id)
    film = _film(home, [film for film in index.films() if film.id in {row[0] for row in rows}], film_text, who)
    if all(row[0] == film.id for row in rows):
        raise SceneActorsError(f"{who.label} is in no other film. To take a name away, use --unknown.")
    is_carried = any(row[2] for row in rows if row[0] != film.id)
    return add_change(
        changes,
        action="split",
        description=f"{who.label} is not in {_title(film)}",
        clusters=sorted({place for row_film, place, _ in rows if row_film == film.id}),
        old_name=who.name,
        name=who.name if is_carried else None,  # the film that leaves may be the one that gave it
        target=film.film_id,
    )


def undo(changes: NameChanges, number: int | None, *, is_redo: bool) -> NameChange:
    """The latest change in force, or for a redo the earliest of those undone since."""
    own = [change for change in changes.changes if not change.is_automatic]
    in_force = [change for change in own if not change.is_undone]
    if number is not None:
        chosen = [change for change in changes.changes if change.number == number and change.is_undone == is_redo]
    elif is_redo:
        chosen = [change for change in own if not in_force or change.number > in_force[-1].number][:1]
    else:
        chosen = in_force[-1:]
    if not chosen:
        raise SceneActorsError(
            f"There is no such change to {'redo' if is_redo else 'undo'}; --history lists them. "
            "A correction made in one film's folder is undone there."
        )
    chosen[0].is_undone = not is_redo
    return chosen[0]


def _cluster(who: Who) -> list[str]:
    """A named person is followed by name instead."""
    return [] if who.name else [who.id.removeprefix("L")]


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
