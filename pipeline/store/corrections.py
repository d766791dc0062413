"""corrections.csv. Its numbers are all whole, because a spreadsheet in any locale leaves those alone."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any, get_args

from pipeline.base.errors import suggestion
from pipeline.records.annotations import Action, Correction
from pipeline.store.files import check_version
from pipeline.store.table import Row, read_table
from pipeline.text.names import tidy
from pipeline.text.numbers import readings
from pipeline.text.spreadsheet import csv_text, unguarded

FORMAT_VERSION = 1
_COLUMNS = ("time_ms", "x", "y", "action", "name", "note", "format_version")
_MAX_SIDE_PX = 10_000  # more than any film's, so x = 390.125 has one reading


def read_corrections(path: Path) -> list[Correction]:
    rows = read_table(path, dict.fromkeys(_COLUMNS, ()), required=("time_ms", "x", "y", "action"))
    return [_correction(row) for row in rows]


def corrections_text(corrections: Sequence[Correction]) -> str:
    """A later correction of the same spot replaces the earlier one."""
    latest: dict[tuple[int, int, int], Correction] = {}
    for correction in corrections:
        spot = (round(correction.time_s * 1000), round(correction.x_px), round(correction.y_px))
        latest.pop(spot, None)
        latest[spot] = correction
    rows = [
        {
            "time_ms": time_ms,
            "x": x,
            "y": y,
            "action": c.action,
            "name": c.name,
            "note": c.note,
            "format_version": FORMAT_VERSION,
        }
        for (time_ms, x, y), c in latest.items()
    ]
    return csv_text(_COLUMNS, rows)


def _correction(row: Row) -> Correction:
    if row["format_version"]:
        check_version(row.path, _number(row, "format_version"), FORMAT_VERSION, "corrections file")
    name = tidy(unguarded(row["name"]))
    action: Any = row["action"].casefold()
    if action not in get_args(Action):
        hint = suggestion(action, get_args(Action))
        raise row.error(f'the action is "{row["action"]}".{hint} Write name, unknown or reject.')
    if action == "name" and not name:
        raise row.error("the name is empty. Fill it in, or change the action to unknown.")
    place = _number(row, "time_ms") / 1000, _number(row, "x", _MAX_SIDE_PX), _number(row, "y", _MAX_SIDE_PX)
    return Correction(*place, action, name if action == "name" else "", unguarded(row["note"]))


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
