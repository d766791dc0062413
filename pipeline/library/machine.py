"""The cores and memory that this process may use, which in a container or a service are not the machine's."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import joblib
import psutil

from pipeline.faces.runtime import usable_cores

_MEMBERSHIP, _GROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")


def allowed_cores() -> int:
    """By affinity and quota. joblib reads a container's quota, but not that of a group within the machine's."""
    quotas = []
    for words in _limits("cpu.max"):
        with suppress(ValueError, ZeroDivisionError):  # "max" is no limit
            quota, period = map(int, words)
            quotas.append(-(-quota // period))
    return max(1, min(usable_cores(), joblib.cpu_count(), *quotas))


def free_memory_bytes() -> int:
    limits = [*_limits("memory.max"), *_limits("memory.limit_in_bytes", "memory")]
    return min(
        [psutil.virtual_memory().available, *(int(word) for words in limits for word in words if word.isdigit())]
    )


def _limits(name: str, controller: str = "") -> Iterator[list[str]]:
    """The words of this file in our control group and those above it. Only version 1 names a controller."""
    with suppress(OSError, ValueError):
        for _, controllers, path in (line.split(":", 2) for line in _MEMBERSHIP.read_text().splitlines()):
            if controller in controllers.split(","):
                own = Path(path.lstrip("/"))
                for group in (own, *own.parents):
                    with suppress(OSError):
                        yield (_GROUPS / controller / group / name).read_text().split()
