"""A film's correction in two steps, for the app: store it now, and bring the result up to date afterwards.

On a feature film the second step takes seconds, and holds no lock until it writes, so that answers can be given faster
than results are made. OUT/.unapplied marks a result that is behind, in case the program is killed in between.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal

from pipeline.base.errors import SceneActorsError
from pipeline.base.progress import Progress
from pipeline.changes.correct import corrections_for, draft_with, files_for, namesakes_tracks, own_file
from pipeline.changes.edits import Edit, added, change_of, redone, undone
from pipeline.changes.restating import restated
from pipeline.files.writing import write_all
from pipeline.film.corrections import CorrectionsFile, Entry
from pipeline.film.folder import OutFolder
from pipeline.film.foreign import FilmFaces, check_own_file
from pipeline.film.numbering import Numberings
from pipeline.film.resolving import LoadedFilm
from pipeline.film.subtitles import keeping_sidecar
from pipeline.people.home import stamp_of
from pipeline.records.annotations import Action, Change, Correction
from pipeline.records.results import Result, Track
from pipeline.text.names import name_key, placeholder_number

WAIT_FOR_LOCK_S = 120  # a very large library holds a film's lock while it compares someone new


@dataclass(frozen=True)
class Answer:
    """What the user said of some tracks, on a page that showed the changes up to `seen_change`."""

    tracks: Collection[int]
    action: Action | Literal["split"]  # which makes them a new person
    name: str
    is_whole_person: bool
    seen_change: int


@dataclass(frozen=True)
class Stored:
    change: Change | None  # None if the corrections said so already
    tracks: list[int]
    spared: int = 0  # tracks of the person that have been given another answer since the page showed them


def applied_change(out: OutFolder) -> int:
    """The number of the latest change that the result shows."""
    with suppress(OSError, ValueError):
        return int(out.unapplied_file.read_text())
    return _latest(own_file(out))


def store_answer(film: LoadedFilm, shown: Result, answer: Answer, progress: Progress) -> Stored:
    wanted = set(answer.tracks)
    tracks, faces = [track for track in shown.tracks if track.id in wanted], FilmFaces(film.out, film)
    kept: list[Track] = []

    def edit(file: CorrectionsFile) -> Edit | None:
        later = _said_since(file, faces, answer.seen_change)
        kept.extend(_still_theirs(tracks, later) if answer.is_whole_person else tracks)
        if not kept:
            raise SceneActorsError("These faces are no longer in the result. If they were rejected, undo that first.")
        action: Action = "name" if answer.action == "split" else answer.action
        name = _unused_label(shown, file) if answer.action == "split" else answer.name
        merged = [track for track in namesakes_tracks(shown, name) if track.id not in later]
        entries = list(map(Entry, corrections_for(film.out, shown, kept + merged, action, name)))
        return added(file, restated(entries, faces) + entries, faces, shown)

    return Stored(_store(film, shown, edit, progress), [track.id for track in kept], len(wanted) - len(kept))


def store_undo(film: LoadedFilm, shown: Result, number: int | None, is_redo: bool, progress: Progress) -> Stored:
    return Stored(_store(film, shown, lambda file: (redone if is_redo else undone)(file, number), progress), [])


def catch_up(
    film: LoadedFilm, shown: Result, shown_stamp: str, on_drafted: Callable[[Result, int], None], progress: Progress
) -> tuple[Result, str] | None:
    """The new result and its stamp. None if something else wrote first, which makes `shown` out of date.

    `on_drafted` is given the result before it is written, with the number of the latest change in it.
    """
    out, file = film.out, own_file(film.out)
    file.check_film(out.film_ids())
    draft = draft_with(film, file.in_force(), shown, Numberings.read(out))
    if stamp_of(out.path) != shown_stamp:
        return None
    on_drafted(draft.result, _latest(file))
    with keeping_sidecar(out, progress), out.locked(WAIT_FOR_LOCK_S):
        if stamp_of(out.path) != shown_stamp or not film.is_current():
            return None
        if own_file(out).text == file.text:
            draft.write({})
            out.unapplied_file.unlink(missing_ok=True)
        else:  # more was said meanwhile
            numberings = Numberings.read(out).with_result(draft.result, file.in_force())
            draft.write({numberings.path: numberings.text(), out.unapplied_file: str(_latest(file))})
        return draft.result, stamp_of(out.path)


def _store(
    film: LoadedFilm, shown: Result, make: Callable[[CorrectionsFile], Edit | None], progress: Progress
) -> Change | None:
    out = film.out
    with out.locked(WAIT_FOR_LOCK_S):
        if not film.is_current():
            raise SceneActorsError(f"{out.path}: the film has just been processed again. Look, and answer again.")
        file, is_behind = own_file(out), out.unapplied_file.exists()
        check_own_file(file, FilmFaces(out, film), shown)
        if (edit := make(file)) is None:
            return None
        mark = {} if is_behind else {out.unapplied_file: str(_latest(file))}
        write_all(
            {**files_for(out, file, edit, None if is_behind else shown, progress), **mark}
        )  # the mark lands first
        return change_of(edit.entries)


def _said_since(file: CorrectionsFile, faces: FilmFaces, seen_change: int) -> dict[int, Correction]:
    """By track. A rejection counts whenever it was made, since a redo brings one back under its old number."""
    later = [e for e in file.entries_in_force() if (e.change or 0) > seen_change or e.correction.action == "reject"]
    return {at.track: entry.correction for entry, at in zip(later, faces.under(later), strict=True) if at}


def _unused_label(shown: Result, file: CorrectionsFile) -> str:
    given = (placeholder_number(entry.correction.name) or 0 for entry in file.entries_in_force())
    return f"Person {1 + max([0, *given, *shown.labels()])}"


def _still_theirs(tracks: Sequence[Track], said: Mapping[int, Correction]) -> list[Track]:
    """A page may still list, under a person, tracks that were just taken from them. Those keep their own answer.

    If all have been answered since, the person was named as a whole, and is now being renamed.
    """
    by_answer: dict[Hashable, list[Track]] = defaultdict(list)
    for track in tracks:
        if (word := said.get(track.id)) is None or word.action != "reject":
            by_answer[word and name_key(word.name)].append(track)
    return by_answer.get(None) or max(by_answer.values(), key=len, default=[])


def _latest(file: CorrectionsFile) -> int:
    return max((entry.change or 0 for entry in file.entries), default=0)
