"""The track registry: it owns the discounter, and holds what each track has shown so far.

A track's faces are pooled before they are compared, since noise cancels in a sum. The discounter decides both
halves of the evidence, and no caller can pass a weight:

    direction = the sum of the stored views, each with the weight that it had when it was stored
    log-odds  = evidence_scale * n_eff * (log ratio of that direction)

A repeat only steadies the view that it repeats. So a held pose adds a bounded amount to n_eff, and cannot pull
the direction towards itself however long it is held.
"""

from collections.abc import Hashable, Sequence
from copy import copy
from dataclasses import dataclass, field, replace

import numpy as np
from scipy.special import expit

from calibration.model import Calibration
from calibration.signatures import from_pool, to_pool
from pipeline.identity.checks import check_faces
from pipeline.identity.discounter import EvidenceDiscounter
from pipeline.identity.portraits import Portraits
from pipeline.records.cast import Actor
from pipeline.records.colours import outfits
from pipeline.records.parameters import Parameters
from pipeline.records.scan import BodyTracklet, Face, face_arrays


@dataclass
class View:
    signature: np.ndarray  # of the face that was stored
    observation: int  # which of the track's faces that was
    weight: float  # the discounter's, for that face
    mean_pool: np.ndarray  # of that face and its repeats
    weight_with_repeats: float

    def repeat(self, signature: np.ndarray, weight: float) -> None:
        if weight:
            self.weight_with_repeats += weight
            self.mean_pool = self.mean_pool + weight / self.weight_with_repeats * (to_pool(signature) - self.mean_pool)


@dataclass
class TrackState:
    views: list[View] = field(default_factory=list)
    weights: list[float] = field(default_factory=list)
    history: list[np.ndarray] = field(default_factory=list)  # the track's signature after each observation

    @property
    def n_eff(self) -> float:
        return sum(self.weights)


class TrackRegistry:
    def __init__(
        self, calibration: Calibration, cast: Sequence[Actor] = (), parameters: Parameters | None = None
    ) -> None:
        chosen = parameters or Parameters()

        def p_same_view(signature: np.ndarray, views: np.ndarray) -> np.ndarray:
            return np.maximum(expit(calibration.same_view.paired(signature, views)), chosen.min_p_same_view)

        self._discounter = EvidenceDiscounter(p_same_view, chosen.max_views, chosen.admit_below, chosen.rho_max)
        self._calibration, self._scale, self._likenesses = calibration, chosen.evidence_scale, chosen.photo_likenesses
        self.portraits = Portraits(cast, calibration, self._likenesses)
        self.tracks: dict[Hashable, TrackState] = {}

    def observe(self, track: Hashable, face: Face) -> None:
        """Add one face. The first carries the most weight, so give a track its best face first."""
        check_faces(f"track {track}", [face], self._calibration)
        self.observe_signature(track, self._calibration.signature.signatures(*face_arrays([face]))[0])

    def observe_signature(self, track: Hashable, signature: np.ndarray) -> None:
        state = self.tracks.setdefault(track, TrackState())
        verdict = self._discounter.weigh(signature, [view.signature for view in state.views], len(state.weights))
        if verdict.is_new_view or verdict.nearest_view is None:
            state.views.append(View(signature, len(state.weights), verdict.weight, to_pool(signature), verdict.weight))
        else:
            state.views[verdict.nearest_view].repeat(signature, verdict.weight)
        state.weights.append(verdict.weight)
        state.history.append(from_pool(np.sum([view.weight * view.mean_pool for view in state.views], axis=0)))

    def outfit(self, tracklets: Sequence[BodyTracklet]) -> tuple[np.ndarray, float]:
        """A body's pooled colours, and their n_eff. Two tracklets' overlap stands for the probability of a repeat."""
        best_first = sorted(tracklets, key=lambda tracklet: -tracklet.confidences.max())
        colours = np.array([tracklet.colours for tracklet in best_first])
        discounter, views = replace(self._discounter, p_same_view=np.inner), list(outfits(colours))
        weights = [
            discounter.weigh(view, views[: min(n, discounter.max_views)], n).weight for n, view in enumerate(views)
        ]
        return outfits(np.tensordot(weights, colours, 1)[None])[0], sum(weights)

    def selection(self, tracks: Sequence[Hashable], cast: Sequence[Actor]) -> "TrackRegistry":
        """Some tracks as they stand, numbered from 0, against another cast. Nothing is weighed again."""
        selection = copy(self)
        selection.portraits = Portraits(cast, self._calibration, self._likenesses)
        selection.tracks = {number: self.tracks[track] for number, track in enumerate(tracks)}
        return selection

    def signatures(self) -> np.ndarray:
        """(tracks, d), in order of first observation, as are the next two."""
        return np.array([state.history[-1] for state in self.tracks.values()])

    def strengths(self) -> np.ndarray:
        """What each track's pooled log ratios are multiplied by."""
        return self._scale * np.array([state.n_eff for state in self.tracks.values()])

    def log_odds(self) -> np.ndarray:
        """(tracks, actors): the photos' evidence for each actor against nobody in the cast, before any prior."""
        if not self.tracks:
            return np.zeros((0, len(self.portraits.has_photo)))
        return np.asarray(self.strengths()[:, None] * self.portraits.log_ratios(self.signatures()))

    def growth(self, track: Hashable, actor: int) -> np.ndarray:
        """The log-odds for one actor after each of a track's observations."""
        state = self.tracks[track]
        return self._scale * np.cumsum(state.weights) * self.portraits.log_ratios_for(actor, np.array(state.history))
