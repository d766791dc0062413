"""A pass over a watched DIR, in a process of its own: one line of JSON in, and a line out for each report."""

import _thread
import json
import os
import signal
import sys
import threading
from contextlib import suppress
from pathlib import Path

import psutil

from pipeline.base.errors import SceneActorsError, plain_errors
from pipeline.records.watching import Report


def _give_way() -> None:
    """To a media server, say. The workers inherit this."""
    with suppress(psutil.Error, AttributeError):  # macOS has no priority for disks
        own, is_windows = psutil.Process(), sys.platform == "win32"
        own.nice(getattr(psutil, "IDLE_PRIORITY_CLASS", 19))
        own.ionice(0 if is_windows else psutil.IOPRIO_CLASS_IDLE)


def _stop_with_parent() -> None:
    """The pipe closes when the app pauses or ends, however it ends."""
    os.read(sys.stdin.fileno(), 1)
    _thread.interrupt_main()


def _send(report: Report) -> None:
    print(json.dumps(report.model_dump()), flush=True)


if __name__ == "__main__":
    with suppress(KeyboardInterrupt, BrokenPipeError):
        signal.signal(signal.SIGINT, signal.default_int_handler)
        folder, before, interval_s = json.loads(sys.stdin.readline())
        threading.Thread(target=_stop_with_parent, daemon=True).start()
        _give_way()
        from pipeline.batch.watching import Pass  # which takes seconds

        try:
            with plain_errors():
                Pass(Path(folder), Report(**before), interval_s, _send).run()
        except SceneActorsError as error:
            _send(Report(faults=[str(error)]))
