"""Pass over the frames between two that show the same picture, since no transition can lie there.

Looking for transitions in every frame costs half as much as decoding them. So one frame in each step of a fixed grid
is looked at first, and the others only in and beside a step over which the picture has changed.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby

import av

from pipeline.video.glance import Glance, correlation
from pipeline.video.window import windows

STEP_S = 0.125  # shorter than any shot
REACH_S = 3 * STEP_S  # nothing further from a frame bears on whether it is passed over
_SAME_OUTLINE = 0.8  # lower passes over more, until jump cuts and quick dissolves are lost
_AMPLE_FRAMES = 32  # in a step, which is over 240 a second

Glancer = Callable[[float, av.VideoFrame], Glance]


@dataclass(frozen=True)
class _Step:
    """Frames, of which the first is always looked at."""

    time_s: float
    frames: list[tuple[float, av.VideoFrame]]
    first: Glance
    next_first: Glance | None = None

    @cached_property
    def holds_still(self) -> bool:
        return self.next_first is not None and correlation(self.first.outline, self.next_first.outline) > _SAME_OUTLINE


def thinned(
    frames: Iterable[tuple[float, av.VideoFrame]], glance_at: Glancer
) -> Iterator[tuple[Glance, av.VideoFrame]]:
    for window in windows(_steps(frames, glance_at), 0):
        step = window.now
        yield step.first, step.frames[0][1]
        # A cut is measured against the frames on either side of it.
        if not all(each.holds_still for each in (*window.before(0, 1), step, *window.after(0, 1))):
            yield from ((glance_at(time_s, frame), frame) for time_s, frame in step.frames[1:])


def _steps(frames: Iterable[tuple[float, av.VideoFrame]], glance_at: Glancer) -> Iterator[_Step]:
    previous = None
    for _, group in groupby(frames, key=lambda timed: (timed[0] + 1e-3) // STEP_S):
        members = _not_too_many(group)
        first = glance_at(*members[0])
        if previous:
            yield _Step(previous.time_s, previous.frames, previous.first, first)
        previous = _Step(first.time_s, members, first)
    if previous:
        yield previous


def _not_too_many(frames: Iterable[tuple[float, av.VideoFrame]]) -> list[tuple[float, av.VideoFrame]]:
    """Several steps wait in memory, and a clock that hardly moves would put a whole film in one."""
    kept: list[tuple[float, av.VideoFrame]] = []
    for time_s, frame in frames:
        if len(kept) < _AMPLE_FRAMES or time_s - kept[-1][0] >= STEP_S / _AMPLE_FRAMES:
            kept.append((time_s, frame))
    return kept
