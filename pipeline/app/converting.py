"""Convert a film, from any moment on, to fragmented MP4 that a browser can play as it arrives.

The pictures come from the scan's own decoder and renderer. So whatever `process` reads can be played, on the same
clock and the same way up, and the boxes fit.
"""

import io
from collections import deque
from collections.abc import Generator, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

import av
from av.audio.stream import AudioStream
from av.container import OutputContainer

from pipeline.exports.video import bt709_frame, set_bt709_picture
from pipeline.records.results import FilmInfo
from pipeline.records.scan import Film
from pipeline.video.container import declared_end_s
from pipeline.video.decode import DecodeOptions, Decoder
from pipeline.video.render import Renderer, quarter_turns

_MAX_SIDE_PX, _MAX_RATE = 1280, 61
_TICK = Fraction(1, 90_000)
_SOUND_RATE = 48_000
_MAX_DRIFT_S = 0.08  # of the sound, before it is padded or cut
_INTERLEAVE_S = 3  # how far sound is ever stored from its pictures
_SAME_LENGTH_S = 1
_FRAGMENT_S = 0.5
Pieces = Generator[bytes, None, None]


@dataclass(frozen=True)
class Codecs:
    video: str
    options: dict[str, str]
    sound: str
    names: tuple[str, str]  # as a browser knows the two


CODECS = {
    "h264": Codecs(
        "libx264", {"preset": "ultrafast", "tune": "zerolatency", "crf": "22"}, "aac", ("avc1.42c028", "mp4a.40.2")
    ),
    "vp9": Codecs(  # for browsers that are built without H.264
        "libvpx-vp9",
        {"deadline": "realtime", "cpu-used": "8", "lag-in-frames": "0", "row-mt": "1", "b": "3M"},
        "libopus",
        ("vp09.00.40.08", "opus"),
    ),
}


def converted(path: Path, scanned: Film, shown: FilmInfo, from_s: float, codecs: Codecs) -> Pieces:
    """Pieces of one MP4 file, whose time 0 is `from_s` on the film's clock."""
    sink = _Sink()
    flags = {"movflags": "empty_moov+default_base_moof+frag_keyframe", "flush_packets": "1"}
    with closing(Decoder(path, DecodeOptions())) as decoder, av.open(sink, "w", "mp4", flags) as output:
        video = output.add_stream(codecs.video, min(shown.exact_rate, Fraction(_MAX_RATE)), codecs.options)
        assert isinstance(video, av.VideoStream)
        scale = min(1, _MAX_SIDE_PX / max(scanned.width_px, scanned.height_px))
        width_px, height_px = (2 * max(1, round(scale * px / 2)) for px in (scanned.width_px, scanned.height_px))
        set_bt709_picture(video, width_px, height_px)
        video.time_base = video.codec_context.time_base = _TICK
        sound = _Sound(decoder, output, codecs.sound, from_s) if sound_of(decoder.container) else None
        may_seek = abs(declared_end_s(decoder.container, decoder.stream) - shown.duration) < _SAME_LENGTH_S
        renderer, keyframe_s = Renderer(scanned), -_FRAGMENT_S
        for time_s, frame in _shown_from(decoder.frames_around(from_s, may_seek), from_s, shown.duration):
            if frame is None:
                picture = av.VideoFrame.from_bytes(bytes(16), 2, 2)
            else:
                pixels = renderer.pixels(frame, quarter_turns(frame), renderer.scale_within(_MAX_SIDE_PX))
                picture = av.VideoFrame.from_ndarray(pixels, "bgr24")
            picture = bt709_frame(picture, width_px, height_px)
            picture.pts, picture.time_base = round(time_s / _TICK), _TICK
            if time_s - keyframe_s >= _FRAGMENT_S:
                picture.pict_type, keyframe_s = av.video.frame.PictureType.I, time_s
            output.mux(video.encode(picture))
            if sound:
                sound.keep_up_with(time_s)
            if piece := sink.take():
                yield piece
        output.mux(video.encode(None))
        if sound:
            sound.finish(shown.duration - from_s)
    yield sink.take()


def sound_of(container: av.container.InputContainer) -> AudioStream | None:
    """The default sound track that can be decoded."""
    readable = [stream for stream in container.streams.audio if stream.codec_context]
    return min(readable, key=lambda stream: not stream.disposition & av.stream.Disposition.default, default=None)


