"""One film of a library as a job: the same function runs in a local process and in a Ray task."""

import hashlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

from pipeline.errors import SceneActorsError, plain_errors
from pipeline.names import printable
from pipeline.progress import SILENT, Progress
from pipeline.settings import Settings
from pipeline.store.cast_folder import CastEntry
from pipeline.store.files import write_all
from pipeline.store.out import OutFolder, file_stamp
from pipeline.workflows.process import Processor

_WAIT_FOR_LOCK_S = 30  # Ray may start a retry before the first attempt has quite died


@dataclass(frozen=True)
class Setup:
    """What all of a library's jobs share. Paths are absolute, since a worker has another working folder."""

    settings: Settings
    models: Path | None
    calibration: Path | str | None
    device: str
    photo_cache: Path
    key: str  # changes when the models, calibration, settings or version do


@dataclass(frozen=True)
class Job:
    film: Path
    cast: list[CastEntry]
    out: OutFolder
    setup: Setup

    @property
    def _finished_file(self) -> Path:
        return self.out.path / ".finished"

    @property
    def _progress_file(self) -> Path:
        return self.out.path / ".progress"

    def is_finished(self) -> bool:
        """Whether the results are there, and nothing that they depend on has changed."""
        with suppress(OSError):
            has_results = all(
                path.exists() for path in (self.out.result_file, self.out.summary_file, self.out.report_file)
            )
            return has_results and self._finished_file.read_bytes() == self._fingerprint()
        return False

    def share_done(self) -> float:
        with suppress(OSError, ValueError):
            return float(self._progress_file.read_text())
        return 0.0

    def run(self, threads: int = 0) -> str | None:
        """None on success, or why this film failed. `threads` is this job's share of a cluster node."""
        try:
            with plain_errors():
                fingerprint = self._fingerprint()
                # The folder is named for this file, so other content means that the film was replaced.
                _processor(self.setup, threads).run(
                    self.film,
                    self.cast,
                    self.out,
                    self.setup.photo_cache,
                    overwrite=True,
                    wait_s=_WAIT_FOR_LOCK_S,
                    progress=_FileProgress(self._progress_file),
                )
                write_all({self._finished_file: fingerprint})
                self._progress_file.unlink(missing_ok=True)
        except SceneActorsError as error:
            return printable(error)
        except Exception as error:  # not even a bug may stop the other films
            return printable(f"{self.film}: unexpected {type(error).__name__}: {error}")
        return None

    def _fingerprint(self) -> bytes:
        files = [self.film, self.out.corrections_file, *(photo for entry in self.cast for photo in entry.photos)]
        stamps = [(path, file_stamp(path)[:3]) for path in files if path.exists()]  # inodes differ between machines
        people = [(entry.name, entry.role) for entry in self.cast]
        return hashlib.sha256(ascii([self.setup.key, people, stamps]).encode()).hexdigest().encode()


@lru_cache(maxsize=1)
def _processor(setup: Setup, threads: int) -> Processor:
    processor = Processor.start(setup.settings, setup.models, setup.calibration, setup.device, SILENT)
    return replace(processor, engine=replace(processor.engine, threads=threads)) if threads else processor


class _FileProgress(Progress):
    """Reports through OUT, the one channel that every kind of worker shares with the driver."""

    def __init__(self, path: Path) -> None:
        self._path = path

    @contextmanager
    def stage(self, label: str, total: float, unit: str, done: float = 0) -> Iterator[Callable[[float], None]]:
        def advance_to(now: float) -> None:
            if unit == "s":
                self._path.write_text(str(min(1, now / max(total, 1))))

        yield advance_to
