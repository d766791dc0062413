"""Read a film or a photo, and know it by its content, never by its name or date.

A fault of reading may pass, and damage in the data will not. So a fault stops the run, and is never stored.
It is a fault when the system reports an error, when a file ends before its stated size, or when it changes
while it is read. Wrong bytes that come with none of these signs cannot be told from damage.
"""

import errno
import hashlib
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from pipeline.base.errors import SceneActorsError
from pipeline.files.discs import parts_of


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


def content_hash(path: Path) -> str:
    """Of a file, or of a disc title's files end to end."""
    digest = None
    for part in parts_of(path):
        with part.open("rb") as file:
            digest = hashlib.file_digest(file, digest.copy if digest else "sha256")
            if file.seekable() and file.tell() < os.fstat(file.fileno()).st_size:  # part would pass for another file
                raise ended_early(part)
    assert digest  # a film has at least one part
    return digest.hexdigest()


def file_stamp(path: Path) -> list[int]:
    """Size, times and inode. While these stay the same, the content need not be hashed again."""
    statuses = [part.stat() for part in parts_of(path)]
    return [
        sum(status.st_size for status in statuses),
        max(status.st_mtime_ns for status in statuses),
        max(status.st_ctime_ns for status in statuses),
        statuses[0].st_ino,
    ]


@contextmanager
def steadily(film: Path) -> Iterator[list[int]]:
    """Yields the film's stamp. If the film changes in the block, or the system fails, that is a fault of reading."""
    with reading(film):
        sources, stamp = [SteadyFile.of(part) for part in parts_of(film)], file_stamp(film)
        try:
            yield stamp
        finally:  # a file that grows also seems to end early
            for source in sources:
                source.check_unchanged()
