"""Find cuts, and deal a film's frames out into short segments of sampled frames.

Cuts follow PySceneDetect's adaptive rule: a frame's change must be large, and several times that of its
neighbours. Change in brightness alone also counts, because a monochrome film has no other kind.
The rule is applied to a coarse picture too, where a cut stands out even in the middle of a pan.
"""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain

import av
import cv2
import numpy as np

from pipeline.faces.pictures import resized
from pipeline.video.render import Renderer, quarter_turns

_NEIGHBOURS = 2
_MIN_CHANGE = 15.0
_MIN_RATIO = 3.0
_MIN_SHOT_S = 0.3
_SAMPLES_PER_SEGMENT = 16
_BLACK = 20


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
    end_s: float = 0.0
    samples: list[Sample] = field(default_factory=list)
    following: np.ndarray | None = None  # the next thumbnail in the same shot


@dataclass(frozen=True)
class Bookmark:
    """Where the next segment starts: all that sampling needs in order to carry on as if unbroken."""

    start_s: float
    shot_start_s: float


def lit_region(thumbnails: list[np.ndarray]) -> tuple[slice, slice]:
    """The rows and columns inside any black bars."""
    brightest = np.maximum.reduce(thumbnails)
    left, top, width, height = cv2.boundingRect((cv2.cvtColor(brightest, cv2.COLOR_BGR2GRAY) > _BLACK).view(np.uint8))
    return (slice(top, top + height), slice(left, left + width)) if width else (slice(0, None), slice(0, None))


def change(before: np.ndarray, after: np.ndarray) -> np.ndarray:
    """How much two thumbnails differ, in detail and in broad shapes."""
    if before.shape != after.shape:
        return np.full(2, 255.0)
    rows, columns = lit_region([before, after])
    # Bars would dilute the change, but a few stars on black are not the whole picture either.
    lit_share = max(0.5, after[rows, columns].size / after.size)
    coarse = (resized(before, 0.25), resized(after, 0.25))
    return np.array([_mean_difference(before, after), _mean_difference(*coarse)]) / lit_share


def _mean_difference(*pair: np.ndarray) -> float:
    hue, saturation, value, _ = cv2.mean(cv2.absdiff(*(cv2.cvtColor(image, cv2.COLOR_BGR2HSV) for image in pair)))
    return max((hue + saturation + value) / 3, value)


def with_cuts(frames: Iterator[tuple[float, av.VideoFrame]], renderer: Renderer) -> Iterator[tuple[Sample, bool]]:
    """Each frame, and whether the picture jumps at it."""
    waiting: deque[Sample] = deque()
    changes: deque[np.ndarray | None] = deque([None] * _NEIGHBOURS, maxlen=2 * _NEIGHBOURS + 1)
    previous = None
    for item in chain(frames, [None] * _NEIGHBOURS):
        if item is None:
            changes.append(None)
        else:
            time_s, frame = item
            thumbnail = renderer.thumbnail(frame)
            changes.append(None if previous is None else change(previous, thumbnail))
            waiting.append(Sample(time_s, frame, quarter_turns(frame), thumbnail))
            previous = thumbnail
        if len(changes) == changes.maxlen and waiting:
            own = changes[_NEIGHBOURS]
            others = [c for i, c in enumerate(changes) if i != _NEIGHBOURS and c is not None]
            bar = np.maximum(_MIN_CHANGE, _MIN_RATIO * np.mean(others, axis=0) if others else 0)
            yield waiting.popleft(), own is not None and bool((own >= bar).any())


def segments(
    frames: Iterator[tuple[float, av.VideoFrame]], renderer: Renderer, interval_s: float, resume: Bookmark | None = None
) -> Iterator[tuple[SampledSegment, Bookmark | None]]:
    """Segments in order, each with the next one's bookmark. The last has none, and no `end_s` yet."""
    current: SampledSegment | None = None
    shot_start_s = resume.shot_start_s if resume else -np.inf
    last_slot = -1.0
    for sample, jumps in with_cuts(frames, renderer):
        time_s = sample.time_s
        if resume and time_s < resume.start_s:
            continue
        if (current is None and not resume) or (current and jumps and time_s - shot_start_s >= _MIN_SHOT_S):
            shot_start_s = time_s
        slot = (time_s - shot_start_s + 1e-3) // interval_s if interval_s else time_s
        opens_shot = time_s == shot_start_s
        if current and not opens_shot and slot == last_slot:
            continue
        last_slot = slot
        if current is None or opens_shot or len(current.samples) == _SAMPLES_PER_SEGMENT:
            if current:
                current.end_s, current.following = time_s, None if opens_shot else sample.thumbnail
                yield current, Bookmark(time_s, shot_start_s)
            current = SampledSegment(time_s, opens_shot)
        current.samples.append(Sample(time_s, renderer.shrunk(sample.frame), sample.quarter_turns, sample.thumbnail))
    if current:
        yield current, None
