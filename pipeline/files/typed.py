"""Files that a person typed, or that a spreadsheet or a media manager saved."""

import io
import logging
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from pipeline.base.errors import SceneActorsError
from pipeline.base.limits import MAX_TEXT_FILE_BYTES

if TYPE_CHECKING:
    from bs4 import UnicodeDammit

logging.getLogger("bs4.dammit").addHandler(logging.NullHandler())  # it would print a warning for an empty file


def read_bytes(path: Path) -> bytes:
    if not path.is_file():
        raise SceneActorsError(f"{path}: no such file. Check the path.")
    if path.stat().st_size > MAX_TEXT_FILE_BYTES:
        raise SceneActorsError(f"{path}: past the limit of {MAX_TEXT_FILE_BYTES // 10**6} MB. Is it the right file?")
    return path.read_bytes()


def decode(content: bytes, declared: str | None = None) -> "UnicodeDammit":
    """By its byte-order mark, else in the first of these encodings that fits."""
    from bs4 import UnicodeDammit  # slow to import, and most commands read no typed file

    return UnicodeDammit(content, user_encodings=["utf-8", declared or "utf-8", "windows-1252"])


@dataclass(frozen=True)
class TypedText:
    """A file's text, with its own line ends, and how it was saved."""

    text: str
    encoding: str = "utf-8"
    byte_order_mark: bytes = b""

    def saved(self, text: str) -> bytes:
        """Other text, saved in the same way. Raises UnicodeEncodeError if a legacy code page cannot hold it."""
        if self.text.isascii() and not text.isascii() and not self.byte_order_mark:
            return text.encode("utf-8-sig")  # without the mark Excel assumes a legacy code page
        return self.byte_order_mark + text.encode(self.encoding)


def read_text(path: Path) -> TypedText:
    content = read_bytes(path)
    decoded = decode(content)
    is_certain = (decoded.original_encoding or "").startswith(("utf-", "windows-1252"))  # a guess could garble a name
    if decoded.unicode_markup and (decoded.contains_replacement_characters or not is_certain):
        raise SceneActorsError(f"{path}: not a text file. Save it as UTF-8 text or CSV.")
    mark = content[: len(content) - len(decoded.markup)]
    return TypedText(decoded.unicode_markup or "", decoded.original_encoding or "utf-8", mark)


def open_text(path: Path) -> io.StringIO:
    return io.StringIO(read_text(path).text, newline=None)
