"""CSV in which text stays text: for a spreadsheet, or for pandas and R with no arguments.

Quotation marks do not stop pandas or R from taking the name "NA" for a missing value, or the role "007" for 7. So such
text gets the apostrophe that a formula gets. Their CSV has no byte-order mark, which R may leave in a heading.
"""

import re
from collections.abc import Iterable, Mapping, Sequence

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
Cell = str | float | bool | None

_NOT_TEXT = re.compile(
    r"'*\s*(n/?a|<na>|nan|null|none|#n/a( n/a)?|#na|1\.#(ind|qnan)|t|f|true|false|inf(inity)?"
    r"|(\d+\.?\d*|\.\d+)([ed][+-]?\d*)?i?|0x[\da-f]+)\s*",
    re.IGNORECASE | re.ASCII,
)


def guarded(text: str) -> str:
    return f"'{text}" if text.lstrip("'").startswith(_FORMULA_STARTS) else text


def unguarded(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and cell.lstrip("'").startswith(_FORMULA_STARTS) else cell


def csv_text(header: Sequence[str], rows: Iterable[Mapping[str, object]]) -> str:
    lines = [header, *([row.get(column) for column in header] for row in rows)]
    return for_excel("".join(csv_line(map(_for_a_spreadsheet, cells)) + "\n" for cells in lines))


def csv_line(cells: Iterable[str], separator: str = ",") -> str:
    """Every CSV is written through this."""
    return separator.join(map(quoted, cells))


def _for_a_spreadsheet(cell: object) -> str:
    return guarded(cell) if isinstance(cell, str) else "" if cell is None else str(cell)


def quoted(cell: str) -> str:
    """Also for a semicolon or a tab, since a spreadsheet may be set to split at those as well as at commas."""
    return '"' + cell.replace('"', '""') + '"' if any(mark in cell for mark in '",;\t\r\n') else cell


def for_excel(text: str) -> str:
    return text if text.isascii() else f"\N{BYTE ORDER MARK}{text}"  # without it Excel assumes a legacy code page


def data_lines(rows: Iterable[Iterable[Cell]]) -> str:
    return "".join(csv_line(map(_written, row)) + "\n" for row in rows)


def _written(cell: Cell) -> str:
    if cell is None or cell == "":
        return "NA"
    if isinstance(cell, bool):
        return "TRUE" if cell else "FALSE"
    if not isinstance(cell, str):
        return repr(cell)
    return f"'{cell}" if _NOT_TEXT.fullmatch(cell) else guarded(cell)
