"""Run each film as a Ray task, on a node that is divided into seats, each of which runs one film at a time.

Nodes differ in cores and device, so films are placed here and not by Ray. A task that is tied to a node waits for as
long as other work fills that node. So an empty task knocks first, and a seat gets its film once that has got through.
"""

import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from importlib.metadata import version
from typing import Any

from pipeline.base.errors import SceneActorsError
from pipeline.base.progress import Progress
from pipeline.batch.jobs import Job, Setup
from pipeline.batch.ray_cluster import Address, joined, last_line
from pipeline.batch.runners import TICK_S, Outcomes, Waiting
from pipeline.batch.threads import even_shares
from pipeline.faces.runtime import choose_device

CORES_PER_FILM = 4
_SURVEY_EVERY_S = 2
_GPU_FIRST_FOR_S = 20  # how long a film is kept for a GPU that may be about to answer
_MAX_DEMAND = 64  # enough for a cluster that grows on demand to see some


@dataclass(frozen=True)
class Seat:
    cores: int
    device: str

    @property
    def resources(self) -> dict[str, int]:
        return {"num_cpus": self.cores, "num_gpus": int(self.device == "cuda")}


def device_of_node(setup: Setup, drivers_version: str, gpus: int) -> str:
    """Runs on the node. Ray counts AMD, Intel and Apple chips as GPUs too, and knows nothing of the runtime."""
    if (installed := version("scene-actors")) != drivers_version:
        raise SceneActorsError(f"It has scene-actors {installed}. Install {drivers_version} there.")
    if not (folder := setup.photo_cache.parent).is_dir():  # it would write its results where nobody looks
        raise SceneActorsError(f"It does not see {folder}. Mount it there at the same path.")
    if not gpus and setup.options.device == "cuda":
        raise SceneActorsError("It has no GPU. Use --device auto or cpu.")
    return choose_device(setup.options.device if gpus else "cpu").name


