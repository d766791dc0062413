"""Score tracks against labelled shots, one actor in one shot at a time, and boundaries against labelled ranges."""

from bisect import bisect
from collections.abc import Collection, Sequence

import numpy as np

from pipeline.records.annotations import Boundary, Label
from pipeline.records.results import BodyTrack, Result, Shot, Track
from pipeline.records.scores import BoundaryScore, InFrameScore, ShotScore

MIN_OVERLAP_S = 0.1
_FLOOR = 0.001  # results leave out candidates below this, so no stated probability is taken as more extreme
MAX_LOG_LOSS = float(-np.log(_FLOOR))
SCENE_SLACK_S = 0.5


def score_shots(
    film: str, tracks: Sequence[Track], labels: Sequence[Label], cast: Collection[str], shots: Sequence[Shot] = ()
) -> list[ShotScore]:
    """`shots` say which rows share a shot or a scene, which intervals must allow for."""
    cuts_s = [shot.start for shot in shots[1:]]
    during, scores = _NamesDuring(tracks), []
    for label in labels:
        inside = [tracks[index] for index in during.indices(label)]
        found = frozenset(track.actor for track in inside if track.actor)
        either_way = label.optional | (label.hidden or set())
        stated = {name: 0.0 for name in cast if name in label.actors or name not in either_way}
        for candidate in (candidate for track in inside for candidate in track.candidates):
            if candidate.name in stated:
                stated[candidate.name] = max(stated[candidate.name], candidate.probability)
        shot = shots[bisect(cuts_s, (label.start_s + label.end_s) / 2)] if shots else None
        scores.append(
            ShotScore(
                film,
                label,
                hit=found & label.actors,
                false=found - label.actors - either_way,
                missed=label.actors - found,
                stated=np.array(list(stated.values())).clip(_FLOOR, 1 - _FLOOR),
                is_true=np.array([name in label.actors for name in stated], bool),
                shot=shot.id if shot else None,
                scene=shot.scene if shot else None,
            )
        )
    return scores


def score_in_frame(result: Result, labels: Sequence[Label]) -> list[InFrameScore]:
    """For the rows that say who is hidden."""
    faces, bodies = _NamesDuring(result.tracks), _NamesDuring(result.body_tracks)
    return [
        InFrameScore(label, named=faces(label) | bodies(label), added=bodies(label) - faces(label))
        for label in labels
        if label.hidden is not None
    ]


class _NamesDuring:
    def __init__(self, tracks: Sequence[Track | BodyTrack]) -> None:
        self._tracks = tracks
        self._starts, self._ends = np.array([(track.start, track.end) for track in tracks]).reshape(-1, 2).T

    def indices(self, label: Label) -> list[int]:
        overlaps_s = np.minimum(self._ends, label.end_s) - np.maximum(self._starts, label.start_s)
        return list(np.flatnonzero(overlaps_s >= MIN_OVERLAP_S).tolist())

    def __call__(self, label: Label) -> frozenset[str]:
        return frozenset(name for index in self.indices(label) if (name := self._tracks[index].actor))


def score_boundaries(film: str, found_s: Sequence[float], labels: Sequence[Boundary], slack_s: float) -> BoundaryScore:
    """Each label takes one boundary within its range. One that is not required counts neither way."""
    left, hit, missed = sorted(found_s), list[Boundary](), list[Boundary]()
    # Serving the range that ends first, with the first boundary in it, leaves the most for the others.
    for label in sorted(labels, key=lambda label: (not label.is_required, label.latest_s)):
        match = next((at_s for at_s in left if label.earliest_s - slack_s <= at_s <= label.latest_s + slack_s), None)
        if match is not None:
            left.remove(match)
        if label.is_required:
            (missed if match is None else hit).append(label)
    return BoundaryScore(film, hit, left, missed)
