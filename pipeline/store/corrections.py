"""corrections.csv. Its numbers are all whole, because a spreadsheet in any locale leaves those alone."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, get_args

from pipeline.base.errors import suggestion
from pipeline.records.annotations import Action, Correction
from pipeline.store.files import check_version
from pipeline.store.table import Row, read_table
from pipeline.text.names import tidy
from pipeline.text.spreadsheet import csv_text, unguarded

FORMAT_VERSION = 1
_COLUMNS = dict.fromkeys(("time_ms", "x", "y", "action", "name", "note", "format_version"), ())
_GROUPED_THOUSANDS = re.compile(r"[1-9]\d{0,2}([.,'\s])\d{3}(\1\d{3})*(?!\1)([.,]\d*)?")


def read_corrections(path: Path) -> list[Correction]:
    return [_correction(row) for row in read_table(path, _COLUMNS, required=("time_ms", "x", "y", "action"))]


def corrections_text(corrections: Sequence[Correction]) -> str:
    """A later correction of the same spot replaces the earlier one."""
    latest: dict[tuple[int, int, int], Correction] = {}
    for correction in corrections:
        spot = (round(correction.time_s * 1000), round(correction.x_px), round(correction.y_px))
        latest.pop(spot, None)
        latest[spot] = correction
    return csv_text(list(_COLUMNS), [(*spot, c.action, c.name, c.note, FORMAT_VERSION) for spot, c in latest.items()])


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
    place = _number(row, "time_ms") / 1000, _number(row, "x"), _number(row, "y")
    return Correction(*place, action, name if action == "name" else "", unguarded(row["note"]))


def _number(row: Row, column: str) -> float:
    text = row[column]
    if grouped := _GROUPED_THOUSANDS.fullmatch(text):
        text = text.replace(grouped[1], "")
    number = re.fullmatch(r"\d+(?:[.,](\d*))?(?:[eE]\+?(\d\d?))?", text)
    if not number or int(number[2] or 0) > len(number[1] or ""):  # 1.2E+06 has lost digits
        raise row.error(f'{column} is "{row[column]}". Write a whole number.')
    return float(text.replace(",", "."))
