"""The OUT folder: where each of one film's files lives, whose film it is, and who may write to it."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout

from pipeline.base.errors import SceneActorsError
from pipeline.files.writing import DamagedFile, cannot_write, intended_name, read_versioned
from pipeline.film import checksums as seal
from pipeline.film import inputs, set_aside
from pipeline.film import record as film_record
from pipeline.film.corrections import read_corrections
from pipeline.film.inputs import Inputs
from pipeline.film.record import FilmRecord
from pipeline.film.set_aside import is_set_aside
from pipeline.records import results
from pipeline.records.annotations import Correction
from pipeline.records.results import Result, Summary

_RUN_AGAIN = "Run `process` with this folder as --out."
_WRITTEN_HERE = re.compile(
    r"(actors|summary|inputs|film|library|alone|cast-photos|player)\.json|appearances\.csv|report\.html|corrections(\.csv|-.+\.bak)"
    r"|(film|library)-[0-9a-f]{8}(-\d+)?\.json|scan-.+\.sqlite|\.(finished|checked|unapplied|numbers\.json)"
    r"|(shot|scene)-labels\.csv"
)
PARKED_SUFFIX = ".moving"  # of an OUT that is on its way to its film
_MARKS = {"film.json", "actors.json", "summary.json", "inputs.json", "corrections.csv", "library.json"}
_CACHES = (".photos", ".portraits")  # thousands of files, and never an OUT


@dataclass(frozen=True)
class OutFolder:
    path: Path

    @property
    def result_file(self) -> Path:
        return self.path / "actors.json"

    @property
    def summary_file(self) -> Path:
        return self.path / "summary.json"

    @property
    def inputs_file(self) -> Path:
        return self.path / "inputs.json"

    @property
    def film_file(self) -> Path:
        return self.path / "film.json"

    @property
    def corrections_file(self) -> Path:
        return self.path / "corrections.csv"

    @property
    def library_file(self) -> Path:
        return self.path / "library.json"

    @property
    def alone_file(self) -> Path:
        return self.path / "alone.json"

    @property
    def cast_photos_file(self) -> Path:
        return self.path / "cast-photos.json"

    @property
    def guide_file(self) -> Path:
        return self.path / "player.json"

    @property
    def shot_labels_file(self) -> Path:
        return self.path / "shot-labels.csv"

    @property
    def scene_labels_file(self) -> Path:
        return self.path / "scene-labels.csv"

    @property
    def unapplied_file(self) -> Path:
        return self.path / ".unapplied"

    @property
    def appearances_file(self) -> Path:
        return self.path / "appearances.csv"

    @property
    def report_file(self) -> Path:
        return self.path / "report.html"

    @property
    def finished_file(self) -> Path:
        return self.path / ".finished"

    @property
    def progress_file(self) -> Path:
        return self.path / ".progress"

    @property
    def notes_file(self) -> Path:
        return self.path / ".notes"

    @property
    def seal_file(self) -> Path:
        return self.path / ".checked"

    @property
    def lock_file(self) -> Path:
        return self.path / ".lock"

    def scan_file(self, key: str) -> Path:
        return self.path / f"scan-{key}.sqlite"

    def scan_keys(self) -> list[str]:
        return [path.stem.removeprefix("scan-") for path in self.path.glob("scan-*.sqlite")]

    def remove_scan(self, key: str) -> None:
        for path in self._scan_files(key):
            path.unlink(missing_ok=True)

    def _scan_files(self, key: str) -> list[Path]:
        """With SQLite's journals, and not a user's backup."""
        return [self.path / f"{self.scan_file(key).name}{suffix}" for suffix in ("", "-journal", "-wal", "-shm")]

    def published_files(self) -> list[Path]:
        return [self.result_file, self.summary_file, self.inputs_file, self.appearances_file, self.report_file]

    def made_files(self) -> list[Path]:
        """All that can be made again from the film. Some may not exist."""
        scans = [path for key in self.scan_keys() for path in self._scan_files(key)]
        caches = self.cast_photos_file, self.unapplied_file, self.path / ".numbers.json"
        return [*self.published_files(), self.alone_file, self.guide_file, *caches, *scans]

    def work_files(self) -> list[Path]:
        """What the user has said of this folder's film, which cannot be made again."""
        found = [*sorted(self.path.glob("corrections*")), self.library_file]
        found += [self.shot_labels_file, self.scene_labels_file]
        return [path for path in found if path.is_file() and not set_aside.is_set_aside(path)]

    def remove_results(self) -> None:
        for path in (self.finished_file, self.seal_file, self.progress_file, *self.made_files()):
            path.unlink(missing_ok=True)

    def owns(self, path: Path) -> bool:
        aside = [file for file in self.path.glob("*") if set_aside.is_set_aside(file)]
        own = (*self.made_files(), *self.work_files(), self.film_file, *aside)
        return any(file.exists() and file.samefile(path) for file in own)

    def result(self) -> Result:
        return read_versioned(self.result_file, Result, results.FORMAT_VERSION, "result", _RUN_AGAIN)

    def summary(self) -> Summary:
        return read_versioned(self.summary_file, Summary, results.FORMAT_VERSION, "result", _RUN_AGAIN)

    def inputs(self) -> Inputs:
        return read_versioned(self.inputs_file, Inputs, inputs.FORMAT_VERSION, "record of a run", _RUN_AGAIN)

    def corrections(self) -> list[Correction]:
        return read_corrections(self.corrections_file, self.film_ids()) if self.corrections_file.exists() else []

    def stored_film_record(self) -> FilmRecord:
        return read_versioned(self.film_file, FilmRecord, film_record.FORMAT_VERSION, "film record", _RUN_AGAIN)

    def film_record(self) -> FilmRecord | None:
        """Whose folder this is: from film.json or, if that is lost, from any other file that says."""
        with suppress(DamagedFile):
            return self.stored_film_record()
        with suppress(DamagedFile):
            run = self.inputs()
            return run.film_record or FilmRecord(path=run.film_path, sha256=run.film_sha256, stamp=[])
        for read in (self.summary, self.result):
            with suppress(DamagedFile):
                film = read().film
                return FilmRecord(path=film.path, sha256=film.sha256, stamp=[])
        return None

    def film_ids(self) -> list[str]:
        """Every hash by which this folder's film has been known. The first is the one to put in a new file."""
        record = self.film_record()
        return record.ids if record else [self.inputs().film_sha256]  # which says what is missing

    @contextmanager
    def locked(self, wait_s: float = 0) -> Iterator[None]:
        """The system frees the lock when its holder dies, however it dies. What is written under it is no damage."""
        lock = FileLock(self.lock_file, timeout=wait_s)
        try:
            self.path.mkdir(parents=True, exist_ok=True)
            lock.acquire()
        except Timeout as error:
            raise SceneActorsError(
                f"{self.path}: another run is using it. Wait for that, or give another --out."
            ) from error
        except OSError as error:
            raise cannot_write(self.path, error.strerror or str(error)) from error
        try:
            for path in self.path.glob(".*.part*"):
                if _WRITTEN_HERE.fullmatch(intended_name(path.name) or "") and path.is_file():  # left by a kill
                    path.unlink()
            with seal.sealing(self):
                yield
        finally:
            lock.release()


