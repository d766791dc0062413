"""Place a result on an editor's timeline, which counts frames from a start timecode."""

from dataclasses import dataclass
from fractions import Fraction

from pipeline.base.errors import SceneActorsError
from pipeline.records.results import FilmInfo
from pipeline.text.timecode import can_drop_frames, frames_to_timecode, is_timecode, timecode_to_frames

_EDITORS_START = "01:00:00:00"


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
