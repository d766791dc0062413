"""A library's DIR: which folder that is, which results are in it, and its database with the backup of its history."""

import os
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from pipeline.base.errors import SceneActorsError
from pipeline.base.progress import Progress
from pipeline.files.writing import DamagedFile, InUse, holding, read_versioned, write_all
from pipeline.film.folder import OutFolder, listed_outs
from pipeline.outputs.pages import is_index_page
from pipeline.people.database import FORMAT_VERSION, DamagedDatabase, Database, open_database
from pipeline.people.settling import settle
from pipeline.records.library import HISTORY_VERSION, History
from pipeline.text.names import printable
from pipeline.upgrade import library as upgrade

_DATABASE, _BACKUP = "library.sqlite", "library-names.json"
_QUIET_WAIT_S = 5


@dataclass(frozen=True)
class Library:
    path: Path  # resolved

    @staticmethod
    def around(folder: Path) -> "Library | None":
        """The nearest library that holds `folder`, or is it."""
        folder = folder.resolve()
        above = (folder, *folder.parents)
        found = next((each for each in above if Library(each).exists()), None)
        found = found or next((each for each in above if is_index_page(each / "index.html")), None)
        return Library(found) if found else None

    @staticmethod
    def at(folder: Path) -> "Library":
        """Any folder of results can become a library."""
        library = Library.around(folder) if folder.is_dir() else None
        if library is None and OutFolder(folder).result_file.exists():
            raise SceneActorsError(
                f"{folder}: is one film's folder. Give the folder that holds several films' results."
            )
        if not (library and library.exists()) and not any("actors.json" in names for _, names in listed_outs(folder)):
            raise no_results(folder)
        return library or Library(folder.resolve())

    @property
    def database_file(self) -> Path:
        return self.path / _DATABASE

    @property
    def backup_file(self) -> Path:
        return self.path / _BACKUP

    @property
    def unused_backup_file(self) -> Path:
        return self.path / "library-names.unused.json"

    @property
    def queue_lock_file(self) -> Path:
        return self.path / ".queue.lock"

    def exists(self) -> bool:
        return self.backup_file.is_file() or self.database_file.is_file()

    def out(self, folder: str | None) -> OutFolder:
        return OutFolder(self.path / (folder or ""))

    def folder_of(self, out: OutFolder) -> str:
        return os.path.relpath(out.path.resolve(), self.path)

    def stamps(self, progress: Progress, *, with_other_libraries: bool = False) -> dict[str, str]:
        """For each folder that has a result, its `stamp_of`."""

        @cache
        def other_library(folder: Path) -> Path | None:
            if with_other_libraries or self.path not in folder.parents:
                return None
            return folder if Library(folder).exists() else other_library(folder.parent)

        stamps, others = {}, set()
        for path in (path for path, names in listed_outs(self.path) if "actors.json" in names):
            if other := other_library(path.parent):
                others.add(other)
            else:
                stamps[os.path.relpath(path, self.path)] = stamp_of(OutFolder(path))
        for other in sorted(others):
            progress.note(f"{other}: is a library of its own, so its people are not counted here.")
        return stamps

    @contextmanager
    def reading(self) -> Iterator[Database | None]:
        """With no lock. None if the database has first to be made, mended or upgraded."""
        with ExitStack() as stack:
            database = None
            with suppress(DamagedDatabase), ExitStack() as opening:
                if self.database_file.exists():
                    opened = opening.enter_context(open_database(self.database_file))
                    if opened.version == FORMAT_VERSION and opened.fact("library"):
                        database = opened
                        stack.enter_context(opening.pop_all())
            yield database

    @contextmanager
    def editing(self, progress: Progress) -> Iterator[Database]:
        """Under the library's lock. The caller stores its work with `commit`."""
        with ExitStack() as stack:
            try:
                stack.enter_context(holding(self.path / ".library.lock", _QUIET_WAIT_S))
            except InUse:
                progress.note(f"{self.path}: waiting for another run, which is updating the library's people.")
                stack.enter_context(holding(self.path / ".library.lock", -1))
            try:
                self._prepare(progress)
            except DamagedDatabase:
                progress.note(f"{self.database_file}: was damaged, so it is made again from {_BACKUP} and the films.")
                for suffix in ("-journal", ""):
                    Path(f"{self.database_file}{suffix}").unlink(missing_ok=True)
                self._prepare(progress)
            yield stack.enter_context(open_database(self.database_file))

    def commit(self, database: Database) -> None:
        """The backup goes first, so one that is behind the database can only be an old one that was put back."""
        if not self.is_backed_up(database):
            revision, series = database.fact("revision") or 0, database.fact("series") or 0
            history = History(
                library=database.fact("library"), revision=revision, series=series, changes=database.changes()
            )
            write_all({self.backup_file: history.model_dump_json(indent=1)})
            database.set_fact("backed_up", self._backup_state(database))
        database.connection.commit()

    def is_backed_up(self, database: Database) -> bool:
        return bool(database.fact("backed_up") == self._backup_state(database))

    def _backup_state(self, database: Database) -> list[object]:
        return [database.fact("revision"), database.fact("series"), _stamp([self.backup_file])]

    def _prepare(self, progress: Progress) -> None:
        """Make or upgrade the database, and bring it and its backup into step, all in one transaction."""
        with open_database(self.database_file) as database:
            if not (is_old := database.version < FORMAT_VERSION) and self.is_backed_up(database):
                return
            database.rows("BEGIN IMMEDIATE")
            backup = self._backup(is_needed=is_old)
            if is_old:
                backup = upgrade.migrate(database.connection, database.create, self.path, backup)
                database.set_fact("library", backup.library if backup else uuid.uuid4().hex)
            is_ours = backup is not None and backup.library == database.fact("library")
            ahead = backup.revision - (database.fact("revision") or 0) if backup and is_ours else -1
            if backup and (is_old or ahead > 0):
                _restore(database, backup)
            elif ahead < 0 and self.backup_file.exists():
                write_all({self.unused_backup_file: self.backup_file.read_bytes()})
                progress.note(
                    f"Warning: {self.backup_file} is older than {_DATABASE}, or damaged, so it is written again. "
                    f"To go back to it, rename {self.unused_backup_file.name} to that, and delete {_DATABASE}."
                )
            self.commit(database)

    def _backup(self, *, is_needed: bool) -> History | None:
        remedy = (
            "Restore it from a backup. If you move it away, films keep their names, but merges and splits are lost."
        )
        try:
            return read_versioned(self.backup_file, History, HISTORY_VERSION, "list of changes", remedy)
        except DamagedFile:
            if is_needed and self.backup_file.exists():
                raise
            return None


def _restore(database: Database, backup: History) -> None:
    database.rows("DELETE FROM changes")
    database.put_changes(backup.changes)
    database.set_fact("revision", backup.revision)
    database.set_fact("series", backup.series)
    for fact, values in (("tick", [c.tick for c in backup.changes]), ("number", [c.number for c in backup.changes])):
        database.set_fact(fact, max(value or 0 for value in (database.fact(fact), *values)))
    settle(database)


def stamp_of(out: OutFolder) -> str:
    """A text that changes when anything that the library reads of this film does."""
    return _stamp([out.result_file, out.library_file, out.corrections_file, out.shot_labels_file, out.unapplied_file])


def _stamp(paths: list[Path]) -> str:
    stamps = []
    for path in paths:
        with suppress(FileNotFoundError):
            status = path.stat()
            stamps.append((status.st_size, status.st_mtime_ns))
    return str(stamps)


def title_of(folder: str | None) -> str:
    """The film's path within the library."""
    return printable(folder.removesuffix("-actors")) if folder else "a film that has gone"


def no_results(folder: Path) -> SceneActorsError:
    return SceneActorsError(f"{folder}: holds no results. Give the --out folder of `batch`.")
