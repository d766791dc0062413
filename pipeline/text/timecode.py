"""SMPTE timecodes, with or without dropped numbers."""

import re
from contextlib import suppress
from fractions import Fraction

from opentimelineio import opentime

from pipeline.text.clock import clock

_TIMECODE = re.compile(r"(\d{1,2})[:;](\d\d)[:;](\d\d)([:;])(\d{2,3})")
_DAY_S = 86_400
_DROP_FRAME_RATES = (Fraction(30000, 1001), Fraction(60000, 1001))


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
    written = f"{hours:02}:{minutes:02}:{seconds:02}{';' if drop_frame else ':'}{frame:02}"
    with suppress(ValueError):
        if smpte_rate := _smpte_rate(rate, drop_frame):
            frames = round(opentime.from_timecode(written, smpte_rate).value)
        else:
            frames = (3600 * hours + 60 * minutes + seconds) * _nominal(rate) + frame
        if frames_to_timecode(frames, rate, drop_frame)[2:] == written[2:]:  # hours start again after a day
            return frames
    raise ValueError(f"there is no such frame at {float(rate):g} frames a second")


def frames_to_timecode(frames: int, rate: Fraction, drop_frame: bool) -> str:
    if smpte_rate := _smpte_rate(rate, drop_frame):
        return str(opentime.to_timecode(opentime.from_frames(frames, smpte_rate), smpte_rate, drop_frame))
    seconds, frame = divmod(frames, _nominal(rate))
    return f"{clock(seconds % _DAY_S):0>8}:{frame:02}"


def _smpte_rate(rate: Fraction, drop_frame: bool) -> float | None:
    """None for a rate that the standard lacks, such as 15 or 120. Its timecode is a clock and a frame number."""
    if drop_frame:  # without it, 29.97 is numbered as 30 is
        return _nominal(rate) * 1000 / 1001
    return _nominal(rate) if opentime.RationalTime.is_smpte_timecode_rate(_nominal(rate)) else None


def _nominal(rate: Fraction) -> int:
    return max(1, round(rate))
