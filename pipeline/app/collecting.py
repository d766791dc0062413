"""Hold back Python's cycle collector while results are read or made.

A result is many small records with no cycles, which it would walk again and again. It is not held back for good, as the
commands do, because decoders have cycles and are large.
"""

import gc
import threading
from collections.abc import Iterator
from contextlib import contextmanager

_USUAL, _RARELY = gc.get_threshold(), 500_000
_threads: set[int] = set()


@contextmanager
def collecting_rarely() -> Iterator[None]:
    _threads.add(threading.get_ident())
    gc.set_threshold(_RARELY)
    try:
        yield
    finally:
        _threads.discard(threading.get_ident())
        if not _threads:
            gc.set_threshold(*_USUAL)
