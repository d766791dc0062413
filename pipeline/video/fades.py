"""Fades through any colour: the picture drains to a blank, and another grows out of it.

A brief blank is one transition. A long one is a shot of its own, with a transition at each end.
"""

from itertools import takewhile

from pipeline.video.glance import SAME_PICTURE, Glance
from pipeline.video.window import Window

MAX_HOLD_S = 1.5
_RAMP_S = 1.5  # how far off the full picture is sought
REACH_S = MAX_HOLD_S + _RAMP_S
_BLANK_LEVELS = 12.0
_BLANK_SHARE = 0.2  # of the full picture's contrast, since a night scene has little to begin with
_MIN_PICTURE_LEVELS = 12.0
_SHOWN_SHARE = 0.6
_MAX_FLASH_S = 0.4


def is_blank(glance: Glance, beside_contrast: float) -> bool:
    return beside_contrast >= _MIN_PICTURE_LEVELS and glance.contrast <= min(
        _BLANK_LEVELS, _BLANK_SHARE * beside_contrast
    )


def is_within_blank(window: Window[Glance]) -> bool:
    """At the foot of a fade the last trace of detail goes at once, which is no cut."""
    full = max(_full_contrast([window.now, *side]) for side in (window.before(_RAMP_S), window.after(_RAMP_S)))
    return all(is_blank(glance, full) for glance in (window.now, *window.before(0, 1)))


def fade(window: Window[Glance]) -> tuple[float, float] | None:
    """The span of the blank that this frame ends, or this frame alone where it begins or ends a long one."""
    now, previous = window.now, window.before(0, 1)
    if not previous or min(now.contrast, previous[0].contrast) > _BLANK_LEVELS:
        return None
    coming = [now, *window.after(_RAMP_S)]
    if _leaves_blank(previous[0], coming):
        full = _full_contrast(coming)
        earlier = window.before(MAX_HOLD_S, 1)
        blank = list(takewhile(lambda glance: is_blank(glance, full), earlier))
        if len(blank) == len(earlier):
            is_opening = len(window.before(REACH_S)) == len(blank)
            return None if is_opening else (now.time_s, now.time_s)
        gone = window.before(now.time_s - blank[-1].time_s + _RAMP_S, len(blank) + 1)[len(blank) :]
        return None if _carries_on(_shown(gone), blank[::-1], _shown(coming)) else (blank[-1].time_s, now.time_s)
    gone = window.before(_RAMP_S, 1)
    if _leaves_blank(now, gone):
        full, held = _full_contrast(gone), window.after(MAX_HOLD_S)
        if len(held) < len(window.after(REACH_S)) and all(is_blank(glance, full) for glance in held):
            return now.time_s, now.time_s
    return None


def _full_contrast(glances: list[Glance]) -> float:
    """Not the highest, which a glint or a flash would set."""
    return sorted(glance.contrast for glance in glances)[2 * len(glances) // 3]


def _leaves_blank(last: Glance, onward: list[Glance]) -> bool:
    full = _full_contrast(onward)
    return is_blank(last, full) and not is_blank(onward[0], full)


def _carries_on(before: Glance, blank: list[Glance], after: Glance) -> bool:
    """After a flash or a dropout, or all through a picture that is only sparse, as of a ship among stars."""
    if blank[-1].time_s - blank[0].time_s < _MAX_FLASH_S and before.match(after) > SAME_PICTURE:
        return True
    flattest = min(blank, key=lambda glance: glance.sharpness)
    return min(before.match(flattest), flattest.match(after)) > SAME_PICTURE


def _shown(outward: list[Glance]) -> Glance:
    """The nearest frame to the blank that shows its picture well."""
    full = _full_contrast(outward)
    return next(glance for glance in outward if glance.contrast >= _SHOWN_SHARE * full)
