"""One row of corrections.csv. Its numbers are all whole, because a spreadsheet in any locale leaves those alone."""

import math
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, get_args

from pipeline.base.errors import suggestion
from pipeline.records.annotations import Action, Correction
from pipeline.store.files import check_version
from pipeline.store.table import Row
from pipeline.text.names import tidy
from pipeline.text.numbers import readings
from pipeline.text.spreadsheet import guarded, unguarded

FORMAT_VERSION = 2
REQUIRED = ("time_ms", "x", "y", "action")
# Version 1 ended at format_version. The later headings avoid "film" and "date", which users have for their own.
COLUMNS = (
    *(*REQUIRED, "name", "note", "format_version"),
    *("for_film", "frame_size", "change_number", "changed_at", "undone"),
)
_MAX_SIDE_PX = 10_000  # more than any film's, so x = 390.125 has one reading
_TAG_PREFIX, _TAG_DIGITS = "film-", 16  # with no prefix, a spreadsheet could take a hash such as 12e45 for a number
_YES_OR_NO = {"": 0, "no": 0, "false": 0, "yes": 1, "true": 1, "x": 1}


@dataclass(frozen=True)
class Entry:
    """A correction, and what its row says about it. Version 1, and a row typed by hand, may say nothing."""

    correction: Correction
    film: str = ""  # see `film_tag`
    frame_px: tuple[int, int] | None = None  # of that film
    change: int | None = None
    date: str = ""
    undone: int = 0  # the latest undo has the highest number
    own_cells: Mapping[str, str] = field(default_factory=dict)
    line: int = 0

    def is_for(self, film_ids: Iterable[str]) -> bool:
        return self.film in map(film_tag, film_ids)


def film_tag(film_id: str) -> str:
    return film_id and f"{_TAG_PREFIX}{film_id[:_TAG_DIGITS]}"


def is_remark(row: Row) -> bool:
    """A comment, a row that is commented out, or only the user's own cells. A spreadsheet's #N/A is none of these."""
    if row.cells[0].startswith("#") and row.header[0] == "time_ms":
        return row["action"].casefold() not in get_args(Action) or bool(re.match(r"#+\s*\d", row["time_ms"]))
    return not any(row[column] for column in (*REQUIRED, "name"))


def entry_of(row: Row) -> Entry:
    if row["format_version"]:
        check_version(row.path, _number(row, "format_version"), FORMAT_VERSION, "corrections file")
    undone = row["undone"].casefold()
    return Entry(
        _correction(row),
        film=film_tag(row["for_film"].casefold().removeprefix(_TAG_PREFIX)),
        frame_px=_frame_px(row),
        change=round(_number(row, "change_number")) if row["change_number"] else None,
        date=row["changed_at"],
        undone=_YES_OR_NO[undone] if undone in _YES_OR_NO else round(_number(row, "undone")),
        own_cells=row.own_cells(),
        line=row.line,
    )


def cells_of(entry: Entry) -> dict[str, str]:
    correction, size = entry.correction, "x".join(map(str, entry.frame_px or ()))
    said = (*correction.spot, correction.action, guarded(correction.name), guarded(correction.note), FORMAT_VERSION)
    about = (entry.film, size, entry.change, entry.date, entry.undone)
    cells = [*map(str, said), *(str(each or "") for each in about)]
    return {**dict(zip(COLUMNS, cells, strict=True)), **entry.own_cells}


def _correction(row: Row) -> Correction:
    name = tidy(unguarded(row["name"]))
    action: Any = row["action"].casefold()
    if action not in get_args(Action):
        hint = suggestion(action, get_args(Action))
        raise row.error(f'the action is "{row["action"]}".{hint} Write name, unknown or reject.')
    if action == "name" and not name:
        raise row.error("the name is empty. Fill it in, or change the action to unknown.")
    place = _number(row, "time_ms") / 1000, _number(row, "x", _MAX_SIDE_PX), _number(row, "y", _MAX_SIDE_PX)
    return Correction(*place, action, name if action == "name" else "", unguarded(row["note"]))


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
