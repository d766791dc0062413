"""Stand-ins for a session, which keep the shape of each real CUDA session's input steady.

A CUDA convolution remembers only its last input shape, and plans every layer again when that changes. Pictures are not
padded to a few shapes, since that moves the faces near their edges: the results would differ from the CPU's.
"""

import math
import threading
from collections import Counter, deque
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from pipeline.base.errors import SceneActorsError
from pipeline.faces.cuda_faults import fault_of

Shape = tuple[int, ...]
Feed = dict[str, np.ndarray]
EMBEDDER_BATCH = 16
MAX_SESSIONS = 16  # a film is searched at six sizes, on its side too, and in a few kinds of patch
MAX_PIXELS = 4_000_000  # of all the sessions' shapes but the largest; each keeps the memory that its shape needs
_REMEMBERED_RUNS = 2000


class CudaSession:
    """One real session, opened on first use. It runs one input at a time, so threads do not multiply its memory."""

    def __init__(self, open_real: Callable[[], Any], freeing: Any) -> None:
        """`freeing` is the options for a run that gives idle memory back to the GPU."""
        self._open_real, self._freeing = open_real, freeing
        self._real: Any = None
        self._last_shape: Shape | None = None
        self._lock = threading.RLock()

    def opened(self) -> Any:
        with self._lock:
            self._real = self._real or self._open_real()
            return self._real

    def run(self, outputs: Sequence[str] | None, feed: Feed) -> list[np.ndarray]:
        with self._lock:
            options = None if _shape_of(feed) == self._last_shape else self._freeing
            self._last_shape = _shape_of(feed)
            return list(self.opened().run(outputs, feed, options))


class _StandIn:
    """As much of a session as this project and insightface's classes use."""

    def __init__(self, first: CudaSession) -> None:
        real = first.opened()
        self.get_inputs, self.get_outputs, self.get_providers = real.get_inputs, real.get_outputs, real.get_providers


class SessionPerShape(_StandIn):
    """A detector. Shapes that recur have a session each; the rest, as of cast photos, take turns in the least used.

    A session is handed to another shape, never closed: closing one alters the state of threads that are running others.
    """

    def __init__(self, new_session: Callable[[], CudaSession]) -> None:
        self._new_session = new_session
        self._sessions: dict[Shape, CudaSession] = {(0,): new_session()}
        self._recent: deque[Shape] = deque()
        self._uses: Counter[Shape] = Counter()
        self._lock = threading.Lock()
        super().__init__(self._sessions[(0,)])

    def run(self, outputs: Sequence[str] | None, feed: Feed) -> list[np.ndarray]:
        shape = _shape_of(feed)
        with self._lock:
            self._count(shape)
            if shape not in self._sessions:
                self._sessions[shape] = self._make_room(shape)
            session = self._sessions[shape]
        return _run(session, outputs, feed)

    def _count(self, shape: Shape) -> None:
        self._recent.append(shape)
        self._uses[shape] += 1
        if len(self._recent) > _REMEMBERED_RUNS:  # so that the last film's shapes give way to the next one's
            oldest = self._recent.popleft()
            self._uses[oldest] -= 1
            if not self._uses[oldest]:
                del self._uses[oldest]

    def _make_room(self, shape: Shape) -> CudaSession:
        wanted = {*self._sessions, shape}
        # Never empty: what fitted beside the largest still fits once that has gone.
        may_go = [held for held in self._sessions if _fits(wanted - {held})]
        least_used = min(may_go, key=self._uses.__getitem__)
        if self._uses[least_used] > 1 and _fits(wanted):
            return self._new_session()
        return self._sessions.pop(least_used)


class FixedBatch(_StandIn):
    """An embedder that always runs the same number of crops, with blanks to fill the last batch."""

    def __init__(self, session: CudaSession) -> None:
        super().__init__(session)
        declared = self.get_inputs()[0].shape[0]
        self._session, self._batch = session, declared if isinstance(declared, int) else EMBEDDER_BATCH

    def run(self, outputs: Sequence[str] | None, feed: Feed) -> list[np.ndarray]:
        ((name, crops),) = feed.items()
        padded = np.concatenate([crops, np.zeros((-len(crops) % self._batch, *crops.shape[1:]), crops.dtype)])
        runs = [_run(self._session, outputs, {name: batch}) for batch in np.split(padded, len(padded) // self._batch)]
        return [np.concatenate(parts).reshape(len(padded), -1)[: len(crops)] for parts in zip(*runs, strict=True)]


def _run(session: CudaSession, outputs: Sequence[str] | None, feed: Feed) -> list[np.ndarray]:
    try:
        return session.run(outputs, feed)
    except Exception as error:  # the runtime's errors share no narrower base
        fault = fault_of(error)
        raise SceneActorsError(f"CUDA failed: {fault.cause}. {fault.remedy}\nOr use --device cpu.") from error


def _shape_of(feed: Feed) -> Shape:
    return tuple(next(iter(feed.values())).shape)


def _fits(shapes: set[Shape]) -> bool:
    pixels = [math.prod(shape[-2:]) for shape in shapes]
    return len(shapes) <= MAX_SESSIONS and sum(pixels) - max(pixels) <= MAX_PIXELS
