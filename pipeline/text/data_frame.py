"""CSV that pandas and R read rightly with no arguments, and that a spreadsheet opens safely.

Quotation marks do not stop either from taking the name "NA" for a missing value, or the role "007" for 7. So such text
gets the apostrophe that a formula gets. There is no byte-order mark, which R may leave in the first heading.
"""

import re
from collections.abc import Iterable

from pipeline.text.spreadsheet import guarded, quoted

Cell = str | float | bool | None

_NOT_TEXT = re.compile(
    r"'*\s*(n/?a|<na>|nan|null|none|#n/a( n/a)?|#na|1\.#(ind|qnan)|t|f|true|false|inf(inity)?"
    r"|(\d+\.?\d*|\.\d+)([ed][+-]?\d*)?i?|0x[\da-f]+)\s*",
    re.IGNORECASE | re.ASCII,
)


def data_lines(rows: Iterable[Iterable[Cell]]) -> str:
    return "".join(",".join(map(_written, row)) + "\n" for row in rows)


def _written(cell: Cell) -> str:
    if cell is None or cell == "":
        return "NA"
    if isinstance(cell, bool):
        return "TRUE" if cell else "FALSE"
    if not isinstance(cell, str):
        return repr(cell)
    return quoted(f"'{cell}" if _NOT_TEXT.fullmatch(cell) else guarded(cell))
