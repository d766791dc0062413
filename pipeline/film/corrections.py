"""corrections.csv: the user's corrections and their history, in the one file that they back up.

Rows are only ever added. An undo marks its rows and leaves them in place, so the mark travels with its row when a
spreadsheet sorts or deletes others.
The numbers are all whole, because a spreadsheet in any locale leaves those alone.
"""

import io
import math
import re
from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any, get_args

from pipeline.base.errors import SceneActorsError, suggestion
from pipeline.base.limits import MAX_TEXT_FILE_BYTES
from pipeline.base.progress import SILENT, Progress
from pipeline.files.tables import Cells, Row, Table, edited, parse_table
from pipeline.files.typed import TypedText, read_text
from pipeline.files.writing import check_version
from pipeline.film.record import TAG_PREFIX, film_tag
from pipeline.records.annotations import Action, Correction, SceneAction
from pipeline.text.names import name_key, tidy
from pipeline.text.numbers import readings
from pipeline.text.shell import command
from pipeline.text.spreadsheet import guarded, unguarded

FORMAT_VERSION = 5
REQUIRED = ("time_ms", "x", "y", "action")
# Version 1 ended at format_version. The later headings avoid "film" and "date", which users have for their own.
COLUMNS = (
    *(*REQUIRED, "name", "note", "format_version"),
    *("for_film", "frame_size", "change_number", "changed_at", "undone", "whole_person", "was_called", "no_face"),
)
_MAX_SIDE_PX = 10_000  # more than any film's, so x = 390.125 has one reading
_YES_OR_NO = {"": 0, "no": 0, "false": 0, "yes": 1, "true": 1, "x": 1}
_ACTIONS = (*get_args(Action), *get_args(SceneAction))
_EMPTY = ",".join(COLUMNS) + "\n"


@dataclass(frozen=True)
class Entry:
    """A correction, and what its row says about it. Version 1, and a row typed by hand, may say nothing."""

    correction: Correction
    film: str = ""  # see `film_tag`
    frame_px: tuple[int, int] | None = None  # of that film
    change: int | None = None
    date: str = ""
    undone: int = 0  # the latest undo has the highest number
    was: str = ""  # what the face was called when the row was written
    own_cells: Mapping[str, str] = field(default_factory=dict)
    line: int = 0

    def is_for(self, film_ids: Iterable[str]) -> bool:
        return self.film in map(film_tag, film_ids)


def is_remark(row: Row) -> bool:
    """A comment, a row that is commented out, or only the user's own cells. A spreadsheet's #N/A is none of these."""
    if row.cells[0].startswith("#") and row.header[0] == "time_ms":
        return row["action"].casefold() not in _ACTIONS or bool(re.match(r"#+\s*\d", row["time_ms"]))
    return not any(row[column] for column in (*REQUIRED, "name"))


def entry_of(row: Row) -> Entry:
    if row["format_version"]:
        check_version(row.path, _number(row, "format_version"), FORMAT_VERSION, "corrections file")
    undone = row["undone"].casefold()
    return Entry(
        _correction(row),
        film=film_tag(row["for_film"].casefold().removeprefix(TAG_PREFIX)),
        frame_px=_frame_px(row),
        change=round(_number(row, "change_number")) if row["change_number"] else None,
        date=row["changed_at"],
        undone=_YES_OR_NO[undone] if undone in _YES_OR_NO else round(_number(row, "undone")),
        was=unguarded(row["was_called"]),
        own_cells=row.own_cells(),
        line=row.line,
    )


def cells_of(entry: Entry) -> dict[str, str]:
    correction, size = entry.correction, "x".join(map(str, entry.frame_px or ()))
    said = (*correction.spot, correction.action, guarded(correction.name), guarded(correction.note), FORMAT_VERSION)
    about = (entry.film, size, entry.change, entry.date, entry.undone, correction.whole_person, guarded(entry.was))
    cells = [*map(str, said), *(str(each or "") for each in about), "yes" if correction.is_body else ""]
    return {**dict(zip(COLUMNS, cells, strict=True)), **entry.own_cells}


