"""The three edits of corrections.csv: add a change, undo one, and bring one back. Nothing here writes."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from pipeline.base.errors import SceneActorsError
from pipeline.film.corrections import CorrectionsFile, Entry, film_tag
from pipeline.film.foreign import FilmFaces
from pipeline.records.annotations import Change
from pipeline.records.results import Result
from pipeline.text.names import name_key


@dataclass(frozen=True)
class Edit:
    file: CorrectionsFile  # afterwards
    entries: Sequence[Entry]  # those that were added or marked


def change_of(entries: Sequence[Entry]) -> Change:
    first = entries[0]
    return Change(first.change, first.date, tuple(entry.correction for entry in entries), bool(first.undone))


def added(file: CorrectionsFile, entries: Sequence[Entry], faces: FilmFaces, shown: Result | None) -> Edit | None:
    """One numbered, dated change, of the rows that say something new. None if none does."""
    if not entries:
        return None
    entries = _without_repeats(file.entries_in_force(), entries, faces, shown)
    number = 1 + max((entry.change or 0 for entry in file.entries), default=0)
    film, date = film_tag(faces.out.film_ids()[0]), datetime.now().astimezone().isoformat(timespec="seconds")
    stamped = [
        replace(entry, film=film, frame_px=faces.frame_px, change=number, date=date, line=0) for entry in entries
    ]
    return Edit(file.with_entries(stamped), stamped) if stamped else None


def undone(file: CorrectionsFile, number: int | None) -> Edit:
    """The latest change that is in force, or the one with this number."""
    entries = _candidates(file, number, is_undone=False)[-1]
    mark = 1 + max(entry.undone for entry in file.entries)
    return Edit(file.with_undone(entries, mark), [replace(entry, undone=mark) for entry in entries])


def redone(file: CorrectionsFile, number: int | None) -> Edit:
    """The change that was undone last, or the one with this number. It takes its old place among the others."""
    entries = max(_candidates(file, number, is_undone=True), key=lambda change: change[0].undone)
    return Edit(file.with_undone(entries, 0), [replace(entry, undone=0) for entry in entries])


def _candidates(file: CorrectionsFile, number: int | None, is_undone: bool) -> list[list[Entry]]:
    changes = [
        each for each in file.changes() if bool(each[0].undone) == is_undone and number in (None, each[0].change)
    ]
    if not changes:
        which = "change" if number is None else f"change {number}"
        raise SceneActorsError(
            f"{file.path}: there is no {which} to {'redo' if is_undone else 'undo'}. --history lists the changes."
        )
    return changes


def _without_repeats(
    in_force: Sequence[Entry], entries: Sequence[Entry], faces: FilmFaces, shown: Result | None
) -> list[Entry]:
    """A track's rows are left out if their last word is already the last word on it, at the same spot.

    That word is said again if the library has changed it since.
    """

    def tracks(rows: Sequence[Entry]) -> list[Hashable]:
        return [at.track if at else row.correction.spot for row, at in zip(rows, faces.under(rows), strict=True)]

    def last_words(rows: Sequence[Entry], keys: Sequence[Hashable]) -> dict[Hashable, Hashable]:
        said = [(row.correction.spot, row.correction.action, row.correction.name) for row in rows]
        return dict(zip(keys, said, strict=True))

    keys = tracks(entries)
    old, new = last_words(in_force, tracks(in_force)), last_words(entries, keys)
    if shown and shown.library_people:
        names: dict[Hashable, str] = {track.id: name_key(track.actor or "") for track in shown.tracks}
        said = {key: name_key(entry.correction.name) for entry, key in zip(entries, keys, strict=True)}
        old = {key: word for key, word in old.items() if key not in names or names[key] == said.get(key)}
    return [entry for entry, key in zip(entries, keys, strict=True) if old.get(key) != new[key]]
