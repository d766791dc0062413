"""Read a table as people type it or spreadsheets save it: any common separator, a title above, blank rows.

The table belongs to the user, so an edit leaves every character outside the changed cells as it was.
"""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import islice
from operator import itemgetter
from pathlib import Path
from statistics import mode

from pipeline.base.errors import SceneActorsError
from pipeline.files.typed import open_text
from pipeline.text.spreadsheet import csv_line, quoted

_SEPARATOR_AND_CELL = re.compile(r"(^|[,;|\t])[ \t]*([^,;|\t\n]*)")
_REMARK = re.compile(r"#+ |```")  # not a bare "#": a spreadsheet's #N/A is a fault to report
_MAX_ROWS_ABOVE_HEADER = 50
_OPEN_QUOTE = "a quotation mark here is never closed, and swallows what follows. Close or remove it."
Cells = Mapping[str, str]  # by heading


@dataclass(frozen=True)
class Row:
    path: Path
    line: int
    last_line: int  # a quoted cell can hold line breaks
    separator: str
    # Every row shares these two, so hashing them would cost rows times columns.
    header: tuple[str | None, ...] = field(hash=False)  # None for a heading that is not ours
    headings: tuple[str, ...] = field(hash=False)  # as they were typed
    cells: tuple[str, ...]

    def __getitem__(self, column: str) -> str:
        return next((cell for name, cell in zip(self.header, self.cells, strict=False) if name == column), "")

    def own_cells(self) -> dict[str, str]:
        """What the user put under headings of their own."""
        cells = zip(self.header, self.headings, self.cells, strict=False)
        return {heading: cell for column, heading, cell in cells if heading and cell and not column}

    def error(self, message: str) -> SceneActorsError:
        return SceneActorsError(f"{self.path}, line {self.line}: {message}")


@dataclass(frozen=True)
class Table:
    headers: Sequence[Row]  # several, where files were joined
    rows: Sequence[Row]


def read_table(path: Path, spellings: Mapping[str, Sequence[str]], required: Sequence[str]) -> list[Row]:
    """Rows by column. `spellings` gives each column's other headings; unknown columns are ignored."""
    return list(parse_table(path, open_text(path).read(), spellings, required).rows)


def parse_table(
    path: Path,
    text: str,
    spellings: Mapping[str, Sequence[str]],
    required: Sequence[str],
    *,
    header_may_change: bool = False,
) -> Table:
    """With `header_may_change`, the rows below a further header follow that one."""
    column_of = {bare(heading): column for column, others in spellings.items() for heading in (column, *others)}
    lines = io.StringIO(text, newline=None).readlines()
    separator = _separator(lines, {heading: column for heading, column in column_of.items() if column in required})
    headers: list[Row] = []
    rows: list[Row] = []
    for count, (line, last_line, raw) in enumerate(_records(path, lines, separator) if separator else ()):
        cells = tuple(cell.strip() for cell in raw)
        columns = tuple(column_of.get(bare(cell)) for cell in cells)
        if set(required) <= set(columns) and (not headers or header_may_change or columns == headers[0].header):
            headers.append(Row(path, line, last_line, separator, columns, cells, cells))
            _check_header(headers[-1])
        elif not headers and count >= _MAX_ROWS_ABOVE_HEADER:
            break
        elif headers and any(cells) and not _REMARK.match(cells[0]):
            rows.append(replace(headers[-1], line=line, last_line=last_line, cells=cells))
            _check(rows[-1], raw)
    if not headers:
        raise SceneActorsError(
            f"{path}: no header row with {', '.join(required)}. Save it as CSV, with this one: {','.join(spellings)}"
        )
    return Table(headers, rows)


def has_header(path: Path, headings: Sequence[str]) -> bool:
    """Whether one of the first lines has all these, however they are separated."""
    lines = islice(open_text(path), 1 + _MAX_ROWS_ABOVE_HEADER)
    return any({bare(cell) for _, cell in _SEPARATOR_AND_CELL.findall(line)} >= set(headings) for line in lines)


@lru_cache(1024)  # most cells repeat the one above
def bare(heading: str) -> str:
    return re.sub(r"[\W_]", "", heading.casefold())


def _separator(lines: Sequence[str], column_of: Mapping[str, str]) -> str:
    """The mark before the headings, on the line with most. Rows cannot tell, as names and decimals hold commas too."""
    headed = []
    for line in lines[: 1 + _MAX_ROWS_ABOVE_HEADER]:
        cells = _SEPARATOR_AND_CELL.findall(line)
        found = [(mark, column_of[bare(cell)]) for mark, cell in cells if bare(cell) in column_of]
        marks = [mark for mark, _ in found if mark]
        if found and not marks and len(set(column_of.values())) == 1:  # the one heading sought comes first, or alone
            marks = [mark for mark, _ in cells if mark] or ["\t"]
        if marks:
            headed.append((len({column for _, column in found}), mode(marks)))
    return max(headed, key=itemgetter(0), default=(0, ""))[1]


