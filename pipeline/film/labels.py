"""The labels that are made in the app. shot-labels.csv is their one store, and `evaluate` and `sweep` read it as it is.

It has a row only for a shot that was reviewed, so the others are not scored. As in corrections.csv, a change adds a
row and an undo marks it. Rows that are not in force are comments, so that any reader of labels passes over them.

scene-labels.csv is made from it. There, the start of an unreviewed shot is a change of scene that counts neither way.
"""

import hashlib
import io
import re
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

from pipeline.base.errors import SceneActorsError, plain_errors
from pipeline.base.progress import Progress
from pipeline.files.tables import Cells, Row, edited, parse_table
from pipeline.files.typed import read_text
from pipeline.files.writing import DamagedFile, check_version, write_all
from pipeline.film.folder import OutFolder
from pipeline.film.label_cells import COLUMNS, is_sheet, names_cell, names_in, time_reader
from pipeline.film.record import film_tag
from pipeline.records.results import Result, Shot
from pipeline.text.names import is_placeholder, name_key, tidy
from pipeline.text.numbers import readings

FORMAT_VERSION = 2
_OWN_COLUMNS = ("starts_scene", "for_film", "format_version", "change_number", "changed_at", "undone")
_COLUMNS = {**COLUMNS, **dict.fromkeys(_OWN_COLUMNS, ())}
_YES, _UNREVIEWED = ("yes", "y", "true", "1", "x"), "unreviewed"
_COMMENT = "# "
_ROW_OF_HISTORY = re.compile(r'"?# .*film-[0-9a-f]{16}\W+2\W+\d')  # its for_film, format_version and change_number
_SCENES_TITLE = "# Made from shot-labels.csv; check {}\n"


@dataclass(frozen=True)
class ShotLabel:
    actors: list[str]
    optional: list[str]
    starts_scene: bool


@dataclass(frozen=True)
class LabelChange:
    number: int
    date: str
    undone: int
    description: str
    row: Row


