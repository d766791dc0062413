"""A copy of the film with boxes and names drawn in, on its own timestamps and with its sound."""

from collections import deque
from collections.abc import Callable, Iterator
from fractions import Fraction
from itertools import chain
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer, OutputContainer
from av.video.reformatter import ColorPrimaries, ColorRange, Colorspace, ColorTrc, VideoReformatter
from PIL import Image, ImageDraw, ImageFont

from pipeline.base.errors import SceneActorsError
from pipeline.outputs.palette import person_colour
from pipeline.records.results import FilmInfo, Result, Track
from pipeline.records.scan import eye_grid

CONTAINERS = {".mp4": "mp4", ".m4v": "mp4", ".mov": "mov", ".mkv": "matroska"}
_TIME_BASE = Fraction(1, 90_000)
_BT709_MATRIX = 1  # in ITU-T H.273
SOUND_RATE = 48_000
_ROUNDING_S = 0.001  # of the stored times


def write_annotated(
    result: Result,
    pictures: Iterator[tuple[float, np.ndarray]],
    sound_source: InputContainer,
    partial: Path,
    target: Path,
    advance_to: Callable[[float], None],
) -> None:
    """Encode upright BT.709 BGR `pictures` into `partial`, in the container that `target` is named for."""
    if target.suffix.lower() not in CONTAINERS:
        raise SceneActorsError(f"{target}: give a name that ends in one of {', '.join(CONTAINERS)}.")
    first = next(pictures)
    height_px, width_px = (side + side % 2 for side in first[1].shape[:2])  # H.264 wants even sides
    painter = _Painter(result, box_scales(result.film, first[1]), height_px)
    with av.open(str(partial.absolute()), "w", CONTAINERS[target.suffix.lower()]) as output:
        video = add_h264_stream(output, result.film.exact_rate, width_px, height_px)
        video.time_base = video.codec_context.time_base = _TIME_BASE
        audio = output.add_stream("aac", SOUND_RATE, layout="stereo") if sound_source.streams.audio else None
        sounds = _sound(sound_source)
        sound = next(sounds, None)
        for time_s, picture in chain([first], pictures, [(np.inf, first[1])]):
            while audio and sound and (sound.time or 0) <= time_s:
                output.mux(audio.encode(sound))
                sound = next(sounds, None)
            if np.isfinite(time_s):
                frame = bt709_frame(av.VideoFrame.from_image(painter.paint(picture, time_s)), width_px, height_px)
                frame.pts, frame.time_base = round(time_s / _TIME_BASE), _TIME_BASE
                output.mux(video.encode(frame))
                advance_to(time_s)
        output.mux(video.encode(None))
        output.mux(audio.encode(None) if audio else [])


def add_h264_stream(output: OutputContainer, rate: Fraction, width_px: int, height_px: int) -> av.VideoStream:
    video = output.add_stream("libx264", rate, {"crf": "20", "preset": "veryfast"})
    set_bt709_picture(video, width_px, height_px)
    video.codec_context.thread_type = "AUTO"
    return video


def set_bt709_picture(video: av.VideoStream, width_px: int, height_px: int) -> None:
    """Have the stream take what `bt709_frame` gives."""
    encoder = video.codec_context
    encoder.width, encoder.height, encoder.pix_fmt = width_px, height_px, "yuv420p"
    _tag_as_bt709(encoder)


def box_scales(film: FilmInfo, picture: np.ndarray) -> np.ndarray:
    """From a box in the whole frame to one in the picture, which may be a single eye."""
    across, down = eye_grid(film.stereo.layout if film.stereo else None)
    return np.tile([across * picture.shape[1] / film.width, down * picture.shape[0] / film.height], 2)


def font_px(height_px: int) -> int:
    return max(10, height_px // 36)


def bt709_frame(
    rgb: av.VideoFrame, width_px: int, height_px: int, scaler: VideoReformatter | None = None
) -> av.VideoFrame:
    """Left to the encoder, the conversion would be BT.601's. A `scaler` that is kept need not be set up again."""
    frame = (scaler or VideoReformatter()).reformat(
        rgb, width_px, height_px, "yuv420p", dst_colorspace=Colorspace.ITU709, dst_color_range=ColorRange.MPEG
    )
    _tag_as_bt709(frame)
    return frame


def _tag_as_bt709(target: av.VideoFrame | av.VideoCodecContext) -> None:
    target.colorspace, target.color_range = _BT709_MATRIX, ColorRange.MPEG
    target.color_primaries, target.color_trc = ColorPrimaries.BT709, ColorTrc.BT709


def _sound(source: InputContainer) -> Iterator[av.AudioFrame]:
    """Stereo frames on the player's clock. Damaged packets are left out, and time never runs backwards."""
    if not source.streams.audio:
        return
    origin_s, reached, resamplers = (source.start_time or 0) / av.time_base, 0, {}
    for packet in source.demux(source.streams.audio[0]):
        try:
            frames = packet.decode()
        except av.FFmpegError:
            continue
        for frame in frames:
            kind = (frame.format.name, frame.layout.name, frame.sample_rate)  # broadcasts change these midway
            if kind not in resamplers:
                resamplers[kind] = av.AudioResampler("fltp", "stereo", SOUND_RATE)
            due = round(((frame.time or 0) - origin_s) * SOUND_RATE)
            if due + frame.samples <= 0:  # an encoder's run-up
                continue
            reached = due if due > reached + SOUND_RATE // 20 else reached
            for converted in resamplers[kind].resample(frame):
                converted.pts, converted.time_base = reached, Fraction(1, SOUND_RATE)
                reached += converted.samples
                yield converted


class _Painter:
    def __init__(self, result: Result, scales: np.ndarray, height_px: int) -> None:
        self._labels, self._scales = result.labels(), scales
        self._waiting = deque(sorted((t for t in result.tracks if t.person is not None), key=lambda track: track.start))
        self._showing: list[Track] = []
        self._line_px = max(1, height_px // 300)
        import matplotlib  # slow to import

        font_file = Path(matplotlib.get_data_path(), "fonts", "ttf", "DejaVuSans-Bold.ttf")
        self._font = ImageFont.truetype(font_file, font_px(height_px))

    def paint(self, picture: np.ndarray, time_s: float) -> Image.Image:
        while self._waiting and self._waiting[0].start <= time_s + _ROUNDING_S:
            self._showing.append(self._waiting.popleft())
        self._showing = [track for track in self._showing if track.end > time_s + _ROUNDING_S]
        image = Image.fromarray(picture[..., ::-1])
        draw = ImageDraw.Draw(image)
        for track in self._showing:
            left, top, width, height = track.boxes_at(np.array([time_s]))[0] * self._scales
            label, colour = self._labels[track.person or 0], person_colour(track.person or 0)
            draw.rectangle((left, top, left + width, top + height), outline=colour, width=self._line_px)
            x = max(2, min(left + 2, image.width - self._font.getlength(label) - 2))
            place = (x, max(self._font.size, top - self._font.size / 3))
            x0, y0, x1, y1 = draw.textbbox(place, label, self._font, anchor="ls")
            draw.rectangle((x0 - 2, y0 - 2, x1 + 2, y1 + 2), fill=colour)
            draw.text(place, label, "black", self._font, anchor="ls")
        return image
