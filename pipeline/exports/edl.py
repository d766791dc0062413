"""DaVinci Resolve markers: one wherever someone comes into view."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from pathlib import Path

from pipeline.exports.footage import FrameClock, Seen
from pipeline.records.query import Moment
from pipeline.records.results import FilmInfo
from pipeline.text.names import tidy

_EVENT = re.compile(r"\d{3,}  001      V     C {8}[\d:; ]+\r\n \|C:ResolveColorBlue \|M:[^|\r\n]* \|D:(\d+)\r\n\r\n")


def markers(film: FilmInfo, found: Iterable[Moment], start_timecode: str | None) -> str:
    clock = FrameClock.of(film, start_timecode)
    # Resolve keeps one marker on a frame, so people who arrive together share it.
    arrivals: dict[int, list[tuple[str, int]]] = defaultdict(list)
    for seen in (Seen.of(moment, lambda person: person.label_with_role) for moment in found):
        arrivals[clock.frame(seen.start_s)].append((seen.label, clock.frame(seen.end_s)))
    lines = [
        f"TITLE: {_plain(Path(film.path).stem)}",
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


def is_ours(old: str, new: str) -> bool:
    """Resolve writes this same layout, so it takes this film's title, and mostly this film's lengths of marker too."""
    lengths = Counter(_EVENT.findall(old))
    old_rest, new_rest = (_EVENT.sub("", text).replace("FCM: NON-", "FCM: ") for text in (old, new))
    return old_rest == new_rest and 2 * (lengths & Counter(_EVENT.findall(new))).total() > lengths.total()


def _plain(text: str) -> str:
    """A bar starts a new field, and the format has no escape for it."""
    return tidy(text).replace("|", "\N{BROKEN BAR}")
