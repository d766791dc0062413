"""Turn one library's catalogue into jobs: give each film its OUT and its cast, and see which are due."""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from pipeline.base.errors import SceneActorsError, plain_errors
from pipeline.base.progress import Progress
from pipeline.batch.finishing import BatchOutcome
from pipeline.batch.following import Followed, follow_films
from pipeline.batch.jobs import Job, Setup
from pipeline.batch.places import choose_places, out_of
from pipeline.files.batch_options import BatchOptions
from pipeline.files.discs import parts_of
from pipeline.film.folder import OutFolder
from pipeline.sources.catalogue import Catalogue
from pipeline.text.lists import some
from pipeline.text.names import printable


@dataclass(frozen=True)
class Work:
    title: str  # of the library
    ready: list[Job]
    held_back: list[Job]  # their cast cannot be had, so they have failed, and keep any results
    due: list[Job]  # in order
    redone: set[str]  # the titles of the rescans among those

    def with_results(self, outcome: BatchOutcome) -> list[Job]:
        titles = {*outcome.processed, *outcome.skipped, *self.redone}  # a result stands until its rescan ends
        listed = [job for job in self.ready if job.title in titles]
        return listed + [job for job in self.held_back if job.out.summary_file.exists()]


def plan_work(
    chosen: BatchOptions,
    catalogue: Catalogue,
    setup: Setup,
    outcome: BatchOutcome,
    progress: Progress,
    *,
    rescan: bool = False,
    prune: bool = False,
    dry_run: bool = False,
) -> Work:
    """Unless it is a dry run, this fetches photos, and moves OUTs to follow their films."""
    folder, source = outcome.index.parent, Path(chosen.library) if chosen.library else None
    if chosen.jellyfin and not dry_run:
        catalogue.fetch_portraits(chosen.jellyfin, progress)
    ready, held_back = _jobs(catalogue, folder, setup, rescan, outcome)
    _add_photos(catalogue, ready, chosen.fetch_photos, dry_run, outcome, progress)
    outs = {job.film: job.out for job in ready + held_back}
    followed = follow_films(folder, source, outs, progress, prune=prune, dry_run=dry_run)
    _note_followed(followed, ready + held_back, source, outcome)
    # In a dry run, a film that has not yet been given its scan would be counted as needing one.
    not_due = {*followed.waiting, *(followed.moved if dry_run else [])}
    ready = [job for job in ready if job.film not in not_due]
    return Work(printable(source.name) if source else "Jellyfin", ready, held_back, *_judge(ready, rescan, outcome))


def _add_photos(
    catalogue: Catalogue,
    jobs: list[Job],
    hosts: Collection[str],
    dry_run: bool,
    outcome: BatchOutcome,
    progress: Progress,
) -> None:
    left = catalogue.complete_photos({job.film: job.cast for job in jobs}, () if dry_run else hosts, progress)
    outcome.notes += catalogue.warnings()
    for host, count in left.items():
        if host in hosts:
            outcome.notes.append(f"Photos to fetch from {host}: {count}. A film that gains one is named again.")
        else:
            outcome.photos_at[host] = outcome.photos_at.get(host, 0) + count


def _jobs(
    catalogue: Catalogue, folder: Path, setup: Setup, rescan: bool, outcome: BatchOutcome
) -> tuple[list[Job], list[Job]]:
    jobs, held_back = [], []
    for film, place in choose_places(folder, catalogue.places).items():
        title, out = printable(place.as_posix()), out_of(folder, place)
        try:
            with plain_errors():
                jobs.append(Job(title, film, catalogue.cast_of(film), out, setup, rescan))
        except SceneActorsError as error:
            outcome.failed[title] = printable(error)
            held_back.append(Job(title, film, [], out, setup))
    return jobs, held_back


def _note_followed(followed: Followed, jobs: list[Job], library: Path | None, outcome: BatchOutcome) -> None:
    titles = {job.film: job.title for job in jobs}

    def within(path: str) -> str:
        film = Path(path)
        return printable(film.relative_to(library).as_posix() if library and film.is_relative_to(library) else path)

    outcome.moved = {within(was): titles[film] for film, was in followed.moved.items()}
    outcome.repaired = [titles[film] for film in followed.repaired]
    outcome.gone, outcome.pruned = list(map(within, followed.gone)), list(map(within, followed.pruned))
    outcome.failed |= {titles[film]: printable(reason) for film, reason in followed.waiting.items()}
    for job in jobs:
        folders = (job.out.path.with_name(f"{part.name}-actors") for part in parts_of(job.film) if part != job.film)
        if earlier := [printable(each) for each in folders if OutFolder(each).corrections_file.exists()]:
            outcome.notes.append(
                f"{job.title}: the disc is now read as one film. The corrections in {some(earlier)} stay there, "
                "so name those people again."
            )


def _judge(jobs: list[Job], rescan: bool, outcome: BatchOutcome) -> tuple[list[Job], set[str]]:
    """The jobs to run, in order, and the titles of the rescans among them."""
    redone = {job.title: reasons for job in jobs if rescan and (reasons := job.rescan_reasons())}
    due = []
    for job in jobs:
        if job.title not in redone and job.is_finished():
            outcome.skipped.append(job.title)
        else:
            due.append(job)
    # True damage outlasts a rescan. With the films tried last put last, a run that is stopped often still gets on.
    only_damaged = {title for title, reasons in redone.items() if not reasons.is_outdated}
    due.sort(key=lambda job: job.finished_at_ns() if job.title in only_damaged else 0)
    return due, set(redone)
