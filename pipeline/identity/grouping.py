"""Group tracks by the film's own views, before any photo is consulted.

A stranger who recurs thereby becomes a group of their own, which then competes with the actors for
every track. Clear faces go first and found the groups; two tracks that share a frame never share one.
"""

from dataclasses import dataclass

import numpy as np

from calibration.signatures import from_pool, lengths, to_pool
from pipeline.identity.likeness import FilmLikeness

_JOIN_LOG_ODDS = 4.0  # about fifty to one: a doubtful track is better left alone than put in a gallery
_MAX_OPEN_GROUPS = 1024  # beyond this the oldest one-track groups take no more, which keeps the work linear


@dataclass(frozen=True)
class FilmFaces:
    """One row for each track."""

    likeness: FilmLikeness
    signatures: np.ndarray  # (n, d), centred
    strengths: np.ndarray  # (n,), from the registry
    rivals: list[list[int]]  # the tracks that share a frame with each
    times_s: np.ndarray  # (n,)
    clothes: np.ndarray  # (n, bins); zero where unseen

    @property
    def pools(self) -> np.ndarray:
        """What each track lends to a gallery: its distinct views, with the discounter's total weight."""
        return np.asarray(to_pool(self.signatures) * self.strengths[:, None], np.float32)


def summed(values: np.ndarray, groups: np.ndarray) -> np.ndarray:
    totals = np.zeros((groups.max() + 1, *values.shape[1:]), values.dtype)
    np.add.at(totals, groups, values)
    return totals


def group_tracks(faces: FilmFaces, pinned: dict[int, int]) -> np.ndarray:
    """Each track's group, numbered from 0. Tracks pinned to one label form a group that takes no others."""
    groups = _Groups(faces)
    for track in np.argsort(-lengths(faces.signatures), kind="stable").tolist():
        if track not in pinned:
            groups.add(track, groups.best_for(track))
    groups.merge()
    founders: dict[int, int] = {}
    for track, label in pinned.items():
        groups.of_track[track] = founders.setdefault(label, track)
    return np.unique(groups.of_track, return_inverse=True)[1]


class _Groups:
    """Groups are known by their founding track."""

    def __init__(self, faces: FilmFaces) -> None:
        self._faces, self._lent = faces, faces.pools
        self._pools = np.zeros_like(self._lent)
        self._signatures = np.zeros_like(faces.signatures)
        self._members: dict[int, list[int]] = {}
        self._open: list[int] = []
        self.of_track = np.full(len(self._lent), -1)

    def add(self, track: int, group: int) -> None:
        if group not in self._members:
            self._members[group] = []
            if len(self._open) >= _MAX_OPEN_GROUPS:
                self._open.remove(min(self._open, key=lambda other: len(self._members[other])))
            self._open.append(group)
        self._members[group].append(track)
        self.of_track[track] = group
        self._pools[group] += self._lent[track]
        self._signatures[group] = from_pool(self._pools[group])

    def best_for(self, track: int) -> int:
        """The group that clearly fits, or the track's own number to found a new one."""
        scores = self._scores(self._faces.signatures[track], [track]) * self._faces.strengths[track]
        if not len(scores) or scores.max() < _JOIN_LOG_ODDS:
            return track
        return self._open[int(scores.argmax())]

    def merge(self) -> None:
        """Join groups that turn out alike once each has more views. Smaller ones move into larger."""
        strength = float(np.median(self._faces.strengths))
        for group in sorted(self._open, key=lambda other: len(self._members[other])):
            members = self._members[group]
            scores = self._scores(self._signatures[group], members) * strength
            if scores.max() >= _JOIN_LOG_ODDS:
                target = self._open[int(scores.argmax())]
                self._open.remove(group)
                for track in self._members.pop(group):
                    self.add(track, target)

    def _scores(self, signature: np.ndarray, tracks: list[int]) -> np.ndarray:
        candidates = np.array(self._open, int)
        scores = self._faces.likeness.between(signature[None], self._signatures[candidates])[0]
        barred = np.zeros(len(self.of_track) + 1, bool)  # the extra place takes the -1 of ungrouped tracks
        barred[self.of_track[[other for track in tracks for other in (track, *self._faces.rivals[track])]]] = True
        return np.where(barred[candidates], -np.inf, scores)
