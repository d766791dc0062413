"""Turn decoded frames into upright, square-pixel, BT.709 BGR, only when and as large as needed.

Of a stereoscopic film they give one eye, at its true shape.
"""

import threading
from collections import defaultdict

import av
import cv2
import numpy as np

from pipeline.records.scan import Film, eye_grid
from pipeline.video.convert import Converter, Size

_MAX_SIDE_PX = 1920
_THUMBNAIL_PX = (128, 72)
_ROTATIONS = {1: cv2.ROTATE_90_COUNTERCLOCKWISE, 2: cv2.ROTATE_180, 3: cv2.ROTATE_90_CLOCKWISE}
_INTERLEAVED: dict[str | None, tuple[slice, slice]] = {
    "alternate rows": np.s_[::2, :],
    "alternate columns": np.s_[:, ::2],
    "checkerboard": np.s_[::2, ::2],
}


class Renderer(threading.local):
    """Each thread gets its own scalers, since setting one up costs more than using it."""

    def __init__(self, film: Film) -> None:
        self._film = film
        self._for_thumbnails, self._for_shrinking = Converter("FAST_BILINEAR"), Converter()
        self._for_pixels: dict[float, Converter] = defaultdict(Converter)

    def thumbnail(self, frame: av.VideoFrame) -> np.ndarray:
        """A tiny upright picture for finding cuts and black bars."""
        turns = quarter_turns(frame)
        small = self._for_thumbnails.rough_bgr(frame, self._with_both_eyes(_THUMBNAIL_PX, turns))
        return self._first_eye(_turned(small, turns))

    def shrunk(self, frame: av.VideoFrame) -> av.VideoFrame:
        """The frame at no more than the working size, so that queued 4K frames do not fill the memory."""
        turns = quarter_turns(frame)
        width_px, height_px = self._with_both_eyes(self._working_size(turns), turns)
        if frame.width * frame.height <= width_px * height_px or self._film.stereo in _INTERLEAVED:
            return frame
        return self._for_shrinking.resized(frame, (width_px, height_px))

    def pixels(self, frame: av.VideoFrame, quarter_turns: int, scale: float = 1.0) -> np.ndarray:
        """The (height, width, 3) picture at `scale` times the working size."""
        step_px = 1 if scale == 1 else 2  # swscale takes twice as long over an odd size
        sides = self._working_size(quarter_turns)
        width_px, height_px = (max(2, step_px * round(side * scale / step_px)) for side in sides)
        if self._film.stereo in _INTERLEAVED:  # scaling first would blend the eyes
            eye = self._for_pixels[1.0].bgr(frame, (frame.width, frame.height))[_INTERLEAVED[self._film.stereo]]
            return _turned(cv2.resize(eye, (width_px, height_px), interpolation=cv2.INTER_AREA), quarter_turns)
        whole = self._for_pixels[scale].bgr(frame, self._with_both_eyes((width_px, height_px), quarter_turns))
        return self._first_eye(_turned(whole, quarter_turns))

    def scale_within(self, side_px: int) -> float:
        """The `scale` at which the picture's longer side is no more than this."""
        return min(1.0, side_px / max(self._working_size(0)))

    def _working_size(self, turns: int) -> Size:
        sides = (self._film.width_px, self._film.height_px)
        scale = min(1.0, _MAX_SIDE_PX / max(sides))
        width_px, height_px = (max(2, round(side * scale)) for side in sides)
        return (height_px, width_px) if turns % 2 else (width_px, height_px)

    def _with_both_eyes(self, size: Size, turns: int) -> Size:
        across, down = eye_grid(self._film.stereo)[:: -1 if turns % 2 else 1]
        return size[0] * across, size[1] * down

    def _first_eye(self, upright: np.ndarray) -> np.ndarray:
        if self._film.stereo is None:
            return upright
        across, down = eye_grid(self._film.stereo)
        return np.ascontiguousarray(upright[: upright.shape[0] // down, : upright.shape[1] // across])


def quarter_turns(frame: av.VideoFrame) -> int:
    return round(frame.rotation / 90) % 4


def _turned(image: np.ndarray, turns: int) -> np.ndarray:
    return cv2.rotate(image, _ROTATIONS[turns]) if turns else image
