"""corrections.csv: the user's corrections and their history, in the one file that they back up.

Rows are only ever added. An undo marks its rows and leaves them in place, so the mark travels with its row when a
spreadsheet sorts or deletes others.
"""

import math
from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from pipeline.base.errors import SceneActorsError
from pipeline.base.limits import MAX_TEXT_FILE_BYTES
from pipeline.base.progress import SILENT, Progress
from pipeline.records.annotations import Correction
from pipeline.store.correction_rows import COLUMNS, FORMAT_VERSION, REQUIRED, Entry, cells_of, entry_of, is_remark
from pipeline.store.table import Row, Table, parse_table
from pipeline.store.table_edit import Cells, edited
from pipeline.store.typed import TypedText, read_text
from pipeline.text.shell import command

_EMPTY = ",".join(COLUMNS) + "\n"


def read_corrections(path: Path, film_ids: Sequence[str] | None = None) -> list[Correction]:
    """The rows in force, in order. Given the hashes of an OUT's film, it refuses another film's rows."""
    file = CorrectionsFile.read(path)
    if film_ids is not None:
        file.check_film(film_ids)
    return file.in_force()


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
    def empty(path: Path) -> "CorrectionsFile":
        return CorrectionsFile._parse(path, TypedText(""), _EMPTY)

    @staticmethod
    def _parse(path: Path, as_saved: TypedText, text: str) -> "CorrectionsFile":
        return CorrectionsFile(path, as_saved, text, *_parsed(path, text))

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

    def overruled_by_older(self) -> list[Entry]:
        """The lower row wins, so sorting the file can put an earlier answer back."""
        winners = {entry.correction.spot: entry.change or math.inf for entry in self.entries_in_force()}
        return [e for e in self.entries if not e.undone and (e.change or 0) > winners[e.correction.spot]]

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
