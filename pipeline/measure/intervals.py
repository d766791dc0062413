"""95% intervals for shares, and for paired differences between them, from labels that are not independent.

The variance is the jackknife's, leaving out one group at a time, with Student's t on the effective number of groups.
Of several ways to group, the one that gives the widest interval is believed. A bootstrap's percentiles would be too
narrow with the few groups that a film has, and would have no width at all where no error was seen. So also:

- A share gets the exact binomial interval at its effective sample size (Korn and Graubard's method).
- A difference is given the variance of one more disagreement each way (as in Bonett and Price's interval), and
  reaches further on the side to which the groups are skewed, as a score interval does.

One track decides a whole shot, one light and camera a whole scene, and one photo every shot of a person. So an
interval leaves out a shot, a scene or a person at a time, never one name.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import betaincinv, ndtri, stdtrit

from pipeline.records.scores import RATES, Counts, Intervals, ShotScore
from pipeline.records.verdicts import MIN_UNITS, Difference, Interval, Sample
from pipeline.text.names import name_key

_TAIL = 0.025
_Z = float(ndtri(1 - _TAIL))
# What is counted above and below the line, as weights on hit, false and missed.
_FRACTIONS = {
    "precision": ((1, 0, 0), (1, 1, 0)),
    "recall": ((1, 0, 0), (1, 0, 1)),
    "f1": ((1, 0, 0), (1, 0.5, 0.5)),
}


@dataclass(frozen=True)
class Units:
    """Each array has an entry for each row of labels, or for each name in one."""

    shot: np.ndarray
    stretch: np.ndarray
    scene: np.ndarray

    def __getitem__(self, entries: np.ndarray) -> "Units":
        return Units(self.shot[entries], self.stretch[entries], self.scene[entries])


@dataclass(frozen=True)
class Names:
    """An entry for each name that a run hit, gave falsely or missed in a row."""

    tallies: np.ndarray  # (n, runs, 3): hit, false, missed
    name: np.ndarray
    person: np.ndarray  # one number for all spellings
    units: Units

    def __getitem__(self, entries: np.ndarray) -> "Names":
        return Names(self.tallies[entries], self.name[entries], self.person[entries], self.units[entries])

    @property
    def sample(self) -> Sample:
        groupings = self.units.shot, self.units.stretch, self.units.scene, self.person
        return Sample(*(len(np.unique(groups)) for groups in groupings))


def units_of(*runs: Sequence[ShotScore]) -> Units:
    """For runs scored on the same rows. Two rows are in different shots or scenes only if every run says so."""
    rows = list(zip(*runs, strict=True))
    order = sorted(range(len(rows)), key=lambda index: _place(rows[index][0]))
    new_shot, new_scene = np.ones((2, len(rows)), bool)
    for position in range(1, len(rows)):
        steps = list(zip(rows[order[position - 1]], rows[order[position]], strict=True))
        if all(before.film == row.film for before, row in steps):
            new_shot[position] = all(row.shot is None or row.shot != before.shot for before, row in steps)
            new_scene[position] = all(row.scene != before.scene for before, row in steps)
    shot, scene = np.cumsum(new_shot) - 1, np.cumsum(new_scene) - 1
    has_names = np.array([any(run.hit or run.false or run.missed for run in rows[index]) for index in order], bool)
    in_given_order = np.argsort(np.array(order, int))
    return Units(shot, _stretches(shot, scene, has_names), scene)[in_given_order]


def _place(row: ShotScore) -> tuple[str, float]:
    return row.film, row.label.start_s + row.label.end_s


def _stretches(shot: np.ndarray, scene: np.ndarray, has_names: np.ndarray) -> np.ndarray:
    """The scenes. A film may have only one, so long ones are cut, as little as leaves enough units for a verdict.

    Shots with no names add nothing to a scene's length.
    """
    longest = max(1, len(np.unique(shot[has_names])) // MIN_UNITS)
    stretch, first = np.zeros(len(shot), int), 0
    for rows in np.split(np.arange(len(shot)), np.flatnonzero(np.diff(scene)) + 1):
        counted = np.unique(shot[rows][has_names[rows]])
        parts = max(1, -(-len(counted) // longest))
        place = np.searchsorted(counted, shot[rows]) * parts // max(1, len(counted))
        stretch[rows] = first + np.minimum(place, parts - 1)
        first += parts
    return stretch


def names_of(*runs: Sequence[ShotScore]) -> Names:
    entries = [
        (row, name, run, outcome)
        for run, shots in enumerate(runs)
        for row, shot in enumerate(shots)
        for outcome, names in enumerate((shot.hit, shot.false, shot.missed))
        for name in sorted(names)
    ]
    row, run, outcome = np.array([(row, run, outcome) for row, _, run, outcome in entries], int).reshape(-1, 3).T
    tallies = np.zeros((len(entries), len(runs), 3))
    tallies[np.arange(len(entries)), run, outcome] = 1
    names = [name for _, name, _, _ in entries]
    numbers: dict[str, int] = {}
    person = {name: numbers.setdefault(name_key(name), len(numbers)) for name in dict.fromkeys(names)}
    return Names(tallies, np.array(names, object), np.array([person[n] for n in names], int), units_of(*runs)[row])


class _Spread(NamedTuple):
    variance: float
    slope: float  # how the variance would grow with the true value: the third moment over the second
    t: float  # how many standard errors an interval reaches; without end, for one group

    def margin(self, side: int, least_variance: float) -> float:
        """The m for which m ** 2 = t ** 2 * (the variance if the truth were m away on that side)."""
        if np.isinf(self.t):
            return np.inf
        lean = self.t**2 * max(0, side * self.slope) / 2
        return float(lean + np.sqrt(lean**2 + self.t**2 * (self.variance + least_variance)))


def fraction(tallies: np.ndarray, rate: str) -> np.ndarray:
    """(..., 3) hit, false and missed to (..., 2): the rate's numerator and denominator."""
    return np.asarray(tallies @ np.array(_FRACTIONS[rate], float).T)