def _correction(row: Row) -> Correction:
    name = tidy(unguarded(row["name"]))
    action: Any = row["action"].casefold()
    if action not in _ACTIONS:
        hint = suggestion(action, _ACTIONS)
        raise row.error(f'the action is "{row["action"]}".{hint} Write name, unknown, reject, scene or no_scene.')
    if action == "name" and not name:
        raise row.error("the name is empty. Fill it in, or change the action to unknown.")
    if action in get_args(SceneAction):
        return Correction(_number(row, "time_ms") / 1000, 0, 0, action, note=unguarded(row["note"]))
    place = _number(row, "time_ms") / 1000, _number(row, "x", _MAX_SIDE_PX), _number(row, "y", _MAX_SIDE_PX)
    person = round(_number(row, "whole_person")) if row["whole_person"] else None
    if (is_body := _YES_OR_NO.get(row["no_face"].casefold())) is None:
        raise row.error(f'no_face is "{row["no_face"]}". Write yes, or leave it empty.')
    return Correction(*place, action, name if action == "name" else "", unguarded(row["note"]), person, bool(is_body))


def _frame_px(row: Row) -> tuple[int, int] | None:
    if size := re.fullmatch(r"([1-9]\d{0,4}) ?[xX\N{MULTIPLICATION SIGN}] ?([1-9]\d{0,4})", row["frame_size"]):
        return int(size[1]), int(size[2])
    if row["frame_size"]:
        raise row.error(f'frame_size is "{row["frame_size"]}". Write it as 1920x1080, or leave it empty.')
    return None


def _number(row: Row, column: str, limit: float = math.inf) -> float:
    by_mark = readings(row[column])
    values = {value for value in by_mark.values() if value < limit} or set(by_mark.values())
    if len(values) == 1:
        return values.pop()
    if not values:
        raise row.error(f'{column} is "{row[column]}". Write a whole number.')
    # We write whole numbers, so this is one with its thousands marked, unless that mark is the file's decimal one.
    as_written = by_mark["," if row.separator == ";" else "."]
    if as_written != max(values):
        raise row.error(
            f'{column} is "{row[column]}", which could be {max(values):g} or {min(values):g}. Write only digits.'
        )
    return as_written


def adding_anyway(path: Path) -> str:
    """The command that applies a refused corrections.csv, once the user has moved it out of its OUT."""
    return command("name", path.parent, "--from", "FILE", "--same-film")


@lru_cache(maxsize=2)  # one change reads the same text several times, and naming a lead adds a thousand rows
def _parsed(path: Path, text: str) -> tuple[Table, Sequence[Entry]]:
    table = parse_table(path, text, dict.fromkeys(COLUMNS, ()), REQUIRED, header_may_change=True)
    return table, [entry for row in table.rows if (entry := _entry_or_remark(row))]


@lru_cache(maxsize=2**15)  # an edit leaves the other rows as they were
def _entry_or_remark(row: Row) -> Entry | None:
    return None if is_remark(row) else entry_of(row)


