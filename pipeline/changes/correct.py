"""Record the user's corrections and apply them. Nothing is decoded and no model is loaded."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from pipeline.base.errors import SceneActorsError, plain_errors, suggestion
from pipeline.base.progress import SILENT, Progress
from pipeline.changes.edits import Edit, added, change_of, redone, undone
from pipeline.changes.report import change_title
from pipeline.changes.restating import restated
from pipeline.film.corrections import CorrectionsFile, Entry
from pipeline.film.folder import OutFolder
from pipeline.film.foreign import FilmFaces, brought_in, check_own_file
from pipeline.film.numbering import Numberings
from pipeline.film.publishing import Draft, draft_of
from pipeline.film.resolving import LoadedFilm
from pipeline.film.subtitles import keeping_sidecar
from pipeline.people.home import Home, title_of
from pipeline.records.annotations import Action, Change, Correction
from pipeline.records.results import Result, Track
from pipeline.text.clock import clock
from pipeline.text.names import is_placeholder, name_key, printable, tidy
from pipeline.text.shell import command

_WAIT_FOR_LOCK_S = 10  # the app and the command line take turns
_NUMBERED = re.compile(r"(track|t|person|p|)[ :#-]*(\d{1,9})")


@dataclass(frozen=True)
class Corrected:
    before: Result | None
    after: Result
    next_step: str | None


@plain_errors()
def name(
    out: str | Path,
    who: str | int | None = None,
    new_name: str | None = None,
    *,
    reject: bool = False,
    unknown: bool = False,
    corrections: str | Path | None = None,
    same_film: bool = False,
    undo: bool = False,
    redo: bool = False,
    change: int | None = None,
    progress: Progress = SILENT,
) -> Corrected:
    """Correct one film's result. The arguments are those of `name.name`, which checks them."""
    folder = OutFolder(Path(out))
    folder.inputs()  # before the lock creates a folder that was only mistyped
    with folder.locked(_WAIT_FOR_LOCK_S):
        film = LoadedFilm(folder)
        file, faces, before = own_file(folder), FilmFaces(folder, film), _shown(folder)
        check_own_file(file, faces, before)
        entries = brought_in(CorrectionsFile.read(Path(corrections)), faces, same_film) if corrections else []
        if who is not None:
            action: Action = "reject" if reject else "unknown" if unknown else "name"
            shown = before or folder.result()  # which says what is wrong with it
            tracks = _tracks_of(shown, str(who), folder.path) + namesakes_tracks(shown, new_name or "")
            entries += map(Entry, corrections_for(folder, shown, tracks, action, new_name or ""))
        entries = restated(entries, faces) + entries
        edit = undone(file, change) if undo else redone(file, change) if redo else added(file, entries, faces, before)
        also = files_for(folder, file, edit, before, progress) if edit else {}
        numberings = Numberings.read(folder) if edit else None
        after = draft_with(film, (edit.file if edit else file).in_force(), before, numberings).write(also)
        folder.unapplied_file.unlink(missing_ok=True)
    _warn_if_sorted(edit.file if edit else file, progress)
    if edit:
        return Corrected(before, after, _next_step(folder, edit, undo, redo))
    return Corrected(before, after, "These corrections are in force already, so no row was added." if entries else None)


def finish_unapplied(folder: OutFolder, progress: Progress) -> None:
    """The app stores a correction before its result, and may have been killed in between."""
    if folder.unapplied_file.exists():
        with keeping_sidecar(folder, progress):
            name(folder.path, progress=progress)


@plain_errors()
def history(out: str | Path) -> list[Change]:
    """Every change in OUT/corrections.csv, oldest first, with those that were undone."""
    folder = OutFolder(Path(out))
    folder.inputs()  # a mistyped folder is not one with no history
    return list(map(change_of, own_file(folder).changes()))


def own_file(folder: OutFolder) -> CorrectionsFile:
    path = folder.corrections_file
    return CorrectionsFile.read(path) if path.exists() else CorrectionsFile.empty(path)


