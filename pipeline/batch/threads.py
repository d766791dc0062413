"""How many films run at once on this machine, and with how many threads each.

One film cannot keep many cores busy: it has one decoding thread and one GIL, and is named and written on one core.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from pipeline.base.errors import SceneActorsError

_CORES_PER_FILM = 2
_BYTES_PER_FILM = 2e9  # a 1080p film takes 0.7 GB, or 1.5 GB with `thorough`
_CARD_BYTES_PER_FILM = 1.5e9  # a guess at a CUDA context, the models and NVDEC's frames
_MAX_AUTOMATIC = 16  # they all read from one disk or share
_MAX_THREADS = 32  # as for `process`
_MAX_SHARES_AT_THE_END = 4  # each thread holds a segment in memory


@dataclass(frozen=True)
class Sharing:
    at_once: int
    threads: int  # for all the films together
    is_strict: bool  # the user set the threads, so there are never more
    asked: int | None  # --jobs

    @staticmethod
    def choose(asked: int | None, threads: int, card_bytes: int | None, cores: int, memory_bytes: int) -> "Sharing":
        """`threads` is the setting, and `card_bytes` the free memory of a GPU that is in use."""
        if asked:
            at_once = min(asked, threads or asked)
        else:
            by_cores = min(threads or cores, cores) // _CORES_PER_FILM
            at_once = max(1, min(by_cores, int(memory_bytes / _BYTES_PER_FILM), _MAX_AUTOMATIC))
            if card_bytes is not None:
                at_once = max(1, min(at_once, int(card_bytes / _CARD_BYTES_PER_FILM)))
        return Sharing(at_once, threads or cores, bool(threads), asked)

    def threads_for(self, running: Sequence[int], waiting: int, size_mb: float, others_mb: float) -> int:
        """For a film that starts beside those with `running` threads. `others_mb` is all the other work left."""
        starting = min(self.at_once - len(running), 1 + waiting)
        free = math.ceil((self.threads - sum(running)) / starting)
        if self.is_strict:
            return max(1, free)
        # A film keeps the threads that it starts with. One that may outlast the rest gets more than are free, which
        # share the cores for now and take them over as the other films end.
        usual = max(1, self.threads // self.at_once)
        by_size = math.ceil(2 * self.threads * size_mb / (size_mb + others_mb)) if size_mb else 0
        return min(max(free, usual, min(by_size, _MAX_SHARES_AT_THE_END * usual)), self.threads, _MAX_THREADS)


def checked_jobs(jobs: object) -> int | None:
    """None is automatic, and so is 0, as for `threads`."""
    if jobs is None or (isinstance(jobs, int) and jobs >= 0):
        return jobs or None
    raise SceneActorsError(f"--jobs {jobs}: is not a number of films. Give 1 or more, or leave it out.")


def even_shares(total: int, parts: int) -> list[int]:
    return [total // parts + (part < total % parts) for part in range(parts)]
