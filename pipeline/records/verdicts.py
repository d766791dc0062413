"""What labels can and cannot show: a paired difference, how much it rests on, and what of the user's is inside it."""

from dataclasses import dataclass
from typing import Literal

Interval = tuple[float, float]  # 95%
Finding = Literal["better", "worse", "cannot tell", "too few labels"]

MIN_UNITS = 6  # five that all point one way do so by chance one time in 16, which is above 5%


@dataclass(frozen=True)
class Sample:
    """How much was labelled. Shots in which nobody is expected or named are not counted."""

    shots: int = 0
    stretches: int = 0  # scenes, or parts of a scene that holds much of the labelled film
    scenes: int = 0
    people: int = 0

    @property
    def is_too_small(self) -> bool:
        return self.stretches < MIN_UNITS

    @property
    def reaches_elsewhere(self) -> bool:
        """Whether it can say anything of other people and scenes."""
        return min(self.scenes, self.people) >= MIN_UNITS


@dataclass(frozen=True)
class Difference:
    value: float
    interval: Interval  # for more footage like the labelled
    interval_elsewhere: Interval | None = None  # for other people and scenes, if there are enough of each


@dataclass(frozen=True)
class Corrected:
    """A result that is not the models' work alone."""

    result: str
    corrections: int
    library_people: int


def finding(interval: Interval | None) -> Finding:
    """For a difference in which higher is better."""
    if interval is None:
        return "too few labels"
    return "better" if interval[0] > 0 else "worse" if interval[1] < 0 else "cannot tell"
