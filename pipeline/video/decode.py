"""Decode a film to frames on real timestamps, keeping all that is readable.

Frames that nothing refers to are skipped when sampling would drop most of them anyway. They are still
decoded just before an unusually large packet, which is how a cut looks from outside, so that cuts
stay on their frame.
"""

import heapq
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Literal

import av
from av.codec.hwaccel import HWAccel
from av.container import InputContainer
from av.video.stream import VideoStream

from pipeline.base.errors import SceneActorsError
from pipeline.files.discs import parts_of
from pipeline.records.scan import Film
from pipeline.video.colour import check_colours
from pipeline.video.container import check_frame_size, declared_end_s, describe, open_film
from pipeline.video.deinterlace import deinterlaced
from pipeline.video.dolby_vision import check_stream
from pipeline.video.film_file import FilmFile
from pipeline.video.packets import DamageLog, PacketClock, has_steady_clock
from pipeline.video.shots import RUN_UP_S
from pipeline.video.stereo import through_one_eye

# These carry no presentation times, so pictures take the packets' times in sorted order and none may be skipped.
_FORMATS_IN_DECODE_ORDER = ("avi", "h264", "hevc", "m4v", "mpegvideo", "vc1")
_HD_PX = 1280
_LARGE_PACKET_RATIO = 1.6
_MIN_FRAMES_PER_SAMPLE_TO_SKIP = 4
_HARDWARE_THREADS = 1  # each takes one of NVDEC's 32 surfaces, and when they run out it falls back in silence
_MIN_MISSING_END_S = 0.5
_BEFORE_START_S = 5  # the first keyframe is decoded before the time at which it is shown
_SEEK_BACK_S = 0.5  # sound may be stored ahead of its pictures
_WORTH_A_SEEK_S = 10
_REORDERED_FRAMES = 18  # H.264 holds back at most 16, and deinterlacing wants the frames on either side


@dataclass(frozen=True)
class DecodeOptions:
    sample_interval_s: float = 0.0
    skip_loop_filter: bool | Literal["auto"] = False
    use_cuda: bool = False
    threads: int = 0  # 0 lets FFmpeg choose


def probe(path: Path) -> Film:
    """Describe a film from its header and first picture, and refuse one whose colours cannot be read."""
    with closing(Decoder(path, DecodeOptions(threads=1))) as decoder:
        for time_s, frame in decoder.frames():
            check_stream(parts_of(path)[0], decoder.stream, frame)
            check_colours(path, frame)
            whole = describe(decoder.container, decoder.stream, frame, time_s)
            return through_one_eye(whole, path, decoder.stream, frame)
    raise SceneActorsError(f"{path}: no picture in it can be decoded. Check that the file plays.")


