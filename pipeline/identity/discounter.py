"""Weigh an observation by what it adds to its track's effective sample size.

Log-odds may be added only for independent observations, and neighbouring frames are nearly the same
one. Zero weight for a repeat would freeze belief after one frame, and a constant floor would let a long
shot win by length; the step in n_eff does neither. Views and counts live with the track, so one
discounter serves a whole film.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

SameView = Callable[[np.ndarray, np.ndarray], np.ndarray]  # (d,) against (n, d) to n calibrated probabilities


def effective_sample_size(n: int, rho: float) -> float:
    return n / (1 + (n - 1) * rho)


@dataclass(frozen=True)
class Verdict:
    weight: float
    is_new_view: bool  # the caller should store the embedding
    nearest_view: int | None


@dataclass(frozen=True)
class EvidenceDiscounter:
    p_same_view: SameView
    max_views: int = 8
    admit_below: float = 0.6
    rho_max: float = 0.5

    def weigh(self, embedding: np.ndarray, views: Sequence[np.ndarray], n_seen: int) -> Verdict:
        if not len(views):
            return Verdict(1.0, True, None)
        probabilities = self.p_same_view(embedding, np.array(views))
        nearest = int(probabilities.argmax())
        p_same = float(probabilities[nearest])
        rho, n = min(max(p_same, 0.0), self.rho_max), max(1, n_seen)
        weight = max(0.0, effective_sample_size(n + 1, rho) - effective_sample_size(n, rho))
        return Verdict(weight, p_same < self.admit_below and len(views) < self.max_views, nearest)
