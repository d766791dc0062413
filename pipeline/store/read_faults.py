"""A fault of reading may pass, and damage in the data will not. So a fault stops the run, and is never stored.

It is a fault when the system reports an error, when a file ends before its stated size, or when it changes
while it is read. Wrong bytes that come with none of these signs cannot be told from damage.
"""

import errno
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from pipeline.base.errors import SceneActorsError
from pipeline.store.parts import parts_of


class ReadFault(SceneActorsError):
    """The same command may well succeed later."""


def ended_early(path: Path) -> OSError:
    return OSError(errno.EIO, "it ends before its stated size", str(path))


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Give the system's errors as faults of reading `path`."""
    try:
        yield
    except OSError as error:
        what = "its permissions" if isinstance(error, PermissionError) else "the disk or share that holds it"
        raise ReadFault(
            f"{path}: cannot be read ({error.strerror or error}). Check {what}, then run the same command to carry on."
        ) from error


@dataclass(frozen=True)
class SteadyFile:
    """A film's files at one moment. A new link or owner is no change, so the change time is left out."""

    path: Path
    size: int
    modified_ns: int

    @staticmethod
    def of(path: Path) -> "SteadyFile":
        with reading(path):
            return SteadyFile(path, *_size_and_modified_ns(path))

    def check_unchanged(self) -> None:
        with reading(self.path), suppress(FileNotFoundError):  # a file that was moved while open still reads
            if _size_and_modified_ns(self.path) != (self.size, self.modified_ns):
                raise ReadFault(
                    f"{self.path}: changed while it was read, so it may still be being copied. "
                    "Run the same command when it is whole."
                )


def _size_and_modified_ns(film: Path) -> tuple[int, int]:
    statuses = [part.stat() for part in parts_of(film)]
    return sum(status.st_size for status in statuses), max(status.st_mtime_ns for status in statuses)
