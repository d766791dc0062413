"""What users say about a film: corrections and labels."""

from dataclasses import dataclass
from typing import Literal

Action = Literal["name", "unknown", "reject"]  # it has this name; it is nobody in the cast; it is no face


@dataclass(frozen=True)
class Correction:
    """The user's word on the face at one time and place, which outlives track and person numbers."""

    time_s: float
    x_px: float  # a point on the face
    y_px: float
    action: Action
    name: str = ""
    note: str = ""

    @property
    def spot(self) -> tuple[int, int, int]:
        """Milliseconds, x and y, as they are stored."""
        return round(1000 * self.time_s), round(self.x_px), round(self.y_px)


@dataclass(frozen=True)
class Change:
    """The corrections that one command made. Rows that were typed, or are older than the history, have no number."""

    number: int | None
    date: str  # ISO 8601, unless a spreadsheet has rewritten it; empty if it is not known
    corrections: tuple[Correction, ...]
    is_undone: bool = False


@dataclass(frozen=True)
class Label:
    """Who has a visible face in one stretch of film. `optional` people count neither way."""

    start_s: float
    end_s: float
    actors: frozenset[str]
    optional: frozenset[str] = frozenset()


@dataclass(frozen=True)
class Boundary:
    """A change of scene lies somewhere in this range. One that is not required counts neither way."""

    earliest_s: float
    latest_s: float
    is_required: bool = True
