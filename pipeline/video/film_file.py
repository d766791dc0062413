"""Read a film's bytes on FFmpeg's behalf, so that a fault of reading is seen for what it is.

Left to themselves, the demuxers turn an I/O error into an end of file or invalid data, or skip ahead and say nothing.
"""

import errno
import io
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path
from typing import TypeVar

from pipeline.store.read_faults import ended_early, reading

Outcome = TypeVar("Outcome")


class FilmFile:
    """A file object for `av.open`. Whatever makes FFmpeg read from it must go through `watched`."""

    def __init__(self, path: Path) -> None:
        self.name = str(path.absolute())  # FFmpeg takes a hint from the suffix
        self._path = path
        self._file: io.FileIO | None = None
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
        if self._file:
            self._file.close()

    def read(self, size: int) -> bytes:
        file = self._opened()
        if file is None or self._position >= self._size:
            return b""
        try:
            file.seek(self._position)
            data = file.read(size)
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

    def _opened(self) -> io.FileIO | None:
        """None after a fault. It opens late, when the path is known to be a file: a pipe would block."""
        if self._file is None and self._fault is None:
            try:
                self._file = io.FileIO(self._path)
                self._size = os.fstat(self._file.fileno()).st_size
            except OSError as error:
                self._fault = error
        return None if self._fault else self._file
