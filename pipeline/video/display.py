"""R'G'B' of any transfer and primaries to the bytes that a BT.709 display must be given.

A table to light, a matrix and a table back, all in 16-bit integers, take a few milliseconds a picture. swscale's own
tone mapping takes seconds to set up in each scaler, and a power of floats takes several times as long as a table.
"""

from collections.abc import Sequence
from functools import cache

import cv2
import numpy as np
from av.video.reformatter import ColorTrc

from pipeline.video import tone
from pipeline.video.light import CURVES, DISPLAY_GAMMA, UNUSUAL_TRANSFERS, WIDE_PRIMARIES, rgb_to_xyz, to_bt709

TOP_CODE = 65535
_HLG_GAIN_UNIT = 16384  # the gain stays under 4
_STRIP_PIXELS = 100_000  # a whole picture's steps would each take fresh memory, which costs more than their work


def as_bt709(planes: Sequence[np.ndarray], transfer: int, primaries: int, top_code: int = TOP_CODE) -> np.ndarray:
    """(height, width, 3) BGR bytes, from 16-bit planes of B', G' and R' in which `top_code` is a signal of 1."""
    height_px, width_px = planes[0].shape
    picture, rows = np.empty((height_px, width_px, 3), np.uint8), max(1, _STRIP_PIXELS // width_px)
    for top in range(0, height_px, rows):
        strip = [plane[top : top + rows] for plane in planes]
        picture[top : top + rows] = _looked_up(_shown_light(strip, transfer, primaries, top_code), _to_bytes())
    return picture


def codes(values: np.ndarray) -> np.ndarray:
    """Values from 0 to 1 in 16 bits."""
    return np.rint(values.clip(0, 1) * TOP_CODE).astype(np.uint16)


def _shown_light(planes: Sequence[np.ndarray], transfer: int, primaries: int, top_code: int) -> np.ndarray:
    table, most_light = _to_light(transfer, top_code)
    channels = [_looked_up(plane, table) for plane in planes]
    light = cv2.merge(channels)
    if transfer == ColorTrc.ARIB_STD_B67:
        gain = _looked_up(_luminance(channels, primaries), _hlg_gains())
        cv2.multiply(light, cv2.merge([gain] * 3), light, 1 / _HLG_GAIN_UNIT)
    if primaries in WIDE_PRIMARIES or most_light > 1:
        matrix = to_bt709(primaries)[::-1, ::-1] if primaries in WIDE_PRIMARIES else np.eye(3)
        light = cv2.transform(light, matrix * most_light)  # saturating clips what the display cannot show
    return light


def _luminance(channels: Sequence[np.ndarray], primaries: int) -> np.ndarray:
    (blue, green, red), (of_red, of_green, of_blue) = channels, rgb_to_xyz(primaries)[1]
    return cv2.addWeighted(cv2.addWeighted(red, of_red, green, of_green, 0), 1, blue, of_blue, 0)


def _looked_up(image: np.ndarray, table: np.ndarray) -> np.ndarray:
    return cv2.LUT(image, table) if _opencv_looks_up_16_bits() else table.take(image, mode="clip")


@cache
def _opencv_looks_up_16_bits() -> bool:
    """Older versions take only bytes. NumPy gives the same in four times as long."""
    try:
        cv2.LUT(np.zeros((1, 1), np.uint16), np.zeros(TOP_CODE + 1, np.uint16))
    except cv2.error:
        return False
    return True


def _every_code(top_code: int = TOP_CODE) -> np.ndarray:
    return np.minimum(np.arange(TOP_CODE + 1) / top_code, 1)


@cache
def _to_light(transfer: int, top_code: int) -> tuple[np.ndarray, float]:
    """The table, and the light that its highest code stands for. HLG's light is the scene's, not yet the display's."""
    signal = _every_code(top_code)
    if transfer == ColorTrc.SMPTE2084:
        return codes(tone.from_pq(signal)), 1
    if transfer == ColorTrc.ARIB_STD_B67:
        return codes(CURVES[transfer].to_light(signal)), 1
    light = UNUSUAL_TRANSFERS[transfer](signal) if transfer in UNUSUAL_TRANSFERS else signal**DISPLAY_GAMMA
    return codes(light / light[-1]), float(light[-1])  # digital cinema's goes beyond white


@cache
def _hlg_gains() -> np.ndarray:
    return np.rint(tone.hlg_gain(_every_code()) * _HLG_GAIN_UNIT).astype(np.uint16)


@cache
def _to_bytes() -> np.ndarray:
    return np.rint(255 * _every_code() ** (1 / DISPLAY_GAMMA)).astype(np.uint8)
