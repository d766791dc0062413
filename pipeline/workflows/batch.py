"""Process a whole library, skipping what is finished, and write its index page."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

from pipeline.base.errors import SceneActorsError, plain_errors
from pipeline.base.progress import SILENT, Progress
from pipeline.exports import vtt
from pipeline.library.casts import CastFinder
from pipeline.library.films import find_films
from pipeline.library.jobs import Job, Setup
from pipeline.library.runners import run_here, run_on_ray
from pipeline.processing.processor import Processor
from pipeline.processing.scan_history import RescanReasons
from pipeline.records.options import RunOptions
from pipeline.records.results import Summary
from pipeline.review.index import IndexRow, index_html
from pipeline.store.config import load_options
from pipeline.store.files import check_writable, write_all
from pipeline.store.out import OutFolder
from pipeline.text.names import printable

_MAX_WATCHED = 64  # jobs whose progress is read; the rest have not started
_SUBTITLE_SUFFIX = ".Actors.und.vtt"  # <stem>.<title>.<language>.vtt, with the code for no particular language


@dataclass
class BatchOutcome:
    """Films are given by their path within the library."""

    index: Path
    processed: list[str] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)
    failed: dict[str, str] = field(default_factory=dict)
    without_photo: dict[str, list[str]] = field(default_factory=dict)
    # What `rescan=True` would scan again, whether it was processed or skipped.
    older_scans: list[str] = field(default_factory=list)
    damaged_scans: list[str] = field(default_factory=list)


@plain_errors()
def batch(
    library: str | Path,
    out: str | Path,
    *,
    cast: str | Path | None = None,
    models: str | Path | None = None,
    detector: str | Path | None = None,
    embedder: str | Path | None = None,
    calibration: str | Path | None = None,
    config: str | Path | None = None,
    device: str = "auto",
    settings: Mapping[str, Any] | None = None,
    subtitles: bool = False,
    ray: str | None = None,
    rescan: bool = False,
    progress: Progress = SILENT,
) -> BatchOutcome:
    """Process every film under `library` into `out`. Failures are listed in the outcome, not raised.

    Films run in a child process, so a script that calls this needs the usual `if __name__ == "__main__"` guard.
    """
    options = load_options(
        models=models,
        detector=detector,
        embedder=embedder,
        calibration=calibration,
        config=config,
        device=device,
        settings=settings,
    )
    photos = Path(cast) if cast else None
    return process_library(Path(library), Path(out), photos, options, subtitles, ray, progress, rescan=rescan)


@plain_errors()
def process_library(
    library: Path,
    out: Path,
    cast: Path | None,
    options: RunOptions,
    subtitles: bool,
    ray: str | None,
    progress: Progress,
    *,
    rescan: bool = False,
) -> BatchOutcome:
    library, out = library.resolve(), out.resolve()
    if out.is_relative_to(library):
        raise SceneActorsError(f"{out}: is inside the library, which is never written to. Give another --out.")
    films = find_films(library).films
    if not films:
        raise SceneActorsError(f"{library}: no films were found in it. Give the folder that holds your video files.")
    finder = CastFinder(cast.absolute() if cast else None)
    setup = _setup(options, out, on_ray=bool(ray), progress=progress)
    outcome = BatchOutcome(out / "index.html")
    check_writable(outcome.index)

    jobs = []
    for film in films:
        title = printable(film.relative_to(library))
        try:
            with plain_errors():
                folder = OutFolder(out / f"{film.relative_to(library)}-actors")
                jobs.append(Job(title, film, finder.cast_of(film), folder, setup, rescan))
        except SceneActorsError as error:
            outcome.failed[title] = printable(error)
    redone = {job.title: reasons for job in jobs if rescan and (reasons := RescanReasons.of(job.out))}
    due = []
    for job in jobs:
        if job.title not in redone and job.is_finished():
            outcome.skipped.append(job.title)
        else:
            due.append(job)
    # True damage outlasts a rescan. With the films tried last put last, a run that is stopped often still gets on.
    only_damaged = {title for title, reasons in redone.items() if not reasons.is_older}
    due.sort(key=lambda job: job.finished_at_ns() if job.title in only_damaged else 0)
    try:
        _run(due, ray, outcome, progress)
    finally:  # an interrupted run still gets an index of what it finished
        with_results = {*outcome.processed, *outcome.skipped, *redone}  # a result stands until its rescan ends
        listed = [job for job in jobs if job.title in with_results]
        _write_index(library, listed, subtitles, outcome)
    _list_rescans(listed, outcome)
    return outcome


def _setup(options: RunOptions, out: Path, on_ray: bool, progress: Progress) -> Setup:
    """Check models and calibration once, so that a mistake is one message and not one for each film."""
    processor = Processor.start(replace(options, device="cpu") if on_ray else options, progress)
    progress.note("Each node chooses its own device." if on_ray else str(processor.engine.device))
    calibration = processor.calibration.model_dump() if processor.calibration else None
    key = processor.engine.key(options.settings.model_dump(exclude={"threads"}), calibration, version("scene-actors"))
    return Setup(options.portable(), out / ".photos", key)


def _run(due: list[Job], ray: str | None, outcome: BatchOutcome, progress: Progress) -> None:
    if not due:
        return
    # Bytes stand for work: they are known without opening a film, and track decoding time better than a count.
    sizes = {job.film: job.size_mb() for job in due}
    total, waiting = sum(sizes.values()), list(due)
    with progress.stage(f"{len(due)} to process", total, "MB") as advance_to:

        def tick() -> None:
            begun = sum(sizes[job.film] * job.share_done() for job in waiting[:_MAX_WATCHED])
            advance_to(total - sum(sizes[job.film] for job in waiting) + begun)

        for job, failure in run_on_ray(due, tick, ray) if ray else run_here(due, tick):
            waiting.remove(job)
            if failure:
                outcome.failed[job.title] = failure
            else:
                outcome.processed.append(job.title)
            tick()


def _list_rescans(jobs: list[Job], outcome: BatchOutcome) -> None:
    for job in jobs:
        reasons = RescanReasons.of(job.out)
        if reasons.is_older:
            outcome.older_scans.append(job.title)
        if reasons.is_damaged:
            outcome.damaged_scans.append(job.title)


def _write_index(library: Path, jobs: list[Job], subtitles: bool, outcome: BatchOutcome) -> None:
    rows = []
    for job in jobs:
        try:
            with plain_errors():
                summary = job.out.summary()
                rows.append(IndexRow.of(job.title, job.out.report_file, summary, outcome.index.parent))
                if rows[-1].without_photo:
                    outcome.without_photo[job.title] = rows[-1].without_photo
                if subtitles:
                    _write_subtitles(job.film, summary)
        except SceneActorsError as error:
            outcome.failed.setdefault(job.title, printable(error))
    write_all({outcome.index: index_html(printable(library.name), rows, outcome.failed)})


def _write_subtitles(film: Path, summary: Summary) -> None:
    path, text = film.with_name(film.stem + _SUBTITLE_SUFFIX), vtt.subtitles(summary).encode()
    earlier = path.read_bytes() if path.exists() else None
    if earlier is not None and not earlier.startswith(vtt.SIGNATURE.encode()):
        raise SceneActorsError(f"{path}: is someone else's subtitle file, so it was left alone. Move it away.")
    if earlier != text:  # touching the folder makes a media server scan it again
        write_all({path: text})
