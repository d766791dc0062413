"""The films of a run that no worker has. Both runners yield `Outcomes`, and call `tick` while they wait."""

from collections import Counter, deque
from collections.abc import Iterator, Sequence

from pipeline.library.jobs import Job
from pipeline.text.shell import command

Outcomes = Iterator[tuple[Job, str | None]]  # with why it failed, or None
TICK_S = 0.5
_ATTEMPTS = 3


class Waiting:
    def __init__(self, jobs: Sequence[Job]) -> None:
        self._jobs = deque(jobs)
        self._deaths: Counter[str] = Counter()
        self._sizes_mb = {job.title: job.size_mb() for job in jobs}
        self.size_mb = sum(self._sizes_mb.values())

    def __len__(self) -> int:
        return len(self._jobs)

    @property
    def next(self) -> Job:
        return self._jobs[0]

    def take(self) -> Job:
        self.size_mb -= self._sizes_mb[self.next.title]
        return self._jobs.popleft()

    def is_last_attempt(self, job: Job) -> bool:
        return self._deaths[job.title] == _ATTEMPTS - 1

    def after_death(self, job: Job) -> Outcomes:
        """The film resumes at once, then once more after all the others, and then has failed."""
        if self.is_last_attempt(job):
            yield job, f"{job.film}: its worker died on every attempt. Try it alone: {command('process', job.film)}"
            return
        self._deaths[job.title] += 1
        self.size_mb += self._sizes_mb[job.title]
        if self.is_last_attempt(job):
            self._jobs.append(job)
        else:
            self._jobs.appendleft(job)
