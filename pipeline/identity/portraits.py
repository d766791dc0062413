"""The cast's photos as evidence.

Several photos combine as the mean of their ratios, since the maximum would favour whoever has most. Their pooled
face joins them as one more. A photo may be decades off or a still from the film itself, which the calibration's
photos are not, so every ratio is given for several likenesses.
"""

from collections.abc import Sequence

import numpy as np

from calibration.curves import compare_all
from calibration.model import Calibration
from calibration.signatures import from_pool, lengths, to_pool
from pipeline.records.cast import Actor
from pipeline.records.scan import face_arrays


class Portraits:
    def __init__(self, cast: Sequence[Actor], calibration: Calibration, likenesses: Sequence[float]) -> None:
        self._curve, self._likenesses = calibration.same_person, np.array(likenesses, np.float32)[:, None, None]
        self.has_photo = np.array([bool(actor.faces) for actor in cast], bool)
        self._signatures: dict[int, np.ndarray] = {}  # the pooled face comes last
        for index in np.flatnonzero(self.has_photo).tolist():
            each = calibration.signature.signatures(*face_arrays(cast[index].faces))
            self._signatures[index] = np.vstack([each, from_pool(to_pool(each).sum(axis=0))]) if len(each) > 1 else each

    def cosines(self, signatures: np.ndarray) -> np.ndarray:
        """(n, actors with a photo), against each one's pooled face."""
        return compare_all(signatures, np.array([each[-1] for each in self._signatures.values()]))[0]

    def by_likeness(self, signatures: np.ndarray, stranger_cosines: np.ndarray) -> np.ndarray:
        """(likenesses, n, actors with a photo) log ratios, against a stranger who would reach the given cosines."""
        each = zip(self._signatures.values(), stranger_cosines.T[:, :, None], strict=True)
        return np.stack([self._by_likeness(signatures, photos, level) for photos, level in each], axis=-1)

    def log_ratios(self, signatures: np.ndarray) -> np.ndarray:
        """(n, actors), by the calibration alone. An actor with no photo gets 0: no evidence either way."""
        ratios = np.zeros((len(signatures), len(self.has_photo)), np.float32)
        for actor in self._signatures:
            ratios[:, actor] = self.log_ratios_for(actor, signatures)
        return ratios

    def log_ratios_for(self, actor: int, signatures: np.ndarray) -> np.ndarray:
        if actor not in self._signatures:
            return np.zeros(len(signatures))
        return _log_mean_exp(self._by_likeness(signatures, self._signatures[actor], 0.0), axis=0)

    def _by_likeness(self, signatures: np.ndarray, photos: np.ndarray, level: np.ndarray | float) -> np.ndarray:
        cosine, quality = compare_all(signatures, photos)
        level = level * np.minimum(1, lengths(photos) / lengths(photos[-1]))  # one photo shows less of anything
        return _log_mean_exp(self._curve.log_ratio_at((cosine - level) / (1 - level), self._likenesses * quality), 2)


def _log_mean_exp(values: np.ndarray, axis: int) -> np.ndarray:
    return np.asarray(np.logaddexp.reduce(values, axis=axis) - np.log(values.shape[axis]), np.float32)