def outs_under(folder: Path) -> list[OutFolder]:
    """In order of path, with `folder` itself if it is one. An OUT may be unfinished, or hold only the user's work."""
    return [OutFolder(path) for path, _ in listed_outs(folder)]


def listed_outs(folder: Path, *, only_ours: bool = False) -> Iterator[tuple[Path, list[str]]]:
    """Each with the names of its files. A folder is listed once, and no file is opened.

    With `only_ours`, no folder that the user named is entered.
    """
    for path, folders, names in os.walk(folder):
        folders[:] = sorted(n for n in folders if n not in _CACHES and (not only_ours or is_named_by_us(Path(n))))
        if not _MARKS.isdisjoint(names) or any(is_set_aside(Path(name)) for name in names):
            yield Path(path), names


def is_named_by_us(out: Path) -> bool:
    """A folder that the user named, such as a backup, is never moved or pruned."""
    return out.name.endswith(("-actors", PARKED_SUFFIX))


def remove_if_empty(path: Path, top: Path) -> None:
    """With the folders above it, up to `top`, that it leaves empty."""
    with suppress(OSError):
        for folder in (path, *path.parents):
            if folder == top or not folder.is_relative_to(top):
                return
            if folder.exists():
                if [entry.name for entry in folder.iterdir()] == [(lock := OutFolder(folder).lock_file).name]:
                    lock.unlink()
                folder.rmdir()