def _shown_from(
    frames: Iterator[tuple[float, av.VideoFrame]], from_s: float, end_s: float
) -> Iterator[tuple[float, av.VideoFrame | None]]:
    """Times from 0, with no long gap, since a browser stalls at one. None is black, before a late first picture."""
    held, last_s = None, None
    for time_s, frame in _then_the_end(frames, end_s):
        time_s -= from_s
        if time_s > 0 and last_s is None:
            yield (last_s := 0.0), held
        if last_s is not None:
            while time_s - last_s > 1.5 * _FRAGMENT_S:
                yield (last_s := last_s + _FRAGMENT_S), held
            if frame and time_s - last_s > (0.9 / _MAX_RATE if last_s else float(_TICK)):
                yield (last_s := time_s), frame
        held = frame


def _then_the_end(
    frames: Iterator[tuple[float, av.VideoFrame]], end_s: float
) -> Iterator[tuple[float, av.VideoFrame | None]]:
    yield from frames
    yield end_s, None


class _Sink(io.RawIOBase):
    def __init__(self) -> None:
        self._written = bytearray()

    def writable(self) -> bool:
        return True

    def write(self, content: bytes) -> int:  # type: ignore[override]
        self._written += content
        return len(content)

    def take(self) -> bytes:
        piece, self._written = bytes(self._written), bytearray()
        return piece


class _Sound:
    """One unbroken stereo track from time 0, with silence wherever the film has none."""

    def __init__(self, decoder: Decoder, output: OutputContainer, codec: str, from_s: float) -> None:
        self._source, self._output, self._from_s = sound_of(decoder.container), output, from_s
        stream = output.add_stream(codec, _SOUND_RATE, layout="stereo")
        assert isinstance(stream, AudioStream)
        stream.codec_context.bit_rate = 160_000
        self._stream = stream
        self._waiting: deque[tuple[av.Packet, float]] = deque()
        self._resamplers: dict[tuple[str, str, int], av.AudioResampler] = {}
        # The encoder's run-up comes before the first sample. Were it before 0, the muxer would move the pictures too.
        self._reached = 1024 if codec == "aac" else 312
        decoder.clock.on_other = self._hear

    def _hear(self, packet: av.Packet, offset_s: float) -> None:
        if self._source and packet.stream_index == self._source.index:
            shift_s = offset_s - self._from_s
            if packet.pts is not None and packet.time_base and packet.pts * packet.time_base + shift_s < -_FRAGMENT_S:
                self._waiting.clear()
            else:
                self._waiting.append((packet, shift_s))

    def keep_up_with(self, picture_s: float) -> None:
        while self._waiting:
            packet, shift_s = self._waiting.popleft()
            with suppress(av.FFmpegError):  # a damaged packet is a moment's silence
                for frame in packet.decode():
                    assert isinstance(frame, av.AudioFrame)
                    self._add(frame, None if frame.time is None else frame.time + shift_s, picture_s)
        self._pad_to(picture_s - _INTERLEAVE_S)

    def finish(self, end_s: float) -> None:
        self.keep_up_with(end_s)
        self._pad_to(end_s)
        self._output.mux(self._stream.encode(None))

    def _add(self, frame: av.AudioFrame, due_s: float | None, picture_s: float) -> None:
        """Where the clock jumps, some sound is still on the old one. That is played on from the last."""
        if due_s is not None and abs(due_s - picture_s) < 10 * _INTERLEAVE_S:
            late_s = due_s - self._reached / _SOUND_RATE
            if late_s < -(_MAX_DRIFT_S if self._resamplers else frame.samples / frame.sample_rate / 2):
                return
            if late_s > _MAX_DRIFT_S:
                self._pad_to(due_s)
        kind = (frame.format.name, frame.layout.name, frame.sample_rate)  # broadcasts change these midway
        if kind not in self._resamplers:
            self._resamplers[kind] = av.AudioResampler("fltp", "stereo", _SOUND_RATE)
        for each in self._resamplers[kind].resample(frame):
            self._encode(each)

    def _pad_to(self, time_s: float) -> None:
        while (samples := min(_SOUND_RATE, round(time_s * _SOUND_RATE) - self._reached)) > 0:
            silence = av.AudioFrame("fltp", "stereo", samples)
            silence.sample_rate = _SOUND_RATE
            for plane in silence.planes:
                plane.update(bytes(plane.buffer_size))
            self._encode(silence)

    def _encode(self, frame: av.AudioFrame) -> None:
        frame.pts, frame.time_base = self._reached, Fraction(1, _SOUND_RATE)
        self._reached += frame.samples
        self._output.mux(self._stream.encode(frame))
