import multiprocessing
import os
import signal
import subprocess
from dataclasses import dataclass
from types import SimpleNamespace

import psutil
import pytest

from pipeline import api
from pipeline.base import machine
from pipeline.base.progress import SILENT
from pipeline.batch.runners import run_here
from pipeline.batch.threads import Sharing
from pipeline.faces.engine import Engine
from pipeline.records.options import RunOptions
from pipeline.records.settings import Settings
from tests.support import COMMAND, needs_linux
from tests.workflows.workers import TITLES, long_library, results, scanning, until

pytestmark = pytest.mark.real_workers

GB = 10**9


@pytest.mark.parametrize(
    ("asked", "threads", "card", "cores", "memory", "at_once"),
    [
        (None, 0, None, 1, 64 * GB, 1),
        (None, 0, None, 16, 64 * GB, 8),
        (None, 0, None, 256, 999 * GB, 16),
        (None, 0, None, 16, 5 * GB, 2),
        (None, 0, None, 16, GB, 1),
        (None, 6, None, 16, 64 * GB, 3),
        (None, 64, None, 4, 64 * GB, 2),
        (None, 0, 24 * GB, 16, 64 * GB, 8),
        (None, 0, 4 * GB, 16, 64 * GB, 2),
        (3, 0, GB, 2, GB, 3),
        (3, 2, None, 16, 64 * GB, 2),
    ],
)
def test_how_many_films_run_at_once(asked, threads, card, cores, memory, at_once):
    assert Sharing.choose(asked, threads, card, cores, memory).at_once == at_once


def test_threads_are_split_and_the_last_films_get_more():
    sharing = Sharing.choose(4, 0, "cpu", 16, GB)
    assert sharing.threads_for([4, 4, 4], waiting=100, size_mb=1, others_mb=100) == 4
    assert sharing.threads_for([], waiting=1, size_mb=1, others_mb=99) == 8
    assert sharing.threads_for([4, 4, 4], waiting=0, size_mb=1, others_mb=1.5) == 13
    assert sharing.threads_for([4, 4, 4], waiting=100, size_mb=100, others_mb=100) == 16
    assert sharing.threads_for([13, 13, 13], waiting=0, size_mb=0, others_mb=0) == 4


def test_the_threads_setting_is_never_exceeded():
    sharing, running = Sharing.choose(3, 7, "cpu", 16, GB), []
    for waiting in (2, 1, 0):
        running.append(sharing.threads_for(running, waiting, size_mb=100, others_mb=1))
    assert running == [3, 2, 2]


@pytest.mark.parametrize(
    ("membership", "files", "cores"),
    [
        ("0::/a/b", {"a/b/cpu.max": "max 100", "a/cpu.max": "250 100", "a/b/memory.max": "max", "memory.max": "9"}, 3),
        ("4:memory:/a\n0::/", {"memory/a/memory.limit_in_bytes": "9\n"}, 64),
        (
            "4:memory:/a\n3:cpu,cpuacct:/a",
            {
                "cpu/a/cpu.cfs_quota_us": "-1\n",
                "cpu/a/cpu.cfs_period_us": "100\n",
                "cpu/cpu.cfs_quota_us": "150\n",
                "cpu/cpu.cfs_period_us": "100\n",
                "memory/memory.limit_in_bytes": "9\n",
            },
            2,
        ),
    ],
)
def test_a_control_group_limits_cores_and_memory(membership, files, cores, tmp_path, monkeypatch):
    for name, text in {"membership": membership, **files}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    monkeypatch.setattr(machine, "_MEMBERSHIP", tmp_path / "membership")
    monkeypatch.setattr(machine, "_GROUPS", tmp_path)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(64), raising=False)
    assert (machine.allowed_cores(), machine.free_memory_bytes()) == (cores, 9)


def test_one_film_keeps_to_the_quota_too(monkeypatch, models):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(64), raising=False)
    monkeypatch.setattr(machine, "_limits", lambda name, *_: [["300", "100"]] if name == "cpu.max" else [])
    assert Engine.start(RunOptions(Settings(), models), SILENT).threads == 3


@pytest.mark.parametrize("jobs", [-1, 1.5, "two"])
def test_jobs_is_a_count(jobs, tmp_path):
    with pytest.raises(api.SceneActorsError, match="Give 1 or more"):
        api.batch(tmp_path, tmp_path / "out", jobs=jobs)


@dataclass
class StandIn:
    title: str
    run: object
    film = "film"
    setup = SimpleNamespace(sharing=Sharing.choose(2, 0, "cpu", 2, GB))
    size_mb = share_done = float


@pytest.mark.slow
def test_a_film_that_always_crashes_costs_only_itself():
    jobs = [StandIn("crash", os._exit), StandIn("a", str), StandIn("b", str)]
    ended = {job.title: said for job, said in run_here(jobs, lambda: None)}
    assert list(ended)[-1] == "crash" and "died on every attempt" in ended.pop("crash")
    assert ended == {"a": "1", "b": "1"}


@needs_linux
def test_a_worker_leaves_ctrl_c_to_its_parent_even_while_it_starts(capfd, monkeypatch):
    others = set(multiprocessing.active_children())

    def interrupt():
        for worker in set(multiprocessing.active_children()) - others:
            os.kill(worker.pid, signal.SIGINT)

    job = StandIn("a", str)
    monkeypatch.setattr("pipeline.batch.runners.TICK_S", 0.01)
    assert list(run_here([job], interrupt)) == [(job, "2")]
    assert capfd.readouterr().err == ""
    assert signal.SIGINT not in signal.pthread_sigmask(signal.SIG_BLOCK, [])


@needs_linux
@pytest.mark.slow
def test_a_killed_worker_and_ctrl_c_change_no_result(film, cast, tmp_path):
    library, alone = long_library(film, cast, tmp_path)
    out = tmp_path / "out"
    command = [*COMMAND, "batch", library, "--out", out, "--jobs", "2"]
    batch = subprocess.Popen(command, stderr=subprocess.PIPE, text=True, start_new_session=True)

    def workers():
        return scanning(psutil.Process(batch.pid).children(), out)

    killed, its_out = until(lambda: len(found := workers()) == 2 and found, batch).popitem()
    killed.kill()
    until(lambda: its_out in [folder for worker, folder in workers().items() if worker != killed], batch)
    last_workers = workers()
    os.killpg(batch.pid, signal.SIGINT)
    said = batch.communicate(timeout=300)[1]
    assert batch.returncode == 130 and "Running 2 films at once" in said
    assert not any(worker.is_running() for worker in last_workers)

    outcome = api.batch(library, out, jobs=2)
    assert outcome.processed == [title for title in TITLES if title not in outcome.skipped]
    assert results(out) == alone