class ShotLabels:
    """A shot's label is the row that covers its middle, so labels outlast a scan that moves the cuts.

    The methods that change anything return new labels, for `save`.
    """

    def __init__(self, out: OutFolder, result: Result, text: str | None = None) -> None:
        self._out, self._result, self._path = out, result, out.shot_labels_file
        if text is None:
            text = read_text(self._path).text if self._path.exists() else ",".join(_COLUMNS) + "\n"
        self._text, lines = text, io.StringIO(text, newline="").readlines()
        self._comments = {number for number, line in enumerate(lines, 1) if _ROW_OF_HISTORY.match(line)}
        self._uncommented = "".join(
            line.replace(_COMMENT, "", 1) if number in self._comments else line for number, line in enumerate(lines, 1)
        )
        self._table = parse_table(self._path, self._uncommented, _COLUMNS, ("start", "end", "actors"))
        if is_sheet(self._table.headers[0]):  # its empty rows would show as reviewed
            raise SceneActorsError(f"{self._path}: is an exported sheet, and the app keeps its own here. Rename it.")
        self._spellings = {name_key(member.name): member.name for member in result.cast}
        self._shots = self._shots_by_row()
        self._rows = {
            shot.id: row for row, own in self._shots.items() if row.line not in self._comments for shot in own
        }

    def by_shot(self) -> dict[int, ShotLabel]:
        def starts_scene(shot: int, row: Row) -> bool:
            return row["starts_scene"].casefold() in _YES and self._rows.get(shot - 1) is not row

        return {
            shot: ShotLabel(self._names(row, "actors"), self._names(row, "optional"), starts_scene(shot, row))
            for shot, row in sorted(self._rows.items())
        }

    def changes(self) -> list[LabelChange]:
        def described(row: Row) -> str:
            names = "; ".join(self._names(row, "actors")) or "nobody"
            where = f"shot {self._shots[row][0].id}" if self._shots[row] else row["start"]
            return f"Label for {where}: {_UNREVIEWED if row['starts_scene'] == _UNREVIEWED else names}"

        numbered = (row for row in self._table.rows if _whole(row, "change_number"))
        return [
            LabelChange(_whole(row, "change_number"), row["changed_at"], _whole(row, "undone"), described(row), row)
            for row in numbered
        ]

    def with_label(self, shot: Shot, label: ShotLabel | None, number: int, date: str) -> "ShotLabels":
        """None makes the shot unreviewed again."""
        row, shots, rows = self._rows.get(shot.id), [shot], []
        if row and not (row["change_number"] and self._shots[row] == shots):
            # A typed row, or one of several shots, gives way to a row for each. An undo goes back to those.
            shots, known = [each for each in self._shots[row] if self._rows[each.id] is row], self.by_shot()
            rows = [self._new_row(each, known[each.id], 0, "") for each in shots]
        return self._edited({}, [*rows, self._new_row(shot, label, number, date)])._with_latest_in_force(shots)

    def with_undone(self, change: LabelChange, undone: int) -> "ShotLabels":
        marked = self._edited({change.row.line: {"undone": str(undone or "")}}, [])
        return marked._with_latest_in_force(self._shots[change.row])

    def renamed(self, new_names: Mapping[str, str]) -> "ShotLabels":
        """By name key. An empty new name takes the person out."""
        changed: dict[int, dict[str, str]] = defaultdict(dict)
        for row in self._table.rows:
            for column in ("actors", "optional"):
                old = names_in(row[column], {*self._spellings, *new_names})
                if (new := [new_names.get(name_key(name), name) for name in old]) != old:
                    changed[row.line][row.headings[row.header.index(column)]] = names_cell(filter(None, new))
        return self._edited(changed, []) if changed else self

    def names_used(self, known: Collection[str]) -> set[str]:
        cells = (row[column] for row in self._rows.values() for column in ("actors", "optional"))
        return {name_key(name) for cell in cells for name in names_in(cell, {*self._spellings, *known})}

    def without_history(self) -> bytes:
        """The file with only the rows in force, for programs that know no comments."""
        lines = enumerate(io.StringIO(self._text, newline=""), 1)
        return _encoded("".join(line for number, line in lines if number not in self._comments))

    def save(self) -> list[str]:
        """Under the edit lock. Returns warnings."""
        files = {self._path: _encoded(self._text)}
        if self._path.exists() and read_text(self._path).text == self._text:
            files.clear()
        scenes, text = self._out.scene_labels_file, self._scenes_text()
        earlier = read_text(scenes).text if scenes.exists() else None
        if earlier is not None and earlier != _titled(earlier.partition("\n")[2]):
            write_all(files)
            return [f"{scenes}: was edited, so it is left alone and lacks this change. Move it away for a new one."]
        write_all(files if earlier == text else {scenes: text, **files})
        return []

    def _edited(self, changed: Mapping[int, Cells], appended: Sequence[Cells]) -> "ShotLabels":
        return self._commented(edited(self._uncommented, self._table, changed, appended), self._comments)

    def _with_latest_in_force(self, shots: Iterable[Shot]) -> "ShotLabels":
        """For each of these shots, the last row that is not undone counts, and the others become comments."""
        comments = set(self._comments)
        for shot in shots:
            rows = [row for row, own in self._shots.items() if shot in own]
            comments |= {line for row in rows for line in range(row.line, row.last_line + 1)}
            for row in [row for row in rows if not _whole(row, "undone")][-1:]:
                if row["starts_scene"] != _UNREVIEWED:
                    comments -= set(range(row.line, row.last_line + 1))
        return self._commented(self._uncommented, comments)

    def _commented(self, text: str, comments: Collection[int]) -> "ShotLabels":
        lines = enumerate(io.StringIO(text, newline=""), 1)
        return ShotLabels(self._out, self._result, "".join(_COMMENT * (n in comments) + line for n, line in lines))

    def _names(self, row: Row, column: str) -> list[str]:
        return [self._spellings.get(name_key(name), tidy(name)) for name in names_in(row[column], self._spellings)]

    def _new_row(self, shot: Shot, label: ShotLabel | None, number: int, date: str) -> Cells:
        cells = {"start": f"{shot.start:.3f}", "end": f"{shot.end:.3f}", "starts_scene": _UNREVIEWED}
        if label:
            cells["actors"] = _cell(label.actors, self._spellings)
            cells["optional"] = _cell([name for name in label.optional if name not in label.actors], self._spellings)
            cells["starts_scene"] = "yes" if label.starts_scene else "no"
        cells |= {"for_film": film_tag(self._out.film_ids()[0]), "format_version": str(FORMAT_VERSION)}
        cells |= {"change_number": str(number), "changed_at": date}
        headings = dict(zip(self._table.headers[-1].header, self._table.headers[-1].headings, strict=True))
        return {headings.get(column, column): cell for column, cell in cells.items()}

    def _shots_by_row(self) -> dict[Row, list[Shot]]:
        rows, shifts_s, by_row = self._table.rows, {"": 0.0, **self._out.clock_shifts_s()}, {}
        seconds = time_reader(rows, "start", self._result.film, lambda row: shifts_s[row["for_film"].casefold()])
        middles_s = [(shot.start + shot.end) / 2 for shot in self._result.shots]
        for row in rows:
            check_version(self._path, _whole(row, "format_version"), FORMAT_VERSION, "file")
            if row["for_film"].casefold() not in shifts_s:
                raise row.error("labels another film. Move the file out of this folder.")
            first, past = (bisect_left(middles_s, seconds(row, column)) for column in ("start", "end"))
            by_row[row] = self._result.shots[first:past]
        return by_row

    def _scenes_text(self) -> str:
        known, lines = self.by_shot(), ["earliest,latest,required\n"]
        for shot in self._result.shots[1:]:
            is_said = shot.id in known and bool(self._rows[shot.id]["starts_scene"])
            if not is_said or known[shot.id].starts_scene:
                lines.append(f"{shot.start:.3f},{shot.start:.3f},{'yes' if is_said else 'no'}\n")
        return _titled("".join(lines))


