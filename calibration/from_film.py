"""A rough profile from one film's own trails, for someone with no photo collection.

Faces in one trail are one person and faces that share a frame are not, so no labels are needed. But a
film shows no second photo session, so how alike two sessions are is assumed, not measured: a fixed
share of the likeness within a shot. The curves are those of two normal distributions.
"""

import numpy as np

from calibration.curves import Curve, compare_rows
from calibration.errors import CalibrationError
from calibration.fit import fit_signature
from calibration.pairs import Faces, same_person_rows
from calibration.profile import EmbedderIdentity, Profile

_BETWEEN_SESSIONS = 0.7
_MIN_TRAILS, _MIN_RIVALS = 10, 10
_QUALITY_RANGE = (0.02, 0.7)


def fit_from_film(faces: Faces, rivals: np.ndarray, embedder: EmbedderIdentity) -> Profile:
    """`faces.person` is the trail. `rivals` is (n, 2): rows of `faces` whose trails share a frame."""
    rng = np.random.default_rng(0)
    a, b = same_person_rows(faces, rng)
    if len(np.unique(faces.person[a])) < _MIN_TRAILS or len(rivals) < _MIN_RIVALS:
        raise CalibrationError(
            "too few faces, or too few that share a frame, to calibrate from the film itself. "
            "Use a longer film, or `scene-actors calibrate` with photos."
        )
    in_shot = fit_signature(faces, rng)
    signatures = in_shot.signatures(faces.embeddings, faces.traits)
    same, expected = compare_rows(signatures[a], signatures[b])
    different, _ = compare_rows(signatures[rivals[:, 0]], signatures[rivals[:, 1]])
    same_variance, different_variance = float(np.mean((same - expected) ** 2)), float(np.mean(different**2))
    quality = (np.array(in_shot.quality) * np.sqrt(_BETWEEN_SESSIONS)).tolist()
    return Profile(
        embedder=embedder,
        kind="film",
        people=len(np.unique(faces.person)),
        faces=len(faces),
        signature=in_shot.model_copy(update={"quality": quality}),
        same_person=_normal_curve(1, 0, (same_variance + different_variance) / 2),
        same_view=_normal_curve(1 / _BETWEEN_SESSIONS, 1, same_variance),
        held_out=None,
    )


def _normal_curve(alike: float, unlike: float, variance: float) -> Curve:
    """For cosines centred on `alike` and on `unlike` times the pair's quality."""
    variance = max(variance, 0.05**2)
    slope, offset = (alike - unlike) / variance, (unlike**2 - alike**2) / (2 * variance)
    return Curve(slope=(0, slope), offset=(0, 0, offset), quality_range=_QUALITY_RANGE)
