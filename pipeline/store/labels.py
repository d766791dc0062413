"""Label files: who has a visible face in each stretch of a film."""

import re
from collections.abc import Collection, Iterable
from pathlib import Path

from pipeline.base.errors import SceneActorsError, suggestion
from pipeline.records.annotations import Label
from pipeline.records.results import FilmInfo
from pipeline.store.label_times import time_reader
from pipeline.store.table import Row, read_table
from pipeline.text.clock import clock
from pipeline.text.names import name_key, tidy
from pipeline.text.spreadsheet import guarded, unguarded

COLUMNS = {
    "start": ("start_s", "start time", "start seconds", "in", "from", "begin"),
    "end": ("end_s", "end time", "end seconds", "out", "to", "stop"),
    "actors": ("actor", "names", "people", "cast"),
    "optional": ("optionals", "optional actors"),
}
_NOBODY = {"", "-", "\N{EN DASH}", "\N{EM DASH}", "n/a", "na", "#n/a", "none", "null", "nan"}
_QUOTED = re.compile(r'\s*"((?:[^"]|"")*)"\s*')
_MAX_PIECES = 9  # of one name: its parts, and the separators between them


def read_labels(path: Path, film: FilmInfo, cast: Collection[str]) -> tuple[list[Label], list[str]]:
    """Labels with names spelled as the cast spells them, and a warning for each name that it lacks."""
    rows = read_table(path, COLUMNS, required=("start", "end", "actors"))
    if not rows:
        raise SceneActorsError(f"{path}: has no rows under its header. Add a row for each shot.")
    spelling = {name_key(name): name for name in cast}
    _check_for_spilt_names(rows, spelling)
    warnings = []

    def names(row: Row, column: str) -> frozenset[str]:
        written = names_in(row[column], spelling)
        for name in written:
            if name_key(name) not in spelling:
                spelling[name_key(name)] = tidy(name)
                warnings.append(f'{path}, line {row.line}: "{tidy(name)}" is not in the cast.{suggestion(name, cast)}')
        return frozenset(spelling[name_key(name)] for name in written)

    seconds = time_reader(rows, "start", film)
    labels = []
    for row in rows:
        start_s, end_s = seconds(row, "start"), seconds(row, "end")
        if end_s <= start_s:
            raise row.error(f"it ends ({row['end']}) no later than it starts ({row['start']}). Correct the times.")
        labels.append(Label(start_s, end_s, names(row, "actors"), names(row, "optional")))
    if late := [row.line for row, label in zip(rows, labels, strict=True) if label.start_s >= film.duration]:
        warnings.append(
            f"{path}, line {late[0]}: {len(late)} rows start after the film ends at {clock(film.duration)}. "
            "Are these the right labels, and in seconds?"
        )
    return labels, warnings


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


def names_in(cell: str, known: Collection[str]) -> list[str]:
    """A name that holds a separator is kept whole if it is in quotation marks, or its key is `known`."""
    pieces, names = re.split(r"([;|,\n])", unguarded(cell)), []
    while pieces:
        starts = ["".join(pieces[:length]) for length in range(min(len(pieces), _MAX_PIECES), 1, -2)]
        whole = next((each for each in starts if name_key(each) in known or _QUOTED.fullmatch(each)), pieces[0])
        quoted = _QUOTED.fullmatch(whole) if whole != pieces[0] else None
        names.append(quoted[1].replace('""', '"') if quoted else whole)
        del pieces[: 2 * len(re.findall(r"[;|,\n]", whole)) + 2]
    return [name for name in names if name_key(name) in known or name_key(name) not in _NOBODY]


def names_cell(names: Iterable[str]) -> str:
    """What `names_in` reads back, whoever is in the cast by then."""
    return guarded(
        "; ".join('"' + n.replace('"', '""') + '"' if re.search("[;|,]", n) else n for n in map(tidy, names))
    )
