"""Put a film's packets on the player's clock, and notice what is missing between them.

Working on packets, before any decoding, makes the clock the same however much is decoded. A resumed
scan therefore reads packets up to its place instead of seeking, which some containers do badly.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

import av
from av.container import InputContainer
from av.video.stream import VideoStream

from pipeline.files.discs import parts_of
from pipeline.video.container import frame_rate
from pipeline.video.film_file import FilmFile

_MAX_FORWARD_STEP_S = 10.0  # FFmpeg's own bound between a gap and a new clock
_MAX_BACKWARD_STEP_S = 0.5
_MAX_REORDERED_FRAMES = 17  # a picture, and the longest run of B-frames that may come before it
_MIN_GAP_S = 0.25
_MIN_UNREAD_BYTES = 2048
_MAX_ERRORS_IN_A_ROW = 100
_BATCH_BYTES = 128 * 1024  # each batch costs a switch of threads
_FORMATS_WITH_CLOCK_JUMPS = ("mpegts", "mpeg", "ogg")
_FORMATS_WITH_GUESSED_DTS = ("matroska,webm", "nut")  # a wrong guess, as after a seek, follows the pictures' order
_FORMATS_WITH_AN_INDEX = ("mov,mp4,m4a,3gp,3g2,mj2", "matroska,webm", "mxf", "avi")


def has_steady_clock(container: InputContainer, path: Path) -> bool:
    """Whether a time that is sought is the time that reading from the start would give."""
    return container.format.name in _FORMATS_WITH_AN_INDEX and parts_of(path) == [path]


@dataclass
class DamageLog:
    """Stretches of the film that could not be read whole, as (start_s, end_s)."""

    stretches: list[tuple[float, float]] = field(default_factory=list)

    def add(self, start_s: float, end_s: float) -> None:
        if self.stretches and self.stretches[-1][0] - 1 <= start_s <= self.stretches[-1][1] + 1:
            earlier = self.stretches.pop()
            start_s, end_s = min(earlier[0], start_s), max(earlier[1], end_s)
        self.stretches.append((start_s, end_s))


class PacketClock:
    """Iterates over video packets with `pts` and `dts` rewritten to count from the container's start."""

    def __init__(self, container: InputContainer, stream: VideoStream, damage: DamageLog, file: FilmFile) -> None:
        self._container, self._stream, self._damage, self._file = container, stream, damage, file
        self.tick_s = float(stream.time_base or 1 / av.time_base)
        self._ticks_s = {each.index: float(each.time_base or 0) for each in container.streams}
        self.frame_s = float(1 / frame_rate(stream))
        self.end_s = 0.0  # of the pictures so far
        self.others_end_s = 0.0  # of the sound and subtitles so far
        self._offset = -round((container.start_time or 0) / av.time_base / self.tick_s)
        self._may_jump = container.format.name in _FORMATS_WITH_CLOCK_JUMPS
        reordering_s = _MAX_REORDERED_FRAMES * self.frame_s if container.format.name in _FORMATS_WITH_GUESSED_DTS else 0
        self._max_back_s = max(_MAX_BACKWARD_STEP_S, reordering_s)
        self._last_dts: int | None = None
        self._part = 0  # of a disc's title
        self.on_other: Callable[[av.Packet, float], None] = lambda *_: None  # with what to add to its times, in seconds

    def __iter__(self) -> Iterator[av.Packet]:
        last_position, bytes_since = None, 0
        for packet in self._readable_packets():
            if packet.stream_index != self._stream.index:
                bytes_since += packet.size
                self.on_other(packet, self._offset * self.tick_s)
                if packet.pts is not None and (tick_s := self._ticks_s.get(packet.stream_index)):
                    end_s = (packet.pts + (packet.duration or 0)) * tick_s
                    self.others_end_s = max(self.others_end_s, end_s + self._offset * self.tick_s)
                continue
            time_s = self._restamp(packet)
            position = packet.pos or 0
            unread = position - last_position - bytes_since if last_position and position > 0 else 0
            # A pause in a variable-rate film skips time but no bytes; a hole skips both.
            if time_s - self.end_s > _MIN_GAP_S and unread > max(_MIN_UNREAD_BYTES, bytes_since):
                self._damage.add(self.end_s, time_s)
            if position > 0:
                last_position, bytes_since = position, 0
            bytes_since += packet.size
            self.end_s = max(self.end_s, time_s + ((packet.duration or 0) * self.tick_s or self.frame_s))
            yield packet

    def _restamp(self, packet: av.Packet) -> float:
        stamp = packet.dts if packet.dts is not None else packet.pts
        if stamp is None:
            packet.pts = round(self.end_s / self.tick_s)
            return self.end_s
        shown = packet.pts if packet.pts is not None else stamp
        # Only `dts` is compared. Matroska's first few packets have none, and their `pts` may be seconds ahead.
        if self._last_dts is not None and packet.dts is not None:
            step_s = (packet.dts - self._last_dts) * self.tick_s
            # A DVD's clock runs on from part to part, and a Blu-ray's clips each have their own.
            is_new_clip = self._enters_a_part(packet) and not 0 < step_s <= _MIN_GAP_S
            if is_new_clip or step_s < -self._max_back_s or (self._may_jump and step_s > _MAX_FORWARD_STEP_S):
                self._offset = round(self.end_s / self.tick_s) - shown  # joined recordings: carry on from here
        self._last_dts = self._last_dts if packet.dts is None else packet.dts
        packet.pts = shown + self._offset
        packet.dts = None if packet.dts is None else packet.dts + self._offset
        return (shown + self._offset) * self.tick_s

    def _enters_a_part(self, packet: av.Packet) -> bool:
        earlier, self._part = self._part, max(self._part, self._file.part_at(packet.pos or 0))
        return self._part > earlier

    def _readable_packets(self) -> Iterator[av.Packet]:
        demuxed = _demuxed(self._container)
        while batch := self._file.watched(lambda: _next_batch(demuxed)):
            for packet in batch:
                if packet is None:
                    self._damage.add(self.end_s, self.end_s + self.frame_s)
                else:
                    yield packet


def _demuxed(container: InputContainer) -> Iterator[av.Packet | None]:
    """Every stream's packets, and None for each error."""
    errors = 0
    while errors < _MAX_ERRORS_IN_A_ROW:
        try:
            for packet in container.demux():
                if packet.size:
                    errors = 0
                    yield packet
            return
        except (av.FFmpegError, IndexError):  # IndexError: damage made the demuxer invent a stream
            errors += 1
            yield None


def _next_batch(demuxed: Iterator[av.Packet | None]) -> list[av.Packet | None]:
    batch, size = [], 0
    for packet in demuxed:
        batch.append(packet)
        size += 0 if packet is None else packet.size
        if size >= _BATCH_BYTES:
            break
    return batch