def _records(path: Path, lines: Sequence[str], separator: str) -> Iterator[tuple[int, int, list[str]]]:
    """Each record's first and last line, and its cells."""
    lines = [*lines, "\n"]  # so that a quote left open on the last line runs on too
    reader, done = csv.reader(lines, delimiter=separator, skipinitialspace=True), 0
    try:
        for cells in reader:
            if reader.line_num > done + 1:  # rows are at stake, so only spaces may follow a closing quote
                own = [re.sub('" +', '"', line) for line in lines[done : reader.line_num]]
                next(csv.reader(own, reader.dialect, strict=True))
            yield done + 1, reader.line_num, cells
            done = reader.line_num
    except csv.Error as error:
        cause = _OPEN_QUOTE if reader.line_num > done + 1 else f"not a table ({error}). Save it as CSV."
        raise SceneActorsError(f"{path}, line {done + 1}: {cause}") from error


def _check_header(header: Row) -> None:
    known = [column for column in header.header if column]
    if len(set(known)) < len(known):
        twice = mode(known)
        raise SceneActorsError(f"{header.path}: two columns are both {twice}. Remove or rename one.")


def _check(row: Row, raw: Sequence[str]) -> None:
    if any(row.cells[len(row.header) :]):
        raise row.error("more cells than the header has. Put quotes round a cell that holds the separator.")
    # A stray quote further down closes an open one, and leaves whole rows in a cell. Notes may have lines of their own.
    two_numbers = rf"\n *(\d[\w.,:; ]{{0,20}}[{row.separator}] *){{2}}"
    for column, cell in zip(row.header, raw, strict=False):
        if "\n" in cell and (re.search(two_numbers, cell) or (column and re.search(r"\n[^\S\n]*\d", cell.strip()))):
            raise row.error(_OPEN_QUOTE)


def edited(text: str, table: Table, changed: Mapping[int, Cells], appended: Sequence[Cells]) -> str:
    """`changed` holds new cells by their row's line. Columns that the table lacks are added at its right."""
    lines = io.StringIO(text, newline="").readlines()
    line_end = _line_end(lines[table.headers[0].last_line - 1]) or "\n"
    needed = [heading for cells in (*changed.values(), *appended) for heading, cell in cells.items() if cell]
    for header in table.headers:
        extra = dict(enumerate(_widened(header, needed)))
        _set_cells(lines, header, {index: cell for index, cell in extra.items() if index >= len(header.headings)})
    for row in (row for row in table.rows if row.line in changed):
        _set_cells(lines, row, _placed(changed[row.line], _widened(row, needed)))
    text, last = "".join(lines), table.headers[-1]
    if appended and not _line_end(text):
        text += line_end
    headings = _widened(last, needed)
    for cells in appended:
        placed = _placed(cells, headings)
        text += csv_line((placed.get(i, "") for i in range(len(headings))), last.separator) + line_end
    return text


def _key(heading: str) -> str:
    return bare(heading) or heading


def _widened(row: Row, needed: Iterable[str]) -> list[str]:
    present = set(map(_key, row.headings))
    return [*row.headings, *{_key(heading): heading for heading in needed if _key(heading) not in present}.values()]


def _placed(cells: Cells, headings: Sequence[str]) -> dict[int, str]:
    keys = list(map(_key, headings))
    return {keys.index(_key(heading)): cell for heading, cell in cells.items() if _key(heading) in keys}


def _set_cells(lines: list[str], row: Row, cells: Mapping[int, str]) -> None:
    """The record is left in its first line's place, so that the other rows keep their line numbers."""
    record = "".join(lines[row.line - 1 : row.last_line])
    line_end, separator = _line_end(record), row.separator
    as_typed = re.findall(
        rf'( *(?:"(?:[^"]|"")*")?[^{separator}]*)[{separator}]', record.removesuffix(line_end) + separator
    )
    as_typed += [""] * (max(cells, default=0) + 1 - len(as_typed))
    for index, cell in cells.items():
        as_typed[index] = quoted(cell)
    lines[row.line - 1 : row.last_line] = [separator.join(as_typed) + line_end] + [""] * (row.last_line - row.line)


def _line_end(line: str) -> str:
    return next((end for end in ("\r\n", "\n", "\r") if line.endswith(end)), "")
