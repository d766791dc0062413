"""The cores and memory that this process may use, which in a container or a service are not the machine's."""

import math
import os
import subprocess
from collections.abc import Iterator
from contextlib import AbstractContextManager, suppress
from itertools import chain
from pathlib import Path

import psutil
from threadpoolctl import threadpool_limits

_MEMBERSHIP, _GROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")


def allowed_cores() -> int:
    """By affinity, and by the quotas of either version of control groups."""
    cores = [len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1]
    older = map(chain, _limits("cpu.cfs_quota_us", "cpu"), _limits("cpu.cfs_period_us", "cpu"))
    for words in chain(_limits("cpu.max"), older):
        with suppress(ValueError, ZeroDivisionError):
            quota, period = map(int, words)
            if quota > 0:  # "max" and -1 are no limit
                cores.append(math.ceil(quota / period))
    return min(cores)


def one_blas_thread() -> AbstractContextManager[object]:
    """Our matrices are small and films run side by side, so more threads only spin, and change the last digits."""
    limit: AbstractContextManager[object] = threadpool_limits(1, "blas")
    return limit


def free_memory_bytes() -> int:
    limits = [*_limits("memory.max"), *_limits("memory.limit_in_bytes", "memory")]
    return min(
        [psutil.virtual_memory().available, *(int(word) for words in limits for word in words if word.isdigit())]
    )


def free_gpu_memory_bytes() -> int | None:
    """Of the fullest card, or None if NVIDIA's tool does not say."""
    with suppress(OSError, subprocess.SubprocessError, ValueError):
        query = ["nvidia-smi", "--query-gpu=memory.free", "--format=csv,noheader,nounits"]
        return 2**20 * min(map(int, subprocess.run(query, capture_output=True, timeout=30).stdout.split()))
    return None


def _limits(name: str, controller: str = "") -> Iterator[list[str]]:
    """The words of this file in our control group and those above it. Only version 1 names a controller."""
    with suppress(OSError, ValueError):
        for _, controllers, path in (line.split(":", 2) for line in _MEMBERSHIP.read_text().splitlines()):
            if controller in controllers.split(","):
                own = Path(path.lstrip("/"))
                for group in (own, *own.parents):
                    with suppress(OSError):
                        yield (_GROUPS / controller / group / name).read_text().split()
