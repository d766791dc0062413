"""How well each track fits each of the film's recurring identities, with the track's own vote left out.

Three things speak: the face against the identity's gallery, how often the identity is about (more so in
the shots nearby), and the clothes, which count only nearby because costumes change.
"""

import numpy as np

from calibration.signatures import from_pool, lengths
from pipeline.identity.grouping import FilmFaces, summed

NEARBY_S = 40.0
_MAX_NEARBY = 100  # tracks on each side
_LOCAL_SHARE = 0.7
_CLOTHES_SLOPE, _MAX_CLOTHES_VOTE = 8.0, 2.0
_MIN_EVEN_OVERLAP = 0.6
_MAX_CONTEXT = -0.7  # even odds against someone new: an extra in a dark suit must not be named without a likeness


def membership_log_odds(
    faces: FilmFaces, identities: np.ndarray, recurring: np.ndarray, film_weight: float, clothes_weight: float
) -> np.ndarray:
    """(tracks, len(recurring)) log-odds against being someone new. `identities` gives each track's own."""
    pools, sizes = summed(faces.pools, identities)[recurring], np.bincount(identities)[recurring]
    column_of = np.full(identities.max() + 1, -1)
    column_of[recurring] = np.arange(len(recurring))
    own = column_of[identities]
    members = np.flatnonzero(own >= 0)

    ratios = faces.likeness.between(faces.signatures, from_pool(pools))
    others = from_pool(pools[own[members]] - faces.pools[members])
    ratios[members, own[members]] = faces.likeness.paired(faces.signatures[members], others)
    log_odds = ratios * (film_weight * faces.strengths[:, None]).astype(np.float32)

    even_overlap = _even_overlap(faces)
    has_clothes = lengths(faces.clothes) > 0
    for track, (first, past) in enumerate(_windows(faces.times_s)):
        near = np.array([i for i in range(first, past) if i != track and own[i] >= 0], int)
        everywhere = (sizes - (np.arange(len(sizes)) == own[track])) / len(identities)
        nearby = np.bincount(own[near], minlength=len(sizes)) / (past - first)
        with np.errstate(divide="ignore"):  # an identity made of this track alone is impossible
            context = np.log(_LOCAL_SHARE * nearby + (1 - _LOCAL_SHARE) * everywhere)
        dressed = near[has_clothes[near]]
        if has_clothes[track] and len(dressed):
            votes = _CLOTHES_SLOPE * (faces.clothes[dressed] @ faces.clothes[track] - even_overlap)
            seen, rows = np.unique(own[dressed], return_inverse=True)
            mean_ratio = np.bincount(rows, np.exp(votes)) / np.bincount(rows)
            context[seen] += clothes_weight * np.log(mean_ratio).clip(-_MAX_CLOTHES_VOTE, _MAX_CLOTHES_VOTE)
        log_odds[track] += np.minimum(context, _MAX_CONTEXT)
    return np.asarray(log_odds)


def _windows(times_s: np.ndarray) -> list[tuple[int, int]]:
    """For tracks in order of time, the range of those nearby."""
    rows = np.arange(len(times_s))
    firsts = np.maximum(np.searchsorted(times_s, times_s - NEARBY_S), rows - _MAX_NEARBY)
    pasts = np.minimum(np.searchsorted(times_s, times_s + NEARBY_S), rows + _MAX_NEARBY)
    return list(zip(firsts.tolist(), pasts.tolist(), strict=True))


def _even_overlap(faces: FilmFaces) -> float:
    """The overlap at which clothes say nothing. In a film of uniforms, or in monochrome, it is near 1."""
    overlaps = np.concatenate([faces.clothes[others] @ faces.clothes[row] for row, others in enumerate(faces.rivals)])
    overlaps = overlaps[overlaps > 0]
    return max(_MIN_EVEN_OVERLAP, float(np.quantile(np.append(overlaps, 0.9), 0.85)))
