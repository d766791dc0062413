"""Label files: who has a visible face in each stretch of a film."""

import re
from collections.abc import Collection
from pathlib import Path

from pipeline.base.errors import SceneActorsError, suggestion
from pipeline.records.annotations import Label
from pipeline.records.results import FilmInfo
from pipeline.store.table import MORE_CELLS, Row, read_table
from pipeline.text.clock import clock, parse_seconds
from pipeline.text.names import name_key, tidy
from pipeline.text.timecode import is_timecode, timecode_to_frames

_COLUMNS = {
    "start": ("start_s", "start time", "start seconds", "in", "from", "begin"),
    "end": ("end_s", "end time", "end seconds", "out", "to", "stop"),
    "actors": ("actor", "names", "people", "cast"),
    "optional": ("optionals", "optional actors"),
}
_NOBODY = {"", "-", "\N{EN DASH}", "\N{EM DASH}", "n/a", "na", "#n/a", "none", "null", "nan"}
_EDITORS_START = "01:00:00:00"


def read_labels(path: Path, film: FilmInfo, cast: Collection[str]) -> tuple[list[Label], list[str]]:
    """Labels with names spelled as the cast spells them, and a warning for each name that it lacks."""
    rows = read_table(path, _COLUMNS, required=("start", "end", "actors"))
    if not rows:
        raise SceneActorsError(f"{path}: has no rows under its header. Add a row for each shot.")
    _check_for_split_names(rows)
    spelling = {name_key(name): name for name in cast}
    warnings = []

    def names(row: Row, column: str) -> frozenset[str]:
        written = [part for name in re.split(r"[;|\n]", row[column]) for part in _split_at_commas(name, spelling)]
        for name in written:
            if name_key(name) not in spelling and name_key(name) not in _NOBODY:
                spelling[name_key(name)] = tidy(name)
                warnings.append(f'{path}, line {row.line}: "{tidy(name)}" is not in the cast.{suggestion(name, cast)}')
        return frozenset(spelling[name_key(name)] for name in written if name_key(name) in spelling)

    origin = _timecode_origin(rows, film)
    labels = []
    for row in rows:
        start_s, end_s = (_seconds(row, column, film, origin) for column in ("start", "end"))
        if end_s <= start_s:
            raise row.error(f"it ends ({row['end']}) no later than it starts ({row['start']}). Correct the times.")
        labels.append(Label(start_s, end_s, names(row, "actors"), names(row, "optional")))
    if late := [row.line for row, label in zip(rows, labels, strict=True) if label.start_s >= film.duration]:
        warnings.append(
            f"{path}, line {late[0]}: {len(late)} rows start after the film ends at {clock(film.duration)}. "
            "Are these the right labels, and in seconds?"
        )
    return labels, warnings


def _check_for_split_names(rows: list[Row]) -> None:
    """Names with no quotes round them spill into the next column, and push its empty cell past the header.

    Rows with nothing after their names cannot have spilt, so they show how many trailing separators are usual.
    """
    after_names = rows[0].header.index("actors") + 1
    widths = [len(row.cells) for row in rows if not any(row.cells[after_names:])]
    usual = max([len(rows[0].header), *widths])
    if spilt := next((row for row in rows if len(row.cells) > usual), None):
        raise spilt.error(MORE_CELLS)


def _split_at_commas(name: str, known: Collection[str]) -> list[str]:
    return [name] if name_key(name) in known else name.split(",")


def _timecode_origin(rows: list[Row], film: FilmInfo) -> str:
    """Timecodes count from the film's own, or from an editor's one hour, when none lies before that."""
    first = min((row["start"].zfill(11).replace(";", ":") for row in rows if is_timecode(row["start"])), default="")
    if film.timecode and is_timecode(film.timecode) and first >= film.timecode.replace(";", ":"):
        return film.timecode
    if first >= _EDITORS_START and film.duration < 3600:
        return "01:00:00;00" if ";" in rows[0]["start"] else _EDITORS_START
    return "00:00:00:00"


def _seconds(row: Row, column: str, film: FilmInfo, origin: str) -> float:
    try:
        if not is_timecode(row[column]):
            return parse_seconds(row[column])
        frames = timecode_to_frames(row[column], film.exact_rate) - timecode_to_frames(origin, film.exact_rate)
        return float(frames / film.exact_rate) + (film.start if origin == film.timecode else 0)
    except ValueError as error:
        raise row.error(f'{column} is "{row[column]}": {error}.') from error
