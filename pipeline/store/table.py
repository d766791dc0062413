"""Read a table as people type it or spreadsheets save it: any common separator, a title above, blank rows."""

import csv
import io
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from pipeline.base.errors import SceneActorsError
from pipeline.store.files import read_text

_SEPARATORS = ",;\t|"
_REMARK = re.compile(r"#+ |```")  # not a bare "#": a spreadsheet's #N/A is a fault to report
_MAX_ROWS_ABOVE_HEADER = 50


@dataclass(frozen=True)
class Row:
    path: Path
    line: int
    cells: dict[str, str]

    def __getitem__(self, column: str) -> str:
        return self.cells.get(column, "")

    def error(self, message: str) -> SceneActorsError:
        return SceneActorsError(f"{self.path}, line {self.line}: {message}")


def read_table(path: Path, spellings: Mapping[str, Sequence[str]], required: Sequence[str]) -> list[Row]:
    """Rows by column. `spellings` gives each column's other headings; unknown columns are ignored."""
    column_of = {_bare(heading): column for column, others in spellings.items() for heading in (column, *others)}
    text = read_text(path)
    try:
        for separator in _SEPARATORS:
            reader = csv.reader(io.StringIO(text, newline=None), delimiter=separator, skipinitialspace=True)
            for cells in reader:
                columns = [column_of.get(_bare(cell)) for cell in cells]
                if set(required) <= set(columns):
                    return _rows(path, columns, [(reader.line_num, row) for row in reader], column_of)
                if reader.line_num > _MAX_ROWS_ABOVE_HEADER:
                    break
    except csv.Error as error:
        raise SceneActorsError(f"{path}: not a table ({error}). Save it as CSV.") from error
    raise SceneActorsError(f"{path}: no header row with {', '.join(required)}. Add one: {','.join(spellings)}")


def _bare(heading: str) -> str:
    return re.sub(r"[\W_]", "", heading.casefold())


def _rows(
    path: Path, columns: list[str | None], lines: list[tuple[int, list[str]]], column_of: dict[str, str]
) -> list[Row]:
    known = [column for column in columns if column]
    if len(set(known)) < len(known):
        raise SceneActorsError(f"{path}: two columns are both {max(known, key=known.count)}. Remove or rename one.")
    rows = []
    for line, raw in lines:
        cells = [cell.strip() for cell in raw]
        is_header_again = [column_of.get(_bare(cell)) for cell in cells] == columns
        if not any(cells) or _REMARK.match(cells[0]) or is_header_again:
            continue
        row = Row(path, line, {column: cell for column, cell in zip(columns, cells, strict=False) if column})
        if any(cells[len(columns) :]):
            raise row.error("more cells than the header has. Put quotes round a cell that holds the separator.")
        if any("\n" in cell and re.search(r"\n\s*\d", cell) for cell in row.cells.values()):
            raise row.error("a quotation mark above is never closed, and swallows these rows. Close or remove it.")
        rows.append(row)
    return rows
