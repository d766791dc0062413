"""What a film is known by, whatever its name, tags, sound or container."""

import hashlib
from dataclasses import dataclass

from pydantic import BaseModel, ConfigDict

_SAME_TIME_MS = 50  # containers round times in their own ways, and may pack two fields as one picture
_SAME_SIDE_PX = 2  # and aspect ratios too
_ID_STEP_MS = 100
_ROUNDING_MS = 2


class Pictures(BaseModel):
    """The coded pictures, and how they are shown."""

    model_config = ConfigDict(frozen=True)

    sha256: str
    opening: str  # a hash of the first few, by which to rule films out without reading them
    quarter_turns: int
    width_px: int
    height_px: int
    hidden_ms: int  # at the start by an edit list, which is how a film is trimmed between keyframes
    times_ms: tuple[int, ...]  # of evenly spaced pictures up to the last, counted from the first

    def matches(self, other: "Pictures") -> bool:
        """A copy that hides more is a trimmed one. One that hides less is in a container with no edit lists."""
        return (
            (self.sha256, self.quarter_turns) == (other.sha256, other.quarter_turns)
            and other.hidden_ms <= self.hidden_ms + _ROUNDING_MS
            and is_same_size((self.width_px, self.height_px), (other.width_px, other.height_px))
            and all(abs(a - b) <= _SAME_TIME_MS for a, b in zip(self.times_ms, other.times_ms, strict=False))
        )

    def shows_the_same(self, other: "Pictures") -> bool:
        return abs(self.hidden_ms - other.hidden_ms) <= _ROUNDING_MS

    def ids(self, origin_ms: int) -> list[str]:
        """A hash to put in a user's file, and then those that another container's rounding could have given.

        It covers where the pictures begin, since on another clock that file's times would point at other faces.
        """
        shown = (self.sha256, self.quarter_turns, round(self.width_px / self.height_px, 2))
        steps = dict.fromkeys(
            (round((origin_ms + late_ms) / _ID_STEP_MS), round((self.times_ms[-1] + longer_ms) / _ID_STEP_MS))
            for late_ms in (0, -_SAME_TIME_MS + 1, _SAME_TIME_MS - 1)
            for longer_ms in (0, -_ROUNDING_MS, _ROUNDING_MS)
        )
        return [hashlib.sha256(repr((shown, each)).encode()).hexdigest() for each in steps]


@dataclass(frozen=True)
class Reading:
    """What one pass through a film's file found."""

    sha256: str  # of the whole file
    stamp: list[int]
    pictures: Pictures | None = None
    start_ms: int | None = None  # of the first picture, on the player's clock
    timecode: str | None = None


def is_same_size(one_px: tuple[int, int], other_px: tuple[int, int]) -> bool:
    return all(abs(a - b) <= _SAME_SIDE_PX for a, b in zip(one_px, other_px, strict=True))
