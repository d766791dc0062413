"""Hard cuts: the picture's detail breaks off, and does not come back.

Fast action and whip pans break it too, but on every frame, so the break is measured against the steps beside it, and
must be cleaner where the colours carry on. After a flash, a strobe or a dropout the picture comes back, so the frames
just before are tried against those just after.
"""

import math
from itertools import pairwise, product

import cv2
import numpy as np

from pipeline.video.glance import SAME_PICTURE, Glance, correlation
from pipeline.video.window import Window

REACH_S = 0.3  # the longest flash
STEPS = 3  # frames on each side, to measure how well a shot holds together
_SAME_OUTLINE = 0.7  # most frames stop at this cheap test
_MAX_MATCH = 0.55  # a ticker or a frame round the picture may be all that matches
# The match that must be lost when the palette shifts by the picture's whole contrast, and how much more for each
# e-fold less. Lower finds more jump cuts, and cuts on more jolts and dropped frames.
_MIN_LOSS, _LOSS_PER_LOG_SHIFT = 0.16, 0.1
_MAX_TRIED = 8  # frames on each side, which bounds the work at high frame rates


def jump(window: Window[Glance]) -> float:
    """Above 0 if a cut lies just before this frame, and more for a plainer one. Otherwise 0."""
    before, after = window.before(REACH_S, STEPS), [window.now, *window.after(REACH_S, STEPS)]
    if not before or correlation(before[0].outline, after[0].outline) > _SAME_OUTLINE:
        return 0.0
    across = before[0].match(after[0])
    if across > _MAX_MATCH:
        return 0.0
    sides = [_continuity(side) for side in (before[:STEPS][::-1], after[:STEPS]) if len(side) > 1]
    loss = (sum(sides) / len(sides) if sides else 1.0) - across
    excess = loss - _MIN_LOSS + _LOSS_PER_LOG_SHIFT * math.log(min(1.0, _palette_shift(before[0], after[0])))
    return excess if excess > 0 and not _comes_back(window, max(SAME_PICTURE, across + loss / 3)) else 0.0


def _continuity(glances: list[Glance]) -> float:
    """The worst step's, since a repeated frame matches perfectly whatever the action."""
    return min(a.match(b) for a, b in pairwise(glances))


def _palette_shift(*pair: Glance) -> float:
    """The earth mover's distance between the channels' levels, as a share of the two pictures' contrast."""
    before, after = (np.sort(glance.colours.reshape(-1, 3), axis=0) for glance in pair)
    return (cv2.norm(before, after, cv2.NORM_L1) / before.size + 0.3) / (sum(glance.contrast for glance in pair) + 10)


def _comes_back(window: Window[Glance], min_match: float) -> bool:
    before, after = (
        side[:: 1 + (len(side) - 1) // _MAX_TRIED]
        for side in (window.before(REACH_S, 2), [window.now, *window.after(REACH_S, 1)])
    )
    pairs = sorted(product(before, after), key=lambda pair: -correlation(pair[0].outline, pair[1].outline))
    return any(a.match(b) > min_match for a, b in pairs[:3])
