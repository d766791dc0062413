"""What `batch` makes of its films' results: the library's people, its index page, the subtitles and the outcome."""

import json
import os
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from pipeline.base.errors import SceneActorsError, plain_errors
from pipeline.base.progress import Progress
from pipeline.batch.jobs import Job
from pipeline.film.players import keep_ready
from pipeline.film.subtitles import displacement_warning, sidecar_of, sidecars_from, write_sidecar
from pipeline.people.index_page import note_batch
from pipeline.people.library import Library
from pipeline.people.updating import update
from pipeline.records.edits import is_same_cut
from pipeline.records.results import Result
from pipeline.text.lists import some
from pipeline.text.names import printable

_MIN_PAUSE_S, _PAUSE_PER_SECOND_SPENT = 60, 20


@dataclass
class BatchOutcome:
    """Films are given by their path within the library."""

    index: Path
    processed: list[str] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)  # as finished
    failed: dict[str, str] = field(default_factory=dict)
    without_photo: dict[str, list[str]] = field(default_factory=dict)
    # What `rescan=True` would scan again, whether it was processed or skipped.
    older_scans: list[str] = field(default_factory=list)
    damaged_scans: list[str] = field(default_factory=list)
    left_out: dict[str, list[str]] = field(default_factory=dict)  # by reason: what was not taken for a film
    moved: dict[str, str] = field(default_factory=dict)  # results that followed their film: old path to new
    gone: list[str] = field(default_factory=list)  # results with no film, which `prune=True` would remove
    pruned: list[str] = field(default_factory=list)
    repaired: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    # Only from a dry run: the films that would be processed, and estimates of what each would take.
    expected_s: dict[str, float] = field(default_factory=dict)
    expected_bytes: dict[str, int] = field(default_factory=dict)
    photos_at: dict[str, int] = field(default_factory=dict)  # by host: how many `fetch_photos` would ask for


@dataclass
class Outputs:
    folder: Path
    title: str
    outcome: BatchOutcome
    progress: Progress
    _next_at_s: float = field(default_factory=lambda: time.monotonic() + _MIN_PAUSE_S)

    def update_if_due(self) -> None:
        """A run of days shows its people as it goes, at a small share of its time."""
        if (began_s := time.monotonic()) >= self._next_at_s:
            self.update()
            spent_s = time.monotonic() - began_s
            self._next_at_s = time.monotonic() + max(_MIN_PAUSE_S, _PAUSE_PER_SECOND_SPENT * spent_s)

    def finish(self, libraries: Sequence[tuple[Sequence[Job], str | None]]) -> None:
        """For each library: the jobs that have a result, and the format of its subtitles, if it is to have any."""
        library, facts = self.update()
        failures = len(self.outcome.failed)
        for jobs, subtitle_format in libraries:
            for job in jobs:
                stored = facts.get(os.path.relpath(job.out.path, library.path))
                if stored and (names := json.loads(stored)["without_photo"]):
                    self.outcome.without_photo[job.title] = names
                with self._or_fail(job):
                    keep_ready(job.out, self.progress)
            if subtitle_format and jobs:
                self._write_subtitles(jobs, subtitle_format)
        if len(self.outcome.failed) > failures:
            self.update()

    def _write_subtitles(self, jobs: Sequence[Job], format: str) -> None:
        by_file, new = defaultdict(list), {}
        for job in jobs:
            by_file[sidecar_of(job.film, format)].append(job)
        for path, (job, *others) in by_file.items():  # Film.mkv and Film.mp4 have one between them
            with self._or_fail(job):
                if not all(_show_the_same(job.out.result(), other.out.result()) for other in others):
                    for sidecar in [each for own in (job, *others) for each in sidecars_from(own.out, own.film)]:
                        sidecar_of(sidecar.film, sidecar.format).unlink(missing_ok=True)
                    films = some([each.title for each in (job, *others)])
                    self.outcome.notes.append(
                        f"Warning: {films} differ, so neither gets {printable(path.name)}. Rename one of them."
                    )
                elif write_sidecar(job.film, job.out, format, self.progress):
                    new[job.title] = job.film
        self.outcome.notes.insert(0, displacement_warning(new))

    @contextmanager
    def _or_fail(self, job: Job) -> Iterator[None]:
        try:
            with plain_errors():
                yield
        except SceneActorsError as error:
            self.outcome.failed.setdefault(job.title, printable(error))

    def update(self) -> tuple[Library, dict[str, str]]:
        """With what the database has of each film, by folder."""
        library = Library.around(self.folder) or Library(self.folder)
        with library.editing(self.progress) as database:
            note_batch(library, database, self.folder, self.title, self.outcome.failed)
            library.commit(database)
        update(library, self.progress)
        with library.editing(self.progress) as database:
            rows = database.rows("SELECT folder, facts FROM films JOIN outlines ON film = id WHERE folder IS NOT NULL")
        return library, {os.fsdecode(folder): facts for folder, facts in rows}


def _show_the_same(one: Result, other: Result) -> bool:
    return is_same_cut(one, other) and {each.name for each in one.people} == {each.name for each in other.people}
