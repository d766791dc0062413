"""Whom to expect before looking at the face: the `context` term.

A person's prior is their share of the tracks, mostly of those nearby, against a share for someone new that falls as
the film grows, as in a Chinese restaurant process. The colours below the face count too, but only nearby, since
costumes change.
"""

import numpy as np

from calibration.signatures import lengths
from pipeline.identity.faces import FilmFaces
from pipeline.records.parameters import Parameters

_MAX_NEARBY = 100  # tracks on each side, which keeps the work linear in a crowd


class Context:
    def __init__(self, faces: FilmFaces, cluster_of: np.ndarray, parameters: Parameters) -> None:
        self._faces, self._cluster_of, self._parameters = faces, cluster_of, parameters
        self._sizes = np.bincount(cluster_of)
        self._is_dressed = lengths(faces.clothes) > 0
        self._even_overlap = _even_overlap(faces, parameters)

    def log_odds(self, tracks: np.ndarray, clusters: np.ndarray) -> np.ndarray:
        """(tracks, clusters) against someone new, with each track's own place left out. `tracks` is a run."""
        p, starts_s, clothes = self._parameters, self._faces.spans_s[:, 0], self._faces.clothes
        around = np.arange(max(0, tracks[0] - _MAX_NEARBY), min(len(starts_s), tracks[-1] + 1 + _MAX_NEARBY))
        apart = np.abs(tracks[:, None] - around)
        is_near = (
            (apart > 0) & (apart <= _MAX_NEARBY) & (np.abs(starts_s[tracks, None] - starts_s[around]) < p.nearby_s)
        )
        belongs = (self._cluster_of[around, None] == clusters).astype(np.float32)

        nearby = is_near @ belongs / (is_near.sum(axis=1, keepdims=True) + 1)
        anywhere = (self._sizes[clusters] - (self._cluster_of[tracks, None] == clusters)) / len(starts_s)
        newcomer = p.newcomer_odds(len(starts_s))
        with np.errstate(divide="ignore"):  # a track cannot join a cluster that is only itself
            presence = np.log((p.nearby_share * nearby + (1 - p.nearby_share) * anywhere) / newcomer)

        can_compare = is_near & self._is_dressed[tracks, None] & self._is_dressed[around]
        ratios = np.exp(p.clothes_slope * (clothes[tracks] @ clothes[around].T - self._even_overlap))
        compared = can_compare @ belongs
        mean_ratio = np.divide((can_compare * ratios) @ belongs, compared, np.ones_like(compared), where=compared > 0)
        dress = np.log(mean_ratio).clip(-p.max_clothes_log_ratio, p.max_clothes_log_ratio)
        return np.asarray(presence + p.clothes_weight * dress)


def _even_overlap(faces: FilmFaces, parameters: Parameters) -> float:
    """The overlap at which clothes say nothing. In a film of uniforms, or in monochrome, it is near 1."""
    least, assumed = parameters.even_clothes_overlap
    links = faces.cannot_link
    others = np.split(links.indices, links.indptr[1:-1])
    overlaps = np.concatenate([faces.clothes[each] @ faces.clothes[track] for track, each in enumerate(others)])
    with_assumed = np.concatenate([overlaps[overlaps > 0], [assumed]])
    return max(least, float(np.quantile(with_assumed, parameters.even_clothes_quantile)))
