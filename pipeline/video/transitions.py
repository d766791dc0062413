"""Decide where shots begin, from cuts, fades and mixes together, so that each transition counts once."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from enum import IntEnum

from pipeline.video import fades, mixes
from pipeline.video.cuts import Jump
from pipeline.video.glance import Glance
from pipeline.video.window import Window, windows

_MIN_SHOT_S = 0.15
_LENGTH_COST = 3.0  # log-odds for each e-fold: the shortest stretch that holds a mix says best where it is
_FIND_REACH_S = max(fades.REACH_S, mixes.REACH_S)
_CLOSING_S = 0.7  # an iris looks like a wipe until it has shut
_MIXED_REACH_S = mixes.REACH_S + 0.3
_CHOOSE_REACH_S = max(fades.MAX_HOLD_S + _CLOSING_S, _MIXED_REACH_S + _MIN_SHOT_S)
REACH_S = _FIND_REACH_S + _CHOOSE_REACH_S + _MIXED_REACH_S  # nothing further from a frame bears on its verdict


class Kind(IntEnum):
    """Where two are found together, the later in this list explains the other."""

    MIX = 0
    CUT = 1
    FADE = 2


@dataclass(frozen=True, order=True)
class Transition:
    kind: Kind
    strength: float
    time_s: float  # where the new shot is said to begin
    start_s: float
    end_s: float

    def meets(self, other: "Transition") -> bool:
        slack_s = _CLOSING_S if {self.kind, other.kind} == {Kind.FADE, Kind.MIX} else _MIN_SHOT_S
        if self.kind is other.kind is Kind.CUT:
            return abs(self.time_s - other.time_s) < slack_s
        return any(a.start_s - slack_s < b.time_s < a.end_s + slack_s for a, b in ((self, other), (other, self)))

    def mixes_shots_at(self, time_s: float) -> bool:
        return self.kind is not Kind.FADE and self.start_s < time_s < self.end_s


@dataclass(frozen=True)
class Verdict:
    opening: Kind | None  # of the shot that begins at this frame
    is_mixed: bool


@dataclass(frozen=True)
class _Found:
    time_s: float
    transitions: list[Transition]


def verdicts(frames: Iterable[tuple[Glance, Jump | None]]) -> Iterator[Verdict]:
    """One for each frame, some seconds behind. Each frame comes with its `cuts.jump`."""
    for window in windows(_chosen(_candidates(frames)), _MIXED_REACH_S):
        is_mixed = any(each.mixes_shots_at(window.now.time_s) for each in _around(window, _MIXED_REACH_S))
        yield Verdict(max((each.kind for each in window.now.transitions), default=None), is_mixed)


def _candidates(frames: Iterable[tuple[Glance, Jump | None]]) -> Iterator[_Found]:
    jumps: dict[float, Jump] = {}

    def glances() -> Iterator[Glance]:
        for glance, jump in frames:
            if jump:
                jumps[glance.time_s] = jump
            yield glance

    for window in windows(glances(), _FIND_REACH_S):
        now_s, found = window.now.time_s, []
        if now_s in jumps and now_s - window.times_s[0] >= _MIN_SHOT_S and not fades.is_foot_of_fade(window):
            found.append(Transition(Kind.CUT, jumps[now_s].strength, now_s, jumps[now_s].from_s, now_s))
        if blank := fades.fade(window):
            found.append(Transition(Kind.FADE, 0, now_s, *blank))
        first_s = max([window.times_s[0], *(at_s for at_s in jumps if at_s <= now_s)])
        last_s = min([window.times_s[-1], *(jump.from_s for at_s, jump in jumps.items() if at_s > now_s)])
        for stretch in mixes.stretches(window, first_s, last_s):
            if (log_odds := mixes.mix_log_odds(stretch)) > mixes.MIN_LOG_ODDS:
                strength = log_odds - _LENGTH_COST * math.log(stretch[-2].time_s - stretch[1].time_s)
                found.append(Transition(Kind.MIX, strength, now_s, *mixes.extent(window, stretch, first_s, last_s)))
        for at_s in [at_s for at_s in jumps if at_s < window.times_s[0]]:
            del jumps[at_s]
        yield _Found(now_s, found)


def _chosen(candidates: Iterable[_Found]) -> Iterator[_Found]:
    for window in windows(candidates, _CHOOSE_REACH_S):
        best = [
            each
            for each in window.now.transitions
            if not any(other > each and each.meets(other) for other in _around(window, _CHOOSE_REACH_S))
        ]
        yield _Found(window.now.time_s, best)


def _around(window: Window[_Found], reach_s: float) -> list[Transition]:
    return [
        each for found in (*window.before(reach_s), window.now, *window.after(reach_s)) for each in found.transitions
    ]
