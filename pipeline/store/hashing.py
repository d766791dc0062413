"""Films, photos and models are known by their content, never by their name or date."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from pipeline.store.parts import parts_of
from pipeline.store.read_faults import SteadyFile, ended_early, reading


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
