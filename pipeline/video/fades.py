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
_MIN_DARK_SHOT_S = 0.2


def is_blank(glance: Glance, beside_contrast: float) -> bool:
    return beside_contrast >= _MIN_PICTURE_LEVELS and glance.contrast <= min(
        _BLANK_LEVELS, _BLANK_SHARE * beside_contrast
    )


def is_foot_of_fade(window: Window[Glance]) -> bool:
    """There the last trace of detail goes at once, which is no cut. Two dark shots each have detail of their own."""
    before, after = window.before(_RAMP_S, 2), [window.now, *window.after(_RAMP_S, 1)]
    full = max(map(_full_contrast, (before, after)))
    is_dark = is_blank(before[0], full) and is_blank(after[0], full)
    return is_dark and not (_holds_picture(before[1::-1]) and _holds_picture(after[:2]))


def fade(window: Window[Glance]) -> tuple[float, float] | None:
    """The span of the blank that this frame ends, or this frame alone where it begins or ends a long one."""
    now, previous = window.now, window.before(0, 1)
    if not previous or min(now.contrast, previous[0].contrast) > _BLANK_LEVELS:
        return None
    coming, gone = [now, *window.after(_RAMP_S)], window.before(_RAMP_S, 1)
    if _leaves_blank(previous[0], coming):
        return _blank_ended(window, coming)
    if _leaves_blank(now, gone):
        full, held = _full_contrast(gone), [now, *window.after(MAX_HOLD_S)]
        is_long = len(held) <= len(window.after(REACH_S)) and all(is_blank(glance, full) for glance in held)
        if is_long and not _is_dark_shot(held, gone) and _shown(gone).match(held[-1]) <= SAME_PICTURE:
            return now.time_s, now.time_s
    return None


def _blank_ended(window: Window[Glance], coming: list[Glance]) -> tuple[float, float] | None:
    now_s, full, earlier = window.now.time_s, _full_contrast(coming), window.before(MAX_HOLD_S, 1)
    blank = list(takewhile(lambda glance: is_blank(glance, full), earlier))[::-1]
    if len(blank) == len(earlier):
        is_opening = len(window.before(REACH_S)) == len(blank)
        is_lit_up = blank[0].match(_shown(coming)) > SAME_PICTURE
        return None if is_opening or is_lit_up or _is_dark_shot(blank, coming) else (now_s, now_s)
    gone = window.before(now_s - blank[0].time_s + _RAMP_S, len(blank) + 1)[len(blank) :]
    if _is_dark_shot(blank, gone) or _carries_on(gone, blank, coming):
        return None
    return blank[0].time_s, now_s


def _is_dark_shot(blank: list[Glance], outward: list[Glance]) -> bool:
    """A dim or sparse picture that meets a full one at a cut, with no ramp between."""
    lasts = blank[-1].time_s - blank[0].time_s >= _MIN_DARK_SHOT_S
    return lasts and _shown(outward) is outward[0] and _holds_picture(blank[:2]) and _holds_picture(blank[-2:])


def _holds_picture(pair: list[Glance]) -> bool:
    return len(pair) == 2 and pair[0].match(pair[1]) > SAME_PICTURE


def _full_contrast(glances: list[Glance]) -> float:
    """Not the highest, which a glint or a flash would set."""
    return sorted(glance.contrast for glance in glances)[2 * len(glances) // 3]


def _leaves_blank(last: Glance, onward: list[Glance]) -> bool:
    full = _full_contrast(onward)
    return is_blank(last, full) and not is_blank(onward[0], full)


def _carries_on(gone: list[Glance], blank: list[Glance], coming: list[Glance]) -> bool:
    """After a flash or a dropout, or all through a picture that is only sparse, as of a ship among stars."""
    before, after = _shown(gone), _shown(coming)
    is_brief = blank[-1].time_s - blank[0].time_s < _MAX_FLASH_S
    if is_brief and max(gone[0].match(coming[0]), before.match(after)) > SAME_PICTURE:
        return True
    flattest = min(blank, key=lambda glance: glance.sharpness)
    return min(before.match(flattest), flattest.match(after)) > SAME_PICTURE


def _shown(outward: list[Glance]) -> Glance:
    """The nearest frame to the blank that shows its picture well."""
    full = _full_contrast(outward)
    return next(glance for glance in outward if glance.contrast >= _SHOWN_SHARE * full)
