"""Score tracks against labelled shots, one actor in one shot at a time, and boundaries against labelled ranges."""

from bisect import bisect
from collections.abc import Collection, Sequence

import numpy as np

from pipeline.records.annotations import Boundary, Label
from pipeline.records.results import Shot, Track
from pipeline.records.scores import BoundaryScore, ShotScore

MIN_OVERLAP_S = 0.1
_FLOOR = 0.001  # results leave out candidates below this, so no stated probability is taken as more extreme
MAX_LOG_LOSS = float(-np.log(_FLOOR))
SCENE_SLACK_S = 0.5


def score_shots(
    film: str, tracks: Sequence[Track], labels: Sequence[Label], cast: Collection[str], shots: Sequence[Shot] = ()
) -> list[ShotScore]:
    """`shots` say which rows share a shot or a scene, which intervals must allow for."""
    cuts_s = [shot.start for shot in shots[1:]]
    starts, ends = np.array([(track.start, track.end) for track in tracks]).reshape(-1, 2).T
    scores = []
    for label in labels:
        overlaps_s = np.minimum(ends, label.end_s) - np.maximum(starts, label.start_s)
        inside = [tracks[index] for index in np.flatnonzero(overlaps_s >= MIN_OVERLAP_S).tolist()]
        found = frozenset(track.actor for track in inside if track.actor)
        stated = {name: 0.0 for name in cast if name in label.actors or name not in label.optional}
        for candidate in (candidate for track in inside for candidate in track.candidates):
            if candidate.name in stated:
                stated[candidate.name] = max(stated[candidate.name], candidate.probability)
        shot = shots[bisect(cuts_s, (label.start_s + label.end_s) / 2)] if shots else None
        scores.append(
            ShotScore(
                film,
                label,
                hit=found & label.actors,
                false=found - label.actors - label.optional,
                missed=label.actors - found,
                stated=np.array(list(stated.values())).clip(_FLOOR, 1 - _FLOOR),
                is_true=np.array([name in label.actors for name in stated], bool),
                shot=shot.id if shot else None,
                scene=shot.scene if shot else None,
            )
        )
    return scores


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
