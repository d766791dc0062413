"""Transfer curves and primaries: how R'G'B' from 0 to 1 stands for light. From ITU-T H.273 and ITU-R BT.2100."""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np
from av.video.reformatter import ColorPrimaries, ColorTrc

Function = Callable[[np.ndarray], np.ndarray]
DISPLAY_GAMMA = 2.4  # BT.1886
_M1, _M2, _C1, _C2, _C3 = 2610 / 16384, 2523 / 32, 3424 / 4096, 2413 / 128, 2392 / 128
_HLG_A, _HLG_B, _HLG_C = 0.17883277, 0.28466892, 0.55991073


class Curve(NamedTuple):
    to_light: Function
    to_signal: Function


def _pq_light(signal: np.ndarray) -> np.ndarray:
    root = signal ** (1 / _M2)
    return (np.maximum(root - _C1, 0) / (_C2 - _C3 * root)) ** (1 / _M1)


def _pq_signal(light: np.ndarray) -> np.ndarray:
    root = light**_M1
    return ((_C1 + _C2 * root) / (1 + _C3 * root)) ** _M2


def _hlg_light(signal: np.ndarray) -> np.ndarray:
    return np.where(signal <= 0.5, signal**2 / 3, (np.exp((signal - _HLG_C) / _HLG_A) + _HLG_B) / 12)


def _hlg_signal(light: np.ndarray) -> np.ndarray:
    upper = _HLG_A * np.log(np.maximum(12 * light, 1) - _HLG_B) + _HLG_C
    return np.where(light <= 1 / 12, np.sqrt(3 * light), upper)


_CAMERA = Curve(
    lambda signal: np.where(signal < 0.081, signal / 4.5, ((signal + 0.099) / 1.099) ** (1 / 0.45)),
    lambda light: np.where(light < 0.018, 4.5 * light, 1.099 * light**0.45 - 0.099),
)
# The curves that a matrix may be built on.
CURVES: dict[int, Curve] = {
    ColorTrc.SMPTE2084: Curve(_pq_light, _pq_signal),
    ColorTrc.ARIB_STD_B67: Curve(_hlg_light, _hlg_signal),
    **dict.fromkeys(
        (ColorTrc.UNSPECIFIED, ColorTrc.BT709, ColorTrc.SMPTE170M, ColorTrc.BT2020_10, ColorTrc.BT2020_12), _CAMERA
    ),
}
# Transfers that look wrong on an ordinary display. Every other one is shown as it is.
UNUSUAL_TRANSFERS: dict[int, Function] = {
    ColorTrc.LINEAR: lambda signal: signal,
    ColorTrc.LOG: lambda signal: np.where(signal > 0, 10 ** (2 * (signal - 1)), 0),
    ColorTrc.LOG_SQRT: lambda signal: np.where(signal > 0, 10 ** (2.5 * (signal - 1)), 0),
    ColorTrc.SMPTE428: lambda signal: signal**2.6 * (52.37 / 48),
}

_D65, _C = (0.3127, 0.3290), (0.310, 0.316)
_SMPTE_C, _P3 = ((0.630, 0.340), (0.310, 0.595), (0.155, 0.070)), ((0.680, 0.320), (0.265, 0.690), (0.150, 0.060))
# The x and y of red, green, blue and white.
CHROMATICITIES: dict[int, tuple[tuple[float, float], ...]] = {
    ColorPrimaries.BT709: ((0.640, 0.330), (0.300, 0.600), (0.150, 0.060), _D65),
    ColorPrimaries.BT470M: ((0.670, 0.330), (0.210, 0.710), (0.140, 0.080), _C),
    ColorPrimaries.BT470BG: ((0.640, 0.330), (0.290, 0.600), (0.150, 0.060), _D65),
    ColorPrimaries.SMPTE170M: (*_SMPTE_C, _D65),
    ColorPrimaries.SMPTE240M: (*_SMPTE_C, _D65),
    ColorPrimaries.FILM: ((0.681, 0.319), (0.243, 0.692), (0.145, 0.049), _C),
    ColorPrimaries.BT2020: ((0.708, 0.292), (0.170, 0.797), (0.131, 0.046), _D65),
    ColorPrimaries.SMPTE428: ((1, 0), (0, 1), (0, 0), (1 / 3, 1 / 3)),
    ColorPrimaries.SMPTE431: (*_P3, (0.314, 0.351)),
    ColorPrimaries.SMPTE432: (*_P3, _D65),
    ColorPrimaries.EBU3213: ((0.630, 0.340), (0.295, 0.605), (0.155, 0.077), _D65),
}
# Those of standard-definition television are so near to BT.709's that they are not worth converting.
WIDE_PRIMARIES = (
    ColorPrimaries.BT470M,
    ColorPrimaries.FILM,
    ColorPrimaries.BT2020,
    ColorPrimaries.SMPTE428,
    ColorPrimaries.SMPTE431,
    ColorPrimaries.SMPTE432,
)
_BRADFORD = np.array([[0.8951, 0.2664, -0.1614], [-0.7502, 1.7135, 0.0367], [0.0389, -0.0685, 1.0296]])


@cache
def rgb_to_xyz(primaries: int) -> np.ndarray:
    xyz = np.array([(x, y, 1 - x - y) for x, y in CHROMATICITIES[primaries]]).T
    return xyz[:, :3] * np.linalg.solve(xyz[:, :3], xyz[:, 3] / xyz[1, 3])


@cache
def to_bt709(primaries: int) -> np.ndarray:
    """White stays white, by Bradford's adaptation."""
    source, target = (_BRADFORD @ rgb_to_xyz(each) for each in (primaries, ColorPrimaries.BT709))
    return np.linalg.solve(target / target.sum(axis=1, keepdims=True), source / source.sum(axis=1, keepdims=True))