def ratio(fractions: np.ndarray) -> np.ndarray:
    return np.asarray(fractions[..., 0] / np.maximum(fractions[..., 1], 1e-9))


def groupings(names: Names, *, elsewhere: bool = False) -> list[np.ndarray]:
    here = [names.units.shot, names.units.stretch]
    return [*here, names.units.scene, names.person] if elsewhere else here


def rate_intervals(tallies: np.ndarray, ways: Sequence[np.ndarray]) -> Intervals:
    """For (n, 3) tallies. The first of the ways to group them must be the finest."""

    def share(above_and_below: np.ndarray) -> Interval:
        total = above_and_below.sum(axis=0)
        value, most = float(ratio(total)), len(np.unique(ways[0][above_and_below[:, 1] > 0]))
        sizes = []
        for groups in ways:
            variance, _, t = _jackknife(above_and_below, groups, ratio)
            size = min(most, value * (1 - value) / variance) if variance > 1e-12 and 0 < value < 1 else most
            sizes.append(size * (_Z / t) ** 2)
        return _binomial(value, min(sizes))

    # F1 is no share of anything, but it rises with the hits' share of all names: F1 = 2 J / (1 + J).
    low, high = share(np.column_stack([tallies[:, 0], tallies.sum(axis=1)]))
    shares = {rate: share(fraction(tallies, rate)) for rate in ("precision", "recall")}
    return shares | {"f1": (2 * low / (1 + low), 2 * high / (1 + high))}


def independent_intervals(counts: Counts) -> Intervals:
    tallies = np.repeat(np.eye(3), [counts.hit, counts.false, counts.missed], axis=0)
    return rate_intervals(tallies, [np.arange(len(tallies))])


def rate_differences(names: Names) -> dict[str, Difference]:
    """The second run's rates less the first's."""
    differences = {}
    for rate in RATES:
        fractions = fraction(names.tallies, rate)
        here = rate_difference(fractions, groupings(names))
        elsewhere = rate_difference(fractions, groupings(names, elsewhere=True))
        differences[rate] = Difference(
            here.value, here.interval, elsewhere.interval if names.sample.reaches_elsewhere else None
        )
    return differences


def rate_difference(fractions: np.ndarray, ways: Sequence[np.ndarray]) -> Difference:
    return ratio_difference(fractions, ways, step=1, bound=1.0)


def ratio_difference(fractions: np.ndarray, ways: Sequence[np.ndarray], step: float, bound: float) -> Difference:
    """For (n, 2 runs, 2) fractions. One disagreement moves a numerator by `step`, and no difference passes `bound`."""

    def difference(totals: np.ndarray) -> np.ndarray:
        return np.asarray(ratio(totals[..., 1, :]) - ratio(totals[..., 0, :]))

    total = fractions.sum(axis=0)
    value, cases = float(difference(total)), total[:, 1].min()
    if not cases:
        return Difference(value, (-bound, bound))
    spreads = [_jackknife(fractions, groups, difference) for groups in ways]
    below, above = (max(each.margin(side, 2 * (step / cases) ** 2) for each in spreads) for side in (-1, 1))
    return Difference(value, (max(-bound, value - below), min(bound, value + above)))


def mean_interval(fractions: np.ndarray, ways: Sequence[np.ndarray], step: float, bound: float) -> Interval:
    """For the ratio of (n, 2) fractions, which lies between 0 and `bound`."""
    nothing = fractions * [0, 1]
    low, high = ratio_difference(np.stack([nothing, fractions], axis=1), ways, step, bound).interval
    return max(0.0, low), high


def _jackknife(fractions: np.ndarray, groups: np.ndarray, statistic: Callable[[np.ndarray], np.ndarray]) -> _Spread:
    sums = np.zeros((groups.max(initial=0) + 1, *fractions.shape[1:]))
    np.add.at(sums, groups, fractions)
    sizes = sums[..., 1].reshape(len(sums), -1).sum(axis=1)
    sums, sizes, total = sums[sizes > 0], sizes[sizes > 0], sums.sum(axis=0)
    if len(sums) < 2:
        return _Spread(0, 0, np.inf)
    pulls = (statistic(total) - statistic(total - sums)) * np.sqrt(1 - 1 / len(sums))
    variance = float(np.sum(pulls**2))
    effective_groups = sizes.sum() ** 2 / np.sum(sizes**2)
    t = float(stdtrit(max(1, effective_groups - 1), 1 - _TAIL))
    return _Spread(variance, float(np.sum(pulls**3)) / max(variance, 1e-18), t)


def _binomial(share: float, size: float) -> Interval:
    """Clopper and Pearson's interval, for a size that need not be whole."""
    yes, no = share * size, (1 - share) * size
    return (
        float(betaincinv(yes, no + 1, _TAIL)) if yes > 1e-9 else 0.0,
        float(betaincinv(yes + 1, no, 1 - _TAIL)) if no > 1e-9 else 1.0,
    )
