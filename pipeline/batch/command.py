"""Process a whole library, skipping what is finished, and write its index page."""

from collections import OrderedDict
from collections.abc import Iterable, Mapping
from itertools import islice
from pathlib import Path
from typing import Any

from pipeline.base.errors import SceneActorsError, plain_errors
from pipeline.base.progress import SILENT, Progress
from pipeline.batch.estimate import Estimator, Stopwatch, dry_setup, estimate_jobs
from pipeline.batch.finishing import BatchOutcome, Outputs
from pipeline.batch.jobs import Job, checked_setup
from pipeline.batch.planning import plan_work
from pipeline.batch.ray_cluster import Address, cluster_address
from pipeline.batch.ray_runner import run_on_ray
from pipeline.batch.remembered import recall
from pipeline.batch.runners import run_here
from pipeline.batch.threads import checked_jobs
from pipeline.changes.erasing import forget_what_is_unused
from pipeline.faces.runtime import check_device_name
from pipeline.files.writing import check_writable
from pipeline.film.subtitles import displacement_warning, known_format
from pipeline.records.settings import MODEL_ROLES
from pipeline.sources.catalogue import Catalogue
from pipeline.sources.jellyfin.client import key_withheld

_MAX_WATCHED = 64  # jobs whose progress is read; the rest have not started


@plain_errors()
def batch(
    library: str | Path | None,
    out: str | Path,
    *,
    cast: str | Path | None = None,
    models: str | Path | None = None,
    detector: str | Path | None = None,
    embedder: str | Path | None = None,
    body_detector: str | Path | None = None,
    calibration: str | Path | None = None,
    config: str | Path | None = None,
    device: str = "auto",
    settings: Mapping[str, Any] | None = None,
    subtitles: bool | None = False,
    subtitle_format: str | None = None,
    extras: bool | None = None,
    fetch_photos: str | Iterable[str] = (),
    jellyfin: str | None = None,
    path_maps: Mapping[str, str | Path] | None = None,
    forget: str | Iterable[str] = (),
    ray: str | None = None,
    jobs: int | None = None,
    rescan: bool = False,
    prune: bool = False,
    dry_run: bool = False,
    progress: Progress = SILENT,
) -> BatchOutcome:
    """Process every film under `library`, or on the `jellyfin` server, into `out`. Failures are listed, not raised.

    An option left at None is as `out` remembers it, unless `forget` names it or "all". `subtitles=False` writes none
    in this run, whatever is remembered. `device`, `ray`, `jobs`, the `threads` setting and the last three switches are
    for this run alone. Jellyfin's key is read from $JELLYFIN_API_KEY.
    `fetch_photos` has the hosts from which the photos that NFOs point to may be fetched.

    `jobs` is how many films run at once; None goes by the cores, the memory and the device. `ray` is the address of a
    running cluster, and "local" is the same as None.

    Films run in child processes, so a script that calls this needs the usual `if __name__ == "__main__"` guard.
    """
    folder, cluster, at_once = Path(out).resolve(), cluster_address(ray), checked_jobs(jobs)
    check_device_name(device)  # neither a dry run nor a node without a GPU would look at it
    if ray and not cluster:
        progress.note('Ray\'s address is "local", so the films run on this machine, without Ray.')
    named = {
        role: str(model) for role, model in zip(MODEL_ROLES, (detector, embedder, body_detector), strict=True) if model
    }
    given = {
        "library": library,
        "jellyfin": jellyfin,
        "path_maps": path_maps,
        "cast": cast,
        "config": config,
        "settings": {**(settings or {}), **named},
        "models": models,
        "calibration": calibration,
        "subtitles": subtitles or None,
        "subtitle_format": subtitle_format and known_format(subtitle_format),
        "extras": extras,
        "fetch_photos": [fetch_photos] if isinstance(fetch_photos, str) else list(fetch_photos),
    }
    recalled = recall(folder, given, [forget] if isinstance(forget, str) else forget)
    for note in recalled.notes:
        progress.note(note)
    chosen, options = recalled.options, recalled.run_options(device)
    with_subtitles = chosen.subtitles and subtitles is not False
    if subtitle_format and not with_subtitles:
        raise SceneActorsError("--subtitle-format says how subtitles are written. Add --subtitles.")
    catalogue = Catalogue.of(chosen, folder, progress)
    outcome = BatchOutcome(folder / "index.html", left_out=catalogue.left_out)
    if dry_run:
        setup = dry_setup(options, folder, at_once, outcome, progress)
        if with_subtitles:
            outcome.notes.append(displacement_warning({}))
        if lacking := len(catalogue.lacking_portraits()):
            outcome.notes.append(f"Portraits to ask for: {lacking}. A finished film that gains one is named again.")
    else:
        device_note = "Each node chooses its own device." if cluster else None
        setup = checked_setup(options, folder, at_once, progress, device_note)
        check_writable(outcome.index)
        recalled.remember(folder)  # now that the options are known to work, and before a run that may be stopped
    work = plan_work(chosen, catalogue, setup, outcome, progress, rescan=rescan, prune=prune, dry_run=dry_run)
    estimator = Estimator(folder, setup, len(work.due), str(cluster) if cluster else None)
    if dry_run:
        estimate_jobs(work.due, work.redone, estimator, outcome, progress)
        _list_rescans([job for job in work.ready if job.title not in work.redone], outcome)
        return outcome
    outputs = Outputs(folder, work.title, outcome, progress)
    try:
        _run(work.due, cluster, estimator, outputs, progress)
    finally:  # an interrupted run still gets an index of what it finished
        outputs.finish([(work.with_results(outcome), chosen.subtitles_as if with_subtitles else None)])
    if prune:
        photos = [photo for job in work.ready for entry in job.cast for photo in entry.photos]
        forget_what_is_unused(folder, photos, progress)
    _list_rescans(work.with_results(outcome), outcome)
    return outcome


