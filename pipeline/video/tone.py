"""HDR's light to an ordinary display's, by ITU-R BT.2100, BT.2390 and BT.2408. The display's white is 1.

Every film gets the same curve. Mastering metadata is often missing or wrong, and would change only the highlights.
"""

import numpy as np
from av.video.reformatter import ColorTrc

from pipeline.video.light import CURVES

_WHITE_NITS = 203  # BT.2408's reference white
_PEAK_NITS, _HLG_GAMMA = 1000, 1.2  # BT.2100's nominal HLG display, and the commonest mastering display
_PQ, _PQ_NITS = CURVES[ColorTrc.SMPTE2084], 10_000


def from_pq(signal: np.ndarray) -> np.ndarray:
    """BT.2390's EETF: light is kept up to 88 nits, and from there to the peak it is eased into what is left."""
    white, peak = _PQ.to_signal(np.array([_WHITE_NITS, _PEAK_NITS]) / _PQ_NITS)
    knee = 1.5 * white - 0.5 * peak
    along = ((signal - knee) / (peak - knee)).clip(0, 1)
    eased = white - (white - knee) * (1 - along) ** 3  # what its Hermite spline comes to with this knee
    return _PQ.to_light(np.minimum(signal, eased)) * (_PQ_NITS / _WHITE_NITS)


def hlg_gain(luminance: np.ndarray) -> np.ndarray:
    """What to multiply a scene's R, G and B by, given its luminance from 0 to 1: the OOTF, and then the EETF."""
    shown = from_pq(_PQ.to_signal(luminance**_HLG_GAMMA * (_PEAK_NITS / _PQ_NITS)))
    return np.divide(shown, luminance, out=np.zeros_like(shown), where=luminance > 0)
