"""One pass over a watched DIR: its remembered `batch`, for all its libraries, with nobody there to look after it."""

import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from pipeline.base.errors import SceneActorsError, plain_errors
from pipeline.base.progress import SILENT, Progress
from pipeline.batch.finishing import BatchOutcome, Outputs
from pipeline.batch.jobs import Job, checked_setup
from pipeline.batch.planning import Work, plan_work
from pipeline.batch.remembered import recall
from pipeline.batch.runners import Outcomes, run_here
from pipeline.files.batch_options import BatchOptions, read_batch_options
from pipeline.files.reading import file_stamp
from pipeline.records.watching import Failure, Report
from pipeline.sources.catalogue import Catalogue, left_out_lines
from pipeline.sources.jellyfin.client import key_withheld
from pipeline.text.lists import some
from pipeline.text.names import printable

_SETTLED_AFTER_S = 60  # with no write
_RETRY_AFTER_S = 6 * 3600  # the cause may have been a full disk
_WAITING_LISTED, _REPORT_EVERY_S = 50, 1
_TIMED_AFTER_S = 15  # until then, the pace is mostly that of starting


class Pass(Progress):
    def __init__(self, folder: Path, before: Report, interval_s: float, send: Callable[[Report], None]) -> None:
        self._folder, self._before, self._interval_s, self._send = folder, before, interval_s, send
        self._report, self._sent_s = before.model_copy(update={"notes": [], "has_more_to_do": False}), 0.0
        self._outcome, self._films = BatchOutcome(folder / "index.html"), set[Path]()

    def note(self, message: str) -> None:
        self._report.notes.append(printable(message))

    @contextmanager
    def stage(self, label: str, total: float, unit: str, done: float = 0) -> Iterator[Callable[[float], None]]:
        yield lambda now: self._tell(step=f"{label}: {now:.0f} of {total:.0f} {unit}")

    def run(self) -> None:
        self._tell(step="Looking for new films")
        outcome, faults, works = self._outcome, list[str](), list[tuple[BatchOptions, Work]]()
        self._report.recent, self._report.growing = {}, []
        for chosen in read_batch_options(self._folder):
            try:
                with plain_errors():
                    works.append((chosen, self._plan(chosen)))
            except SceneActorsError as error:
                faults.append(printable(error))
        due = self._worth_trying([job for _, work in works for job in work.due])
        self._tell(faults=faults, photos_at=outcome.photos_at, finished_count=len(outcome.skipped))
        if works:
            title = works[0][1].title if len(works) == 1 else printable(self._folder.name)
            outputs = Outputs(self._folder, title, outcome, self)
            due.sort(key=lambda job: (-job.out.watched_at_s(), -_stamp(job.film).written_ns))
            new = [
                job.as_quick_pass()
                for job in due
                if not job.out.result_file.exists() and job.out.suits_the_quick_pass()
            ]
            self._report.is_quick_pass = self._report.has_more_to_do = bool(new)
            self._run(new or due, outputs)
            outputs.finish([(work.with_results(outcome), chosen.subtitles_as) for chosen, work in works])
        self._report.notes += outcome.notes
        if outcome.gone:
            self.note(f"Gone: {some(outcome.gone)}. The results are kept until `batch` is run with --prune.")
        self._sent_s = 0
        self._tell(step="", running={}, waiting=[], waiting_count=0, left_s=None)

    def _plan(self, chosen: BatchOptions) -> Work:
        recalled = recall(self._folder, {"library": chosen.library, "jellyfin": chosen.jellyfin}, ())
        catalogue = Catalogue.of(chosen, self._folder, SILENT)
        self._films |= catalogue.places.keys()
        self._report.notes += left_out_lines(catalogue.left_out)
        for film, place in list(catalogue.places.items()):
            stamp, title = _stamp(film), printable(place.as_posix())
            if time.time() - stamp.changed_ns / 1e9 < _SETTLED_AFTER_S:
                self._report.recent[title] = list(stamp)
                if self._before.recent.get(title) != list(
                    stamp
                ):  # the time alone would not do, as a share has its own clock
                    self._report.growing.append(title)
                    del catalogue.places[film]
        setup = checked_setup(recalled.run_options("auto").with_settings(quick=False), self._folder, None, self)
        return plan_work(chosen, catalogue, setup, self._outcome, self)

    def _worth_trying(self, due: list[Job]) -> list[Job]:
        kept = {}
        for job in due:
            failure = self._before.failed.get(job.title)
            if failure and time.time() - failure.at_s < _RETRY_AFTER_S and failure.fingerprint == _fingerprint(job):
                kept[job.title], self._outcome.failed[job.title] = failure, failure.reason
        self._report.failed = kept
        return [job for job in due if job.title not in kept]

    def _run(self, due: list[Job], outputs: Outputs) -> None:
        if not due:
            return
        left, began_s, looked_s = {job.title: job for job in due}, time.monotonic(), time.monotonic()
        began_at_s = time.time()
        sizes_mb = {job.title: job.size_mb() for job in due}
        fingerprints = {job.title: _fingerprint(job) for job in due}
        at_once, work_mb = due[0].setup.sharing.at_once, sum(job.size_mb() * (1 - job.share_done()) for job in due)

        def tick() -> None:
            titles, taken_s = list(left), time.monotonic() - began_s
            shares = {title: min(1, left[title].share_done()) for title in titles[:at_once]}
            left_mb = sum(sizes_mb[title] * (1 - shares.get(title, 0)) for title in titles)
            is_timed = taken_s > _TIMED_AFTER_S and work_mb > left_mb
            self._tell(
                step="",
                running=shares,
                waiting=titles[at_once:][:_WAITING_LISTED],
                waiting_count=len(titles) - len(shares),
                left_s=taken_s * left_mb / (work_mb - left_mb) if is_timed else None,
            )

        with closing(run_here(due, tick)) as ended:
            while job_and_failure := _without_key(ended):
                job, failure = job_and_failure
                del left[job.title]
                self._report.notes += job.take_notes()
                self._ended(job, failure, fingerprints[job.title])
                outputs.update()
                if left and time.monotonic() - looked_s > self._interval_s:
                    looked_s = time.monotonic()
                    is_wanted = any(job.out.watched_at_s() > began_at_s for job in left.values())
                    # None of these must wait for a backlog of weeks.
                    if is_wanted or self._report.growing or self._has_new_films():
                        self._report.has_more_to_do = True
                        return

    def _ended(self, job: Job, failure: str | None, fingerprint: str) -> None:
        if failure:
            self._outcome.failed[job.title] = failure
            # If the file changed or went away meanwhile, that was the cause, and the next pass tries again.
            lasting = fingerprint if fingerprint == _fingerprint(job) else ""
            self._report.failed[job.title] = Failure(reason=failure, fingerprint=lasting, at_s=time.time())
        else:
            self._outcome.processed.append(job.title)
            self._report.finished_count += 1

    def _has_new_films(self) -> bool:
        for chosen in read_batch_options(self._folder):
            with suppress(SceneActorsError, OSError):
                if Catalogue.of(chosen, self._folder, SILENT).places.keys() - self._films:
                    return True
        return False

    def _tell(self, **news: object) -> None:
        others = {t: Failure(reason=why) for t, why in self._outcome.failed.items() if t not in self._report.failed}
        self._report = self._report.model_copy(update={**news, "failed": self._report.failed | others})
        if time.monotonic() - self._sent_s > _REPORT_EVERY_S:
            self._send(self._report)
            self._sent_s = time.monotonic()


def _without_key(ended: Outcomes) -> tuple[Job, str | None] | None:
    """Workers start while the next film is awaited, and have no use for Jellyfin's key."""
    with key_withheld():
        return next(ended, None)


class _Stamp(NamedTuple):
    size: int = 0
    written_ns: int = 0  # which a copy may keep from its source
    changed_ns: int = 0


def _stamp(film: Path) -> _Stamp:
    with suppress(OSError):  # its job will say what is wrong
        return _Stamp(*file_stamp(film)[:3])
    return _Stamp()


def _fingerprint(job: Job) -> str:
    with suppress(SceneActorsError, OSError):
        return job.fingerprint().decode()
    return "unread"
