"""A tracklet with its calibrated signatures. Tracklets are cut and joined until each is a whole track."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from calibration.signatures import from_pool, lengths, to_pool
from pipeline.records.scan import HISTOGRAM_BINS, Observation

_MIN_PICTURE_S, _MIN_STILL_SHARE = 1.5, 0.65  # people do hold quite still for a second


@dataclass(frozen=True, eq=False)
class SignedTracklet:
    times_s: np.ndarray
    boxes: np.ndarray
    confidences: np.ndarray
    observations: tuple[Observation, ...]
    signatures: np.ndarray  # (observations, d)
    is_still: np.ndarray  # for each time

    @cached_property
    def appearance(self) -> np.ndarray:
        return from_pool(to_pool(self.signatures).sum(axis=0))

    @cached_property
    def clothes(self) -> np.ndarray:
        return mean_clothes([observation.clothes for observation in self.observations])

    @cached_property
    def best_first(self) -> list[int]:
        return best_first(self.signatures)

    def during(self, start_s: float, end_s: float) -> "SignedTracklet":
        seen = (start_s <= self.times_s) & (self.times_s < end_s)
        rows = [i for i, observation in enumerate(self.observations) if start_s <= observation.time_s < end_s]
        observations = tuple(self.observations[i] for i in rows)
        sightings = self.times_s[seen], self.boxes[seen], self.confidences[seen]
        return SignedTracklet(*sightings, observations, self.signatures[rows], self.is_still[seen])


@dataclass(frozen=True, eq=False)
class FaceTrack:
    id: int
    shot: int  # index into the shots
    start_s: float
    end_s: float
    tracklet: SignedTracklet
    sure_s: tuple[float, float]  # its span, less any part inside a dissolve, where another face shows in its place

    @property
    def quality(self) -> float:
        """Of its best face."""
        return round(float(lengths(self.tracklet.signatures).max()), 3)

    @property
    def is_picture(self) -> bool:
        """As on a poster. It need not be still throughout, since a brief tracklet is never marked as still."""
        return self.end_s - self.start_s >= _MIN_PICTURE_S and bool(self.tracklet.is_still.mean() >= _MIN_STILL_SHARE)


def mean_clothes(histograms: Sequence[np.ndarray | None]) -> np.ndarray:
    """The mean colour histogram below the face; zero where that never shows."""
    seen = [histogram**2 for histogram in histograms if histogram is not None]
    return np.sqrt(np.mean(seen, axis=0)) if seen else np.zeros(HISTOGRAM_BINS, np.float32)


def best_first(signatures: np.ndarray) -> list[int]:
    """Rows by a quality that never looks at the cast."""
    return list(np.argsort(-lengths(signatures), kind="stable"))


def joined(tracklets: Sequence[SignedTracklet]) -> SignedTracklet:
    if len(tracklets) == 1:
        return tracklets[0]
    times_s, rows = np.unique(np.concatenate([tracklet.times_s for tracklet in tracklets]), return_index=True)
    return SignedTracklet(
        times_s,
        np.concatenate([tracklet.boxes for tracklet in tracklets])[rows],
        np.concatenate([tracklet.confidences for tracklet in tracklets])[rows],
        tuple(observation for tracklet in tracklets for observation in tracklet.observations),
        np.concatenate([tracklet.signatures for tracklet in tracklets]),
        np.concatenate([tracklet.is_still for tracklet in tracklets])[rows],
    )
