"""Add to a table that belongs to the user. Every character that is not in a changed cell stays as it was."""

import io
import re
from collections.abc import Iterable, Mapping, Sequence

from pipeline.store.table import Row, Table, bare

Cells = Mapping[str, str]  # by heading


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
        text += last.separator.join(_quoted(placed.get(i, ""), last.separator) for i in range(len(headings))) + line_end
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
        as_typed[index] = _quoted(cell, separator)
    lines[row.line - 1 : row.last_line] = [separator.join(as_typed) + line_end] + [""] * (row.last_line - row.line)


def _quoted(cell: str, separator: str) -> str:
    return '"' + cell.replace('"', '""') + '"' if re.search(rf'[{separator}"\r\n]', cell) else cell


def _line_end(line: str) -> str:
    return next((end for end in ("\r\n", "\n", "\r") if line.endswith(end)), "")
