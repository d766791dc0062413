"""What a pass over a watched library reports. The next pass is given it, to know what was there before."""

from pydantic import BaseModel


class Failure(BaseModel):
    reason: str
    fingerprint: str = ""  # of the job; while it is the same, another try would most likely fail too
    at_s: float = 0


class Report(BaseModel):
    """Films are given by their path within the library."""

    step: str = ""  # what it is doing, if not films
    running: dict[str, float] = {}  # with the share that is done
    is_quick_pass: bool = False
    waiting: list[str] = []  # the first few
    waiting_count: int = 0
    left_s: float | None = None
    finished_count: int = 0
    recent: dict[str, list[int]] = {}  # files that were written to a moment ago, with their stamps
    growing: list[str] = []  # those that differ from the pass before
    failed: dict[str, Failure] = {}
    faults: list[str] = []  # which stop a whole library
    notes: list[str] = []
    photos_at: dict[str, int] = {}
    has_more_to_do: bool = False  # a film has just come, or full scans are due, so the next pass should not wait
