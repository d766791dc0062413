"""Hard cuts: the picture's detail breaks off, and does not come back.

Fast action and whip pans break it too, but on every frame, so the break is measured against the steps beside it, and
must be cleaner where the colours carry on. After a flash, a strobe or a dropout the picture comes back, so the frames
just before are tried against those just after.
"""

import math
from itertools import pairwise, product
from typing import NamedTuple

import cv2
import numpy as np

from pipeline.video.fades import is_blank
from pipeline.video.glance import SAME_PICTURE, Glance, correlation
from pipeline.video.window import Window

REACH_S = 0.3  # the longest flash
STEPS = 3  # frames on each side, to measure how well a shot holds together
_SAME_OUTLINE = 0.7  # most frames stop at this cheap test
# And most movement at this one: outlines must break more than in the steps beside, unless the palette shifts.
_MIN_OUTLINE_LOSS, _LOSS_PER_SHIFT = 0.35, 3.0
_MAX_MATCH = 0.55  # a ticker or a frame round the picture may be all that matches
# The match that must be lost when the palette shifts by the picture's whole contrast, and how much more for each
# e-fold less. Lower finds more jump cuts, and cuts on more jolts and dropped frames.
_MIN_LOSS, _LOSS_PER_LOG_SHIFT = 0.16, 0.1
_MAX_BLENDED = 2  # frames
_MIN_BLENDED_LEVELS = 6  # of contrast
_MIN_BLEND_SHARE, _BLEND_SHARE_PER_STRAY = (
    0.06,
    1.0,
)  # of the lesser shot; movement strays from the line between the two
_UNRELATED_OUTLINE = 0.2
_MAX_TRIED = 8  # frames on each side, which bounds the work at high frame rates


class Jump(NamedTuple):
    strength: float  # above 0, and more for a plainer cut
    from_s: float  # the old shot's last clean frame


def jump(window: Window[Glance]) -> Jump | None:
    """The cut just before this frame, if there is one. A change of frame rate may have left blended frames at it."""
    before, after = window.before(REACH_S, STEPS), [window.now, *window.after(REACH_S, STEPS)]
    blends = [count for count in range(1, _MAX_BLENDED + 1) if _are_blends(before[: count + 1], after[0])]
    before = before[(blended := max(blends, default=0)) :]
    if not before or correlation(before[0].outline, after[0].outline) > _SAME_OUTLINE:
        return None
    if blended < _MAX_BLENDED and len(after) > 1 and _are_blends([after[0], before[0]], after[1]):
        return None  # the next frame will have it
    shift = _palette_shift(before[0], after[0])
    if _outline_loss(before, after) + _LOSS_PER_SHIFT * shift < _MIN_OUTLINE_LOSS:
        return None
    needed_loss = _MIN_LOSS - _LOSS_PER_LOG_SHIFT * math.log(min(1.0, shift))
    across = before[0].match(after[0])
    if across > min(_MAX_MATCH, 1 - needed_loss):
        return None
    shown = [[each for each in side if not is_blank(each, side[0].contrast)][:STEPS] for side in (before, after)]
    sides = [_continuity(side) for side in (shown[0][::-1], shown[1]) if len(side) > 1]
    loss = (sum(sides) / len(sides) if sides else 1.0) - across
    excess = loss - needed_loss
    if excess <= 0 or _comes_back(before, after, max(SAME_PICTURE, across + loss / 3)):
        return None
    return Jump(excess, before[0].time_s)


def _outline_loss(before: list[Glance], after: list[Glance]) -> float:
    beside = [correlation(side[0].outline, side[1].outline) for side in (before, after) if len(side) > 1]
    return (sum(beside) / len(beside) if beside else 1.0) - correlation(before[0].outline, after[0].outline)


def _are_blends(before: list[Glance], last: Glance) -> bool:
    """Whether all but the earliest of these are part that one and part `last`."""
    if len(before) < 2 or correlation(before[-1].outline, last.outline) > SAME_PICTURE:
        return False
    *middles, first = before
    if min(first.contrast, last.contrast) < _MIN_BLENDED_LEVELS:  # the foot of a fade
        return False
    apart = _shapes_gained(first, last)
    for middle in middles:
        moved = _shapes_gained(first, middle)
        share = float(np.vdot(moved, apart) / (np.vdot(apart, apart) + 1))
        stray = np.linalg.norm(moved - share * apart) / (np.linalg.norm(apart) + 1)
        if min(share, 1 - share) < max(_MIN_BLEND_SHARE, _BLEND_SHARE_PER_STRAY * float(stray)):
            return False
    return True


def _shapes_gained(before: Glance, after: Glance) -> np.ndarray:
    """Without the change of light and tint, which a flare makes too."""
    change = after.colours.astype(np.float32) - before.colours
    return change - cv2.blur(change, (5, 5))


def _continuity(glances: list[Glance]) -> float:
    """The worst step's, since a repeated frame matches perfectly whatever the action."""
    return min(a.match(b) for a, b in pairwise(glances))


def _palette_shift(*pair: Glance) -> float:
    """The earth mover's distance between the channels' levels, as a share of the two pictures' contrast."""
    before, after = (np.sort(glance.colours.reshape(-1, 3), axis=0) for glance in pair)
    return (cv2.norm(before, after, cv2.NORM_L1) / before.size + 0.3) / (sum(glance.contrast for glance in pair) + 10)


def _comes_back(before: list[Glance], after: list[Glance], min_match: float) -> bool:
    tried = product(*(side[:: 1 + (len(side) - 1) // _MAX_TRIED] for side in (before, after)))
    best, *others = sorted(((correlation(a.outline, b.outline), a, b) for a, b in tried), key=lambda each: -each[0])[:3]
    return any(a.match(b) > min_match for _, a, b in [best, *(each for each in others if each[0] > _UNRELATED_OUTLINE)])
