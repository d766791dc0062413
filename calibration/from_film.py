"""A rough calibration from one film's own tracklets, for someone with no photo collection.

Faces in one tracklet are one person and faces that share a frame are not, so no labels are needed. But a
film shows no second photo session, so how alike two sessions are is assumed, not measured: each loses
again what is lost within a shot, which squares the cosine.
"""

import numpy as np

from calibration.curves import Curve, compare_rows
from calibration.errors import CalibrationError
from calibration.fit import fit_curve, fit_quality
from calibration.model import Calibration, EmbedderIdentity
from calibration.pairs import Faces, Pairs, same_person_rows
from calibration.signatures import FEATURE_COUNT, unit

_MIN_TRACKLETS, _MIN_CANNOT_LINKS = 10, 10
_QUALITY_RANGE = (0.02, 0.7)
_MIN_SPREAD = 0.1  # a film's few people do not show how alike two strangers can be
_FILM_EXCESS = 0.08  # strangers in one frame are this much more alike than a stranger and a photo


def fit_from_film(faces: Faces, cannot_links: np.ndarray, embedder: EmbedderIdentity) -> Calibration:
    """`faces.person` is the tracklet. `cannot_links` is (n, 2): rows of `faces` whose tracklets share a frame."""
    a, b = same_person_rows(faces, np.random.default_rng(0))
    if len(np.unique(faces.person[a])) < _MIN_TRACKLETS or len(cannot_links) < _MIN_CANNOT_LINKS:
        raise CalibrationError(
            "too few faces, or too few that share a frame, to calibrate from the film itself. "
            "Use a longer film, or `calibrate` with photos."
        )
    # The mean of a film is mostly its leads, so no more of it is removed than makes strangers unrelated.
    drift = np.zeros((FEATURE_COUNT, faces.embeddings.shape[1]))
    for share in np.linspace(0, 1, 21):
        drift[0] = share * faces.embeddings.mean(axis=0)
        directions = unit(faces.embeddings - drift[0])
        different = np.vecdot(directions[cannot_links[:, 0]], directions[cannot_links[:, 1]])
        if np.median(different) <= _FILM_EXCESS:
            break
    in_shot = np.vecdot(directions[a], directions[b])
    between_sessions = in_shot * np.abs(in_shot)
    signature = fit_quality(faces, drift, a, b, between_sessions)
    signatures = signature.signatures(faces.embeddings, faces.traits)
    quality = compare_rows(signatures[a], signatures[b])[1]
    views = Pairs(np.concatenate([in_shot, between_sessions]), np.tile(quality, 2), np.arange(2 * len(a)) < len(a))
    # Two normal distributions of one spread, centred on zero and on the pair's quality.
    precision = 1 / max(float(different.std()), _MIN_SPREAD) ** 2
    return Calibration(
        embedder=embedder,
        kind="film",
        people=len(np.unique(faces.person)),
        faces=len(faces),
        signature=signature,
        same_person=Curve(slope=(0, precision), offset=(0, 0, -precision / 2), quality_range=_QUALITY_RANGE),
        same_view=fit_curve(views),
        held_out=None,
    )
