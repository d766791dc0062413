"""What `calibrate` finds besides the calibration. It is kept out of that file, whose hash results depend on."""

from dataclasses import dataclass

from calibration.model import HeldOutReport
from pipeline.records.verdicts import MIN_UNITS, Difference, Finding, finding

VERDICT_RATE = 0.01  # of false accepts, at which two embedders' true accepts are compared


@dataclass(frozen=True)
class TradeOff:
    """One embedder's two kinds of error on the held-out pairs."""

    name: str
    held_out: HeldOutReport
    false_accepts: list[float]
    false_rejects: list[float]  # at each of those
    false_rejects_low: list[float]
    false_rejects_high: list[float]
    equal_error_rate: float


@dataclass(frozen=True)
class CalibrationReport:
    new: TradeOff
    default: TradeOff | None  # on the same pairs
    difference: Difference | None  # in true accepts at VERDICT_RATE: the new one's less the default's
    notes: list[str]

    @property
    def verdict(self) -> Finding | None:
        if self.difference is None:
            return None
        return finding(self.difference.interval if self.new.held_out.people >= MIN_UNITS else None)
