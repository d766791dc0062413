"""Turn decoded frames into upright, square-pixel, standard-range BGR, only when and as large as needed."""

import threading
from collections import defaultdict

import av
import cv2
import numpy as np
from av.video.reformatter import ColorPrimaries, ColorTrc, VideoReformatter

from pipeline.records.scan import Film

_MAX_SIDE_PX = 1920
_MAX_HDR_SIDE_PX = 1280  # tone mapping costs far more per pixel than decoding
_THUMBNAIL_PX = (128, 72)
_HDR_TRANSFERS = (ColorTrc.SMPTE2084, ColorTrc.ARIB_STD_B67)
_ROTATIONS = {1: cv2.ROTATE_90_COUNTERCLOCKWISE, 2: cv2.ROTATE_180, 3: cv2.ROTATE_90_CLOCKWISE}


class Renderer(threading.local):
    """Each thread gets its own scalers, since setting one up costs more than using it."""

    def __init__(self, film: Film) -> None:
        self._film = film
        self._for_thumbnails, self._for_shrinking = VideoReformatter(), VideoReformatter()
        self._for_pixels: dict[float, VideoReformatter] = defaultdict(VideoReformatter)

    def thumbnail(self, frame: av.VideoFrame) -> np.ndarray:
        """A tiny upright picture for finding cuts and black bars."""
        small = self._for_thumbnails.reformat(frame, *_THUMBNAIL_PX, "bgr24", interpolation="FAST_BILINEAR", threads=1)
        return _turned(small.to_ndarray(), quarter_turns(frame))

    def shrunk(self, frame: av.VideoFrame) -> av.VideoFrame:
        """The frame at no more than the working size, so that queued 4K frames do not fill the memory."""
        width_px, height_px = self._working_size(frame)
        if frame.width * frame.height <= width_px * height_px:
            return frame
        return self._for_shrinking.reformat(frame, width_px, height_px, interpolation="AREA", threads=1)

    def pixels(self, frame: av.VideoFrame, quarter_turns: int, scale: float = 1.0) -> np.ndarray:
        """The (height, width, 3) picture at `scale` times the working size."""
        is_hdr = frame.color_trc in _HDR_TRANSFERS
        width_px, height_px = (max(2, round(side * scale)) for side in self._working_size(frame, quarter_turns))
        converted = self._for_pixels[scale].reformat(
            frame,
            width_px,
            height_px,
            "bgr24",
            interpolation="AREA",
            dst_color_trc=ColorTrc.BT709 if is_hdr else None,
            dst_color_primaries=ColorPrimaries.BT709 if is_hdr else None,
            threads=1,
        )
        return _turned(converted.to_ndarray(), quarter_turns)

    def _working_size(self, frame: av.VideoFrame, turns: int | None = None) -> tuple[int, int]:
        sides = (self._film.width_px, self._film.height_px)
        scale = min(1.0, (_MAX_HDR_SIDE_PX if frame.color_trc in _HDR_TRANSFERS else _MAX_SIDE_PX) / max(sides))
        width_px, height_px = (max(2, round(side * scale)) for side in sides)
        is_sideways = (quarter_turns(frame) if turns is None else turns) % 2
        return (height_px, width_px) if is_sideways else (width_px, height_px)


def quarter_turns(frame: av.VideoFrame) -> int:
    return round(frame.rotation / 90) % 4


def _turned(image: np.ndarray, turns: int) -> np.ndarray:
    return cv2.rotate(image, _ROTATIONS[turns]) if turns else image
