"""Choose which of a tracklet's faces to embed.

The discounter gives a repeated view almost no weight, so embedding one is almost all waste. Only the best
face of each short window is considered, and a large face is skipped when the head has not turned. Small
faces are kept even so, because their noise differs from frame to frame and cancels when pooled.
"""

import numpy as np

from pipeline.faces.align import signed_turn
from pipeline.faces.detect import Detection
from pipeline.records.scan import REPLACED_GIST
from pipeline.scanning.follow import Sightings

MIN_CONFIDENCE = 0.25
_SAME_SIDE_GIST = 0.85
_NEAR_SAMPLES = 2  # for a moving camera, under which no two gists are alike
_TURN_PENALTY = 0.3
_LARGE_FACE_PX = 80
_NEW_POSE = 0.4  # of the way from facing the camera to a profile


def worth_embedding(tracklet: Sightings, times_s: np.ndarray, gists: np.ndarray, interval_s: float) -> Sightings:
    """Best first. Where the picture is replaced, each side gets a face, since a transition may have been missed."""
    kept = _new_views(tracklet, times_s, interval_s)
    own = gists[[index for index, _ in tracklet]]
    likeness = own @ own.T
    if not kept or len(tracklet) <= _NEAR_SAMPLES or likeness.min() >= REPLACED_GIST:
        return kept
    # The two least alike. A face halfway through a dissolve is like both, and vouches for neither.
    for extreme in np.unravel_index(likeness.argmin(), likeness.shape):
        is_near = (likeness[extreme] >= _SAME_SIDE_GIST) | (np.abs(np.arange(len(own)) - extreme) <= _NEAR_SAMPLES)
        side = [tracklet[row] for row in np.flatnonzero(is_near)]
        if not any(each in kept for each in side) and (best := max(side, key=_promise))[1].confidence >= MIN_CONFIDENCE:
            kept.append(best)
    return kept


def _new_views(tracklet: Sightings, times_s: np.ndarray, interval_s: float) -> Sightings:
    """Best first. A long tracklet keeps two from far apart, so that a change of face shows."""
    span_s = times_s[tracklet[-1][0]] - times_s[tracklet[0][0]]
    count = min(len(tracklet), max(2, round(span_s / interval_s))) if interval_s else len(tracklet)
    best = [
        max((tracklet[i] for i in window), key=_promise) for window in np.array_split(np.arange(len(tracklet)), count)
    ]
    ranked = sorted((each for each in best if each[1].confidence >= MIN_CONFIDENCE), key=_promise, reverse=True)
    if span_s < interval_s and ranked and ranked[0][1].size_px[1] >= _LARGE_FACE_PX:
        return ranked[:1]
    if len(ranked) <= 2 or not interval_s:
        return ranked
    farthest = max(ranked, key=lambda sighting: abs(sighting[0] - ranked[0][0]))
    kept = [ranked[0], farthest]
    for sighting in (each for each in ranked[1:] if each is not farthest):
        turns = [abs(signed_turn(sighting[1].landmarks) - signed_turn(other.landmarks)) for _, other in kept]
        if sighting[1].size_px[1] < _LARGE_FACE_PX or min(turns) > _NEW_POSE:
            kept.append(sighting)
    return kept


def _promise(sighting: tuple[int, Detection]) -> float:
    return sighting[1].confidence - _TURN_PENALTY * abs(signed_turn(sighting[1].landmarks))
