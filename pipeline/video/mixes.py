"""Dissolves, wipes and pushes: stretches in which two shots share the screen.

A stretch is tried as five evenly spaced frames, whose ends must be different pictures. A pan or a passer-by changes
the picture too, but by moving it. In a dissolve the middle frame is both ends at half strength; in a wipe each pixel
changes once, from one end's value to the other's. Movement within the shots blurs both signs, so the cues are weighed
by two logistic regressions, which `scripts/fit_mixes.py` fits.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import cv2
import numpy as np

from pipeline.video.fades import is_blank
from pipeline.video.glance import (
    SAME_PICTURE,
    Glance,
    coarse,
    correlation,
    detail,
    flow,
    local_contrast,
    moved,
    outline_of,
    without_bars,
)
from pipeline.video.window import Window

HALF_LENGTHS_S = (0.17, 0.33, 0.6, 1.0, 1.6)
_PLACES = (-1.4, -1, -0.5, 0, 0.5, 1, 1.4)  # in half lengths: the five frames, and one outside each end
REACH_S = HALF_LENGTHS_S[-1] * _PLACES[-1]
_TRIES_PER_HALF_LENGTH = 3
MIN_LOG_ODDS = 0.0  # lower finds more mixes, and more passers-by
# The cheap look, which nearly every mix passes. Looser costs time.
_MAX_OUTLINE_MATCH, _MIN_CHANGE_LEVELS, _MAX_DETOUR, _MIN_BALANCE = 0.4, 3, 1.6, 0.28
_MAX_STEP_SHARE = 0.55
_MIN_SUDDENNESS, _MAX_SHARPNESS_KEPT = 0.55, 0.85  # a wipe has the one, and a dissolve the other
_SUDDENNESS_PER_ORDER, _MIN_WIPE_LIKENESS, _MAX_DISSOLVE_UNLIKENESS = 1 / 6, 0.68, 0.92
_AT_REST, _MIN_PUSH_FIT = 0.6, 0.7  # correlations of outlines
_PUSH_LOG_ODDS = 20.0
_EXTENT_STEPS, _STILL_MIXING = 6, 0.2  # a tenth of a face, over dark hair, is still found and named


class Cues(NamedTuple):
    ends_match: float
    shots_hold: float  # each end's match with the frame outside it, added
    suddenness: float  # the share of each pixel's change that comes in its largest step
    order: float  # log spread of the times at which pixels change: across the picture, against among neighbours
    movement: float  # log pixels, from the middle to the stiller end
    dip: float  # log energy of the middle's detail, against the ends'
    not_both: float  # log error of taking the middle for the ends' mean
    not_either: float  # log error of taking each part of the middle for one end or the other


# For a dissolve and for a wipe: an intercept, then a weight for each cue.
_WEIGHTS = np.array(
    [
        [11.17, -13.76, 2.33, -27.69, -0.16, -1.33, -0.81, -6.58, 5.38],
        [-14.46, -14.39, 3.42, 11.92, 1.94, -1.62, 2.08, -1.99, -0.65],
    ]
)


def stretches(window: Window[Glance], first_s: float, last_s: float) -> Iterator[list[Glance]]:
    """The frames at `_PLACES`, for each length that is due to be tried and fits between two times."""
    back_s, on_s = first_s - window.now.time_s, last_s - window.now.time_s
    for previous in window.before(0, 1):
        for half_s in HALF_LENGTHS_S:
            step_s = half_s / _TRIES_PER_HALF_LENGTH
            if window.now.time_s // step_s != previous.time_s // step_s and half_s <= min(-back_s, on_s):
                frames = [window.nearest(min(on_s, max(back_s, place * half_s))) for place in _PLACES]
                if len(set(frames[1:-1])) == 5:
                    yield frames


def mix_log_odds(frames: Sequence[Glance]) -> float:
    """That a stretch is a transition."""
    if not _changes_picture(frames):
        return -np.inf
    if _is_push(frames):
        return _PUSH_LOG_ODDS
    found = cues(frames)
    return float((_WEIGHTS @ (1, *found)).max()) if found else -np.inf


def extent(window: Window[Glance], frames: Sequence[Glance], first_s: float, last_s: float) -> tuple[float, float]:
    """A mix's start and end, which may lie beyond the stretch that found it.

    Each is moved out for as long as the picture still changes in the direction from the one shot to the other.
    """
    now_s, (first, last) = window.now.time_s, (frames[1], frames[-2])
    direction, step_s = last.outline - first.outline, (last.time_s - first.time_s) / _EXTENT_STEPS
    ends_s = []
    for way, end, room_s in ((-1, first, now_s - first_s), (1, last, last_s - now_s)):
        while (offset_s := abs(end.time_s - now_s) + step_s) <= min(room_s, REACH_S):
            further = window.nearest(way * offset_s)
            if way * correlation(further.outline - end.outline, direction) < _STILL_MIXING:
                break
            end = further
        ends_s.append(end.time_s + way * step_s / 2)
    return ends_s[0], ends_s[1]


def _changes_picture(frames: Sequence[Glance]) -> bool:
    first, last = frames[1], frames[-2]
    if correlation(first.outline, last.outline) >= _MAX_OUTLINE_MATCH:
        return False
    return not (is_blank(first, last.contrast) or is_blank(last, first.contrast))


def cues(frames: Sequence[Glance]) -> Cues | None:
    """None for the many stretches that a cheap look rules out."""
    outside_first, first, _, middle, _, last, outside_last = frames
    if not _changes_picture(frames):
        return None
    whole, *halves = (
        cv2.norm(a.colours, b.colours, cv2.NORM_L1) for a, b in ((first, last), (first, middle), (middle, last))
    )
    if whole < _MIN_CHANGE_LEVELS * first.colours.size:
        return None
    if sum(halves) > _MAX_DETOUR * whole or min(halves) < _MIN_BALANCE * whole:
        return None
    colours = np.array([frame.colours for frame in frames[1:-1]], np.float32)
    steps = np.abs(np.diff(colours, axis=0)) @ np.ones(3, np.float32)
    if steps.sum(axis=(1, 2)).max() > _MAX_STEP_SHARE * steps.sum():  # a shorter stretch will place it better
        return None
    suddenness = float(steps.max(axis=0).sum() / steps.sum())
    if suddenness < _MIN_SUDDENNESS and 2 * middle.sharpness > _MAX_SHARPNESS_KEPT * (first.sharpness + last.sharpness):
        return None
    order = _order(steps)
    may_be_wipe = suddenness + _SUDDENNESS_PER_ORDER * order > _MIN_WIPE_LIKENESS
    if not may_be_wipe and suddenness + _coarsely_not_both(colours[::2]) > _MAX_DISSOLVE_UNLIKENESS:
        return None
    if (ends_match := first.match(last)) > SAME_PICTURE:
        return None
    return Cues(
        ends_match,
        outside_first.match(first) + last.match(outside_last),
        suddenness,
        order,
        *_middle_from_ends(first, middle, last),
    )


def _order(steps: np.ndarray) -> float:
    """From (steps, height, width) sizes of change. A wipe sweeps the picture, where movement churns it."""
    energy = np.square(steps).sum(axis=0) + 1
    when = np.tensordot(np.arange(len(steps)), np.square(steps), 1) / energy
    weights = np.sqrt(energy)
    nearby = cv2.blur(when * weights, (5, 5)) / cv2.blur(weights, (5, 5))
    return float(np.log((nearby.var() + 0.01) / (np.average(np.square(when - nearby), weights=weights) + 0.01)))


def _coarsely_not_both(colours: np.ndarray) -> float:
    """From three coarse pictures, with no movement undone: the error of taking the middle for the ends' mean."""
    first, middle, last = (grey - cv2.blur(grey, (5, 5)) for grey in colours @ np.full(3, 1 / 3, np.float32))
    return float(np.square(middle - (first + last) / 2).sum() / (np.square(first - last).sum() + 1))


