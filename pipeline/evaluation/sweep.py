"""Compare settings on the same labelled shots, and recommend one without flattering it.

The choice is by log loss, which sees overconfidence where F1 sees only decisions. Shots are resampled
for intervals, and the recommendation's own figures come from shots that took no part in choosing it.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import xlog1py, xlogy

from pipeline.records.scores import Interval, Point, ShotScore, Sweep, SweepRow, count

_RESAMPLES, _FOLDS = 1000, 5
_BASELINES = {0.0: "no discount", 1.0: "repeats weigh nothing"}


@dataclass(frozen=True)
class Trial:
    point: Point
    shots: list[ShotScore]
    named_share: float


def summarise(trials: Sequence[Trial], current: Point) -> Sweep:
    # (trials, shots, 5): hit, false, missed, summed log loss, claims
    table = np.array([_tallies(trial.shots) for trial in trials])
    shot_count = table.shape[1]
    draws = np.random.default_rng(0).multinomial(shot_count, np.full(shot_count, 1 / shot_count), _RESAMPLES)
    allowed = [i for i, trial in enumerate(trials) if trial.point["rho_max"] not in _BASELINES]

    def choose(shots: np.ndarray) -> tuple[int, int, np.ndarray]:
        """The best trial, the one to recommend, and which are too near the best to call."""
        losses = _log_loss(table[:, shots].sum(axis=1))
        best = allowed[int(losses[allowed].argmin())]
        resampled = _log_loss(draws[:, shots] @ table[:, shots])
        is_near = np.quantile(resampled - resampled[best], 0.025, axis=1) <= 1e-9
        # Without clear evidence, stay as close as possible to the settings in use.
        distances = {
            i: sum(abs(v - current[k]) / max(current[k], 0.1) for k, v in trials[i].point.items()) for i in allowed
        }
        return best, min((i for i in allowed if is_near[i]), key=distances.__getitem__), is_near

    best, recommended, is_near = choose(np.ones(shot_count, bool))
    folds = np.arange(shot_count) * min(_FOLDS, shot_count) // shot_count  # runs of shots, as neighbours are alike
    held_out = np.vstack([table[choose(folds != fold)[1], folds == fold] for fold in np.unique(folds)]).sum(axis=0)
    resampled = draws @ table
    rows = [
        SweepRow(
            trial.point,
            _BASELINES.get(trial.point["rho_max"], ""),
            count(trial.shots),
            _interval(_f1(resampled[i])),
            float(_log_loss(table[i].sum(axis=0))),
            _interval(_log_loss(resampled[i])),
            trial.named_share,
            bool(is_near[i]),
        )
        for i, trial in enumerate(trials)
    ]
    tried = {key: {trials[i].point[key] for i in allowed} for key in trials[best].point}
    return Sweep(
        rows,
        trials[recommended].point,
        float(_f1(held_out)) if shot_count > 1 else None,
        float(_log_loss(held_out)) if shot_count > 1 else None,
        is_flat=bool(is_near[allowed].mean() >= 0.5),
        at_edge=[
            k for k, values in tried.items() if len(values) > 1 and trials[best].point[k] in (min(values), max(values))
        ],
    )


def _tallies(shots: Sequence[ShotScore]) -> np.ndarray:
    counts = [(len(shot.hit), len(shot.false), len(shot.missed)) for shot in shots]
    claims = [len(shot.stated) for shot in shots]
    is_true, stated = np.concatenate([shot.is_true for shot in shots]), np.concatenate([shot.stated for shot in shots])
    each = -xlogy(is_true, stated) - xlog1py(~is_true, -stated)  # every claim's log loss, in one pass
    losses = np.bincount(np.repeat(np.arange(len(shots)), claims), each, len(shots))
    return np.column_stack([counts, losses, claims])


def _f1(tallies: np.ndarray) -> np.ndarray:
    return np.asarray(2 * tallies[..., 0] / np.maximum(1, 2 * tallies[..., 0] + tallies[..., 1] + tallies[..., 2]))


def _log_loss(tallies: np.ndarray) -> np.ndarray:
    return np.asarray(tallies[..., 3] / np.maximum(1, tallies[..., 4]))


def _interval(values: np.ndarray) -> Interval:
    low, high = np.quantile(values, [0.025, 0.975])
    return float(low), float(high)
