"""Name the mistake in faces and clothes that come from someone else's program."""

from collections.abc import Sequence

import numpy as np

from calibration.model import Calibration
from calibration.signatures import TRAIT_COUNT, lengths
from pipeline.base.errors import SceneActorsError
from pipeline.records.scan import HISTOGRAM_BINS, Face

_UNIT_TOLERANCE = 0.01
_MAX_DEVIATIONS, _LEAST_DEVIATION = 5, 0.02


def check_faces(owner: str, faces: Sequence[Face], calibration: Calibration) -> None:
    if isinstance(faces, Face) or not all(isinstance(face, Face) for face in faces):
        raise SceneActorsError(f"{owner}: needs Face objects, as FaceEmbedder.face makes. Several go in a list.")
    size = len(calibration.signature.drift[0])
    for face in faces:
        if face.embedder not in (None, calibration.embedder.sha256, calibration.embedder.name):
            raise SceneActorsError(f"{owner}: {_another_embedder(calibration)}")
        if not _is_unit(face.embedding, size):
            raise SceneActorsError(
                f"{owner}: an embedding must be {size} numbers of unit length, from {calibration.embedder.name}."
            )
        if np.shape(face.traits) != (TRAIT_COUNT,) or not np.isfinite(face.traits).all():
            raise SceneActorsError(f"{owner}: a face's traits must be {TRAIT_COUNT} finite numbers.")


def check_norms(faces: Sequence[Face], calibration: Calibration) -> None:
    """Faces that do not say whose they are may still give it away, since each embedder has its own usual length."""
    if norms := [face.traits[-1] for face in faces if face.embedder is None]:
        mean, deviation = calibration.signature.trait_means[-1], calibration.signature.trait_deviations[-1]
        if abs(np.log(max(float(np.median(norms)), 1e-9)) - mean) > _MAX_DEVIATIONS * max(deviation, _LEAST_DEVIATION):
            raise SceneActorsError(f"tracks: to judge by the `norm` of their traits, {_another_embedder(calibration)}")


def _another_embedder(calibration: Calibration) -> str:
    return (
        f"the faces are from another embedder than {calibration.embedder.name}, for which this calibration was fitted, "
        "so every probability would be wrong. Give their own embedder's calibration."
    )


def check_clothes(owner: str, clothes: Sequence[np.ndarray | None]) -> None:
    if not all(each is None or _is_unit(each, HISTOGRAM_BINS) for each in clothes):
        raise SceneActorsError(f"{owner}: clothes must be a list of what FaceEmbedder.clothes returns, or left out.")


def _is_unit(vector: np.ndarray, size: int) -> bool:
    return np.shape(vector) == (size,) and bool(abs(lengths(vector) - 1) < _UNIT_TOLERANCE)
