"""Run a library's jobs on this machine, each in a child process so that a crash in a decoder costs only that film."""

import multiprocessing
import os
import signal
import threading
from collections import Counter, deque
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any

from pipeline.batch.jobs import Job
from pipeline.text.shell import command

Outcomes = Generator[tuple[Job, str | None], None, None]  # with why it failed, or None
TICK_S = 0.5
_ATTEMPTS = 3


class Waiting:
    def __init__(self, jobs: Sequence[Job]) -> None:
        self._jobs = deque(jobs)
        self._deaths: Counter[str] = Counter()
        self._sizes_mb = {job.title: job.size_mb() for job in jobs}
        self.size_mb = sum(self._sizes_mb.values())

    def __len__(self) -> int:
        return len(self._jobs)

    @property
    def next(self) -> Job:
        return self._jobs[0]

    def take(self) -> Job:
        self.size_mb -= self._sizes_mb[self.next.title]
        return self._jobs.popleft()

    def is_last_attempt(self, job: Job) -> bool:
        return self._deaths[job.title] == _ATTEMPTS - 1

    def after_death(self, job: Job) -> Outcomes:
        """The film resumes at once, then once more after all the others, and then has failed."""
        if self.is_last_attempt(job):
            yield job, f"{job.film}: its worker died on every attempt. Try it alone: {command('process', job.film)}"
            return
        self._deaths[job.title] += 1
        self.size_mb += self._sizes_mb[job.title]
        if self.is_last_attempt(job):
            self._jobs.append(job)
        else:
            self._jobs.appendleft(job)


class _Worker:
    """A pool of one, since a death breaks a whole pool. It keeps its models from film to film."""

    def __init__(self) -> None:
        context = multiprocessing.get_context("spawn")
        lifeline, self._held_here = context.Pipe(duplex=False)
        self._pool = ProcessPoolExecutor(1, context, _die_with_parent, (lifeline,))

    def start(self, job: Job, threads: int) -> Future[str | None]:
        try:
            with _ctrl_c_held():
                return self._pool.submit(job.run, threads)
        except BrokenProcessPool as error:  # it died between two films
            future: Future[str | None] = Future()
            future.set_exception(error)
            return future

    def stop(self) -> None:
        """Now. An unfinished scan resumes next time."""
        self._held_here.close()
        self._pool.shutdown()


@dataclass(frozen=True)
class _Started:
    job: Job
    threads: int
    worker: _Worker


def run_here(jobs: Sequence[Job], tick: Callable[[], None]) -> Outcomes:
    sharing, waiting = jobs[0].setup.sharing, Waiting(jobs)
    running: dict[Future[str | None], _Started] = {}
    idle: list[_Worker] = []
    try:
        while waiting or running:
            while waiting and len(running) < sharing.at_once:
                is_alone = waiting.is_last_attempt(waiting.next)  # in case it died for want of memory
                if running and (is_alone or any(waiting.is_last_attempt(each.job) for each in running.values())):
                    break
                job, others = waiting.take(), running.values()
                left_mb = waiting.size_mb + sum(each.job.size_mb() * (1 - each.job.share_done()) for each in others)
                threads = sharing.threads_for(
                    [each.threads for each in others], 0 if is_alone else len(waiting), job.size_mb(), left_mb
                )
                worker = idle.pop() if idle else _Worker()
                running[worker.start(job, threads)] = _Started(job, threads, worker)
            while idle:
                idle.pop().stop()
            for future in wait(running, TICK_S, FIRST_COMPLETED).done:
                ended = running.pop(future)
                if isinstance(future.exception(), BrokenProcessPool):
                    ended.worker.stop()
                    yield from waiting.after_death(ended.job)
                else:
                    idle.append(ended.worker)
                    yield ended.job, future.result()
            tick()
    finally:
        for worker in [*idle, *(each.worker for each in running.values())]:
            worker.stop()


@contextmanager
def _ctrl_c_held() -> Iterator[None]:
    """A child inherits the hold. Without it, Ctrl-C during its imports would print a traceback for each worker."""
    if not hasattr(signal, "pthread_sigmask"):
        yield
        return
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _die_with_parent(lifeline: Any) -> None:
    """An orphan would keep its film locked. The pipe closes when the parent goes, however it goes."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def watch() -> None:
        with suppress(BrokenPipeError):  # how Windows reports a closed pipe
            lifeline.poll(None)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
