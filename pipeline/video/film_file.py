"""Read a film's bytes on FFmpeg's behalf, so that a fault of reading is seen for what it is.

Left to themselves, the demuxers turn an I/O error into an end of file or invalid data, or skip ahead and say nothing.
"""

import errno
import io
import os
from bisect import bisect_right
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from itertools import accumulate
from pathlib import Path
from typing import TypeVar

from pipeline.files.discs import parts_of
from pipeline.files.reading import ended_early, reading

Outcome = TypeVar("Outcome")


class FilmFile:
    """A file object for `av.open`, with a disc title's parts end to end.

    Whatever makes FFmpeg read from it must go through `watched`.
    """

    def __init__(self, path: Path) -> None:
        with reading(path):
            self._parts = parts_of(path)
        self.name = str(self._parts[0].absolute())  # FFmpeg takes a hint from the suffix
        self._path = path
        self._files: list[io.FileIO] = []
        self._starts = [0]  # of each part, and then the end
        self._size = self._position = 0
        self._fault: OSError | None = None
        # PyAV swallows a Ctrl-C that is raised inside `read`, and Python raises it on the main thread only.
        self._thread = ThreadPoolExecutor(1)

    def watched(self, work: Callable[[], Outcome]) -> Outcome:
        """What `work` returns or raises, unless a read has failed: then neither can be trusted."""
        try:
            outcome = self._thread.submit(work)
            wait([outcome])
            with reading(self._path):
                if self._fault:
                    raise self._fault
                return outcome.result()
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        """Waits for any work, so call it before closing the container."""
        self._thread.shutdown()
        for file in self._files:
            file.close()

    def part_at(self, position: int) -> int:
        return bisect_right(self._starts, position) - 1

    def read(self, size: int) -> bytes:
        files = self._opened()
        if not files or self._position >= self._size:
            return b""
        part = self.part_at(self._position)
        try:
            files[part].seek(self._position - self._starts[part])
            data = files[part].read(min(size, self._starts[part + 1] - self._position))
            if not data:
                raise ended_early(self._path)
        except OSError as error:  # PyAV would print all but the last of these with a traceback
            self._fault = error
            return b""
        self._position += len(data)
        return data

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        position = offset + {os.SEEK_SET: 0, os.SEEK_CUR: self._position, os.SEEK_END: self._size}.get(whence, 0)
        if not 0 <= position < 2**63:  # damage can ask for this
            return -errno.EINVAL
        self._position = position
        return position

    def tell(self) -> int:
        return self._position

    def _opened(self) -> list[io.FileIO]:
        """Empty after a fault. They open late, when they are known to be files: a pipe would block."""
        if not self._files and self._fault is None:
            try:
                self._files.extend(io.FileIO(part) for part in self._parts)
                self._starts = [0, *accumulate(os.fstat(file.fileno()).st_size for file in self._files)]
                self._size = self._starts[-1]
            except OSError as error:
                self._fault = error
        return [] if self._fault else self._files
