"""Films as an edit suite sees them: clips that count frames from a source timecode, and who is in which frames."""

import math
import os
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from pathlib import Path

from pipeline.base.errors import SceneActorsError
from pipeline.records.media import Media
from pipeline.records.query import Moment
from pipeline.records.results import NO_FACE, FilmInfo, Person
from pipeline.text.lists import counted
from pipeline.text.names import printable, tidy
from pipeline.text.timecode import can_drop_frames, frames_to_timecode, is_timecode, timecode_to_frames

NTSC = Fraction(1000, 1001)
_SAME_RATE = 1e-4  # 2997/125 is how some muxers spell 24000/1001
_PAST_A_TIE = 1e-6  # of a frame: a time halfway between two goes to the later, whatever the rounding of floats
_EDITORS_START = "01:00:00:00"


@dataclass(frozen=True)
class SourceClock:
    """Frames count from the start of the clip.

    A clip with a timecode starts at its first picture, to which that belongs. Any other starts with its sound.
    """

    film: FilmInfo
    keeps_odd_rate: bool = False  # for a format that can hold any

    @cached_property
    def rate(self) -> Fraction:
        """The nearest that edit suites have: a whole number, or that slowed as NTSC is."""
        whole = max(1, round(self.film.exact_rate))
        rates = [Fraction(whole), whole * NTSC] if whole % 6 == 0 else [Fraction(whole)]
        nearest = min(rates, key=lambda rate: abs(rate - self.film.exact_rate))
        return self.film.exact_rate if self.keeps_odd_rate and not self._runs_at(nearest) else nearest

    def _runs_at(self, rate: Fraction) -> bool:
        return abs(self.film.exact_rate / rate - 1) < _SAME_RATE

    @cached_property
    def _own_start(self) -> int | None:
        try:
            return timecode_to_frames(self.film.timecode or "", self.rate)
        except ValueError:
            return None

    @property
    def has_timecode(self) -> bool:
        return self._own_start is not None

    @property
    def start(self) -> int:
        """The timecode of frame 0, as a count."""
        return self._own_start or 0

    @property
    def drop_frame(self) -> bool:
        return self.has_timecode and ";" in (self.film.timecode or "").strip()[-4:] and can_drop_frames(self.rate)

    @cached_property
    def length(self) -> int:
        return max(1, self.frame(self.film.duration))

    @property
    def is_true_rate(self) -> bool:
        return self._runs_at(self.rate)

    @cached_property
    def _frames_a_second(self) -> float:
        return float(self.film.exact_rate if self.is_true_rate else self.rate)

    def frame(self, time_s: float) -> int:
        # The lead-in is rounded by itself, so that every cut moves by the same part of a frame.
        lead_in = 0 if self.has_timecode else round(self.film.start * self._frames_a_second)
        return lead_in + math.floor((time_s - self.film.start) * self._frames_a_second + 0.5 + _PAST_A_TIE)

    def frames(self, start_s: float, end_s: float) -> range:
        """At least one, within the clip."""
        first = min(max(0, self.frame(start_s)), self.length - 1)
        return range(first, min(max(first + 1, self.frame(end_s)), self.length))

    def timecode(self, frame: int) -> str:
        return frames_to_timecode(self.start + frame, self.rate, self.drop_frame)


@dataclass(frozen=True, slots=True)
class Seen:
    """An appearance."""

    label: str  # the same for one person in every clip, and different for any two
    role: str | None
    number: int  # the person's, within the film
    shot: int
    start_s: float
    end_s: float
    scale: str | None = None  # of its shot
    head_count: int | None = None

    @staticmethod
    def of(moment: Moment, label_of: Callable[[Person], str]) -> "Seen":
        labels = (label_of(each.person) + ("" if each.has_face else f" {NO_FACE}") for each in moment.people)
        roles = " + ".join(each.person.role for each in moment.people if each.person.role)
        shot, who = moment.shot, (" + ".join(labels), roles or None, moment.people[0].person.id)
        return Seen(*who, shot.id, moment.start_s, moment.end_s, shot.scale, shot.head_count)

    @property
    def keywords(self) -> list[str]:
        """About its shot."""
        heads = self.head_count and counted(self.head_count, "person", "people")
        return [each for each in (self.scale and self.scale.capitalize(), heads) if each]


@dataclass(frozen=True, eq=False)
class Clip:
    name: str
    path: Path
    clock: SourceClock
    media: Media
    appearances: Sequence[Seen]  # in order of starting

    @cached_property
    def plain_path(self) -> Path:
        """Without "..", which an edit suite may not follow."""
        path = self.path.absolute()
        return Path(os.path.realpath(path.parent), path.name) if ".." in path.parts else path

    @property
    def url(self) -> str:
        return self.plain_path.as_uri()

    @property
    def file_name(self) -> str:
        return printable(self.path.name)


def distinct_names(paths: Sequence[Path], titles: Sequence[str]) -> list[str]:
    """Each file's name, with as many of its folders as tell it from the others. Cameras reuse names on every card.

    Two results for one file go by their titles.
    """
    names: dict[int, str] = {}
    for depth in range(1, max((len(path.parts) for path in paths), default=0) + 1):
        tails = [tidy(printable(Path(*path.parts[-depth:]).as_posix())) for path in paths]
        counts = Counter(tail.casefold() for tail in tails)
        names = {place: tail for place, tail in enumerate(tails) if counts[tail.casefold()] == 1} | names
    return [
        names.get(place) or tidy(f"{printable(path.name)} ({title})")
        for place, (path, title) in enumerate(zip(paths, titles, strict=True))
    ]


def rate_text(rate: Fraction) -> str:
    return f"{float(rate):.5g}"


@dataclass(frozen=True)
class FrameClock:
    rate: Fraction
    first_frame: int  # the start timecode as a count
    origin_s: float  # the player's time at that frame
    drop_frame: bool

    @staticmethod
    def of(film: FilmInfo, start_timecode: str | None) -> "FrameClock":
        own = film.timecode if film.timecode and is_timecode(film.timecode) else None
        start = (start_timecode or own or _EDITORS_START).strip()
        try:
            first_frame = timecode_to_frames(start, film.exact_rate)
        except ValueError as error:
            raise SceneActorsError(f'The start timecode "{start}" is wrong: {error}. Give --start-timecode.') from error
        drop_frame = ";" in start[-4:] and can_drop_frames(film.exact_rate)
        # A source's timecode belongs to its first picture; any other start, to the start of the clip.
        return FrameClock(film.exact_rate, first_frame, film.start if start == own else 0.0, drop_frame)

    def frame(self, time_s: float) -> int:
        return self.first_frame + round((time_s - self.origin_s) * self.rate)

    def timecode(self, frame: int) -> str:
        return frames_to_timecode(frame, self.rate, self.drop_frame)
