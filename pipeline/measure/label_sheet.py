"""A sheet with a row for each shot, which `export --format labels` writes and somebody fills in.

The product's answer has a column of its own, and `actors` is left empty, so that nothing counts until it is typed.
Unlike a row of a typed label file, which says that nobody is there, an empty row here has not been looked at.
"""

import re
from collections.abc import Iterable, Sequence

from pipeline.files.tables import Row, bare
from pipeline.files.writing import check_version
from pipeline.film.label_cells import MISSING, SHEET_COLUMNS, Spellings, names_cell, names_in, span_of, time_reader
from pipeline.film.record import film_tag
from pipeline.measure.review_marks import fingerprint, is_for_another, left_out, read_mark
from pipeline.records.annotations import Label
from pipeline.records.results import FilmInfo, Result
from pipeline.text.clock import clock
from pipeline.text.names import name_key
from pipeline.text.numbers import readings
from pipeline.text.spreadsheet import csv_line, for_excel

FORMAT_VERSION = 1
HOW_TO_MARK = "Under actors, type the names of those whose face shows, ok if the suggestion is right, or nobody."
HEADER = (
    *("shot", "start", "end", "player_time", "suggested_actors", "actors", "optional", "notes"),
    *("for_film", "format_version", "as_exported", "how_to_fill_in"),
)
COLUMNS = dict.fromkeys(("for_film", "format_version", *SHEET_COLUMNS), ())
_UNTYPED = {bare(heading) for heading in HEADER if heading != "notes"}
_AS_EXPORTED = re.compile(r"ms(\d{1,12})-(\d{1,12})-([0-9a-f]{8})", re.IGNORECASE)
_WHOLE_NUMBER = re.compile(r"\d{1,12}([.,'\s]\d{3}){0,3}")


def as_exported(start_s: float, end_s: float, suggested: Iterable[str]) -> str:
    """A row's times and names, in a form that no spreadsheet takes for a number or a date."""
    return f"ms{round(1000 * start_s)}-{round(1000 * end_s)}-{fingerprint(map(name_key, suggested))}"


def sheet_labels(rows: Sequence[Row], film: FilmInfo, spellings: Spellings) -> tuple[dict[Row, Label], list[str]]:
    """The reviewed rows, and a warning of the rest."""
    on_clock = time_reader(rows, "start", film)

    def seconds(row: Row, column: str) -> float:
        restored_s = _restored_s(row, column)
        return on_clock(row, column) if restored_s is None else restored_s

    labels, worked_on = {}, []
    for row in rows:
        _check_columns(row)
        _check_origin(row, film)
        if people := _people(row, spellings):
            labels[row] = Label(*span_of(row, seconds), *people)
            if labels[row].end_s > film.duration + 1:
                raise row.error(f"it ends at {row['end']}, and the film at {film.duration:g}. Write times in seconds.")
        elif _is_worked_on(row, spellings):
            worked_on.append(f"line {row.line}")
    return labels, left_out(rows[0].path, len(labels), len(rows), worked_on, HOW_TO_MARK)


def _check_columns(row: Row) -> None:
    """A mark in a row whose cells have run together or shifted would be passed over."""
    is_in_place = "as_exported" not in row.header or _AS_EXPORTED.fullmatch(row["as_exported"])
    if not is_in_place and any(map(_AS_EXPORTED.search, row.cells)):
        raise row.error(
            "its cells are not under their headings. If the spreadsheet shows whole rows in one column, import the "
            "file with the comma as its separator. Put quotes round a cell that holds the separator."
        )


def _check_origin(row: Row, film: FilmInfo) -> None:
    check_version(row.path, min(readings(row["format_version"]).values(), default=1), FORMAT_VERSION, "sheet")
    if is_for_another(row["for_film"], film):
        raise row.error(
            f"this sheet was exported for another film than {film.path}. Give that film's OUT. If this is a copy of "
            "it with the same times, delete the for_film column."
        )


def _people(row: Row, spellings: Spellings) -> tuple[frozenset[str], frozenset[str]] | None:
    """The actors and the optional people, or None if the row is unreviewed."""
    mark, optional = read_mark(row["actors"], spellings), names_in(row["optional"], spellings)
    if mark.is_undecided or not (mark.is_review or optional):
        return None
    if mark.accepts and "suggested_actors" not in row.header:
        raise row.error(f'actors is "{row["actors"]}", but the suggested_actors column has gone. Type the names.')
    where = f"{row.path}, line {row.line}"
    accepted = spellings.spelt(_suggested(row, spellings) if mark.accepts and not mark.says_nobody else (), where)
    either_way = spellings.spelt(optional, where)
    return spellings.spelt(mark.names, where) | (accepted - either_way), either_way


def _suggested(row: Row, spellings: Spellings) -> list[str]:
    return names_in(row["suggested_actors"], spellings)


def _is_worked_on(row: Row, spellings: Spellings) -> bool:
    own = (cell for heading, cell in row.own_cells().items() if bare(heading) not in _UNTYPED)
    if any(name_key(cell) not in MISSING for cell in (row["actors"], row["optional"], *own)):
        return True
    was = _AS_EXPORTED.fullmatch(row["as_exported"])
    now = fingerprint(map(name_key, _suggested(row, spellings)))
    return bool(was and "suggested_actors" in row.header and was[3].casefold() != now)


def _restored_s(row: Row, column: str) -> float | None:
    """Where the point marks thousands, a spreadsheet reads 1234.567 as 1234567, and may save it as 1.234.567."""
    if (was := _AS_EXPORTED.fullmatch(row["as_exported"])) and _WHOLE_NUMBER.fullmatch(row[column]):
        exported_ms = int(was[1 if column == "start" else 2])
        if int(re.sub(r"\D", "", row[column])) == exported_ms:
            return exported_ms / 1000
    return None


def sheet(result: Result) -> str:
    rows = [
        {
            "shot": str(shot.id),
            "start": f"{shot.start:.3f}",
            "end": f"{shot.end:.3f}",
            "player_time": f"at {clock(shot.start)}",  # bare, it would become a time of day
            "suggested_actors": names_cell(shot.actors),
            "for_film": film_tag(result.film.sha256),
            "format_version": str(FORMAT_VERSION),
            "as_exported": as_exported(shot.start, shot.end, shot.actors),
            "how_to_fill_in": HOW_TO_MARK if shot is result.shots[0] else "",
        }
        for shot in result.shots
    ]
    lines = [HEADER, *([row.get(column, "") for column in HEADER] for row in rows)]
    return for_excel("".join(csv_line(cells) + "\n" for cells in lines))
