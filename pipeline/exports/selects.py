"""Stretches of clips, and how they lie end to end on a timeline that has one rate and one size."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property

from pipeline.base.errors import SceneActorsError
from pipeline.exports.footage import Clip, Seen, rate_text
from pipeline.text.timecode import can_drop_frames, timecode_to_frames

_EDITORS_START = "01:00:00:00"


@dataclass(frozen=True)
class Select:
    clip: Clip
    start_s: float
    end_s: float
    appearances: tuple[Seen, ...] = ()

    @staticmethod
    def of(clip: Clip, seen: Seen) -> "Select":
        return Select(clip, seen.start_s, seen.end_s, (seen,))

    @property
    def frames(self) -> range:
        return self.clip.clock.frames(self.start_s, self.end_s)

    def frames_at(self, rate: Fraction) -> range:
        """Counted at a timeline's rate. Rounding is inwards, so that no frame of the next shot comes in."""
        frames, scale = self.frames, rate / self.clip.clock.rate
        first = math.ceil(frames.start * scale)
        return range(first, max(first + 1, math.floor(frames.stop * scale)))


def selects_of(clip: Clip, handles_s: float) -> list[Select]:
    """Its appearances with their handles, as far as the picture goes. Those that meet are joined."""
    film, selects = clip.clock.film, list[Select]()
    for seen in clip.appearances:
        select = Select(
            clip, max(film.start, seen.start_s - handles_s), min(film.duration, seen.end_s + handles_s), (seen,)
        )
        if selects and select.frames.start <= selects[-1].frames.stop:
            last = selects.pop()
            select = replace(last, end_s=max(last.end_s, select.end_s), appearances=(*last.appearances, seen))
        selects.append(select)
    return selects


@dataclass(frozen=True)
class Timeline:
    name: str
    selects: Sequence[Select]
    start_timecode: str | None = None

    @cached_property
    def rate(self) -> Fraction:
        """That of most of the running time."""
        seconds: dict[Fraction, float] = defaultdict(float)
        for select in self.selects:
            seconds[select.clip.clock.rate] += select.end_s - select.start_s
        return max(seconds, key=seconds.__getitem__)

    @cached_property
    def size_px(self) -> tuple[int, int]:
        """The largest picture that lies the way that most of the running time does."""
        sized = [(select.clip.clock.film, select.end_s - select.start_s) for select in self.selects]
        is_upright = sum(time_s if film.height > film.width else -time_s for film, time_s in sized) > 0
        sizes = [
            (film.stereo.eye_width, film.stereo.eye_height) if film.stereo else (film.width, film.height)
            for film, _ in sized
        ]
        return max(sizes, key=lambda size: ((size[1] > size[0]) == is_upright, math.prod(size)))

    @cached_property
    def drop_frame(self) -> bool:
        if self.start_timecode:
            return ";" in self.start_timecode.strip()[-4:] and can_drop_frames(self.rate)
        return all(each.clip.clock.drop_frame for each in self.selects if each.clip.clock.rate == self.rate)

    @cached_property
    def start(self) -> int:
        """Its first timecode, as a count."""
        text = self.start_timecode or (_EDITORS_START.replace(":", ";") if self.drop_frame else _EDITORS_START)
        try:
            return timecode_to_frames(text, self.rate)
        except ValueError as error:
            raise SceneActorsError(f'The start timecode "{text}" is wrong: {error}. Give --start-timecode.') from error

    @property
    def length(self) -> int:
        return sum(len(select.frames_at(self.rate)) for select in self.selects)

    def placed(self) -> Iterator[tuple[Select, range]]:
        """Each with its frames on the timeline, counted from 0."""
        reached = 0
        for select in self.selects:
            yield select, range(reached, reached := reached + len(select.frames_at(self.rate)))


def timelines_by_rate(name: str, selects: Iterable[Select]) -> list[Timeline]:
    """One for each rate, so that every select keeps its own frames."""
    by_rate = defaultdict(list)
    for select in selects:
        by_rate[select.clip.clock.rate].append(select)
    return [
        Timeline(f"{name}, {rate_text(rate)} fps" if len(by_rate) > 1 else name, each)
        for rate, each in sorted(by_rate.items())
    ]
