"""A frame in any readable colour coding to BT.709 BGR. swscale does all that it can, which for most films is all."""

import av
import cv2
import numpy as np
from av.video.reformatter import ColorPrimaries, Colorspace, ColorTrc, VideoReformatter

from pipeline.base.errors import SceneActorsError
from pipeline.video.colour import HDR_TRANSFERS, has_unusual_matrix, settle_tags, unreadable_coding
from pipeline.video.light import UNUSUAL_TRANSFERS, WIDE_PRIMARIES, as_bt709
from pipeline.video.matrices import full_chroma_format, rgb_signal

Size = tuple[int, int]  # width and height in pixels


class Converter:
    """Keep one for each size, since setting a scaler up costs more than using it."""

    def __init__(self, interpolation: str = "AREA") -> None:
        self._interpolation = interpolation
        self._scaler, self._tone_mapper = VideoReformatter(), VideoReformatter()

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
        if has_unusual_matrix(frame) or _has_unusual_transfer(frame):
            return _bytes(as_bt709(self._signal(frame, size), frame.color_trc, ColorPrimaries.BT709))
        return self.resized(frame, size, "bgr24").to_ndarray()

    def bgr(self, frame: av.VideoFrame, size: Size) -> np.ndarray:
        settle_tags(frame)
        if frame.color_trc in HDR_TRANSFERS:
            return self._tone_mapped(frame, size)
        is_wide = frame.color_primaries in WIDE_PRIMARIES and not _is_xyz(frame)
        if is_wide or has_unusual_matrix(frame) or _has_unusual_transfer(frame):
            return _bytes(as_bt709(self._signal(frame, size), frame.color_trc, frame.color_primaries))
        return self.resized(frame, size, "bgr24").to_ndarray()

    def _signal(self, frame: av.VideoFrame, size: Size) -> np.ndarray:
        if coding := unreadable_coding(frame):
            raise SceneActorsError(f"colours coded as {coding} cannot be converted. Give a BT.709 or HDR10 copy.")
        if has_unusual_matrix(frame):
            return rgb_signal(self.resized(frame, size, full_chroma_format(frame)))
        return self.resized(frame, size, "rgb48le").to_ndarray().astype(np.float32) / 65535

    def _tone_mapped(self, frame: av.VideoFrame, size: Size) -> np.ndarray:
        if has_unusual_matrix(frame):
            rgb = av.VideoFrame.from_ndarray((self._signal(frame, size) * 65535).astype(np.uint16), "rgb48le")
            rgb.color_trc, rgb.color_primaries = frame.color_trc, frame.color_primaries
        else:  # in one step, swscale would take every matrix for BT.601's
            rgb = self.resized(frame, size, "rgb48le")
        return self._tone_mapper.reformat(
            rgb,
            *size,
            "bgr24",
            interpolation=self._interpolation,
            dst_color_trc=ColorTrc.BT709,
            dst_color_primaries=ColorPrimaries.BT709,
            threads=1,
        ).to_ndarray()


def _has_unusual_transfer(frame: av.VideoFrame) -> bool:
    return frame.color_trc in UNUSUAL_TRANSFERS and not _is_xyz(frame)


def _is_xyz(frame: av.VideoFrame) -> bool:
    """Digital cinema's own pixel format, whose transfer and primaries swscale undoes unasked."""
    return frame.format.name.startswith("xyz")


def _bytes(signal: np.ndarray) -> np.ndarray:
    return cv2.cvtColor(cv2.convertScaleAbs(signal, alpha=255), cv2.COLOR_RGB2BGR)
