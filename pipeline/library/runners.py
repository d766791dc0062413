"""Run a library's jobs here or on Ray. Both yield (job, failure or None) and call `tick` while they wait."""

import logging
import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from itertools import islice
from typing import Any
from unittest import mock

from pipeline.base.errors import SceneActorsError
from pipeline.library.jobs import Job

Outcomes = Iterator[tuple[Job, str | None]]
_TICK_S = 0.5
_RETRIES = 2
_CPUS_PER_FILM = 4  # several films at once use a large node better than one does
_TASKS_AHEAD = 64  # enough for a cluster that grows on demand to see some
_DIED = "its worker died on every attempt. Try `scene-actors process` on it alone."


def run_here(jobs: Sequence[Job], tick: Callable[[], None]) -> Outcomes:
    """One film at a time on all cores, in a child process so that a crash in a decoder costs only that film."""
    index, deaths = 0, 0
    while index < len(jobs):
        with _child() as child:
            try:
                for job in jobs[index:]:
                    future = child.submit(job.run)
                    while not wait([future], _TICK_S).done:
                        tick()
                    yield job, future.result()
                    index, deaths = index + 1, 0
            except BrokenProcessPool:
                deaths += 1
                if deaths > _RETRIES:
                    yield jobs[index], f"{jobs[index].film}: {_DIED}"
                    index, deaths = index + 1, 0


@contextmanager
def _child() -> Iterator[ProcessPoolExecutor]:
    context = multiprocessing.get_context("spawn")
    lifeline, held_here = context.Pipe(duplex=False)
    with ProcessPoolExecutor(1, context, _die_with_parent, (lifeline,)) as pool:
        try:
            yield pool
        except BaseException:
            held_here.close()  # stop now; the scan resumes next time
            raise


def _die_with_parent(lifeline: Any) -> None:
    """An orphan would keep its film locked. The pipe closes when the parent goes, however it goes."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def watch() -> None:
        lifeline.poll(None)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def run_on_ray(jobs: Sequence[Job], tick: Callable[[], None], address: str) -> Outcomes:
    options = jobs[0].setup.options
    with _connected(address) as ray:
        nodes = [node["Resources"] for node in ray.nodes() if node["Alive"]]
        use_gpus = options.device != "cpu" and any(node.get("GPU") for node in nodes)
        if options.device == "cuda" and not use_gpus:
            raise SceneActorsError(f"{address}: this cluster has no GPU. Use --device auto or cpu.")
        workers = [node for node in nodes if node.get("GPU" if use_gpus else "CPU")]
        smallest = min((int(node.get("CPU", 0) / (node["GPU"] if use_gpus else 1)) for node in workers), default=1)
        cpus = max(1, min(smallest, options.settings.threads or _CPUS_PER_FILM))
        task = ray.remote(num_cpus=cpus, num_gpus=int(use_gpus), max_retries=_RETRIES)(_run_task)
        # Each wait costs as much as there are tasks, so only a few more are handed over than the cluster can hold.
        most = _TASKS_AHEAD + 2 * int(sum(node.get("CPU", 0) for node in workers) / cpus)
        queued = iter(jobs)
        running: dict[Any, Job] = {}
        try:
            while running := running | {task.remote(job, cpus): job for job in islice(queued, most - len(running))}:
                for done in ray.wait(list(running), timeout=_TICK_S)[0]:
                    job = running.pop(done)
                    try:
                        yield job, ray.get(done)
                    except ray.exceptions.RayTaskError as error:
                        yield job, f"{job.film}: {error.cause}. Is scene-actors installed on every node?"
                    except ray.exceptions.RayError:
                        yield job, f"{job.film}: {_DIED}"
                tick()
        finally:
            for unfinished in running:
                ray.cancel(unfinished, force=True)


def _run_task(job: Job, threads: int) -> str | None:
    return job.run(threads)


@contextmanager
def _connected(address: str) -> Iterator[Any]:
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    os.environ["RAY_ENABLE_UV_RUN_RUNTIME_ENV"] = "0"  # under `uv run`, Ray would upload the working folder
    if address == "local":
        os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"  # on every system, this keeps Ray on loopback
    try:
        import ray
    except ImportError as error:
        raise SceneActorsError("--ray needs the ray extra. In the project's folder: pip install '.[ray]'") from error
    if ray.is_initialized():  # the calling program's own connection
        yield ray
        return
    try:
        if address == "local":
            _start_local(ray)
        else:
            ray.init(address, logging_level=logging.ERROR, log_to_driver=False)
    except (OSError, ValueError, RuntimeError, ImportError, AttributeError) as error:
        raise SceneActorsError(f"{address}: cannot join this Ray cluster ({error}). Check the address.") from error
    try:
        yield ray
    finally:
        ray.shutdown()


def _start_local(ray: Any) -> None:
    """Ray without its API server, which asks cloud metadata addresses where it is even with usage reports off.

    No option leaves that server out. Tasks do not need it, and if Ray renames it the patch raises.
    """
    with mock.patch("ray._private.node.Node.start_api_server"):
        ray.init("local", include_dashboard=False, logging_level=logging.ERROR, log_to_driver=False)