def seats_of(cores: int, cuda_gpus: int, threads: int, only_cuda: bool) -> list[Seat]:
    """A film for each GPU, and films on the CPU for the cores that those leave. `threads` is the setting."""
    each = min(cores, threads or CORES_PER_FILM)
    on_gpus = min(cuda_gpus, cores)
    on_cpus = 0 if only_cuda else max(0, cores // each - on_gpus)
    shares = even_shares(cores, on_gpus + on_cpus)
    return [
        Seat(min(share, threads or share), "cuda" if number < on_gpus else "cpu") for number, share in enumerate(shares)
    ]


def run_on_ray(jobs: Sequence[Job], tick: Callable[[], None], address: Address, progress: Progress) -> Outcomes:
    with joined(address) as ray:
        run = _Run(ray, address, jobs, progress)
        try:
            while run.waiting or run.films:
                yield from run.step()
                tick()
        except ConnectionError as error:
            raise SceneActorsError(f"{address}: the connection was lost. The same command resumes.") from error
        finally:
            run.cancel()


@dataclass
class _Node:
    id: str
    name: str
    cores: int
    gpus: int
    free: list[Seat] = field(default_factory=list)
    refusal: str = ""
    is_resting: bool = False  # after a failure, until the next survey, which may find it dead


@dataclass(frozen=True)
class _Call:
    node: _Node
    seat: Seat | None  # a question has none
    job: Job | None = None  # nor has a knock
    sent_s: float = field(default_factory=time.monotonic)

    @property
    def may_bring_a_gpu(self) -> bool:
        is_for_gpu = self.seat.device == "cuda" if self.seat else self.node.gpus > 0
        return is_for_gpu and not self.job and time.monotonic() < self.sent_s + _GPU_FIRST_FOR_S


class _Run:
    def __init__(self, ray: Any, address: Address, jobs: Sequence[Job], progress: Progress) -> None:
        self.waiting = Waiting(jobs)
        self._ray, self._address, self._progress, self._setup = ray, address, progress, jobs[0].setup
        self._most = self._setup.sharing.asked or len(jobs)
        self._only_cuda, self._threads = self._setup.options.device == "cuda", self._setup.options.settings.threads
        self._ask = ray.remote(max_calls=1, num_cpus=0)(device_of_node)  # its process ends, which frees the GPU
        self._knock = ray.remote(max_retries=0)(lambda: None)
        self._film_on = {
            "cpu": ray.remote(max_retries=0)(_run_film),
            # A process stays on the first card that it used, whichever Ray gives it next, and keeps memory there.
            "cuda": ray.remote(max_retries=0, max_calls=1)(_run_film),
        }
        self._nodes: dict[str, _Node] = {}
        self._calls: dict[Any, _Call] = {}
        self._demand: list[Any] = []
        self._survey_at_s, self._had_nodes = 0.0, True

    @property
    def films(self) -> int:
        return sum(call.job is not None for call in self._calls.values())

    def step(self) -> Outcomes:
        if not self._ray.is_initialized():
            raise ConnectionError
        if time.monotonic() >= self._survey_at_s:
            self._survey()
            self._show_demand()
            self._survey_at_s = time.monotonic() + _SURVEY_EVERY_S
        self._knock_at_free_seats()
        if not self._calls:
            time.sleep(TICK_S)
            return
        for reply in self._ray.wait(list(self._calls), timeout=TICK_S)[0]:
            call = self._calls.pop(reply)
            if not call.seat:
                self._answered(call.node, reply)
            elif not call.job:
                self._knocked(call.node, call.seat, reply)
            else:
                call.node.free.append(call.seat)
                yield from self._ended(call.job, reply)

    def cancel(self) -> None:
        with suppress(ConnectionError):
            for unfinished in [*self._calls, *self._demand] if self._ray.is_initialized() else []:
                self._ray.cancel(unfinished, force=True)

    def _survey(self) -> None:
        """Nodes come and go during a run."""
        known, self._nodes = self._nodes, {}
        for each in self._ray.nodes():
            cores, gpus = (int(each.get("Resources", {}).get(kind, 0)) for kind in ("CPU", "GPU"))
            if each["Alive"] and cores:
                if not (node := known.get(each["NodeID"])):
                    node = _Node(each["NodeID"], each["NodeName"], cores, gpus)
                    self._send(self._ask, _Call(node, None), self._setup, version("scene-actors"), gpus)
                self._nodes[node.id], node.is_resting = node, False
        if self._had_nodes and not self._nodes:
            self._progress.note(f"{self._address}: no node has a CPU to offer. Waiting for one to join.")
        self._had_nodes = bool(self._nodes)
        if self._nodes and all(node.refusal for node in self._nodes.values()):
            first = next(iter(self._nodes.values()))
            raise SceneActorsError(f"{self._address}: no node can run films. Node {first.name}: {first.refusal}")

    def _show_demand(self) -> None:
        """Empty tasks for the films that have no seat. They are pending while the cluster is full, so it may grow."""
        if self._demand:
            self._demand = self._ray.wait(self._demand, num_returns=len(self._demand), timeout=0)[1]
        is_asking = any(not call.seat for call in self._calls.values())
        if is_asking or any(node.free for node in self._nodes.values()):
            wanted = 0
        else:
            wanted = min(len(self.waiting), self._most - self.films, _MAX_DEMAND)
        while len(self._demand) > wanted:
            self._ray.cancel(self._demand.pop())
        seat = Seat(min(self._threads or CORES_PER_FILM, CORES_PER_FILM), "cuda" if self._only_cuda else "cpu")
        self._demand += [self._knock.options(**seat.resources).remote() for _ in range(wanted - len(self._demand))]

    def _knock_at_free_seats(self) -> None:
        """One knock at a time for each node and device, so that the next finds what the last film has left."""
        knocking = {(call.node.id, call.seat.device) for call in self._calls.values() if call.seat and not call.job}
        startable = min(len(self.waiting), self._most - self.films)
        for device in ("cuda", "cpu"):
            if device == "cpu":
                startable -= sum(call.may_bring_a_gpu for call in self._calls.values())
            for node in self._nodes.values():
                seat = next((seat for seat in node.free if seat.device == device), None)
                if seat and startable > 0 and not node.is_resting and (node.id, device) not in knocking:
                    node.free.remove(seat)
                    self._send(self._knock, _Call(node, seat))

    def _send(self, task: Any, call: _Call, *arguments: object) -> None:
        there = self._ray.util.scheduling_strategies.NodeAffinitySchedulingStrategy(call.node.id, soft=False)
        resources = call.seat.resources if call.seat else {}
        self._calls[task.options(scheduling_strategy=there, **resources).remote(*arguments)] = call

    def _answered(self, node: _Node, reply: Any) -> None:
        try:
            device = self._ray.get(reply)
        except self._ray.exceptions.RayError as error:
            cause = getattr(error, "cause", None) or error
            is_ours = isinstance(cause, SceneActorsError)
            node.refusal = str(cause) if is_ours else f"{last_line(cause)}. Is scene-actors installed there?"
            self._progress.note(f"Node {node.name} is left out. {node.refusal}")
            return
        node.free = seats_of(node.cores, node.gpus if device == "cuda" else 0, self._threads, self._only_cuda)
        on_cuda = sum(seat.device == "cuda" for seat in node.free)
        self._progress.note(f"Node {node.name}: films at once: {len(node.free)}, with CUDA: {on_cuda}.")

    def _knocked(self, node: _Node, seat: Seat, reply: Any) -> None:
        try:
            self._ray.get(reply)
        except self._ray.exceptions.RayError:
            node.is_resting = True
        if node.is_resting or not self.waiting or self.films >= self._most:
            node.free.append(seat)
        else:
            job = self.waiting.take()
            self._send(self._film_on[seat.device], _Call(node, seat, job), job, seat)

    def _ended(self, job: Job, reply: Any) -> Outcomes:
        try:
            failure = self._ray.get(reply)
        except self._ray.exceptions.RayTaskError as error:
            yield job, f"{job.film}: {last_line(error.cause)}. Is scene-actors installed on every node?"
        except self._ray.exceptions.RayError:
            yield from self.waiting.after_death(job)
        else:
            yield job, failure


def _run_film(job: Job, seat: Seat) -> str | None:
    return job.run(seat.cores, seat.device)