def _shown(folder: OutFolder) -> Result | None:
    with suppress(SceneActorsError):  # a missing or damaged result is about to be replaced
        return folder.result()
    return None


def files_for(
    folder: OutFolder, file: CorrectionsFile, edit: Edit, before: Result | None, progress: Progress
) -> dict[Path, str | bytes]:
    """What stores an edit. `before` is the result that `file` gave, whose numbers an undo is to bring back."""
    edit.file.check_film(folder.film_ids())  # a redo could bring another film's rows into force
    numberings = Numberings.read(folder)
    numberings = numberings.with_result(before, file.in_force()) if before else numberings
    return {file.path: edit.file.content(progress), numberings.path: numberings.text()}


def draft_with(
    film: LoadedFilm, in_force: Sequence[Correction], before: Result | None, numberings: Numberings | None
) -> Draft:
    draft = draft_of(film, in_force, before.tracks if before else [])
    if numberings and (restored := numberings.restored(draft.result, in_force)):
        is_alone = draft.result is draft.alone
        return replace(draft, alone=restored) if is_alone else draft_of(film, in_force, restored.tracks)
    return draft


def _warn_if_sorted(file: CorrectionsFile, progress: Progress) -> None:
    if late := file.overruled_by_older():
        progress.note(
            f"{file.path}, line {late[0].line}: change {late[0].change} is overruled by an older row below it. "
            "If the rows were sorted, sort them by change_number again."
        )


def _next_step(folder: OutFolder, edit: Edit, undo: bool, redo: bool) -> str:
    change = change_of(edit.entries)
    name = command("name", folder.path)
    if undo:
        return f"Undid {change_title(change)}. To bring it back: {name} --redo"
    done = f"Brought back {change_title(change)}" if redo else f"Saved as change {change.number}"
    latest = [each for each in edit.file.changes() if not each[0].undone][-1]
    if change_of(latest) == change:
        return f"{done}. To undo it: {name} --undo"
    return f"{done}. To undo it: {name} --undo --change {change.number}" if change.number else f"{done}."


def namesakes_tracks(result: Result, new_name: str) -> list[Track]:
    """An unnamed person's label, given as a name, merges the two: their tracks take it as well."""
    namesakes = {p.id for p in result.people if p.name is None and name_key(p.label) == name_key(new_name)}
    return [track for track in result.tracks if track.person in namesakes]


def corrections_for(
    folder: OutFolder, result: Result, tracks: Sequence[Track], action: Action, new_name: str
) -> list[Correction]:
    labels, new_name = result.labels(), tidy(new_name)
    if is_placeholder(new_name):
        new_name = _own_placeholder(folder, result, "Person" + new_name[len("Person") :])
    return [
        Correction(
            *track.anchor, action, new_name, f"{clock(track.anchor[0])}, was {labels.get(track.person or 0, 'unnamed')}"
        )
        for track in tracks
    ]


def _own_placeholder(folder: OutFolder, result: Result, label: str) -> str:
    """A library takes one name for one person, and another film's Person 4 is somebody else."""
    home = Home.around(folder.path.resolve().parent)
    if home is None or "(" in label or any(name_key(member.name) == name_key(label) for member in result.cast):
        return label
    return f"{label} ({printable(title_of(folder.path.resolve().relative_to(home.path).as_posix()))})"


def _tracks_of(result: Result, who: str, out: Path) -> list[Track]:
    numbered = _NUMBERED.fullmatch(name_key(who))
    person = next((person.id for person in result.people if name_key(person.label) == name_key(who)), None)
    if person is None and numbered and numbered[1].startswith("t"):
        if tracks := [track for track in result.tracks if track.id == int(numbered[2])]:
            return tracks
        raise SceneActorsError(f"{out}: has no track {numbered[2]}. The report shows each track's number.")
    person = person or (int(numbered[2]) if numbered else -1)
    if tracks := [track for track in result.tracks if track.person == person]:
        return tracks
    hint = suggestion(who, result.labels().values())
    raise SceneActorsError(f'{out}: nobody in it is "{who}".{hint} Give a number or a name from the summary.')
