"""The labels that are made in the app. shot-labels.csv is their one store, and `evaluate` and `sweep` read it as it is.

It has a row only for a shot that was reviewed, so the others are not scored. In scene-labels.csv, which is made from
it, the start of an unreviewed shot is a change of scene that counts neither way.
"""

import hashlib
import io
from bisect import bisect_left
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from pipeline.base.errors import SceneActorsError
from pipeline.files.tables import Cells, Row, edited, parse_table
from pipeline.files.typed import TypedText, read_text
from pipeline.files.writing import check_version, write_all
from pipeline.film.corrections import film_tag
from pipeline.film.folder import OutFolder
from pipeline.film.label_cells import COLUMNS, is_sheet, names_cell, names_in, time_reader
from pipeline.records.results import Result, Shot
from pipeline.text.names import name_key, tidy
from pipeline.text.numbers import readings

FORMAT_VERSION = 1
_COLUMNS = {**COLUMNS, **dict.fromkeys(("starts_scene", "for_film", "format_version"), ())}
_YES = ("yes", "y", "true", "1", "x")
_SCENES_TITLE = "# Made from shot-labels.csv; check {}\n"


@dataclass(frozen=True)
class ShotLabel:
    actors: list[str]
    optional: list[str]
    starts_scene: bool


class ShotLabels:
    """A shot's label is the row that covers its middle, so labels outlast a scan that moves the cuts."""

    def __init__(self, out: OutFolder, result: Result, text: str | None = None) -> None:
        self._out, self._result, self._path = out, result, out.shot_labels_file
        self._saved = read_text(self._path) if self._path.exists() else TypedText(",".join(_COLUMNS) + "\n")
        self._text = self._saved.text if text is None else text
        self._table = parse_table(self._path, self._text, _COLUMNS, ("start", "end", "actors"))
        if is_sheet(self._table.headers[0]):  # its empty rows would show as reviewed
            raise SceneActorsError(f"{self._path}: is an exported sheet, and the app keeps its own here. Rename it.")
        self._spellings = {name_key(member.name): member.name for member in result.cast}
        self._rows = self._rows_by_shot()

    def by_shot(self) -> dict[int, ShotLabel]:
        def names(row: Row, column: str) -> list[str]:
            written = names_in(row[column], self._spellings)
            return [self._spellings.get(name_key(name), tidy(name)) for name in written]

        def starts_scene(shot: int, row: Row) -> bool:
            return row["starts_scene"].casefold() in _YES and self._rows.get(shot - 1) is not row

        return {
            shot: ShotLabel(names(row, "actors"), names(row, "optional"), starts_scene(shot, row))
            for shot, row in self._rows.items()
        }

    def store(self, shot: Shot, label: ShotLabel | None) -> list[str]:
        """Under the lock. None makes the shot unreviewed again, and leaves its row as a comment. Returns warnings."""
        row = self._rows.get(shot.id)
        others = [each for each in self._result.shots if row and each != shot and self._rows.get(each.id) is row]
        if row and label and not others:
            text = edited(self._text, self._table, {row.line: self._cells(label)}, [])
        else:  # a row of several shots gives way to a row for each
            known = self.by_shot() if others else {}
            rows = [self._new_row(each, known[each.id]) for each in others]
            text = edited(self._text, self._table, {}, rows + ([self._new_row(shot, label)] if label else []))
            text = _commented_out(text, row) if row else text
        files = {self._path: text.encode("utf-8" if text.isascii() else "utf-8-sig")}
        scenes = self._out.scene_labels_file
        if scenes.exists() and not _is_unedited(read_text(scenes).text):
            write_all(files)
            return [f"{scenes}: was edited, so it is left alone and lacks this change. Move it away for a new one."]
        write_all({**files, scenes: ShotLabels(self._out, self._result, text)._scenes_text()})
        return []

    def _new_row(self, shot: Shot, label: ShotLabel) -> Cells:
        span = {self._heading("start"): f"{shot.start:.3f}", self._heading("end"): f"{shot.end:.3f}"}
        about = {"for_film": film_tag(self._out.film_ids()[0]), "format_version": str(FORMAT_VERSION)}
        return {**span, **self._cells(label), **about}

    def _heading(self, column: str) -> str:
        header = self._table.headers[-1]
        return header.headings[header.header.index(column)] if column in header.header else column

    def _cells(self, label: ShotLabel) -> Cells:
        optional = [name for name in label.optional if name not in label.actors]
        return {
            self._heading("actors"): _cell(label.actors, self._spellings),
            self._heading("optional"): _cell(optional, self._spellings),
            "starts_scene": "yes" if label.starts_scene else "no",
        }

    def _rows_by_shot(self) -> dict[int, Row]:
        rows, tags = self._table.rows, ["", *map(film_tag, self._out.film_ids())]
        seconds, by_shot = time_reader(rows, "start", self._result.film), dict[int, Row]()
        middles_s = [(shot.start + shot.end) / 2 for shot in self._result.shots]
        for row in rows:
            check_version(self._path, min(readings(row["format_version"]).values(), default=1), FORMAT_VERSION, "file")
            if row["for_film"].casefold() not in tags:
                raise row.error("labels another film. Move the file out of this folder.")
            first, past = (bisect_left(middles_s, seconds(row, column)) for column in ("start", "end"))
            by_shot |= {shot.id: row for shot in self._result.shots[first:past]}
        return by_shot

    def _scenes_text(self) -> str:
        known, lines = self.by_shot(), ["earliest,latest,required\n"]
        for shot in self._result.shots[1:]:
            is_said = shot.id in known and bool(self._rows[shot.id]["starts_scene"])
            if not is_said or known[shot.id].starts_scene:
                lines.append(f"{shot.start:.3f},{shot.start:.3f},{'yes' if is_said else 'no'}\n")
        return _titled("".join(lines))


def _cell(names: Sequence[str], known: Collection[str]) -> str:
    cell = names_cell(names)
    if list(map(name_key, names_in(cell, known))) != list(map(name_key, names)):
        raise SceneActorsError(f"{cell} would be read back from the labels as something else. Spell it another way.")
    return cell


def _commented_out(text: str, row: Row) -> str:
    lines = enumerate(io.StringIO(text, newline=""), 1)
    return "".join(f"# {line}" if row.line <= number <= row.last_line else line for number, line in lines)


def _titled(table: str) -> str:
    return _SCENES_TITLE.format(hashlib.sha256(table.encode()).hexdigest()[:8]) + table


def _is_unedited(text: str) -> bool:
    return text == _titled(text.partition("\n")[2])
