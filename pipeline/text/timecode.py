"""SMPTE timecodes, with or without dropped numbers."""

import re
from fractions import Fraction

from pipeline.text.clock import clock

_TIMECODE = re.compile(r"(\d{1,2})[:;](\d\d)[:;](\d\d)([:;])(\d{2,3})")
_DAY_S = 86_400
_DROP_FRAME_RATES = (Fraction(30000, 1001), Fraction(60000, 1001), Fraction(120000, 1001))


def is_timecode(text: str) -> bool:
    return bool(_TIMECODE.fullmatch(text.strip()))


def can_drop_frames(rate: Fraction) -> bool:
    return any(abs(rate - known) < 0.005 for known in _DROP_FRAME_RATES)


def timecode_to_frames(text: str, rate: Fraction) -> int:
    """A semicolon before the frames means drop-frame numbering. Raises ValueError."""
    if not (match := _TIMECODE.fullmatch(text.strip())):
        raise ValueError("it is not HH:MM:SS:FF")
    hours, minutes, seconds, frame = (int(match[group]) for group in (1, 2, 3, 5))
    drop_frame = match[4] == ";" and can_drop_frames(rate)
    all_minutes = 60 * hours + minutes
    dropped = _dropped_each_minute(rate, drop_frame) * (all_minutes - all_minutes // 10)
    frames = (60 * all_minutes + seconds) * _nominal(rate) + frame - dropped
    after_hours = f":{minutes:02}:{seconds:02}{';' if drop_frame else ':'}{frame:02}"
    if not frames_to_timecode(frames, rate, drop_frame).endswith(after_hours):
        raise ValueError(f"there is no such frame at {float(rate):g} frames a second")
    return frames


def frames_to_timecode(frames: int, rate: Fraction, drop_frame: bool) -> str:
    """The hours start again after a day."""
    dropped = _dropped_each_minute(rate, drop_frame)
    short_minute = 60 * _nominal(rate) - dropped
    tens, rest = divmod(frames, 10 * short_minute + dropped)
    short_minutes_begun = 9 * tens + max(0, rest - dropped) // short_minute
    seconds, frame = divmod(frames + dropped * short_minutes_begun, _nominal(rate))
    return f"{clock(seconds % _DAY_S):0>8}{';' if drop_frame else ':'}{frame:02}"


def _dropped_each_minute(rate: Fraction, drop_frame: bool) -> int:
    """Drop-frame skips a minute's first two numbers for each 29.97 of the rate, except in every tenth minute."""
    return _nominal(rate) // 15 if drop_frame else 0


def _nominal(rate: Fraction) -> int:
    return max(1, round(rate))
