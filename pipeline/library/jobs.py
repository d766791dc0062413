"""One film of a library as a job: the same function runs in a local process and in a Ray task."""

import hashlib
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

from pipeline.base.errors import SceneActorsError, plain_errors
from pipeline.base.progress import SILENT
from pipeline.processing.processor import Processor
from pipeline.records.cast import CastEntry
from pipeline.records.options import RunOptions
from pipeline.store.files import write_all
from pipeline.store.out import OutFolder, file_stamp
from pipeline.store.read_faults import ReadFault, reading
from pipeline.text.names import printable

_WAIT_FOR_LOCK_S = 30  # Ray may start a retry before the first attempt has quite died


@dataclass(frozen=True)
class Setup:
    """What all of a library's jobs share. Paths are absolute, since a worker has another working folder."""

    options: RunOptions
    photo_cache: Path
    key: str  # changes when the models, calibration, settings or version do


@dataclass(frozen=True)
class Job:
    title: str  # the film's path within the library
    film: Path
    cast: list[CastEntry]
    out: OutFolder
    setup: Setup
    rescan: bool = False

    @property
    def _finished_file(self) -> Path:
        return self.out.path / ".finished"

    @property
    def _progress_file(self) -> Path:
        return self.out.path / ".progress"

    def is_finished(self) -> bool:
        """Whether the results are there, and nothing that they depend on has changed."""
        with suppress(OSError, ReadFault):
            has_results = all(
                path.exists() for path in (self.out.result_file, self.out.summary_file, self.out.report_file)
            )
            return has_results and self._finished_file.read_bytes() == self._fingerprint()
        return False

    def finished_at_ns(self) -> int:
        """When a run last ended well; 0 if a rescan has been begun since."""
        with suppress(OSError):
            return self._finished_file.stat().st_mtime_ns
        return 0

    def size_mb(self) -> float:
        with suppress(OSError):  # `run` will say what is wrong
            return self.film.stat().st_size / 1e6
        return 0.0

    def share_done(self) -> float:
        with suppress(OSError, ValueError):
            return float(self._progress_file.read_text())
        return 0.0

    def run(self, threads: int = 0) -> str | None:
        """None on success, or why this film failed. `threads` is this job's share of a cluster node."""
        try:
            with plain_errors():
                fingerprint = self._fingerprint()
                if self.rescan:  # the fingerprint stays the same, so it cannot show that this run did not end
                    self._finished_file.unlink(missing_ok=True)
                # The folder is named for this file, so other content means that the film was replaced.
                _processor(self.setup, threads).run(
                    self.film,
                    self.cast,
                    self.out,
                    self.setup.photo_cache,
                    overwrite=True,
                    rescan=self.rescan,
                    wait_s=_WAIT_FOR_LOCK_S,
                    on_scanned=self._record_share,
                )
                write_all({self._finished_file: fingerprint})
                self._progress_file.unlink(missing_ok=True)
        except SceneActorsError as error:
            return printable(error)
        except Exception as error:  # not even a bug may stop the other films
            return printable(f"{self.film}: unexpected {type(error).__name__}: {error}")
        return None

    def _record_share(self, share: float) -> None:
        """Through OUT, the one channel that every kind of worker shares with the driver."""
        self._progress_file.write_text(str(share))

    def _fingerprint(self) -> bytes:
        files = [self.film, self.out.corrections_file, *(photo for entry in self.cast for photo in entry.photos)]
        stamps = []
        for path in files:
            with reading(path):
                stamps += [(path, file_stamp(path)[:3])] if path.exists() else []  # inodes differ between machines
        people = [(entry.name, entry.role) for entry in self.cast]
        return hashlib.sha256(ascii([self.setup.key, people, stamps]).encode()).hexdigest().encode()


@lru_cache(maxsize=1)
def _processor(setup: Setup, threads: int) -> Processor:
    processor = Processor.start(setup.options, SILENT)
    return replace(processor, engine=replace(processor.engine, threads=threads)) if threads else processor