def follow_result(out: OutFolder, result: Result, progress: Progress, *, may_rename: bool) -> None:
    """Under the edit lock, before `result` is published: the labels take its names, and the scene labels its clock.

    Only the user's own changes `may_rename`. A new run's names are what the labels are there to judge.
    """
    if not out.shot_labels_file.exists():
        return
    try:
        with plain_errors():
            labels, new_names = ShotLabels(out, result), {}
            with suppress(DamagedFile):
                new_names = _new_names(out.result(), result) if may_rename else {}
            used = labels.names_used(new_names)
            # Labels that have both names hold them to be two people, whatever the result now says.
            free = {old: new for old, new in new_names.items() if name_key(new) not in used - new_names.keys()}
            labels.renamed(free).save()
    except SceneActorsError as error:
        progress.note(f"Warning: the labels do not follow this result. {error}")


def _new_names(before: Result, after: Result) -> dict[str, str]:
    """By the key of each name that has been taken from all its tracks: the name that most of them have now."""
    now, votes = {track.id: track.actor for track in after.tracks}, defaultdict[str, Counter[str | None]](Counter)
    for track in before.tracks:
        if track.actor:
            votes[track.actor][now.get(track.id)] += 1
    winners = {old: names.most_common(1)[0][0] for old, names in votes.items() if old not in names}
    return {name_key(old): new for old, new in winners.items() if new and not is_placeholder(new)}


def _encoded(text: str) -> bytes:
    return text.encode("utf-8" if text.isascii() else "utf-8-sig")


def _whole(row: Row, column: str) -> int:
    return round(min(readings(row[column]).values(), default=0))


def _cell(names: Sequence[str], known: Collection[str]) -> str:
    cell = names_cell(names)
    if list(map(name_key, names_in(cell, known))) != list(map(name_key, names)):
        raise SceneActorsError(f"{cell} would be read back from the labels as something else. Spell it another way.")
    return cell


def _titled(table: str) -> str:
    return _SCENES_TITLE.format(hashlib.sha256(table.encode()).hexdigest()[:8]) + table
