"""Process a whole library, skipping what is finished, and write its index page."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from importlib.metadata import version
from pathlib import Path
from typing import Any

from pipeline.errors import SceneActorsError, plain_errors
from pipeline.names import printable
from pipeline.output import vtt
from pipeline.output.index import IndexRow, index_html
from pipeline.progress import SILENT, Progress
from pipeline.results import Summary
from pipeline.settings import Settings
from pipeline.store.config import load_settings
from pipeline.store.files import check_writable, write_all
from pipeline.store.library import CastFinder, find_films
from pipeline.store.out import OutFolder
from pipeline.workflows.jobs import Job, Setup
from pipeline.workflows.process import FROM_THE_FILM, Processor
from pipeline.workflows.runners import run_here, run_on_ray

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
    progress: Progress = SILENT,
) -> BatchOutcome:
    """Process every film under `library` into `out`. Failures are listed in the outcome, not raised.

    Films run in a child process, so a script that calls this needs the usual `if __name__ == "__main__"` guard.
    """
    library, out = Path(library).resolve(), Path(out).resolve()
    if out.is_relative_to(library):
        raise SceneActorsError(f"{out}: is inside the library, which is never written to. Give another --out.")
    films = find_films(library)
    if not films:
        raise SceneActorsError(f"{library}: no films were found in it. Give the folder that holds your video files.")
    finder = CastFinder(Path(cast).absolute() if cast else None)
    chosen = load_settings(config, settings, detector=detector, embedder=embedder)
    setup = _setup(chosen, models, calibration, device, out, on_ray=bool(ray), progress=progress)
    outcome = BatchOutcome(out / "index.html")
    check_writable(outcome.index)

    jobs: dict[str, Job] = {}
    for film in films:
        title = printable(film.relative_to(library))
        try:
            with plain_errors():
                folder = OutFolder(out / f"{film.relative_to(library)}-actors")
                jobs[title] = Job(film, finder.cast_of(film), folder, setup)
        except SceneActorsError as error:
            outcome.failed[title] = printable(error)
    due = {title: job for title, job in jobs.items() if not job.is_finished()}
    outcome.skipped = [title for title in jobs if title not in due]
    try:
        _run(due, ray, outcome, progress)
    finally:  # an interrupted run still gets an index of what it finished
        _write_index(library, jobs, subtitles, outcome)
    return outcome


def _setup(
    settings: Settings,
    models: str | Path | None,
    calibration: str | Path | None,
    device: str,
    out: Path,
    on_ray: bool,
    progress: Progress,
) -> Setup:
    """Check models and calibration once, so that a mistake is one message and not one for each film."""
    processor = Processor.start(settings, models, calibration, "cpu" if on_ray else device, progress)
    progress.note("Each node chooses its own device." if on_ray else str(processor.engine.device))
    profile = processor.profile.model_dump() if processor.profile else None
    key = processor.engine.key(settings.model_dump(exclude={"threads"}), profile, version("scene-actors"))
    named = {"detector": settings.detector, "embedder": settings.embedder}
    files = {role: str(Path(name).absolute()) for role, name in named.items() if Path(name).is_file()}
    folder = models or os.environ.get("SCENE_ACTORS_MODELS")
    return Setup(
        settings.model_copy(update=files),
        Path(folder).absolute() if folder else None,
        Path(calibration).absolute() if calibration and calibration != FROM_THE_FILM else calibration,
        device,
        out / ".photos",
        key,
    )


def _run(due: dict[str, Job], ray: str | None, outcome: BatchOutcome, progress: Progress) -> None:
    if not due:
        return
    titles, jobs = list(due), list(due.values())
    # Bytes stand for work: they are known without opening a film, and track decoding time better than a count.
    sizes = {index: job.film.stat().st_size / 1e6 if job.film.exists() else 0 for index, job in enumerate(jobs)}
    total = sum(sizes.values())
    with progress.stage(f"{len(jobs)} to process", total, "MB") as advance_to:

        def tick() -> None:
            at_the_front = list(sizes.items())[:_MAX_WATCHED]
            advance_to(
                total - sum(sizes.values()) + sum(size * jobs[index].share_done() for index, size in at_the_front)
            )

        for index, failure in run_on_ray(jobs, tick, ray) if ray else run_here(jobs, tick):
            del sizes[index]
            if failure:
                outcome.failed[titles[index]] = failure
            else:
                outcome.processed.append(titles[index])
            tick()


def _write_index(library: Path, jobs: dict[str, Job], subtitles: bool, outcome: BatchOutcome) -> None:
    rows, finished = [], {*outcome.processed, *outcome.skipped}
    for title, job in ((title, job) for title, job in jobs.items() if title in finished):
        try:
            with plain_errors():
                summary = job.out.summary()
                rows.append(IndexRow.of(title, job.out.report_file, summary, outcome.index.parent))
                if rows[-1].without_photo:
                    outcome.without_photo[title] = rows[-1].without_photo
                if subtitles:
                    _write_subtitles(job.film, summary)
        except SceneActorsError as error:
            outcome.failed[title] = printable(error)
    write_all({outcome.index: index_html(printable(library.name), rows, outcome.failed)})


def _write_subtitles(film: Path, summary: Summary) -> None:
    path, text = film.with_name(film.stem + _SUBTITLE_SUFFIX), vtt.subtitles(summary).encode()
    earlier = path.read_bytes() if path.exists() else None
    if earlier is not None and not earlier.startswith(vtt.SIGNATURE.encode()):
        raise SceneActorsError(f"{path}: is someone else's subtitle file, so it was left alone. Move it away.")
    if earlier != text:  # touching the folder makes a media server scan it again
        write_all({path: text})
