"""The trade-off between false accepts and false rejects (a DET curve), and how far it could be chance.

Pairs that share a person are not independent, so it is people who are resampled. A pair of two people then counts
as often as the product of their draws.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

_RESAMPLES = 400


@dataclass(frozen=True)
class ScoredPairs:
    log_ratio: np.ndarray
    people: np.ndarray  # (n, 2): whose the two sides are

    @property
    def is_same(self) -> np.ndarray:
        return np.asarray(self.people[:, 0] == self.people[:, 1])


def false_rejects(pairs: ScoredPairs, false_accepts: np.ndarray) -> np.ndarray:
    """(1 + resamples, rates): as measured, and then in each resampling, which is the same for the same people."""
    order = np.argsort(-pairs.log_ratio, kind="stable")
    is_same = pairs.is_same[order]
    people, numbers = np.unique(pairs.people[order], return_inverse=True)
    left, right = numbers.reshape(-1, 2).T
    owners, strangers = left[is_same], (left[~is_same], right[~is_same])
    same_above = np.cumsum(is_same)[~is_same]  # for each different pair, from the highest score down
    curves = []
    for draws in _draws(len(people)):
        accepted = np.concatenate([[0], np.cumsum(draws[owners])])
        admitted = np.cumsum(draws[strangers[0]] * draws[strangers[1]])
        first_refused = np.searchsorted(admitted, false_accepts * admitted[-1], side="right").clip(0, len(admitted) - 1)
        curves.append(1 - accepted[same_above[first_refused]] / accepted[-1])
    return np.array(curves)


def _draws(people: int) -> Iterator[np.ndarray]:
    """Continuous weights (the Bayesian bootstrap), so that no resampling is left with one person and no strangers."""
    yield np.ones(people)
    yield from np.random.default_rng(0).exponential(size=(_RESAMPLES, people))


def equal_error_rate(pairs: ScoredPairs) -> float:
    is_same = pairs.is_same[np.argsort(-pairs.log_ratio, kind="stable")]
    rejects, accepts = 1 - np.cumsum(is_same) / is_same.sum(), np.cumsum(~is_same) / (~is_same).sum()
    return float(np.maximum(rejects, accepts).min())
