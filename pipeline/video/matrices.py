"""Undo the matrices that swscale refuses, by the equations of ITU-T H.273 and ITU-R BT.2100."""

import av
import cv2
import numpy as np
from av.video.reformatter import ColorPrimaries, ColorRange, ColorTrc

from pipeline.video.colour import Matrix
from pipeline.video.light import CURVES, Curve, rgb_to_xyz

_RGB_TO_LMS = np.array([[1688, 2146, 262], [683, 2951, 462], [99, 309, 3688]]) / 4096
_LMS_TO_ICTCP: dict[int, np.ndarray] = {
    ColorTrc.SMPTE2084: np.array([[2048, 2048, 0], [6610, -13613, 7003], [17933, -17390, -543]]) / 4096,
    ColorTrc.ARIB_STD_B67: np.array([[2048, 2048, 0], [3625, -7465, 3840], [9500, -9212, -288]]) / 4096,
}
_YCGCO_TO_RGB = np.array([[1.0, -1, 1], [1, 1, 0], [1, -1, -1]])
_YCGCO_SPARE_BITS: dict[int, int] = {Matrix.YCGCO: 0, Matrix.YCGCO_RO: 1, Matrix.YCGCO_RE: 2}


def full_chroma_format(frame: av.VideoFrame) -> str:
    """The format in which `rgb_signal` takes this frame."""
    bits = frame.format.components[0].bits
    return "yuv444p" if bits <= 8 else f"yuv444p{bits}le"


def plane_codes(frame: av.VideoFrame) -> list[np.ndarray]:
    """A (height, width) view of each plane, of a frame whose planes are all of its own size."""
    kind = "u1" if frame.format.components[0].bits <= 8 else "<u2"
    rows = (np.frombuffer(memoryview(plane), kind).reshape(frame.height, -1) for plane in frame.planes)
    return [each[:, : frame.width] for each in rows]


def rgb_signal(frame: av.VideoFrame) -> np.ndarray:
    """(height, width, 3) R'G'B' from 0 to 1, in the frame's own transfer and primaries."""
    matrix, values = frame.colorspace, _values(frame)
    if matrix in _YCGCO_SPARE_BITS:
        return cv2.transform(values, _YCGCO_TO_RGB).clip(0, 1)
    if matrix == Matrix.ICTCP:
        curve = CURVES[frame.color_trc]
        lms = curve.to_light(cv2.transform(values, np.linalg.inv(_LMS_TO_ICTCP[frame.color_trc])).clip(0, 1))
        return curve.to_signal(cv2.transform(lms, np.linalg.inv(_RGB_TO_LMS)).clip(0, 1))
    weights = rgb_to_xyz(ColorPrimaries.BT2020 if matrix == Matrix.BT2020_CL else frame.color_primaries)[1]
    if matrix == Matrix.CHROMA_DERIVED:
        to_blue, to_red = (np.eye(3)[2] - weights) / (1 - weights[2]), (np.eye(3)[0] - weights) / (1 - weights[0])
        return cv2.transform(values, np.linalg.inv([weights, to_blue / 2, to_red / 2])).clip(0, 1)
    return _from_constant_luminance(values, weights.tolist(), CURVES[frame.color_trc])


def _values(frame: av.VideoFrame) -> np.ndarray:
    """(height, width, 3): luma from 0 to 1, and chroma about 0."""
    bits = frame.format.components[0].bits
    codes = cv2.merge(plane_codes(frame)).astype(np.float32)
    spare_bits = _YCGCO_SPARE_BITS.get(frame.colorspace)
    rgb_bits = bits - (spare_bits or 0)
    step = 2.0 ** (rgb_bits - 8)
    is_full = frame.color_range == ColorRange.JPEG
    black, luma_span, chroma_span = (
        (0, 2**rgb_bits - 1, 2**rgb_bits - 1) if is_full else (16 * step, 219 * step, 224 * step)
    )
    if spare_bits is not None:  # YCgCo is made from RGB codes, and its reversible kinds do not halve the differences
        chroma_span = luma_span * (2 if spare_bits else 1)
    scales, zeros = 1 / np.array([luma_span, chroma_span, chroma_span]), [black, 2 ** (bits - 1), 2 ** (bits - 1)]
    return cv2.transform(codes, np.column_stack([np.diag(scales), -scales * zeros]))


def _from_constant_luminance(values: np.ndarray, weights: list[float], curve: Curve) -> np.ndarray:
    luma = values[..., 0].clip(0, 1)

    def channel(difference: np.ndarray, weight: float) -> np.ndarray:
        lowest, highest = curve.to_signal(np.array([1 - weight, weight])).tolist()
        return (luma + 2 * np.where(difference <= 0, difference * lowest, difference * (1 - highest))).clip(0, 1)

    red, blue = channel(values[..., 2], weights[0]), channel(values[..., 1], weights[2])
    green = (curve.to_light(luma) - weights[0] * curve.to_light(red) - weights[2] * curve.to_light(blue)) / weights[1]
    return cv2.merge([red, curve.to_signal(green.clip(0, 1)), blue])
