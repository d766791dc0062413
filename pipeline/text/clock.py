"""Times as people write them: seconds and clock times."""

import re
from datetime import datetime

from pipeline.text.names import normalised

_CLOCK = re.compile(r"(?:(\d+):)?(\d+):(\d{1,2}(?:\.\d+)?)")
_NUMBER = r"(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d\d?)?"
_WITH_UNITS = re.compile(rf"(?:(\d+)h)?(?:(\d+)m(?:in)?)?(?:({_NUMBER})(?:s|secs?|seconds?)?)?")


def parse_seconds(text: str) -> float:
    """12.5, 12,5, 12.5 s, 1m 2s, 1:02.5 or 0:01:02,500. Raises ValueError."""
    compact = "".join(normalised("NFKC", text).lower().split())
    if "," in compact and "." in compact:  # the earlier mark groups thousands
        compact = compact.replace(min(",.", key=compact.index), "")
    compact = compact.replace(",", ".")
    match = _CLOCK.fullmatch(compact) or _WITH_UNITS.fullmatch(compact)
    if not match or not compact:
        raise ValueError("write seconds (83.5), a clock time (1:23.5) or a timecode (00:01:23:12)")
    hours, minutes, seconds = (float(part or 0) for part in match.groups())
    return 3600 * hours + 60 * minutes + seconds


def clock(seconds: float, decimals: int = 0) -> str:
    """H:MM:SS, with a fraction if asked for."""
    whole, fraction = divmod(round(seconds * 10**decimals), 10**decimals)
    return f"{whole // 3600}:{whole // 60 % 60:02}:{whole % 60:02}" + (f".{fraction:0{decimals}}" if decimals else "")


def now() -> str:
    """The date of a change, in ISO 8601."""
    return datetime.now().astimezone().isoformat(timespec="seconds")
