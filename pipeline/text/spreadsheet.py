"""CSV that a spreadsheet opens safely: text stays text, and accents survive."""

import csv
import io
from collections.abc import Iterable, Mapping, Sequence

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def guarded(text: str) -> str:
    return f"'{text}" if text.lstrip("'").startswith(_FORMULA_STARTS) else text


def unguarded(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and cell.lstrip("'").startswith(_FORMULA_STARTS) else cell


def csv_text(header: Sequence[str], rows: Iterable[Mapping[str, object]]) -> str:
    buffer = io.StringIO()
    writer = csv.DictWriter(buffer, header, lineterminator="\n")
    writer.writeheader()
    writer.writerows(
        {key: guarded(cell) if isinstance(cell, str) else cell for key, cell in row.items()} for row in rows
    )
    return for_excel(buffer.getvalue())


def quoted(cell: str) -> str:
    """Also for a semicolon or a tab, since a spreadsheet may be set to split at those as well as at commas."""
    return '"' + cell.replace('"', '""') + '"' if any(mark in cell for mark in '",;\t\r\n') else cell


def for_excel(text: str) -> str:
    return text if text.isascii() else f"\N{BYTE ORDER MARK}{text}"  # without it Excel assumes a legacy code page
