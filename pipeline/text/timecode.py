"""Times as people write them: seconds, clock times, and SMPTE timecodes with or without dropped numbers."""

import re
from fractions import Fraction

_TIMECODE = re.compile(r"(\d{1,2})[:;](\d\d)[:;](\d\d)([:;])(\d{2,3})")
_DROP_FRAME_RATES = (Fraction(30000, 1001), Fraction(60000, 1001))


def is_timecode(text: str) -> bool:
    return bool(_TIMECODE.fullmatch(text.strip()))


def can_drop_frames(rate: Fraction) -> bool:
    return any(abs(rate - known) < 0.005 for known in _DROP_FRAME_RATES)


def timecode_to_frames(text: str, rate: Fraction) -> int:
    """A semicolon before the frames means drop-frame numbering. Raises ValueError."""
    match, nominal = _TIMECODE.fullmatch(text.strip()), max(1, round(rate))
    if not match:
        raise ValueError("it is not HH:MM:SS:FF")
    hours, minutes, seconds, frames = (int(match[group]) for group in (1, 2, 3, 5))
    dropped = nominal // 15 if match[4] == ";" and can_drop_frames(rate) else 0
    if minutes > 59 or seconds > 59 or frames >= nominal or (minutes % 10 and not seconds and frames < dropped):
        raise ValueError(f"there is no such frame at {float(rate):g} frames a second")
    minutes += 60 * hours
    return (60 * minutes + seconds) * nominal + frames - dropped * (minutes - minutes // 10)


def frames_to_timecode(frames: int, rate: Fraction, drop_frame: bool) -> str:
    nominal = max(1, round(rate))
    if drop_frame:
        dropped = nominal // 15  # numbers skipped at each minute but the tenth
        tens, rest = divmod(frames, 600 * nominal - 9 * dropped)
        frames += dropped * (9 * tens + max(0, rest - dropped) // (60 * nominal - dropped))
    seconds, frame = divmod(frames, nominal)
    return f"{seconds // 3600 % 24:02}:{seconds // 60 % 60:02}:{seconds % 60:02}{';' if drop_frame else ':'}{frame:02}"