class Decoder:
    def __init__(self, path: Path, options: DecodeOptions) -> None:
        self._path = path
        self._file = FilmFile(path)
        self.container, self.stream = self._file.watched(lambda: _open(path, options.use_cuda, self._file))
        self.damage = DamageLog()
        self.clock = PacketClock(self.container, self.stream, self.damage, self._file)
        self._codec = self.stream.codec_context
        self._codec.thread_type = "AUTO"
        self._codec.thread_count = _HARDWARE_THREADS if self._codec.is_hwaccel else options.threads
        # H.264's deblocking is a fifth of its decoding, and in HD the blocks are small beside a face.
        is_fine_grained = self._codec.name == "h264" and max(self._codec.width, self._codec.height) >= _HD_PX
        if is_fine_grained if options.skip_loop_filter == "auto" else options.skip_loop_filter:
            self._codec.options = {"skip_loop_filter": "all"}
        self._in_decode_order = self.container.format.name in _FORMATS_IN_DECODE_ORDER
        self._may_skip = (
            not self._in_decode_order
            and options.sample_interval_s >= _MIN_FRAMES_PER_SAMPLE_TO_SKIP * self.clock.frame_s
        )
        self._pending_pts: list[int] = []
        self._keyframes_s: deque[float] = deque(maxlen=4096)

    def close(self) -> None:
        self._file.close()
        self.container.close()

    @property
    def needs_every_packet(self) -> bool:
        """Whether pictures get their times by counting, so that skipping one would shift the times of the rest."""
        return self._in_decode_order and bool(self._codec.has_b_frames)

    def stamp_of(self, packet: av.Packet) -> int:
        return packet.dts if self._in_decode_order and packet.dts is not None else packet.pts or 0

    def frames(self, from_keyframe_s: float = -1.0) -> Iterator[tuple[float, av.VideoFrame]]:
        """Progressive frames with strictly rising times, from a point that `restart_point` gave."""
        return self._progressive(self._decoded(iter(self.clock), from_keyframe_s))

    def frames_around(self, time_s: float, may_seek: bool) -> Iterator[tuple[float, av.VideoFrame]]:
        """The same, from the last keyframe before `time_s`. Only a film whose clock never jumps may seek.

        Others are read, though not decoded, from the start.
        """
        return self._progressive(self._decoded(self._packets_around(time_s, may_seek), -1.0))

    def frames_within(self, spans_s: Sequence[tuple[float, float]]) -> Iterator[tuple[float, av.VideoFrame]]:
        """At least those of each span, which are in order. The rest is sought past, or else read and not decoded."""
        if self.needs_every_packet:
            return self.frames()
        return self.frames_of(self._packets_within(spans_s))

    def frames_of(self, packets: Iterator[av.Packet | None]) -> Iterator[tuple[float, av.VideoFrame]]:
        """From some of `clock`'s packets. None marks a break, after which comes a keyframe."""
        return self._progressive(self._decoded_with_breaks(packets))

    def _packets_within(self, spans_s: Sequence[tuple[float, float]]) -> Iterator[av.Packet | None]:
        may_seek, packets = has_steady_clock(self.container, self._path), iter(self.clock)
        for start_s, end_s in spans_s:
            start_s -= self.clock.frame_s  # the nearest frame may be the one before
            if may_seek and start_s - self.clock.end_s > _WORTH_A_SEEK_S:
                packets = self._packets_around(start_s, may_seek)
                yield None
            run_up: list[av.Packet | None] = []
            past_end = 0
            for packet in packets:
                at_s = (packet.pts or 0) * self.clock.tick_s
                if packet.is_keyframe and at_s <= start_s:
                    run_up = [None]
                run_up.append(packet)
                if at_s > start_s:
                    yield from run_up
                    run_up = []
                if (past_end := past_end + (at_s > end_s)) > _REORDERED_FRAMES:
                    break
            yield from run_up

    def _decoded_with_breaks(self, packets: Iterator[av.Packet | None]) -> Iterator[av.VideoFrame]:
        for packet in chain(packets, [None]):
            yield from self._decode_packet(packet)
            if packet is None:
                self._codec.flush_buffers()
                self._pending_pts.clear()

    def _packets_around(self, time_s: float, may_seek: bool) -> Iterator[av.Packet]:
        back_s = _SEEK_BACK_S
        while True:
            is_from_start = not may_seek or back_s >= time_s
            packets = self._packets_after_seeking(None if is_from_start else time_s - back_s)
            run_up: list[av.Packet] = []
            for packet in packets:
                at_s = (packet.pts or 0) * self.clock.tick_s
                if packet.is_keyframe and at_s <= time_s:
                    run_up = []
                if run_up or is_from_start or (packet.is_keyframe and at_s <= time_s):
                    run_up.append(packet)
                if at_s > time_s:
                    break
            if run_up or is_from_start:  # otherwise the seek overshot, as it does in a transport stream
                yield from chain(run_up, packets)
                return
            back_s *= 4

    def _packets_after_seeking(self, time_s: float | None) -> Iterator[av.Packet]:
        on_other, origin = self.clock.on_other, self.container.start_time or 0
        if time_s is not None or self.clock.end_s:
            goal_s = -_BEFORE_START_S if time_s is None else time_s
            self._file.watched(lambda: _seek(self.container, origin + round(goal_s * av.time_base)))
            self.clock = PacketClock(self.container, self.stream, self.damage, self._file)
            self.clock.on_other = on_other
        return iter(self.clock)

    def _progressive(self, decoded: Iterator[av.VideoFrame]) -> Iterator[tuple[float, av.VideoFrame]]:
        last_s = -1.0
        for frame in deinterlaced(decoded):
            time_s = round(frame.time, 6)
            if time_s > last_s and time_s > -self.clock.frame_s / 2:
                check_frame_size(self._path, frame.width, frame.height)
                check_colours(self._path, frame, time_s if last_s >= 0 else 0)
                last_s = time_s
                yield max(0.0, time_s), frame
        self._note_missing_end()

    def restart_point(self, time_s: float) -> float:
        """A keyframe from which decoding and cut detection have settled by `time_s`; -1 for the start."""
        return next((at_s for at_s in reversed(self._keyframes_s) if at_s <= time_s - RUN_UP_S), -1.0)

    def _decoded(self, packets: Iterator[av.Packet], from_keyframe_s: float) -> Iterator[av.VideoFrame]:
        leading_pts, leading_size, near_cut = -1, 0, True
        started = from_keyframe_s < 0
        for packet in packets:
            pts = packet.pts or 0
            if pts > leading_pts:
                near_cut = packet.is_keyframe or packet.size > _LARGE_PACKET_RATIO * leading_size
                leading_pts, leading_size = pts, packet.size
            if packet.is_keyframe:
                self._keyframes_s.append(pts * self.clock.tick_s)
                started = started or self._keyframes_s[-1] >= from_keyframe_s
            if started:
                self._codec.skip_frame = "NONREF" if self._may_skip and not near_cut else "DEFAULT"
                yield from self._decode_packet(packet)
        yield from self._decode_packet(None)

    def _decode_packet(self, packet: av.Packet | None) -> Iterator[av.VideoFrame]:
        time_s = self.clock.end_s if packet is None else (packet.pts or 0) * self.clock.tick_s
        try:
            frames = self._codec.decode(packet)
        except av.FFmpegError:
            self.damage.add(time_s, time_s + self.clock.frame_s)
            return
        if packet is not None and self._in_decode_order:
            heapq.heappush(self._pending_pts, self.stamp_of(packet))
        for frame in frames:
            if self._pending_pts:
                frame.pts = heapq.heappop(self._pending_pts)
            if frame.pts is None:
                continue
            frame.time_base = self.stream.time_base or frame.time_base
            if frame.is_corrupt:
                self.damage.add(frame.time, frame.time + self.clock.frame_s)
            yield frame

    def _note_missing_end(self) -> None:
        declared_s = declared_end_s(self.container, self.stream)
        # Without its own duration the picture is measured against the container's, which the sound may fill.
        reached_s = self.clock.end_s if self.stream.duration else max(self.clock.end_s, self.clock.others_end_s)
        is_estimate = self.container.format.name in ("mpegts", "mpeg", "mpegvideo")
        if declared_s - reached_s > max(_MIN_MISSING_END_S, 2 * self.clock.frame_s) and not is_estimate:
            self.damage.add(self.clock.end_s, declared_s)


def _seek(container: InputContainer, stamp: int) -> None:
    with suppress(av.FFmpegError):  # a raw stream cannot, and is read on from where it is
        container.seek(stamp)


def _open(path: Path, use_cuda: bool, file: FilmFile) -> tuple[InputContainer, VideoStream]:
    is_hardware = use_cuda and _nvdec_takes(path)
    return open_film(path, HWAccel("cuda", allow_software_fallback=True) if is_hardware else None, file)


def _nvdec_takes(path: Path) -> bool:
    """Only a frame proves it. Left to fall back by itself, FFmpeg would decode in software on one thread."""
    with suppress(SceneActorsError, av.FFmpegError, RuntimeError, ValueError):  # a bad file raises again when opened
        container, stream = open_film(path, HWAccel("cuda", allow_software_fallback=False))
        with container:
            return stream.codec_context.is_hwaccel and next(container.decode(stream), None) is not None
    return False