def _run(due: list[Job], cluster: Address | None, estimator: Estimator, outputs: Outputs, progress: Progress) -> None:
    if not due:
        return
    if not cluster and (at_once := min(due[0].setup.sharing.at_once, len(due))) > 1:
        progress.note(f"Running {at_once} films at once. --jobs changes that.")
    # Bytes stand for work: they are known without opening a film, and track decoding time better than a count.
    waiting = OrderedDict((job.film, (job, job.size_mb())) for job in due)  # a dict is slow to pass removed keys
    total, ended_mb, stopwatch = sum(size for _, size in waiting.values()), 0.0, Stopwatch(estimator, due)
    with progress.stage(f"{len(due)} to process", total, "MB") as advance_to, key_withheld():

        def tick() -> None:
            advance_to(ended_mb + sum(size * job.share_done() for job, size in islice(waiting.values(), _MAX_WATCHED)))

        for job, failure in run_on_ray(due, tick, cluster, progress) if cluster else run_here(due, tick):
            ended_mb += waiting.pop(job.film)[1]
            stopwatch.ended(job, bool(failure))
            for note in job.take_notes():
                progress.note(note)
            if failure:
                outputs.outcome.failed[job.title] = failure
            else:
                outputs.outcome.processed.append(job.title)
            outputs.update_if_due()
            tick()
    _put_in_order(outputs.outcome, due)


def _put_in_order(outcome: BatchOutcome, due: list[Job]) -> None:
    """As if the films had run one at a time."""
    places = {job.title: place for place, job in enumerate(due)}
    outcome.processed.sort(key=places.__getitem__)
    outcome.failed = dict(sorted(outcome.failed.items(), key=lambda failure: places.get(failure[0], -1)))


def _list_rescans(jobs: list[Job], outcome: BatchOutcome) -> None:
    for job in jobs:
        reasons = job.rescan_reasons()
        if reasons.is_outdated:
            outcome.older_scans.append(job.title)
        if reasons.is_damaged:
            outcome.damaged_scans.append(job.title)