@dataclass(frozen=True)
class CorrectionsFile:
    path: Path
    as_saved: TypedText
    text: str
    table: Table
    entries: Sequence[Entry]

    @staticmethod
    def read(path: Path) -> "CorrectionsFile":
        as_saved = read_text(path)
        return CorrectionsFile._parse(path, as_saved, as_saved.text)

    @staticmethod
    def of_text(path: Path, text: str = _EMPTY) -> "CorrectionsFile":
        return CorrectionsFile._parse(path, TypedText(""), text)

    @staticmethod
    def _parse(path: Path, as_saved: TypedText, text: str) -> "CorrectionsFile":
        return CorrectionsFile(path, as_saved, text, *_parsed(path, text))

    @property
    def latest_change(self) -> int:
        return max((entry.change or 0 for entry in self.entries), default=0)

    def entries_in_force(self) -> list[Entry]:
        """Neither undone, nor overruled by a later row for the same spot."""
        latest = {entry.correction.spot: entry for entry in self.entries if not entry.undone}
        return sorted(latest.values(), key=lambda entry: entry.line)

    def in_force(self) -> list[Correction]:
        return [entry.correction for entry in self.entries_in_force()]

    def changes(self) -> list[list[Entry]]:
        """The rows of each change, oldest first. Rows with no number go by runs of one answer, as a command wrote them.

        Where only some of a change's rows are marked as undone, those count as a change of their own.
        """
        by_change: dict[tuple[int, int, int], list[Entry]] = defaultdict(list)
        highest, run = 0, 0
        previous: Hashable = None
        for entry in self.entries:
            answer = (entry.change, entry.correction.action, entry.correction.name)
            highest, run, previous = max(highest, entry.change or 0), run + (answer != previous), answer
            by_change[entry.change or highest, 0 if entry.change else run, entry.undone].append(entry)
        return [by_change[key] for key in sorted(by_change)]

    def _overruled_by_older(self) -> list[Entry]:
        """The lower row wins, so sorting the file can put an earlier answer back."""
        winners = {entry.correction.spot: entry.change or math.inf for entry in self.entries_in_force()}
        return [e for e in self.entries if not e.undone and (e.change or 0) > winners[e.correction.spot]]

    def warnings(self) -> list[str]:
        """Of what may be applied otherwise than the user meant."""
        found = [
            f"{self.path.name}, line {late.line}: change {late.change} is overruled by an older row below it. "
            "If the rows were sorted, sort them by change_number again."
            for late in self._overruled_by_older()[:1]
        ]
        names = [each.name for each in self.in_force() if not each.name.isascii()]
        if names and not self.as_saved.encoding.startswith("utf"):  # nothing in a file says which code page it is in
            found.append(
                f'{self.path.name} is not UTF-8, so it was read as Windows-1252, which gives "{names[0]}". '
                "If you typed something else, save it as CSV UTF-8."
            )
        return found

    def foreign(self, film_ids: Sequence[str]) -> list[Entry]:
        """The rows that say that they are for another film."""
        return [entry for entry in self.entries if entry.film and not entry.undone and not entry.is_for(film_ids)]

    def check_film(self, film_ids: Sequence[str]) -> None:
        """For the file that lies in OUT."""
        if foreign := self.foreign(film_ids):
            raise SceneActorsError(
                f"{self.path}, line {foreign[0].line}: made for another film ({foreign[0].film}), so it would rename "
                "the wrong people. Move the file, or that film's rows, out of this folder. If that is another encode "
                f"of this film, then add it from its new place: {adding_anyway(self.path)}"
            )

    def with_entries(self, entries: Sequence[Entry]) -> "CorrectionsFile":
        return self._edited({}, list(map(cells_of, entries)))

    def with_undone(self, entries: Sequence[Entry], undone: int) -> "CorrectionsFile":
        """An `undone` of 0 takes the mark away. The version keeps out a release that would not see the mark."""
        cells = {"format_version": str(FORMAT_VERSION), "undone": str(undone or "")}
        return self._edited({entry.line: cells for entry in entries}, [])

    def without(self, entries: Sequence[Entry], name_keys: Collection[str]) -> "CorrectionsFile":
        """Only `erase` removes rows. The others no longer say that their faces had one of these names."""
        said = {e.line: (e.was or e.correction.note.partition(", was ")[2]) for e in self.entries}
        blank = {line: {"note": "", "was_called": ""} for line, was in said.items() if name_key(was) in name_keys}
        blanked, first_lines = self._edited(blank, []), {entry.line for entry in entries}
        rows = (new for old, new in zip(self.table.rows, blanked.table.rows, strict=True) if old.line in first_lines)
        gone = {line for row in rows for line in range(row.line, row.last_line + 1)}
        lines = enumerate(io.StringIO(blanked.text, newline=""), 1)
        return self._parse(self.path, self.as_saved, "".join(line for number, line in lines if number not in gone))

    def _edited(self, changed: Mapping[int, Cells], appended: Sequence[Cells]) -> "CorrectionsFile":
        new = self._parse(self.path, self.as_saved, edited(self.text, self.table, changed, appended))
        if len(new.entries) != len(self.entries) + len(appended):
            raise SceneActorsError(
                f'{self.path}: a row that starts with "# " is read as a comment. Make time_ms the first column.'
            )
        return new

    def content(self, progress: Progress = SILENT) -> bytes:
        try:
            content = self.as_saved.saved(self.text)
        except UnicodeEncodeError:
            progress.note(
                f"{self.path} is now saved as UTF-8, since {self.as_saved.encoding} cannot hold the new text."
            )
            content = self.text.encode("utf-8-sig")
        if len(content) > MAX_TEXT_FILE_BYTES:
            raise SceneActorsError(
                f"{self.path}: would pass the limit of {MAX_TEXT_FILE_BYTES // 10**6} MB. Move old rows out of it."
            )
        return content
