"""A film's changes, whether to its corrections or to its labels, as one numbered list."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from pipeline.base.errors import SceneActorsError
from pipeline.film.corrections import Entry
from pipeline.film.folder import OutFolder
from pipeline.film.labels import LabelChange, ShotLabels
from pipeline.records.annotations import Change, Correction
from pipeline.records.results import Result
from pipeline.text.clock import clock
from pipeline.text.lists import counted

_WORDS = {"unknown": "Nobody in the cast", "reject": "Not a face"}
_BODY_WORDS = {"unknown": "Somebody else", "reject": "Not a person"}
_MAX_ANSWERS_LISTED = 4


@dataclass(frozen=True)
class FilmChange:
    number: int | None
    date: str
    undone: int
    description: str
    entries: Sequence[Entry] = ()
    label: LabelChange | None = None

    @staticmethod
    def of(entries: Sequence[Entry]) -> "FilmChange":
        answers = Counter(_answer(entry.correction) for entry in entries)
        listed = [f"{answer}, {counted(count, 'track')}" for answer, count in answers.most_common(_MAX_ANSWERS_LISTED)]
        if all(entry.correction.is_about_scenes for entry in entries):
            listed = list(answers)[:_MAX_ANSWERS_LISTED]
        more = [f"{len(answers) - len(listed)} more"] if len(answers) > len(listed) else []
        first, was = entries[0], {entry.was for entry in entries}
        before = f" (was {first.was})" if first.was and len(was) == 1 else ""
        return FilmChange(first.change, first.date, first.undone, "; ".join(listed + more) + before, entries)

    @property
    def key(self) -> str:
        """By which a library knows this change again. A typed row has no number."""
        first = self.entries[0].correction if self.entries else None
        return f"{self.number or first.spot} {first.action} {first.name}" if first else f"{self.number} label"

    def as_public(self) -> Change:
        corrections = tuple(entry.correction for entry in self.entries)
        return Change(self.number, self.date, corrections, self.undone > 0, self.description)


def _answer(correction: Correction) -> str:
    if correction.is_about_scenes:
        return f"{'A' if correction.action == 'scene' else 'No'} scene starts at {clock(correction.time_s)}"
    if correction.action == "reject" and correction.whole_person:
        return "Hidden"
    return correction.name or (_BODY_WORDS if correction.is_body else _WORDS)[correction.action]


def film_changes(out: OutFolder, result: Result | None) -> list[FilmChange]:
    """Oldest first, with those that were undone. The labels' need a `result`."""
    placed, highest = [], 0
    for change in map(FilmChange.of, out.corrections_table().changes()):
        placed.append((highest := change.number or highest, change))
    if result and out.shot_labels_file.exists():
        with suppress(SceneActorsError):  # a mistake in the labels must not hold up a correction
            for label in ShotLabels(out, result).changes():
                placed.append(
                    (label.number, FilmChange(label.number, label.date, label.undone, label.description, (), label))
                )
    return [change for _, change in sorted(placed, key=lambda each: each[0])]
