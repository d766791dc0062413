"""Deal a film's frames out into short segments of sampled frames, each within one shot.

Sampling starts afresh at each cut, which is known a moment later. Gradual transitions take seconds to be sure of, and
only the sampled frames wait that long.
"""

import math
from bisect import bisect
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import av
import numpy as np

from pipeline.video import cuts, thinning, transitions
from pipeline.video.glance import Glance
from pipeline.video.render import Renderer, quarter_turns
from pipeline.video.window import windows

# To decode before a bookmark, to find what an unbroken scan would.
RUN_UP_S = thinning.REACH_S + cuts.REACH_S + transitions.REACH_S + 1
_SAMPLES_PER_SEGMENT = 16
_SPARE_INTERVAL_S = 0.25

Frames = Iterator[tuple[float, av.VideoFrame]]


@dataclass(frozen=True)
class Sample:
    time_s: float
    frame: av.VideoFrame
    quarter_turns: int
    thumbnail: np.ndarray


@dataclass
class SampledSegment:
    start_s: float
    opens_shot: bool
    is_gradual: bool = False
    end_s: float = 0.0
    samples: list[Sample] = field(default_factory=list)
    following: np.ndarray | None = None  # the next thumbnail in the same shot
    is_unseen: bool = False  # the quick pass decoded none of it


@dataclass(frozen=True)
class Bookmark:
    """Where the next segment starts: all that sampling needs in order to carry on as if unbroken."""

    start_s: float
    shot_start_s: float  # the last cut, from which samples are counted


@dataclass(frozen=True)
class _Frame:
    place: Bookmark
    sample: Sample | None
    is_due: bool  # otherwise its sample is a spare, for a shot that would have none


@dataclass
class _Opening:
    """Of a shot that has no sample yet."""

    place: Bookmark
    is_gradual: bool
    mixed: list[Sample] = field(default_factory=list)

    def least_mixed(self, ends_gradually: bool) -> Sample:
        return self.mixed[0 if not self.is_gradual else len(self.mixed) // 2 if ends_gradually else -1]


def segments(
    frames: Frames, renderer: Renderer, interval_s: float, resume: Bookmark | None = None, cuts_s: Sequence[float] = ()
) -> Iterator[tuple[SampledSegment, Bookmark | None]]:
    """Segments in order, each with the next one's bookmark. The last has none, and no `end_s` yet.

    `cuts_s`, if there are any, take the place of the transitions that are found.
    """
    current: SampledSegment | None = None
    for start, sample in _samples(_judged(frames, renderer, interval_s, resume, cuts_s), resume):
        opening, place = (start, start.place) if isinstance(start, _Opening) else (None, start)
        if current is None or opening or len(current.samples) == _SAMPLES_PER_SEGMENT:
            if current:
                current.end_s, current.following = place.start_s, None if opening else sample.thumbnail
                yield current, place
            current = SampledSegment(place.start_s, bool(opening), bool(opening and opening.is_gradual))
        current.samples.append(sample)
    if current:
        yield current, None


def _samples(
    judged: Iterator[tuple[_Frame, transitions.Verdict]], resume: Bookmark | None
) -> Iterator[tuple[_Opening | Bookmark, Sample]]:
    """Each with where a segment would start for it. None comes from inside a mix, unless its shot has no other."""
    opening, is_first = None, resume is None
    for frame, verdict in judged:
        if resume and frame.place.start_s < resume.start_s:
            continue
        if verdict.opening is not None or is_first:
            is_gradual, is_first = verdict.opening not in (None, transitions.Kind.CUT), False
            if opening and opening.mixed:
                yield opening, opening.least_mixed(is_gradual)
                opening = None
            opening = opening or _Opening(frame.place, is_gradual)
        if frame.sample and verdict.is_mixed and opening:
            opening.mixed.append(frame.sample)
        elif frame.sample and not verdict.is_mixed and (opening or frame.is_due):
            yield opening or frame.place, frame.sample
            opening = None
    if opening and opening.mixed:
        yield opening, opening.least_mixed(False)


def _judged(
    frames: Frames, renderer: Renderer, interval_s: float, resume: Bookmark | None, cuts_s: Sequence[float]
) -> Iterator[tuple[_Frame, transitions.Verdict]]:
    waiting: deque[_Frame] = deque()

    def sampled() -> Iterator[tuple[Glance, cuts.Jump | None]]:
        cut_s, previous_s = resume.shot_start_s if resume else None, -math.inf
        for glance, frame, jump in _with_jumps(frames, renderer, interval_s):
            time_s, is_new = glance.time_s, not resume or glance.time_s >= resume.start_s
            is_cut = bisect(cuts_s, previous_s) != bisect(cuts_s, time_s) if cuts_s else jump
            if cut_s is None or (is_cut and is_new):
                cut_s = time_s
            is_due, is_spare = (
                _begins_slot(previous_s - cut_s, time_s - cut_s, each) for each in (interval_s, _SPARE_INTERVAL_S)
            )
            sample = None
            if is_new and (is_due or is_spare):
                sample = Sample(time_s, renderer.shrunk(frame), quarter_turns(frame), glance.thumbnail)
            waiting.append(_Frame(Bookmark(time_s, cut_s), sample, is_due))
            previous_s = time_s
            yield glance, jump

    for verdict in transitions.verdicts(sampled()):
        frame = waiting.popleft()
        opens_shot = frame.place.start_s == frame.place.shot_start_s
        yield frame, transitions.Verdict(transitions.Kind.CUT if opens_shot else None, False) if cuts_s else verdict


def _begins_slot(previous_s: float, time_s: float, interval_s: float) -> bool:
    """Times count from the last cut."""
    return not interval_s or previous_s < 0 or (previous_s + 1e-3) // interval_s != (time_s + 1e-3) // interval_s


def _with_jumps(
    frames: Frames, renderer: Renderer, interval_s: float
) -> Iterator[tuple[Glance, av.VideoFrame, cuts.Jump | None]]:
    waiting: deque[av.VideoFrame] = deque()

    def glance_at(time_s: float, frame: av.VideoFrame) -> Glance:
        return Glance(time_s, renderer.thumbnail(frame))

    def glances() -> Iterator[Glance]:
        every = ((glance_at(time_s, frame), frame) for time_s, frame in frames)
        for glance, frame in thinning.thinned(frames, glance_at) if interval_s >= 2 * thinning.STEP_S else every:
            waiting.append(frame)
            yield glance

    for window in windows(glances(), cuts.REACH_S, cuts.STEPS):
        yield window.now, waiting.popleft(), cuts.jump(window)
