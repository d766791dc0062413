"""`name`: store a change to a film or a library as the app would, and wait until every file shows it."""

import re
from contextlib import suppress
from pathlib import Path

from pipeline.base.errors import SceneActorsError, plain_errors, suggestion
from pipeline.base.progress import SILENT, Progress
from pipeline.changes import in_film, in_library
from pipeline.changes.report import moves_text, what_changed
from pipeline.changes.undoing import undo_in_film, undo_in_library
from pipeline.files.writing import InUse
from pipeline.film.folder import OutFolder, is_one_film
from pipeline.film.history import FilmChange, film_changes
from pipeline.film.publishing import applied_change, mark_unapplied, own_result, was_edited, with_library_names
from pipeline.film.resolving import LoadedFilm
from pipeline.people.library import Library, title_of
from pipeline.people.queries import is_id
from pipeline.people.updating import (
    apply_corrections,
    asking,
    current_links,
    library_of,
    take_in,
    titles,
    update,
    update_film,
)
from pipeline.records.annotations import Change
from pipeline.records.library import LibraryChange, NameChange
from pipeline.records.results import Result
from pipeline.text.names import name_key
from pipeline.text.shell import command

_WAIT_FOR_LOCK_S = 10  # the app and the command line take turns
_NUMBERED = re.compile(r"(track|t|person|p|)[ :#-]*(\d{1,9})")


@plain_errors()
def name(
    out: str | Path,
    who: str | int | None = None,
    new_name: str | None = None,
    *,
    reject: bool = False,
    unknown: bool = False,
    split: str | Path | None = None,
    corrections: str | Path | None = None,
    same_film: bool = False,
    undo: bool = False,
    redo: bool = False,
    change: int | None = None,
    progress: Progress = SILENT,
) -> Result | LibraryChange:
    """Correct one film's OUT and return its new result, or change a library's DIR and return what that did.

    In a film, `who` is a person (3, "Person 3" or their name) or one track ("track:12"), and `corrections` is a file
    of rows to add; `same_film` accepts one that was made for another encode. In a library, `who` is an id or a
    name from `people`, `reject` hides them, and `split` says which film has somebody else. `undo` takes back the
    latest change, and `redo` the latest undo, or either the `change` with that number. With none of these, what is
    stored is applied as it stands. A note to `progress` says what changed.
    """
    folder = Path(out)
    if (new_name is not None) + reject + unknown + (split is not None) != (who is not None):
        raise SceneActorsError("Give a person or track:N, and then one of: a name, --reject, --unknown, --split.")
    if new_name is not None and not name_key(new_name):
        raise SceneActorsError("The name is empty. Give a name, or --unknown to take one away.")
    if undo + redo + (who is not None or bool(corrections)) > 1:
        raise SceneActorsError("Give --undo or --redo by itself, with no person and no --from.")
    if change is not None and not (undo or redo):
        raise SceneActorsError("--change says which change to take back or bring back. Add --undo or --redo.")
    if same_film and not corrections:
        raise SceneActorsError("--same-film is for a file from elsewhere. Add --from FILE.")

    if not _is_one_film(folder):
        if corrections:
            raise SceneActorsError(
                f"{folder}: is not one film's folder. Give --from with the OUT of the film that it is for."
            )
        library, made = Library.at(folder), None
        take_in(library, progress)  # the later of two changes holds, so the library must have read the earlier
        if undo or redo:
            made = undo_in_library(library, folder, change, redo, progress)
        elif who is not None:
            action = "split" if split is not None else "hide" if reject else "unname" if unknown else "name"
            request = in_library.Request(action, str(who), str(new_name or split or ""))  # type: ignore[arg-type]
            made = in_library.change(library, folder, request, progress)
        return _written_in_library(library, folder, made, progress)
    if split is not None:
        raise SceneActorsError(f"{folder}: is one film's folder, and --split is for a library's. Here, give a name.")
    film, saved = LoadedFilm(OutFolder(folder)), None
    shown, seen_change = _as_it_stands(film, progress)
    if corrections:
        saved = in_film.bring(film, shown, Path(corrections), same_film, progress)
    if who is not None:
        shown = shown or film.out.result()  # which says what is wrong with it
        tracks, is_whole_person = tracks_meant(shown, str(who), folder)
        action = "reject" if reject else "unknown" if unknown else "name"
        answer = in_film.Answer(tracks, action, new_name or "", is_whole_person, seen_change)  # type: ignore[arg-type]
        saved = in_film.correct(film, shown, answer, progress)[0] or saved
    if undo or redo:
        saved = undo_in_film(film, shown, change, redo, progress)
    if saved is None:  # the file may have been edited, so it is applied as it stands
        with in_film.editing(film, shown):
            film.resolver.prepare()  # a result that cannot be made again must not be marked as out of date
            mark_unapplied(film.out)
    if new_name and is_id(new_name) and library_of(film.out):
        progress.note(f'Warning: here "{new_name}" is only a name. To use an id, give the library\'s folder.')
    said = _next_step(film, shown, saved, redo) if saved else None
    if saved is None and (corrections or who is not None):
        said = "These corrections are in force already, so no row was added."
    return _written_in_film(film, shown, said, progress)


