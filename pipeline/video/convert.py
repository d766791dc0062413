"""A frame in any readable colour coding to BT.709 BGR. For most films swscale does it all."""

import av
import cv2
import numpy as np
from av.video.reformatter import ColorPrimaries, ColorRange, Colorspace, VideoReformatter

from pipeline.base.errors import SceneActorsError
from pipeline.video.colour import HDR_TRANSFERS, has_unusual_matrix, settle_tags, unreadable_coding
from pipeline.video.display import TOP_CODE, as_bt709, codes
from pipeline.video.light import UNUSUAL_TRANSFERS, WIDE_PRIMARIES
from pipeline.video.matrices import full_chroma_format, plane_codes, rgb_signal

Size = tuple[int, int]  # width and height in pixels
_LIMITED_TOP_CODE = 255 << 8  # where swscale puts the white of limited-range video in 16-bit RGB


class Converter:
    """Keep one for each size, since setting a scaler up costs more than using it."""

    def __init__(self, interpolation: str = "AREA") -> None:
        self._interpolation = interpolation
        self._scaler = VideoReformatter()

    def resized(self, frame: av.VideoFrame, size: Size, format: str | None = None) -> av.VideoFrame:
        """The frame at another size, with its colour coding and tags as they are."""
        settle_tags(frame)
        # swscale refuses an unusual matrix even when it has no use for it.
        any_matrix = Colorspace.ITU709 if has_unusual_matrix(frame) else None
        resized = self._scaler.reformat(frame, *size, format, any_matrix, any_matrix, self._interpolation, threads=1)
        resized.colorspace = frame.colorspace
        return resized

    def rough_bgr(self, frame: av.VideoFrame, size: Size) -> np.ndarray:
        """Good enough to compare frames by: HDR is not tone mapped, and wide primaries may stay."""
        if _has_unusual_transfer(frame):
            return self._through_light(frame, size, ColorPrimaries.BT709)
        return self._as_coded(frame, size)

    def bgr(self, frame: av.VideoFrame, size: Size) -> np.ndarray:
        settle_tags(frame)
        is_wide = frame.color_primaries in WIDE_PRIMARIES and not _is_xyz(frame)
        if is_wide or frame.color_trc in HDR_TRANSFERS or _has_unusual_transfer(frame):
            return self._through_light(frame, size, frame.color_primaries)
        return self._as_coded(frame, size)

    def _as_coded(self, frame: av.VideoFrame, size: Size) -> np.ndarray:
        if has_unusual_matrix(frame):
            return cv2.cvtColor(cv2.convertScaleAbs(self._unusual_signal(frame, size), alpha=255), cv2.COLOR_RGB2BGR)
        return self.resized(frame, size, "bgr24").to_ndarray()

    def _through_light(self, frame: av.VideoFrame, size: Size, primaries: int) -> np.ndarray:
        if has_unusual_matrix(frame):
            return as_bt709(cv2.split(codes(self._unusual_signal(frame, size)))[::-1], frame.color_trc, primaries)
        green, blue, red = plane_codes(self.resized(frame, size, "gbrp16le"))  # twice as fast as packed RGB
        is_full = frame.format.is_rgb or frame.color_range == ColorRange.JPEG
        return as_bt709((blue, green, red), frame.color_trc, primaries, TOP_CODE if is_full else _LIMITED_TOP_CODE)

    def _unusual_signal(self, frame: av.VideoFrame, size: Size) -> np.ndarray:
        if coding := unreadable_coding(frame):
            raise SceneActorsError(f"colours coded as {coding} cannot be converted. Give a BT.709 or HDR10 copy.")
        return rgb_signal(self.resized(frame, size, full_chroma_format(frame)))


def _has_unusual_transfer(frame: av.VideoFrame) -> bool:
    return frame.color_trc in UNUSUAL_TRANSFERS and not _is_xyz(frame)


def _is_xyz(frame: av.VideoFrame) -> bool:
    """Digital cinema's own pixel format, whose transfer and primaries swscale undoes unasked."""
    return frame.format.name.startswith("xyz")
