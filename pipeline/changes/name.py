"""`name`: correct one film's result and tell its library, or name someone in a whole library."""

from dataclasses import dataclass
from pathlib import Path

from pipeline.base.errors import SceneActorsError, plain_errors
from pipeline.base.progress import SILENT, Progress
from pipeline.changes import correct
from pipeline.changes.report import moves_text, what_changed
from pipeline.film.folder import OutFolder
from pipeline.film.subtitles import keeping_sidecar
from pipeline.people import changing
from pipeline.people.home import Home, home_for, title_of
from pipeline.people.queries import is_id, one_person
from pipeline.people.sharing import share_with_library
from pipeline.people.updating import Library, require_results, with_library
from pipeline.records.annotations import Change
from pipeline.records.library import LibraryChange, NameChange
from pipeline.records.results import Result
from pipeline.text.lists import some
from pipeline.text.names import name_key, printable
from pipeline.text.shell import command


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

    if is_one_film(folder):
        if split is not None:
            raise SceneActorsError(
                f"{folder}: is one film's folder, and --split is for a library's. Here, give a name."
            )
        with keeping_sidecar(OutFolder(folder), progress):
            corrected = correct.name(
                folder,
                who,
                new_name,
                reject=reject,
                unknown=unknown,
                corrections=corrections,
                same_film=same_film,
                undo=undo,
                redo=redo,
                change=change,
                progress=progress,
            )
        result = share_with_library(OutFolder(folder), corrected.after, progress)
        moves = moves_text(what_changed(corrected.before, result)) if corrected.before else None
        if said := "\n".join(filter(None, (moves, corrected.next_step))):
            progress.outcome(said)
        if new_name and is_id(new_name) and Home.around(folder):
            progress.note(f'Warning: here "{new_name}" is only a name. To use an id, give the library\'s folder.')
        return result
    if corrections:
        raise SceneActorsError(
            f"{folder}: is not one film's folder. Give --from with the OUT of the film that it is for."
        )

    asked = LibraryRequest(None if who is None else str(who), new_name, reject, split, undo, redo, change)
    return _change_library(folder, asked, progress)


@dataclass(frozen=True)
class LibraryRequest:
    """The arguments of `name` for a library. A person with nothing else has their name taken away."""

    who: str | None = None
    new_name: str | None = None
    hide: bool = False
    split: str | Path | None = None
    undo: bool = False
    redo: bool = False
    change: int | None = None

    def store(self, library: Library, folder: Path) -> NameChange | None:
        """The films follow at the library's next update."""
        made = self._made(library, folder)
        library.home.save(library.changes)
        return made

    def _made(self, library: Library, folder: Path) -> NameChange | None:
        index, changes = library.index, library.changes
        if self.who is None:
            return changing.undo(changes, self.change, is_redo=self.redo) if self.undo or self.redo else None
        person = one_person(index, self.who, folder)
        if self.split is not None:
            return changing.split(library.home, index, changes, person, str(self.split))
        if self.new_name is not None:
            return changing.give_name(library, person, self.new_name, folder)
        return (changing.hide if self.hide else changing.unname)(index, changes, person)


@plain_errors()
def history(out: str | Path) -> list[Change] | list[NameChange]:
    """Every change to one film's OUT or to a library's DIR, oldest first, with those that were undone."""
    if is_one_film(Path(out)):
        return correct.history(out)
    home = home_for(Path(out))
    require_results(home, home.stamps(SILENT))
    return home.changes().changes


def is_one_film(folder: Path) -> bool:
    if not folder.exists():
        raise SceneActorsError(f"{folder}: no such folder. Give the --out folder of `process` or `batch`.")
    out = OutFolder(folder)
    return not folder.is_dir() or any(path.exists() for path in (out.film_file, *out.published_files()))


def _change_library(folder: Path, asked: LibraryRequest, progress: Progress) -> LibraryChange:
    home = home_for(folder)
    require_results(home, stamps := home.stamps(progress))
    for place in stamps:  # the later of two changes holds, so the library must have heard the earlier
        correct.finish_unapplied(home.out(place), progress)
    made: list[NameChange | None] = []

    def work(library: Library) -> list[str]:
        changed = library.update()
        if not made:  # only once, even if the index turns out to be damaged
            made.append(asked.store(library, folder))
        return list(dict.fromkeys(changed + library.update()))

    films = [printable(title_of(place)) for place in with_library(home, progress, work)]
    outcome = LibraryChange(description_of(made[0]), films)
    said = [outcome.description, f"Results changed in {some(films)}." if films else "No film's result changed."]
    if made[0]:
        flag = "--redo" if made[0].is_undone else "--undo"
        reverse = command("name", folder, flag, "--change", made[0].number)
        said.append(f"To {'bring it back' if made[0].is_undone else 'undo it'}: {reverse}")
    progress.outcome("\n".join(said))
    return outcome


def description_of(change: NameChange | None) -> str:
    if change is None:
        return "Nothing new was said."
    return f"{'Undid change' if change.is_undone else 'Change'} {change.number}: {change.description}."