@plain_errors()
def history(out: str | Path) -> list[Change] | list[NameChange]:
    """Every change to one film's OUT or to a library's DIR, oldest first, with those that were undone."""
    if _is_one_film(Path(out)):
        film, own = LoadedFilm(OutFolder(Path(out))), None
        with suppress(SceneActorsError):  # the corrections can be listed without it
            own = own_result(film.out) if film.out.shot_labels_file.exists() else None
        return [change.as_public() for change in film_changes(film.out, own)]
    with asking(Library.at(Path(out)), SILENT) as database:
        return [in_library.with_title(database, change) for change in database.changes() if change.number]


def _is_one_film(folder: Path) -> bool:
    if not folder.exists():
        raise SceneActorsError(f"{folder}: no such folder. Give the --out folder of `process` or `batch`.")
    return is_one_film(folder)


def _as_it_stands(film: LoadedFilm, progress: Progress) -> tuple[Result | None, int]:
    """The film's result, and the latest change in it. One that is missing or damaged is about to be replaced."""
    with suppress(SceneActorsError):  # storing or publishing the change will say what is wrong
        apply_corrections(film.out, progress, 0, film)
        if (library := library_of(film.out)) and not was_edited(film.out):  # an edit is to be applied and reported
            take_in(library, SILENT)
    with suppress(SceneActorsError):
        seen_change = applied_change(film.out)
        return with_library_names(own_result(film.out), current_links(film.out), film.inputs), seen_change
    return None, 0


def tracks_meant(result: Result, who: str, out: Path) -> tuple[list[int], bool]:
    """And whether they are a whole person."""
    numbered = _NUMBERED.fullmatch(name_key(who))
    person = next((person.id for person in result.people if name_key(person.label) == name_key(who)), None)
    if person is None and numbered and numbered[1].startswith("t"):
        if any(track.id == int(numbered[2]) for track in result.all_tracks()):
            return [int(numbered[2])], False
        raise SceneActorsError(f"{out}: has no track {numbered[2]}. The app shows each track's number.")
    person = person or (int(numbered[2]) if numbered else -1)
    if tracks := [track.id for track in result.tracks if track.person == person]:
        return tracks, True
    hint = suggestion(who, result.labels().values())
    raise SceneActorsError(f'{out}: nobody in it is "{who}".{hint} Give a number or a name from the summary.')


def _next_step(film: LoadedFilm, shown: Result | None, change: FilmChange, is_redo: bool) -> str:
    again = command("name", film.out.path)
    title = f"{f'change {change.number}' if change.number else 'a change with no number'}: {change.description}"
    if change.undone:
        return f"Undid {title}. To bring it back: {again} --redo"
    done = f"Brought back {title}" if is_redo else f"Saved as change {change.number}"
    if [each for each in film_changes(film.out, shown) if not each.undone][-1].key == change.key:
        return f"{done}. To undo it: {again} --undo"
    return f"{done}. To undo it: {again} --undo --change {change.number}" if change.number else f"{done}."


def _written_in_film(film: LoadedFilm, before: Result | None, said: str | None, progress: Progress) -> Result:
    try:
        apply_corrections(film.out, progress, _WAIT_FOR_LOCK_S, film)
    except InUse:
        waiting = f"{film.out.path}: is being processed, and will show your corrections when that ends."
        progress.outcome("\n".join(filter(None, (said, waiting))))
        return before or film.out.result()
    result = update_film(film.out, progress) or with_library_names(own_result(film.out), film.out.links(), film.inputs)
    # After another run, the same number may be another track.
    moves = moves_text(what_changed(before, result)) if before and film.is_current() else None
    if lines := "\n".join(filter(None, (moves, said))):
        progress.outcome(lines)
    return result


def _written_in_library(library: Library, folder: Path, made: NameChange | None, progress: Progress) -> LibraryChange:
    changed, description, undoing = update(library, progress), "Nothing new was said.", []
    if made:
        description = f"{'Undid change' if made.is_undone else 'Change'} {made.number}: {made.description}."
        reverse = command("name", folder, "--redo" if made.is_undone else "--undo", "--change", made.number)
        undoing = [f"To {'bring it back' if made.is_undone else 'undo it'}: {reverse}"]
    written = f"Results changed in {titles(changed)}." if changed else "No film's result changed."
    progress.outcome("\n".join([description, written, *undoing]))
    return LibraryChange(description, list(map(title_of, changed)))
