"""Encode cuts from many films as one H.264 video, with one size, one rate and one sound track.

The sound is counted from the total of frames so far, and not cut by cut, so rounding never adds up to a drift.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path

import av
import cv2
import numpy as np
from av.container import OutputContainer
from av.video.reformatter import VideoReformatter

from pipeline.exports.video import CONTAINERS, SOUND_RATE, add_h264_stream, bt709_frame
from pipeline.exports.video_marks import SUPERCUT_COMMENT

Samples = Callable[[int, int], np.ndarray]  # from a first sample and a count to (2, count)
_MAX_SIDE_PX = 1920
_FADE = np.linspace(0, 1, SOUND_RATE // 250, dtype=np.float32)  # 4 ms, against a click at each cut


@contextmanager
def open_supercut(path: Path, size_px: tuple[int, int], rate: Fraction, has_sound: bool) -> Iterator["Supercut"]:
    with av.open(str(path.absolute()), "w", CONTAINERS[path.suffix.lower()]) as output:
        output.metadata["comment"] = SUPERCUT_COMMENT
        supercut = Supercut(output, size_px, rate, has_sound)
        yield supercut
        supercut.finish()


class Supercut:
    def __init__(self, output: OutputContainer, size_px: tuple[int, int], rate: Fraction, has_sound: bool) -> None:
        scale = min(1, _MAX_SIDE_PX / max(size_px))
        self._width_px, self._height_px = (2 * max(1, round(side * scale / 2)) for side in size_px)
        self._output, self._rate, self._scaler = output, rate, VideoReformatter()
        self._video = add_h264_stream(output, rate, self._width_px, self._height_px)
        self._audio = output.add_stream("aac", SOUND_RATE, layout="stereo") if has_sound else None
        self._frames = self._samples = 0

    @property
    def length_s(self) -> float:
        return float(self._frames / self._rate)

    def add_cut(self, pictures: Iterable[tuple[float, np.ndarray]], samples: Samples) -> None:
        """Upright BT.709 BGR pictures, one for each frame, with their times in the film that `samples` reads."""
        first_sample, shift = self._samples, None
        shown, frame = None, None
        for time_s, picture in pictures:
            if shift is None:
                shift = round(time_s * SOUND_RATE) - first_sample
            if self._samples_due() - self._samples > 2 * SOUND_RATE:  # some is held back for the fade
                self._add_sound(samples(self._samples + shift, SOUND_RATE), self._samples == first_sample, False)
            if frame is None or picture is not shown:
                shown, frame = picture, self._letterboxed(picture)
            frame.pts, frame.time_base = self._frames, 1 / self._rate
            self._output.mux(self._video.encode(frame))
            self._frames += 1
        if shift is not None:
            rest = samples(self._samples + shift, self._samples_due() - self._samples)
            self._add_sound(rest, self._samples == first_sample, True)

    def finish(self) -> None:
        self._output.mux(self._video.encode(None))
        self._output.mux(self._audio.encode(None) if self._audio else [])

    def _samples_due(self) -> int:
        return round(self._frames * SOUND_RATE / self._rate)

    def _add_sound(self, stretch: np.ndarray, fades_in: bool, fades_out: bool) -> None:
        fade = _FADE[: stretch.shape[1]]
        if fades_in:
            stretch[:, : len(fade)] *= fade
        if fades_out:
            stretch[:, -len(fade) :] *= fade[::-1]
        if self._audio:
            frame = av.AudioFrame.from_ndarray(np.nan_to_num(stretch), "fltp", "stereo")
            frame.sample_rate, frame.pts, frame.time_base = SOUND_RATE, self._samples, Fraction(1, SOUND_RATE)
            self._output.mux(self._audio.encode(frame))
        self._samples += stretch.shape[1]

    def _letterboxed(self, picture: np.ndarray) -> av.VideoFrame:
        scale = min(self._width_px / picture.shape[1], self._height_px / picture.shape[0])
        height_px, width_px = (max(1, round(side * scale)) for side in picture.shape[:2])
        if scale != 1:
            how = cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC
            picture = cv2.resize(picture, (width_px, height_px), interpolation=how)
        top, left = (self._height_px - height_px) // 2, (self._width_px - width_px) // 2
        bars = top, self._height_px - height_px - top, left, self._width_px - width_px - left
        canvas = np.asarray(cv2.copyMakeBorder(picture, *bars, cv2.BORDER_CONSTANT), np.uint8)
        whole = av.VideoFrame.from_numpy_buffer(canvas, "bgr24")
        return bt709_frame(whole, self._width_px, self._height_px, self._scaler)
