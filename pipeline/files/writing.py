"""Check versioned JSON, and write so that a failure leaves earlier files whole."""

import json
import os
import re
import shutil
import sqlite3
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import TypeVar

import platformdirs
from filelock import FileLock, Timeout
from pydantic import BaseModel, ValidationError

from pipeline.base.errors import SceneActorsError

Stored = TypeVar("Stored", bound=BaseModel)
_PARTIAL_NAME = re.compile(r"\.(.+)\.\d+\.part(\.[^.]+)?")
_PARTIAL_STEM_LETTERS = 40
_WAITS_FOR_READERS_S = (0.05, 0.1, 0.2, 0.5, 1.0)


class DamagedFile(SceneActorsError):
    """One of our own files is missing or garbled, as opposed to newer, or out of reach for now."""


class InUse(SceneActorsError):
    """Another run holds the lock."""


def cache_folder() -> Path:
    return Path(os.environ.get("SCENE_ACTORS_CACHE") or platformdirs.user_cache_path("scene-actors"))


@contextmanager
def holding(lock_file: Path, wait_s: float) -> Iterator[None]:
    """The system frees the lock when its holder dies, however it dies. A `wait_s` of -1 waits for ever."""
    lock, folder = FileLock(lock_file, timeout=wait_s), lock_file.parent
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock.acquire()
    except Timeout as error:
        raise InUse(f"{folder}: another run is using it. Wait for that, or give another --out.") from error
    except OSError as error:
        raise cannot_write(folder, error.strerror or str(error)) from error
    try:
        yield
    finally:
        lock.release()


def read_versioned(path: Path, model: type[Stored], newest: int, what: str, remedy: str) -> Stored:
    """One of our own JSON files. The version is checked first, since a newer file may look damaged."""
    try:
        text = path.read_bytes()
        with suppress(ValidationError):  # twice as fast, but it refuses the escapes of a path that is not UTF-8
            if "format_version" in (stored := model.model_validate_json(text)).model_fields_set:
                check_version(path, stored.format_version, newest, what)  # type: ignore[attr-defined]
                return stored
        content = json.loads(text)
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
    """Yields a temporary path, which takes the place of `path` only if the block succeeds.

    As when an editor saves, the file keeps its permissions, and a link still leads to it.
    """
    real = Path(os.path.realpath(path)) if os.path.islink(path) else path  # noqa: PTH114
    partial = real.with_name(f".{real.stem[:_PARTIAL_STEM_LETTERS]}.{os.getpid()}.part{path.suffix}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield partial
            with suppress(OSError):  # it is new, or its share has no permissions
                shutil.copymode(real, partial)
            _replace(partial, real)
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


def sqlite_write_fault(path: Path, error: sqlite3.DatabaseError) -> SceneActorsError | None:
    """None if the fault is in the file's content."""
    name = getattr(error, "sqlite_errorname", "")
    if name.startswith(("SQLITE_BUSY", "SQLITE_IOERR_LOCK", "SQLITE_IOERR_RDLOCK", "SQLITE_PROTOCOL")):
        return SceneActorsError(
            f"{path}: cannot be locked ({error}). Close any program that has it open. On an SMB share, mount it with "
            "the nobrl option, and write to it from one machine only; or keep the results on a local disk."
        )
    is_about_writing = name.startswith(
        ("SQLITE_FULL", "SQLITE_IOERR", "SQLITE_READONLY", "SQLITE_CANTOPEN", "SQLITE_PERM")
    )
    return cannot_write(path, str(error)) if is_about_writing else None


def write_all(contents: Mapping[Path, str | bytes]) -> None:
    """No file is replaced until all are on disk. The first is replaced last."""
    with ExitStack() as stack:
        for path, content in contents.items():
            with stack.enter_context(replacing(path)).open("wb") as file:
                file.write(content.encode(errors="replace") if isinstance(content, str) else content)
                file.flush()
                os.fsync(file.fileno())
