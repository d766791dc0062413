"""Compare settings on the same labelled shots, and recommend one without flattering it.

The choice is by log loss, which sees overconfidence where F1 sees only decisions. Each setting is paired with the
current one, shot by shot, and the recommendation's own figures come from shots that took no part in choosing it.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import xlog1py, xlogy

from pipeline.measure.intervals import (
    Units,
    fraction,
    mean_interval,
    names_of,
    rate_difference,
    rate_intervals,
    ratio,
    ratio_difference,
    units_of,
)
from pipeline.measure.metrics import MAX_LOG_LOSS
from pipeline.records.scores import Point, ShotScore, Sweep, SweepRow, count
from pipeline.records.verdicts import Difference

_FOLDS = 5
_BASELINES = {0.0: "no discount", 1.0: "repeats weigh nothing"}
_DOUBT = float(np.log(2))  # the log loss of one claim that goes from sure to even
_NO_CHANGE = Difference(0.0, (0.0, 0.0))


@dataclass(frozen=True)
class Trial:
    point: Point
    shots: list[ShotScore]
    named_share: float


@dataclass(frozen=True)
class _Table:
    counts: np.ndarray  # (shots, trials, 3): hit, false, missed
    losses: np.ndarray  # (shots, trials, 2): summed log loss, claims
    units: Units

    def __getitem__(self, shots: np.ndarray) -> "_Table":
        return _Table(self.counts[shots], self.losses[shots], self.units[shots])

    @property
    def ways(self) -> list[np.ndarray]:
        return [self.units.shot, self.units.stretch]

    def f1_change(self, before: int, after: int) -> Difference:
        if before == after:
            return _NO_CHANGE
        return rate_difference(fraction(self.counts[:, [before, after]], "f1"), self.ways)

    def loss_change(self, before: int, after: int) -> Difference:
        if before == after:
            return _NO_CHANGE
        return ratio_difference(self.losses[:, [before, after]], self.ways, _DOUBT, MAX_LOG_LOSS)

    def is_better(self, before: int, after: int) -> bool:
        return self.loss_change(before, after).interval[1] < 0


@dataclass(frozen=True)
class _Choice:
    best: int  # by log loss
    recommended: int
    is_near: np.ndarray  # for each trial: the shots cannot tell it from the best


def summarise(trials: Sequence[Trial], settings: Point) -> Sweep:
    """One of the trials must have the values in `settings`, which are those in use."""
    current = next(i for i, trial in enumerate(trials) if trial.point.items() <= settings.items())
    counts, losses = (np.stack(each, axis=1) for each in zip(*(_tallies(t.shots) for t in trials), strict=True))
    table, sample = _Table(counts, losses, units_of(trials[current].shots)), names_of(trials[current].shots).sample
    tried = [i for i, trial in enumerate(trials) if trial.point["rho_max"] not in _BASELINES or i == current]
    # Naming nobody can have the lowest log loss, and is no use.
    useful = [i for i in tried if counts[:, i, 0].any()]
    allowed = useful or tried
    origin = trials[current].point
    distances = {i: sum(abs(v - origin[k]) / max(origin[k], 0.1) for k, v in trials[i].point.items()) for i in allowed}

    def choose(part: _Table) -> _Choice:
        best = allowed[int(ratio(part.losses.sum(axis=0))[allowed].argmin())]
        is_near = np.array([sample.is_too_small or not part.is_better(i, best) for i in range(len(trials))])
        # Without clear evidence, stay as close as possible to the settings in use.
        nearest = sorted((i for i in allowed if is_near[i]), key=distances.__getitem__)
        if not is_near[current] and current in allowed:
            gains = [i for i in nearest if part.is_better(current, i) and part.f1_change(current, i).interval[1] >= 0]
            nearest = gains or [current]
        return _Choice(best, nearest[0], is_near)

    choice = choose(table)
    stretches = np.unique(table.units.stretch, return_inverse=True)[1]
    folds = stretches * min(_FOLDS, stretches.max() + 1) // (stretches.max() + 1)
    held_out = _held_out(table, [choose(table[folds != fold]).recommended for fold in np.unique(folds)], folds)
    rows = [_row(trial, table, i, current, bool(choice.is_near[i])) for i, trial in enumerate(trials)]
    values = {key: {trials[i].point[key] for i in tried} for key in origin}
    best = trials[choice.best].point
    can_recommend = current in useful or (useful and not sample.is_too_small)
    return Sweep(
        rows,
        trials[choice.recommended].point if can_recommend else {},
        *held_out,
        is_flat=bool(choice.is_near[tried].mean() >= 0.5),
        at_edge=[k for k, each in values.items() if useful and len(each) > 1 and best[k] in (min(each), max(each))],
        current=origin,
        sample=sample,
    )


def _held_out(table: _Table, chosen: list[int], folds: np.ndarray) -> tuple[float | None, float | None]:
    """F1 and log loss, with each fold scored by the trial that was chosen without it."""
    if len(chosen) < 2:
        return None, None
    own = np.arange(len(folds)), np.array(chosen)[folds]
    return float(ratio(fraction(table.counts[own].sum(axis=0), "f1"))), float(ratio(table.losses[own].sum(axis=0)))


def _row(trial: Trial, table: _Table, index: int, current: int, is_near_best: bool) -> SweepRow:
    return SweepRow(
        trial.point,
        _BASELINES.get(trial.point["rho_max"], ""),
        count(trial.shots),
        rate_intervals(table.counts[:, index], table.ways)["f1"],
        float(ratio(table.losses[:, index].sum(axis=0))),
        mean_interval(table.losses[:, index], table.ways, _DOUBT, MAX_LOG_LOSS),
        trial.named_share,
        is_near_best,
        table.f1_change(current, index),
        table.loss_change(current, index),
    )


def _tallies(shots: Sequence[ShotScore]) -> tuple[np.ndarray, np.ndarray]:
    counts = [(len(shot.hit), len(shot.false), len(shot.missed)) for shot in shots]
    claims = [len(shot.stated) for shot in shots]
    is_true, stated = np.concatenate([shot.is_true for shot in shots]), np.concatenate([shot.stated for shot in shots])
    each = -xlogy(is_true, stated) - xlog1py(~is_true, -stated)  # every claim's log loss, in one pass
    losses = np.bincount(np.repeat(np.arange(len(shots)), claims), each, len(shots))
    return np.array(counts, float), np.column_stack([losses, claims])
