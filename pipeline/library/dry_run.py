"""Say what a run would take, and write nothing."""

from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

from pipeline.base.errors import SceneActorsError, plain_errors
from pipeline.base.progress import Progress
from pipeline.faces.runtime import choose_device
from pipeline.library.estimate import Estimator
from pipeline.library.jobs import Job, Setup
from pipeline.library.outcome import BatchOutcome
from pipeline.library.setup import checked_setup, models_to_download, sharing_here
from pipeline.records.options import RunOptions
from pipeline.text.names import printable
from pipeline.video.decode import probe


def dry_setup(options: RunOptions, out: Path, jobs: int | None, outcome: BatchOutcome, progress: Progress) -> Setup:
    sharing = sharing_here(options, jobs, choose_device("auto").name if options.device == "auto" else options.device)
    missing = models_to_download(options)
    if not missing:
        return replace(checked_setup(options, out, jobs, progress, "This is a dry run."), sharing=sharing)
    outcome.notes.append(f"{' and '.join(missing)} would be downloaded. Until then, no film counts as finished.")
    return Setup(options.portable(), out / ".photos", key="", sharing=sharing)


def estimate_jobs(
    due: list[Job], rescans: Collection[str], estimator: Estimator, outcome: BatchOutcome, progress: Progress
) -> None:
    if not due:
        return
    without_length = 0
    with progress.stage("Measuring", len(due), "films") as advance_to:
        for done, job in enumerate(due, 1):
            try:
                with plain_errors():
                    film = probe(job.film)
            except SceneActorsError as error:
                outcome.failed[job.title] = printable(error)
            else:
                cost = estimator.cost(job, film, job.title in rescans)
                outcome.expected_s[job.title], outcome.expected_bytes[job.title] = cost.time_s, round(cost.disk_bytes)
                without_length += not film.duration_s
            advance_to(done)
    if without_length:
        outcome.notes.append(f"The estimate leaves out the films that do not say their length: {without_length}.")
    scanned = estimator.pace.films
    outcome.notes.append(
        f"The estimate is from this folder's earlier runs with these settings (films scanned: {scanned})."
        if scanned
        else "The estimate is from default rates for one machine with no GPU, and may be out by a factor of two."
    )
