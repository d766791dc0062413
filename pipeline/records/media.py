"""What an edit suite must be told of a file, and a result does not store."""

from dataclasses import dataclass
from fractions import Fraction


@dataclass(frozen=True)
class SoundStream:
    channels: int
    rate_hz: int


@dataclass(frozen=True)
class Media:
    stored_px: tuple[int, int]  # upright, but before pixels are made square
    pixel_aspect: Fraction = Fraction(1)
    sound: tuple[SoundStream, ...] = ()
    created: str = ""  # as the camera wrote it, in ISO 8601
    has_metadata_track: bool = False  # Sony's rtmd, which holds the timecode, and no tmcd track beside it

    @property
    def channels(self) -> int:
        return sum(stream.channels for stream in self.sound)
