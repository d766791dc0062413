"""What `evaluate` and `sweep` return. Counts are added over shots and films, and divided last."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from calibration import diagnostics
from pipeline.records.annotations import Label
from pipeline.records.settings import ResolveSettings

Point = dict[str, float]  # setting -> value
Interval = tuple[float, float]


@dataclass(frozen=True)
class Counts:
    hit: int = 0
    false: int = 0
    missed: int = 0

    @property
    def precision(self) -> float:
        return self.hit / max(1, self.hit + self.false)

    @property
    def recall(self) -> float:
        return self.hit / max(1, self.hit + self.missed)

    @property
    def f1(self) -> float:
        return 2 * self.hit / max(1, 2 * self.hit + self.false + self.missed)

    def as_dict(self) -> dict[str, float]:
        return {name: getattr(self, name) for name in ("precision", "recall", "f1", "hit", "false", "missed")}


@dataclass(frozen=True)
class ShotScore:
    film: str
    label: Label
    hit: frozenset[str]
    false: frozenset[str]
    missed: frozenset[str]
    stated: np.ndarray  # for each cast member who is not optional here: the probability given to their being in it
    is_true: np.ndarray


def count(shots: Iterable[ShotScore], actor: str | None = None) -> Counts:
    """For everyone, or for one actor."""
    sizes = [[len(s if actor is None else s & {actor}) for s in (shot.hit, shot.false, shot.missed)] for shot in shots]
    return Counts(*map(sum, zip(*sizes, strict=True)))


@dataclass(frozen=True)
class Evaluation:
    shots: list[ShotScore]
    warnings: list[str]

    @property
    def total(self) -> Counts:
        return count(self.shots)

    @property
    def by_actor(self) -> dict[str, Counts]:
        names = {name for shot in self.shots for name in shot.hit | shot.false | shot.missed}
        return {name: count(self.shots, name) for name in sorted(names)}

    @property
    def log_loss(self) -> float | None:
        stated, is_true = self._claims()
        return diagnostics.log_loss(stated, is_true) if len(stated) else None

    @property
    def reliability(self) -> list[diagnostics.Bin]:
        return diagnostics.reliability(*self._claims())

    def as_dict(self) -> dict[str, object]:
        """What `evaluate --json` prints."""
        faults = [
            {
                "result": s.film,
                "start": s.label.start_s,
                "end": s.label.end_s,
                "false": sorted(s.false),
                "missed": sorted(s.missed),
            }
            for s in self.shots
            if s.false or s.missed
        ]
        return {
            "format_version": 1,
            **self.total.as_dict(),
            "log_loss": self.log_loss,
            "reliability": [dict(zip(("stated", "true", "cases"), row, strict=True)) for row in self.reliability],
            "actors": {name: counts.as_dict() for name, counts in self.by_actor.items()},
            "faults": faults,
            "warnings": self.warnings,
        }

    def _claims(self) -> tuple[np.ndarray, np.ndarray]:
        return np.concatenate([shot.stated for shot in self.shots]), np.concatenate(
            [shot.is_true for shot in self.shots]
        )


@dataclass(frozen=True)
class SweepRow:
    point: Point
    baseline: str  # empty unless rho_max is 0 or 1
    counts: Counts
    f1_interval: Interval
    log_loss: float
    log_loss_interval: Interval
    named_share: float
    is_near_best: bool  # the shots cannot tell it from the best


@dataclass(frozen=True)
class Sweep:
    rows: list[SweepRow]
    recommended: Point
    held_out_f1: float | None  # None with a single labelled shot
    held_out_log_loss: float | None
    is_flat: bool
    at_edge: list[str]  # settings whose best value is the lowest or highest tried

    @property
    def settings(self) -> list[str]:
        """Those that were varied, in the order of the manual."""
        return [name for name in ResolveSettings.model_fields if name in self.recommended]
