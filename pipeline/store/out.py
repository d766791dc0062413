"""The OUT folder: where each of one film's files lives, whose film it is, and who may write to it."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout
from pydantic import BaseModel

from pipeline.base.errors import SceneActorsError
from pipeline.base.progress import SILENT, Progress
from pipeline.records import results
from pipeline.records.annotations import Correction
from pipeline.records.results import Result, Summary
from pipeline.store import inputs
from pipeline.store.corrections import read_corrections
from pipeline.store.files import cannot_write, read_versioned, write_all
from pipeline.store.hashing import content_hash
from pipeline.store.inputs import Inputs
from pipeline.store.read_faults import SteadyFile, reading
from pipeline.text.names import printable

_OWNER_FILE, _OWNER_VERSION = "film.json", 1
_RUN_AGAIN = "Run `scene-actors process` with this folder as --out."


class Owner(BaseModel):
    format_version: int = _OWNER_VERSION
    path: str
    sha256: str
    stamp: list[int]  # while the file's size, times and inode are these, it need not be hashed again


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
    def corrections_file(self) -> Path:
        return self.path / "corrections.csv"

    @property
    def appearances_file(self) -> Path:
        return self.path / "appearances.csv"

    @property
    def report_file(self) -> Path:
        return self.path / "report.html"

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

    def _made_files(self) -> list[Path]:
        made = [self.result_file, self.summary_file, self.inputs_file, self.appearances_file, self.report_file]
        return [*made, *(path for key in self.scan_keys() for path in self._scan_files(key))]

    def owns(self, path: Path) -> bool:
        own = (*self._made_files(), self.corrections_file, self.path / _OWNER_FILE)
        return any(file.exists() and file.samefile(path) for file in own)

    def result(self) -> Result:
        return read_versioned(self.result_file, Result, results.FORMAT_VERSION, "result", _RUN_AGAIN)

    def summary(self) -> Summary:
        return read_versioned(self.summary_file, Summary, results.FORMAT_VERSION, "result", _RUN_AGAIN)

    def inputs(self) -> Inputs:
        return read_versioned(self.inputs_file, Inputs, inputs.FORMAT_VERSION, "record of a run", _RUN_AGAIN)

    def corrections(self) -> list[Correction]:
        return read_corrections(self.corrections_file) if self.corrections_file.exists() else []

    def film_ids(self) -> list[str]:
        """Every hash by which this folder's film has been known. The first is the one to put in a new file."""
        return [self.inputs().film_sha256]

    @contextmanager
    def locked(self, wait_s: float = 0) -> Iterator[None]:
        """The system frees the lock when its holder dies, however it dies."""
        lock = FileLock(self.path / ".lock", timeout=wait_s)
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
            for left_by_a_kill in self.path.glob(".*.part.*"):
                left_by_a_kill.unlink()
            yield
        finally:
            lock.release()

    def claim(self, film: Path, overwrite: bool, progress: Progress = SILENT) -> str:
        """Make this the folder of `film`, and return the hash of the film's whole content."""
        owner_file = self.path / _OWNER_FILE
        owner = (
            read_versioned(owner_file, Owner, _OWNER_VERSION, "film record", "Delete it.")
            if owner_file.exists()
            else None
        )
        with reading(film):
            source, stamp = SteadyFile.of(film), file_stamp(film)
            if owner and owner.stamp == stamp:
                return owner.sha256
            try:
                sha256 = content_hash(film)
            finally:  # a file that grows also seems to end early
                source.check_unchanged()
        earlier = owner or (self.summary().film if self.summary_file.exists() else None)
        if earlier and earlier.sha256 != sha256:
            is_same_path = earlier.path == printable(film.absolute())
            if is_same_path and not self._has_results():  # as when it was still being copied
                progress.note("The film has changed since its scan was begun, so the scan starts again.")
            elif not overwrite:
                whose = "an earlier version of this film" if is_same_path else earlier.path
                raise SceneActorsError(
                    f"{self.path}: holds the results of {whose}. Give another --out, or --overwrite."
                )
            self._clear(earlier.sha256)
        write_all({owner_file: Owner(path=printable(film.absolute()), sha256=sha256, stamp=stamp).model_dump_json()})
        if self._set_aside_file(sha256).exists() and not self.corrections_file.exists():
            # The film is back, perhaps after a run that met it half copied.
            self._set_aside_file(sha256).replace(self.corrections_file)
            progress.note("The corrections that were set aside for this film are in use again.")
        return sha256

    def _has_results(self) -> bool:
        return any(path.exists() for path in (self.result_file, self.summary_file, self.corrections_file))

    def _set_aside_file(self, film_sha256: str) -> Path:
        return self.path / f"corrections-{film_sha256[:8]}.csv"

    def _clear(self, earlier_sha256: str) -> None:
        """Remove what can be made again. Corrections cannot, so they are set aside."""
        if self.corrections_file.exists():
            self.corrections_file.replace(self._set_aside_file(earlier_sha256))
        for path in self._made_files():
            path.unlink(missing_ok=True)


def file_stamp(path: Path) -> list[int]:
    status = path.stat()
    return [status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino]
