"""Map over a stream on several threads, in order, with only a few items in memory at once."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

import cv2

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")
_ITEMS_AHEAD = 3  # so that one slow item does not leave the other threads idle


def ordered_map(work: Callable[[Item], Outcome], items: Iterable[Item], threads: int) -> Iterator[Outcome]:
    cv2.setNumThreads(1)  # the parallelism is here; OpenCV's own threads would only fight it
    pool = ThreadPoolExecutor(threads)
    pending: deque[Future[Outcome]] = deque()
    try:
        for item in items:
            pending.append(pool.submit(work, item))
            while pending and (pending[0].done() or len(pending) > threads + _ITEMS_AHEAD):
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)  # Ctrl-C should not wait for a crowd to be embedded