def _middle_from_ends(*frames: Glance) -> list[float]:
    """The last four cues, with each end moved onto the middle."""
    first, middle, last = without_bars(*frames)
    flows = [flow(middle, first), flow(middle, last)]
    details = moved(detail(first), flows[0]), detail(middle), moved(detail(last), flows[1])
    contrast = local_contrast(np.square(details).sum(axis=0))
    a, mixed, b = details / contrast
    apart = np.square(a - b).sum() + 1
    nearer = np.minimum(*(cv2.blur(np.square(mixed - end), (7, 7)) for end in (a, b)))
    ratios = [
        min(np.hypot(each[..., 0], each[..., 1]).mean() for each in flows) + 0.2,
        (np.square(mixed).sum() + 1) / (np.square([a, b]).sum() / 2 + 1),
        (np.square(mixed - (a + b) / 2).sum() + 1) / apart,
        (nearer.sum() + 1) / apart,
    ]
    return [float(np.log(ratio)) for ratio in ratios]


def _is_push(frames: Sequence[Glance]) -> bool:
    """The middle is the two ends side by side. A pan passes for that only if it goes one frame from rest to rest."""
    rests = (frames[:2], frames[-2:])
    if any(a is b or correlation(a.outline, b.outline) < _AT_REST for a, b in rests):
        return False
    first, middle, last = (outline_of(coarse(grey)) for grey in without_bars(frames[1], frames[3], frames[-2]))
    for axis in (0, 1):
        for ends in ((first, last), (last, first)):
            fits = cv2.matchTemplate(np.concatenate(ends, axis), middle, cv2.TM_CCORR_NORMED).ravel()
            if fits.max() > _MIN_PUSH_FIT and 0.25 <= fits.argmax() / (len(fits) - 1) <= 0.75:
                return True
    return False
