"""Files that a person typed, or that a spreadsheet or a media manager saved."""

import io
from pathlib import Path

from bs4 import UnicodeDammit

from pipeline.base.errors import SceneActorsError
from pipeline.base.limits import MAX_TEXT_FILE_BYTES


def read_bytes(path: Path) -> bytes:
    if not path.is_file():
        raise SceneActorsError(f"{path}: no such file. Check the path.")
    if path.stat().st_size > MAX_TEXT_FILE_BYTES:
        raise SceneActorsError(f"{path}: past the limit of {MAX_TEXT_FILE_BYTES // 10**6} MB. Is it the right file?")
    return path.read_bytes()


def decoded(content: bytes, declared: str | None = None) -> str:
    """By its byte-order mark, else in the first of these that fits."""
    encodings = ["utf-8", declared or "utf-8", "windows-1252"]
    return UnicodeDammit(content, user_encodings=encodings).unicode_markup or ""


def open_text(path: Path) -> io.StringIO:
    return io.StringIO(decoded(read_bytes(path)), newline=None)
