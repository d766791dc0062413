"""Set an embedder beside the default, on the same pairs of the same held-out people.

Both are fitted afresh on the other people. The default's shipped curves may have seen the held-out ones.
"""

import numpy as np
from scipy.special import stdtrit

from calibration.fit import measure_held_out
from calibration.pairs import Faces
from calibration.trade_off import equal_error_rate, false_rejects
from pipeline.records.calibration_report import VERDICT_RATE, CalibrationReport, TradeOff
from pipeline.records.verdicts import Difference

_FALSE_ACCEPTS = np.unique([*np.geomspace(0.001, 0.5, 55).round(5), VERDICT_RATE])


def report_on(new: tuple[str, Faces], default: tuple[str, Faces] | None, notes: list[str]) -> CalibrationReport:
    """Each is a name and its faces, which show the same pictures row for row."""
    own, own_rejects, photos = _trade_off(*new)
    if default is None:
        return CalibrationReport(own, None, None, notes)
    other, other_rejects, _ = _trade_off(*default)
    gains = (other_rejects - own_rejects)[:, np.searchsorted(_FALSE_ACCEPTS, VERDICT_RATE)]
    # As for labelled shots, one more photo each way keeps the interval open where no difference was seen.
    margin = _margin(gains, own.held_out.people, 2 / photos**2)
    interval = float(max(-1, gains[0] - margin)), float(min(1, gains[0] + margin))
    return CalibrationReport(own, other, Difference(float(gains[0]), interval), notes)


def _trade_off(name: str, faces: Faces) -> tuple[TradeOff, np.ndarray, int]:
    """Also its resampled curves, and the number of held-out photos."""
    report, pairs = measure_held_out(faces)
    rejects = false_rejects(pairs, _FALSE_ACCEPTS)
    low, high = np.quantile(rejects[1:], [0.025, 0.975], axis=0)
    curve = TradeOff(
        name, report, _FALSE_ACCEPTS.tolist(), rejects[0].tolist(), low.tolist(), high.tolist(), equal_error_rate(pairs)
    )
    photos = len(np.unique(faces.source[np.isin(faces.person, pairs.people)]))
    return curve, rejects, photos


def _margin(resampled: np.ndarray, people: int, least_variance: float) -> float:
    variance = resampled[1:].var() * (people + 1) / (people - 1)  # which such weights understate by this much
    return float(stdtrit(people - 1, 0.975) * np.sqrt(variance + least_variance))
