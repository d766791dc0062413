"""Label files: who has a visible face in each stretch of a film. They are typed, or are exports that were filled in."""

import re
from collections.abc import Collection, Mapping
from pathlib import Path

from pipeline.base.errors import SceneActorsError
from pipeline.files.tables import Row, bare, read_table
from pipeline.film.label_cells import COLUMNS, Spellings, is_sheet, names_in, span_of, time_reader
from pipeline.measure import label_sheet
from pipeline.measure.eaf import is_eaf
from pipeline.measure.eaf_labels import eaf_labels
from pipeline.records.annotations import Label
from pipeline.records.results import FilmInfo
from pipeline.text.clock import clock
from pipeline.text.names import name_key

_REQUIRED = ("start", "end", "actors")
_HIDDEN = {"hidden": ("hidden actors", "hidden people", "no face")}
_FILM_TAG = re.compile(r"film-[0-9a-f]{16}")  # a typed file may have a for_film column of its own


def read_labels(
    path: Path, film: FilmInfo, cast: Collection[str], shifts_s: Mapping[str, float] | None = None
) -> tuple[list[Label], list[str]]:
    """Labels with names spelled as the cast spells them, and warnings: of other names, and of all that is left out.

    `shifts_s` has the tags that the app's labels may have, and how far a remux has moved the times of each.
    """
    spellings = Spellings(cast)
    if is_eaf(path):
        labels, warnings = eaf_labels(path, film, spellings)
        places = [str(path)] * len(labels)
    else:
        by_row, warnings = _table_labels(path, film, spellings, shifts_s or {})
        labels, places = list(by_row.values()), [f"{path}, line {row.line}" for row in by_row]
    if late := [place for place, label in zip(places, labels, strict=True) if label.start_s >= film.duration]:
        warnings.append(
            f"{late[0]}: {len(late)} rows start after the film ends at {clock(film.duration)}. "
            "Are these the right labels, and in seconds?"
        )
    return labels, spellings.warnings + warnings


def _table_labels(
    path: Path, film: FilmInfo, spellings: Spellings, shifts_s: Mapping[str, float]
) -> tuple[dict[Row, Label], list[str]]:
    rows = read_table(path, COLUMNS | _HIDDEN, _REQUIRED)
    if not rows:
        raise SceneActorsError(f"{path}: has no rows under its header. Add a row for each shot.")
    _check_for_spilt_names(rows, spellings)
    if is_sheet(rows[0]):
        return label_sheet.sheet_labels(read_table(path, COLUMNS | label_sheet.COLUMNS, _REQUIRED), film, spellings)
    if shifts_s:
        _check_origin(rows, film, shifts_s)

    def names(row: Row, column: str) -> frozenset[str]:
        return spellings.spelt(names_in(row[column], spellings), f"{path}, line {row.line}")

    seconds = time_reader(rows, "start", film, lambda row: shifts_s.get(_tag_of(row) or "", 0))
    labels = {}
    for row in rows:
        hidden = names(row, "hidden") if "hidden" in row.header else None
        labels[row] = Label(*span_of(row, seconds), names(row, "actors"), names(row, "optional"), hidden)
    return labels, _mostly_empty(rows)


def _tag_of(row: Row) -> str | None:
    cells = (cell.casefold() for heading, cell in row.own_cells().items() if bare(heading) == bare("for_film"))
    return next(filter(_FILM_TAG.fullmatch, cells), None)


def _check_origin(rows: list[Row], film: FilmInfo, tags: Collection[str]) -> None:
    if row := next((row for row in rows if _tag_of(row) not in (None, *tags)), None):
        raise row.error(
            f"these labels were made for another film than {film.path}. Give that film's OUT. If this is a copy of "
            "it with the same times, delete the for_film column."
        )


def _mostly_empty(rows: list[Row]) -> list[str]:
    """A half-filled sheet that has lost its own columns looks like this. The app's rows have `starts_scene`."""
    empty = sum(not (row["actors"] or row["optional"] or row["hidden"]) for row in rows)
    if empty < 2 or 2 * empty <= len(rows) or bare("starts_scene") in map(bare, rows[0].headings):
        return []
    return [
        f"{rows[0].path}: {empty} of {len(rows)} rows have no names, and are scored as showing nobody. "
        "Delete any that were not reviewed."
    ]


def _check_for_spilt_names(rows: list[Row], known: Collection[str]) -> None:
    """Names with no quotes round them spill into the next column, and push an empty cell past the header.

    The rows with no name in that column show how many trailing separators are only this file's habit.
    """
    header = rows[0].header
    after = header.index("actors") + 1

    def has_a_name_after(row: Row) -> bool:
        cell = "".join(row.cells[after : after + 1])
        return bool(cell) and (header[after] == "optional" or name_key(cell) in known)

    usual = max(len(header), min((len(row.cells) for row in rows if not has_a_name_after(row)), default=0))
    for row in filter(has_a_name_after, rows):
        if len(row.cells) > usual:
            raise row.error(
                f'more cells than the header has. If "{row.cells[after]}" is one of the actors, put quotes round '
                "them all. If not, remove the separator at the row's end."
            )
