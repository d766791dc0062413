"""The track registry: it owns the discounter, and holds what each track has shown so far.

A track's faces are pooled before they are compared, since noise cancels in a sum. How much that
comparison counts is the discounter's total alone: log-odds are n_eff times the pooled log ratio.
No caller can pass a weight.
"""

from dataclasses import dataclass, field

import numpy as np

from calibration.curves import Curve, probability
from calibration.signatures import from_pool, to_pool
from pipeline.identity.discounter import EvidenceDiscounter
from pipeline.identity.portraits import Portraits
from pipeline.settings import ResolveSettings


@dataclass
class TrackState:
    views: list[np.ndarray] = field(default_factory=list)
    view_rows: list[int] = field(default_factory=list)  # which observations became the views
    view_pools: list[np.ndarray] = field(default_factory=list)  # each view, with the faces that repeated it
    weights: list[float] = field(default_factory=list)
    history: list[np.ndarray] = field(default_factory=list)  # the track's signature after each observation

    @property
    def n_eff(self) -> float:
        return sum(self.weights)


class TrackRegistry:
    def __init__(self, same_view: Curve, portraits: Portraits, settings: ResolveSettings) -> None:
        def p_same_view(signature: np.ndarray, views: np.ndarray) -> np.ndarray:
            return np.maximum(probability(same_view.paired(signature, views)), settings.min_p_same_view)

        self._discounter = EvidenceDiscounter(p_same_view, settings.max_views, settings.admit_below, settings.rho_max)
        self._portraits = portraits
        self._scale = settings.evidence_scale
        self.tracks: dict[int, TrackState] = {}

    def observe(self, track: int, signature: np.ndarray) -> None:
        """Add one face. The first carries the most weight, so give a track its best face first."""
        state = self.tracks.setdefault(track, TrackState())
        verdict = self._discounter.weigh(signature, state.views, len(state.weights))
        if verdict.is_new_view or verdict.nearest_view is None:
            state.view_rows.append(len(state.weights))
            state.views.append(signature)
            state.view_pools.append(to_pool(signature))
        else:
            state.view_pools[verdict.nearest_view] += to_pool(signature)
        state.weights.append(verdict.weight)
        state.history.append(from_pool(np.sum(state.view_pools, axis=0)))

    def signatures(self) -> np.ndarray:
        """(tracks, d), in order of first observation, as are the next two."""
        return np.array([state.history[-1] for state in self.tracks.values()])

    def strengths(self) -> np.ndarray:
        """What each track's pooled log ratios are multiplied by."""
        return self._scale * np.array([state.n_eff for state in self.tracks.values()])

    def log_odds(self) -> np.ndarray:
        """(tracks, actors): the photos' evidence for each actor against nobody in the cast, before any prior."""
        return np.asarray(self.strengths()[:, None] * self._portraits.log_ratios(self.signatures()))

    def growth(self, track: int, actor: int) -> np.ndarray:
        """The log-odds for one actor after each of a track's observations."""
        state = self.tracks[track]
        return self._scale * np.cumsum(state.weights) * self._portraits.log_ratios_for(actor, np.array(state.history))
