"""Files that a person typed, or that a spreadsheet or a media manager saved."""

import io
import logging
from pathlib import Path

from bs4 import UnicodeDammit

from pipeline.base.errors import SceneActorsError
from pipeline.base.limits import MAX_TEXT_FILE_BYTES

logging.getLogger("bs4.dammit").addHandler(logging.NullHandler())  # it would print a warning for an empty file


def read_bytes(path: Path) -> bytes:
    if not path.is_file():
        raise SceneActorsError(f"{path}: no such file. Check the path.")
    if path.stat().st_size > MAX_TEXT_FILE_BYTES:
        raise SceneActorsError(f"{path}: past the limit of {MAX_TEXT_FILE_BYTES // 10**6} MB. Is it the right file?")
    return path.read_bytes()


def decode(content: bytes, declared: str | None = None) -> UnicodeDammit:
    """By its byte-order mark, else in the first of these encodings that fits."""
    return UnicodeDammit(content, user_encodings=["utf-8", declared or "utf-8", "windows-1252"])


def open_text(path: Path) -> io.StringIO:
    decoded = decode(read_bytes(path))
    is_certain = (decoded.original_encoding or "").startswith(("utf-", "windows-1252"))  # a guess could garble a name
    if decoded.unicode_markup and (decoded.contains_replacement_characters or not is_certain):
        raise SceneActorsError(f"{path}: not a text file. Save it as UTF-8 text or CSV.")
    return io.StringIO(decoded.unicode_markup, newline=None)
