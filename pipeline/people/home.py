"""A library's DIR: which folder that is, which results are in it, and its list of changes."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime
from functools import cache
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from pipeline.base.errors import SceneActorsError
from pipeline.base.progress import Progress
from pipeline.files.writing import cannot_write, read_versioned, write_all
from pipeline.film.folder import OutFolder, listed_outs
from pipeline.records.library import CHANGES_VERSION, NameChange, NameChanges

_CHANGES_FILE = "library-names.json"
_INDEX_PAGE_MARK = b" find DIR NAME NAME</code>"  # before 0.2.2, only this text marked a folder as a library
_STAMPED = ("actors.json", "summary.json", "library.json")
_WAIT_S = 5


@dataclass(frozen=True)
class Home:
    path: Path  # resolved

    @property
    def changes_file(self) -> Path:
        return self.path / _CHANGES_FILE

    @property
    def index_file(self) -> Path:
        return self.path / "library.sqlite"

    @staticmethod
    def around(folder: Path) -> "Home | None":
        """The nearest library that holds `folder`, or is it."""
        folder = folder.resolve()
        above = (folder, *folder.parents)
        found = next((each for each in above if (each / _CHANGES_FILE).is_file()), None)
        found = found or next((each for each in above if is_index_page(each / "index.html")), None)
        return Home(found) if found else None

    def out(self, folder: str) -> OutFolder:
        return OutFolder(self.path / folder)

    def stamps(self, progress: Progress, *, with_other_libraries: bool = False) -> dict[str, str]:
        """For each folder that has a result, a text that changes when the result or its links do."""

        @cache
        def other_library(folder: Path) -> Path | None:
            if with_other_libraries or self.path not in folder.parents:
                return None
            return folder if (folder / _CHANGES_FILE).is_file() else other_library(folder.parent)

        stamps, others = {}, set()
        for path in (path for path, names in listed_outs(self.path) if "actors.json" in names):
            if other := other_library(path.parent):
                others.add(other)
            else:
                stamps[os.path.relpath(path, self.path)] = stamp_of(path)
        for other in sorted(others):
            progress.note(f"{other}: is a library of its own, so its people are not counted here.")
        return stamps

    def changes(self) -> NameChanges:
        if not self.changes_file.exists():
            return NameChanges(library=uuid.uuid4().hex)
        remedy = (
            "Restore it from a backup. If you move it away, films keep their names, but merges and splits are lost."
        )
        return read_versioned(self.changes_file, NameChanges, CHANGES_VERSION, "list of changes", remedy)

    def save(self, changes: NameChanges) -> None:
        write_all({self.changes_file: changes.model_dump_json(indent=1)})

    @contextmanager
    def locked(self, progress: Progress) -> Iterator[None]:
        lock = FileLock(self.path / ".library.lock")
        try:
            try:
                lock.acquire(_WAIT_S)
            except Timeout:
                progress.note(f"{self.path}: waiting for another run, which is updating the library's people.")
                lock.acquire()
        except OSError as error:
            raise cannot_write(self.path, error.strerror or str(error)) from error
        try:
            yield
        finally:
            lock.release()


def home_for(folder: Path) -> Home:
    """Any folder of results can become a library."""
    if not folder.is_dir():
        raise no_results(folder)
    home = Home.around(folder)
    if home is None and OutFolder(folder).result_file.exists():
        raise SceneActorsError(f"{folder}: is one film's folder. Give the folder that holds several films' results.")
    return home or Home(folder.resolve())


def no_results(folder: Path) -> SceneActorsError:
    return SceneActorsError(f"{folder}: holds no results. Give the --out folder of `batch`.")


def is_index_page(path: Path) -> bool:
    with suppress(OSError):
        return _INDEX_PAGE_MARK in path.read_bytes()
    return False


def stamp_of(out: Path) -> str:
    stamps = []
    for name in _STAMPED:
        with suppress(FileNotFoundError):
            status = (out / name).stat()
            stamps.append((status.st_size, status.st_mtime_ns))
    return str(stamps)


def title_of(folder: str) -> str:
    """The film's path within the library."""
    return folder.removesuffix("-actors")


def add_change(changes: NameChanges, **fields: Any) -> NameChange:
    date = datetime.now().astimezone().isoformat(timespec="seconds")
    changes.changes.append(NameChange(number=len(changes.changes) + 1, date=date, **fields))
    return changes.changes[-1]
