"""Keep a DIR up to date while the app runs: start a pass at each interval, and hold what the last one said.

Shares send no events, so this polls. Each pass is a process of its own, which leaves no models in the app's memory,
and whose crash costs only that pass.
"""

import json
import math
import os
import subprocess
import sys
import threading
import time
from contextlib import ExitStack, suppress
from pathlib import Path

from pipeline.base.errors import SceneActorsError
from pipeline.base.progress import Progress
from pipeline.files.batch_options import read_batch_options
from pipeline.files.writing import InUse, holding, write_all
from pipeline.film.folder import is_one_film
from pipeline.records.watching import Report
from pipeline.sources.titles import is_video

_USUAL_INTERVAL_S = 300
_GROWING_INTERVAL_S, _WAIT_TO_STOP_S, _NOTES_KEPT = 30, 5, 100


def watcher_for(folder: Path, watch: float | bool | None, progress: Progress) -> "Watcher | None":
    """A DIR with nothing in it yet is always watched, since there is nothing else to do with it."""
    if watch is None or watch is False:
        own = ("library.sqlite", "library-names.json", "lost+found")
        if not folder.is_dir() or any(path.name not in own and path.name[0] != "." for path in folder.iterdir()):
            return None
    elif folder.exists() and is_one_film(folder):
        raise SceneActorsError(f"{folder}: is not a library's DIR. Give --watch the --out folder of `batch`.")
    elif not read_batch_options(folder) and folder.exists() and _holds_films(folder):
        raise SceneActorsError(f"{folder}: holds films. Give a new folder for the results; the app asks for these.")
    interval_s = _USUAL_INTERVAL_S if watch is None or isinstance(watch, bool) else watch
    return Watcher(folder.resolve(), interval_s, progress)


def _holds_films(folder: Path) -> bool:
    return any(is_video(Path(name)) for _, _, names in os.walk(folder) for name in names)


class Watcher:
    def __init__(self, folder: Path, interval_s: float, progress: Progress) -> None:
        if not 0 < interval_s < math.inf:
            raise SceneActorsError(f"--watch {interval_s:g}: give a number of seconds above 0, or none.")
        self.folder, self.interval_s, self._progress = folder, interval_s, progress
        self.report, self.notes, self.looked_at_s = Report(), dict[str, float](), 0.0
        self._environment = dict(os.environ)  # Jellyfin's key is at times withheld from this process
        self._thread, self._held = threading.Thread(target=self._watch, daemon=True), ExitStack()
        self._wake, self._lock, self._is_closed = threading.Event(), threading.Lock(), False
        self._pass: subprocess.Popen[bytes] | None = None
        self._to_retry: set[str] = set()

    def __enter__(self) -> "Watcher":
        try:
            self._held.enter_context(holding(self.folder / ".watch.lock", 0))
        except InUse as error:
            raise SceneActorsError(
                f"{self.folder}: is being watched already. Use that app, or leave out --watch."
            ) from error
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._is_closed = True
        self.start_again()
        self._thread.join()
        self._held.close()

    @property
    def is_paused(self) -> bool:
        return (self.folder / ".paused").exists()  # a file, so that it outlasts a restart

    @property
    def is_working(self) -> bool:
        return self._pass is not None

    def pause(self, is_paused: bool) -> None:
        if is_paused:
            write_all({self.folder / ".paused": b""})
        else:
            (self.folder / ".paused").unlink(missing_ok=True)
        self.start_again()

    def retry(self, title: str | None) -> None:
        """None is every film that has failed."""
        self._to_retry |= {title} if title else set(self.report.failed)
        self.start_again()

    def start_again(self) -> None:
        """A scan that is stopped resumes where it was."""
        with self._lock:
            self._wake.set()
            if running := self._pass:
                with suppress(OSError):
                    assert running.stdin
                    running.stdin.close()
                (overdue := threading.Timer(_WAIT_TO_STOP_S, running.kill)).daemon = True
                overdue.start()

    def _watch(self) -> None:
        while not self._is_closed:
            self._wake.clear()
            try:
                if not self.is_paused and read_batch_options(self.folder):
                    self._run_pass()
            except (SceneActorsError, OSError) as error:  # DIR may be on a share that comes back
                self._take(Report(faults=[str(error)]))
            wait_s = min(self.interval_s, _GROWING_INTERVAL_S) if self.report.growing else self.interval_s
            if not self._is_closed:
                self._wake.wait(0 if self.report.has_more_to_do else wait_s)

    def _run_pass(self) -> None:
        with self._lock:
            if self._wake.is_set() or self._is_closed:
                return
            failed = {title: each for title, each in self.report.failed.items() if title not in self._to_retry}
            self.report, self._to_retry = self.report.model_copy(update={"failed": failed}), set()
            self._pass = running = subprocess.Popen(
                [sys.executable, "-P", "-m", "pipeline.batch"],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                env=self._environment,
                start_new_session=True,  # Ctrl-C is for the app, which then stops this
            )
        try:
            with running:
                assert running.stdin and running.stdout
                with suppress(OSError, ValueError):  # it has been told to stop already
                    job = [os.fsdecode(self.folder), self.report.model_dump(), self.interval_s]
                    running.stdin.write(json.dumps(job).encode() + b"\n")
                    running.stdin.flush()
                for line in running.stdout:
                    with suppress(ValueError, TypeError):  # a library has printed something
                        self._take(Report(**json.loads(line)))
        finally:
            self._pass = None
        if running.returncode and not self._wake.is_set():
            self._take(
                Report(faults=[f"The last pass ended early, with status {running.returncode}. It is tried again."])
            )
        self.report.running, self.report.step, self.looked_at_s = {}, "", time.time()
        self.report.has_more_to_do &= not self._wake.is_set()

    def _take(self, report: Report) -> None:
        """What is new goes to the log as well."""
        failures = [
            f"Failed: {title}. {each.reason}"
            for title, each in report.failed.items()
            if title not in self.report.failed
        ]
        notes = [note for note in dict.fromkeys(report.notes[:_NOTES_KEPT]) if note not in self.notes]
        for line in (*notes, *failures, *(fault for fault in report.faults if fault not in self.report.faults)):
            self._progress.note(line)
        known = [*self.notes.items(), *((note, time.time()) for note in notes)]
        self.report, self.notes = report, dict(known[-2 * _NOTES_KEPT :])
