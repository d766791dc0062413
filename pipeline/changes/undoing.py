"""One rule for every change. An undo marks the latest change that is in force, and a redo takes away the latest mark.

Either may be given a change's number instead. A change that is brought back takes its old place among the others.
"""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from pipeline.base.errors import Overtaken
from pipeline.base.progress import Progress
from pipeline.changes import in_film
from pipeline.changes.in_library import with_title
from pipeline.film.history import FilmChange, film_changes
from pipeline.film.labels import ShotLabels
from pipeline.film.publishing import own_result
from pipeline.film.resolving import LoadedFilm
from pipeline.people.library import Library
from pipeline.people.settling import settle
from pipeline.records.library import NameChange
from pipeline.records.results import Result

Undoable = TypeVar("Undoable", FilmChange, NameChange)


def undo_in_film(
    film: LoadedFilm,
    shown: Result | None,
    number: int | None,
    is_redo: bool,
    progress: Progress,
    key: str | None = None,
) -> FilmChange:
    """`key` is how a library's history says which change."""
    with in_film.editing(film, shown) as table:
        changes = film_changes(film.out, shown)
        change = _chosen([each for each in changes if key in (None, each.key)], number, is_redo, film.out.path)
        mark = _mark(changes, is_redo)
        if change.label and shown:
            for warning in ShotLabels(film.out, shown).with_undone(change.label, mark).save():
                progress.note(warning)
        else:
            in_film.store(film, table.with_undone(change.entries, mark), progress)
        return replace(change, undone=mark)


def undo_in_library(
    library: Library, folder: Path, number: int | None, is_redo: bool, progress: Progress
) -> NameChange:
    """A change that was made in one film is marked in that film's own files too."""
    with library.editing(progress) as database:
        changes = database.changes()
        listed = [each for each in changes if each.number and (number or not each.is_automatic)]
        change = _chosen(listed, number, is_redo, folder)
        if change.film_change and (film := database.film_with_key(change.film)) and film.folder:
            out = library.out(film.folder)
            undo_in_film(LoadedFilm(out), own_result(out), None, is_redo, progress, change.film_change)
        change.undone = _mark(changes, is_redo)
        database.put_changes([change])
        settle(database)
        library.commit(database)
        return with_title(database, change)


def _chosen(changes: Sequence[Undoable], number: int | None, is_redo: bool, folder: Path) -> Undoable:
    fitting = [each for each in changes if bool(each.undone) == is_redo and number in (None, each.number)]
    if not fitting:
        which = "change" if number is None else f"change {number}"
        raise Overtaken(
            f"{folder}: there is no {which} to {'redo' if is_redo else 'undo'}. --history lists the changes."
        )
    return max(fitting, key=lambda each: each.undone) if is_redo else fitting[-1]


def _mark(changes: Sequence[Undoable], is_redo: bool) -> int:
    return 0 if is_redo else 1 + max(each.undone for each in changes)
