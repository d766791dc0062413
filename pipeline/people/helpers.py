"""Share a long queue of films with other processes, since writing a feature's files takes a core for a second.

Each is a new Python, so a script that calls the API needs no `__main__` guard. The caller writes what they leave.
"""

import json
import os
import subprocess
import sys
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field

from pipeline.base.machine import allowed_cores
from pipeline.base.progress import Progress
from pipeline.people.library import Library

_MAX_PROCESSES = 8
_BYTES_FOR_A_PROCESS = 10**7  # of results: less is written in the time that a process takes to start


@dataclass
class Report(Progress):
    changed: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    has_ended: bool = False

    def note(self, message: str) -> None:
        self.notes.append(message)


def shared_out(library: Library, folders: Sequence[str], changed: list[str], progress: Progress) -> Iterator[str]:
    """The caller's own share and, at the end, that of any helper that failed. `changed` gets theirs."""
    size = 0
    for folder in folders:
        with suppress(OSError):
            size += library.out(folder).result_file.stat().st_size
    count = max(1, min(allowed_cores(), _MAX_PROCESSES, len(folders), size // _BYTES_FOR_A_PROCESS))
    with ThreadPoolExecutor(count) as pool:
        reports = pool.map(lambda share: _run(library, folders[share::count]), range(1, count))
        yield from folders[::count]
        for share, report in enumerate(reports, 1):
            changed += report.changed
            for note in report.notes:
                progress.note(note)
            yield from () if report.has_ended else folders[share::count]


def _run(library: Library, folders: Sequence[str]) -> Report:
    job = json.dumps([os.fsdecode(library.path), folders]).encode()
    with suppress(OSError, ValueError):
        answer = subprocess.run(
            [sys.executable, "-P", "-m", "pipeline.people"], input=job, capture_output=True, check=False
        )
        return Report(**json.loads(answer.stdout), has_ended=True)
    return Report()
