"""DaVinci Resolve markers: one wherever someone's face comes into view."""

from collections import defaultdict
from pathlib import Path

from pipeline.exports.frames import FrameClock
from pipeline.records.results import Result
from pipeline.text.names import tidy


def markers(result: Result, start_timecode: str | None) -> str:
    clock = FrameClock.of(result.film, start_timecode)
    # Resolve keeps one marker on a frame, so people who arrive together share it.
    arrivals: dict[int, list[tuple[str, int]]] = defaultdict(list)
    for person in result.people:
        for seen in person.appearances:
            arrivals[clock.frame(seen.start)].append((person.label_with_role, clock.frame(seen.end)))
    lines = [
        f"TITLE: {_plain(Path(result.film.path).stem)}",
        f"FCM: {'' if clock.drop_frame else 'NON-'}DROP FRAME",
        "",
    ]
    for number, (frame, people) in enumerate(sorted(arrivals.items()), 1):
        span = f"{clock.timecode(frame)} {clock.timecode(frame + 1)}"
        names, frames = ", ".join(name for name, _ in people), max(1, max(end for _, end in people) - frame)
        lines += [
            f"{number:03}  001      V     C        {span} {span}  ",
            f" |C:ResolveColorBlue |M:{_plain(names)} |D:{frames}",
            "",
        ]
    return "\r\n".join(lines) + "\r\n"


def _plain(text: str) -> str:
    """A bar starts a new field, and the format has no escape for it."""
    return tidy(text).replace("|", "\N{BROKEN BAR}")
