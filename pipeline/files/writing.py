"""Check versioned JSON, and write so that a failure leaves earlier files whole."""

import json
import os
import re
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from pipeline.base.errors import SceneActorsError

Stored = TypeVar("Stored", bound=BaseModel)
_PARTIAL_NAME = re.compile(r"\.(.+)\.\d+\.part(\.[^.]+)?")
_PARTIAL_STEM_LETTERS = 40
_WAITS_FOR_READERS_S = (0.05, 0.1, 0.2, 0.5, 1.0)


class DamagedFile(SceneActorsError):
    """One of our own files is missing or garbled, as opposed to newer, or out of reach for now."""


def read_versioned(path: Path, model: type[Stored], newest: int, what: str, remedy: str) -> Stored:
    """One of our own JSON files. The version is checked first, since a newer file may look damaged."""
    try:
        content = json.loads(path.read_bytes())  # pydantic's parser refuses the escapes of a path that is not UTF-8
        check_version(path, content["format_version"], newest, what)
        return model.model_validate(content)
    except FileNotFoundError as error:
        raise DamagedFile(f"{path}: no such {what}. {remedy}") from error
    except (ValueError, ValidationError, KeyError, TypeError, RecursionError) as error:
        raise DamagedFile(f"{path}: damaged, or not a {what}. {remedy}") from error


def check_version(path: Path, version: float, newest: int, what: str) -> None:
    if version > newest:
        raise SceneActorsError(
            f"{path}: this {what} has format version {version:g}, newer than {newest}. Upgrade scene-actors."
        )


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yields a temporary path, which takes the place of `path` only if the block succeeds."""
    partial = path.with_name(f".{path.stem[:_PARTIAL_STEM_LETTERS]}.{os.getpid()}.part{path.suffix}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield partial
            _replace(partial, path)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise cannot_write(path, error.strerror or str(error)) from error


def _replace(partial: Path, path: Path) -> None:
    """Windows refuses while anyone has either file open. A virus scanner or the app's own reader soon lets go."""
    for wait_s in _WAITS_FOR_READERS_S if sys.platform == "win32" else ():
        with suppress(PermissionError):
            partial.replace(path)
            return
        time.sleep(wait_s)
    try:
        partial.replace(path)
    except PermissionError as error:
        raise SceneActorsError(
            f"{path}: cannot be written ({error.strerror}). Close any program that has it open, or check who owns it."
        ) from error


def intended_name(partial: str) -> str | None:
    """The name that a temporary file of `replacing` was to take, with a long stem cut short; None for other files."""
    match = _PARTIAL_NAME.fullmatch(partial)
    return match[1] + (match[2] or "") if match else None


def check_writable(path: Path) -> None:
    """Find out now, not after minutes of work."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=path.parent).close()
    except OSError as error:
        raise cannot_write(path, error.strerror or str(error)) from error
    if path.is_dir():
        raise SceneActorsError(f"{path}: is a folder. Give the name of a file to write.")


def cannot_write(path: Path, reason: str) -> SceneActorsError:
    return SceneActorsError(f"{path}: cannot be written ({reason}). Free some space, or choose a writable place.")


def write_all(contents: Mapping[Path, str | bytes]) -> None:
    """No file is replaced until all are on disk. The first is replaced last."""
    with ExitStack() as stack:
        for path, content in contents.items():
            with stack.enter_context(replacing(path)).open("wb") as file:
                file.write(content.encode(errors="replace") if isinstance(content, str) else content)
                file.flush()
                os.fsync(file.fileno())
