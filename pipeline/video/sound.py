"""Read stretches of a film's first sound track, on the player's clock, as stereo with silence where there is none."""

from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import av
import numpy as np

from pipeline.video.container import open_film
from pipeline.video.film_file import FilmFile
from pipeline.video.packets import DamageLog, PacketClock, has_steady_clock

_RUN_UP_S = 0.5  # a decoder needs the packets before the first that is wanted
_INTERLEAVE_S = 5  # sound may be stored this far from its pictures
_WORTH_A_SEEK_S = 2 * _INTERLEAVE_S
_STAMP_ROUNDING_S = 0.02


class SoundReader:
    def __init__(self, path: Path, rate_hz: int) -> None:
        self._rate_hz, self._file = rate_hz, FilmFile(path)
        self._container, self._picture = self._file.watched(lambda: open_film(path, None, self._file))
        self._stream = next((each for each in self._container.streams.audio if each.codec_context), None)
        self._may_seek = has_steady_clock(self._container, path)
        self._packets = self._timed_packets()
        self._blocks: deque[tuple[int, np.ndarray]] = deque()  # each with the number of its first sample
        self._reached_s = 0.0
        self._resampler: av.AudioResampler | None = None
        self._kind: object = None
        self._due_s, self._next_sample = 0.0, 0

    def close(self) -> None:
        self._file.close()
        self._container.close()

    def samples(self, first: int, count: int) -> np.ndarray:
        """(2, count). Each stretch must start no earlier than the one before."""
        stretch = np.zeros((2, count), np.float32)
        if self._stream:
            self._read(first / self._rate_hz, (first + count) / self._rate_hz)
        while self._blocks and self._blocks[0][0] + self._blocks[0][1].shape[1] <= first:
            self._blocks.popleft()
        for start, block in self._blocks:
            low, high = max(first, start), min(first + count, start + block.shape[1])
            if low < high:
                stretch[:, low - first : high - first] = block[:, low - start : high - start]
        return stretch

    def _read(self, start_s: float, end_s: float) -> None:
        if self._may_seek and start_s - self._reached_s > _WORTH_A_SEEK_S:
            stamp = (self._container.start_time or 0) + round((start_s - _INTERLEAVE_S) * av.time_base)
            self._file.watched(lambda: self._seek(stamp))
            self._packets, self._resampler = self._timed_packets(), None
        while self._reached_s < end_s + _RUN_UP_S and (found := next(self._packets, None)):
            time_s, packet = found
            self._reached_s = max(self._reached_s, time_s)
            if packet and time_s + float((packet.duration or 0) * packet.time_base) >= start_s - _RUN_UP_S:
                self._decode(packet, time_s)

    def _seek(self, stamp: int) -> None:
        with suppress(av.FFmpegError):  # then it is read on from where it is
            self._container.seek(stamp)

    def _timed_packets(self) -> Iterator[tuple[float, av.Packet | None]]:
        """None stands for a picture, with a time before which no more sound will come."""
        clock = PacketClock(self._container, self._picture, DamageLog(), self._file)
        waiting: deque[tuple[float, av.Packet]] = deque()
        next_s = 0.0

        def keep(packet: av.Packet, offset_s: float) -> None:
            nonlocal next_s
            if self._stream and packet.stream_index == self._stream.index:
                time_s = next_s if packet.pts is None else float(packet.pts * packet.time_base) + offset_s
                next_s = time_s + float((packet.duration or 0) * packet.time_base)
                # Where recordings are joined, the next one's sound can come before its clock is known.
                if self._may_seek or time_s < clock.end_s + 2 * _INTERLEAVE_S:
                    waiting.append((time_s, packet))

        clock.on_other = keep
        for _ in clock:
            while waiting:
                yield waiting.popleft()
            yield clock.end_s - _INTERLEAVE_S, None
        yield from waiting

    def _decode(self, packet: av.Packet, time_s: float) -> None:
        try:
            frames = [frame for frame in packet.decode() if isinstance(frame, av.AudioFrame)]
        except av.FFmpegError:
            return
        for place, frame in enumerate(frames):
            if frame.pts is not None and packet.pts is not None:  # it differs by an encoder's run-up
                frame_s = time_s + float((frame.pts - packet.pts) * packet.time_base)
            else:
                frame_s = self._due_s if place else time_s
            kind = frame.format.name, frame.layout.name, frame.sample_rate  # broadcasts change these midway
            if self._resampler is None or kind != self._kind or abs(frame_s - self._due_s) > _STAMP_ROUNDING_S:
                self._resampler, self._kind = av.AudioResampler("fltp", "stereo", self._rate_hz), kind
                self._due_s, self._next_sample = frame_s, round(frame_s * self._rate_hz)
            self._due_s += frame.samples / frame.sample_rate
            frame.pts = None
            for converted in self._resampler.resample(frame):
                self._blocks.append((self._next_sample, converted.to_ndarray()))
                self._next_sample += converted.samples
