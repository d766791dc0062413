"""Deal a film's frames out into short segments of sampled frames, each within one shot.

Sampling starts afresh at each cut, which is known a moment later. Gradual transitions take seconds to be sure of, and
only the sampled frames wait that long.
"""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field

import av
import numpy as np

from pipeline.video import cuts, transitions
from pipeline.video.glance import Glance
from pipeline.video.render import Renderer, quarter_turns
from pipeline.video.window import windows

RUN_UP_S = cuts.REACH_S + transitions.REACH_S + 1  # to decode before a bookmark, to find what an unbroken scan would
_SAMPLES_PER_SEGMENT = 16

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


@dataclass(frozen=True)
class Bookmark:
    """Where the next segment starts: all that sampling needs in order to carry on as if unbroken."""

    start_s: float
    shot_start_s: float  # the last cut, from which samples are counted


@dataclass(frozen=True)
class _Frame:
    place: Bookmark
    sample: Sample | None


def segments(
    frames: Frames, renderer: Renderer, interval_s: float, resume: Bookmark | None = None
) -> Iterator[tuple[SampledSegment, Bookmark | None]]:
    """Segments in order, each with the next one's bookmark. The last has none, and no `end_s` yet."""
    current: SampledSegment | None = None
    opening: Bookmark | None = None  # of a shot that has no sample yet
    is_gradual = False
    for frame, verdict in _judged(frames, renderer, interval_s, resume):
        if resume and frame.place.start_s < resume.start_s:
            continue
        if not opening and (verdict.opening is not None or not (current or resume)):
            opening, is_gradual = frame.place, verdict.opening not in (None, transitions.Kind.CUT)
        if frame.sample is None or verdict.is_mixed:
            continue
        if current is None or opening or len(current.samples) == _SAMPLES_PER_SEGMENT:
            place = opening or frame.place
            if current:
                current.end_s, current.following = place.start_s, None if opening else frame.sample.thumbnail
                yield current, place
            start_s = resume.start_s if resume and not current else place.start_s
            current, opening, is_gradual = SampledSegment(start_s, opening is not None, is_gradual), None, False
        current.samples.append(frame.sample)
    if current:
        yield current, None


def _judged(
    frames: Frames, renderer: Renderer, interval_s: float, resume: Bookmark | None
) -> Iterator[tuple[_Frame, transitions.Verdict]]:
    waiting: deque[_Frame] = deque()

    def sampled() -> Iterator[tuple[Glance, float]]:
        cut_s, previous_s = resume.shot_start_s if resume else None, -np.inf
        for glance, frame, jump in _with_jumps(frames, renderer):
            time_s, is_due = glance.time_s, not resume or glance.time_s >= resume.start_s
            if cut_s is None or (jump and is_due):
                cut_s = time_s
            slots = [(at_s - cut_s + 1e-3) // interval_s if interval_s else at_s for at_s in (previous_s, time_s)]
            sample = None
            if is_due and (time_s == cut_s or slots[0] != slots[1]):
                sample = Sample(time_s, renderer.shrunk(frame), quarter_turns(frame), glance.thumbnail)
            waiting.append(_Frame(Bookmark(time_s, cut_s), sample))
            previous_s = time_s
            yield glance, jump

    for verdict in transitions.verdicts(sampled()):
        yield waiting.popleft(), verdict


def _with_jumps(frames: Frames, renderer: Renderer) -> Iterator[tuple[Glance, av.VideoFrame, float]]:
    waiting: deque[av.VideoFrame] = deque()

    def glances() -> Iterator[Glance]:
        for time_s, frame in frames:
            waiting.append(frame)
            yield Glance(time_s, renderer.thumbnail(frame))

    for window in windows(glances(), cuts.REACH_S, cuts.STEPS):
        yield window.now, waiting.popleft(), cuts.jump(window)
