"""The cast's photos as evidence.

Several photos combine as the mean of their ratios, since the maximum would favour whoever has most. Their pooled
face joins them as one more. A photo may be decades off or a still from the film itself, which the calibration's
photos are not, so every ratio is a mean over several likenesses.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from calibration.curves import compare_all
from calibration.model import Calibration
from calibration.signatures import from_pool, lengths, to_pool
from pipeline.records.cast import Actor
from pipeline.records.scan import face_arrays

_MAX_STRANGER_SHARE = 0.9  # of a perfect match, so that the owner is always expected to score more


@dataclass(frozen=True)
class Strangers:
    """What somebody else scores against a photo: a Student's t, in units of the calibration's deviation.

    With few strangers to go by, its tails are heavy, so that even a close match may be a look-alike's.
    Each field is (faces, actors with a photo).
    """

    level: np.ndarray
    spread: np.ndarray
    freedom: np.ndarray

    def __getitem__(self, cells: np.ndarray | slice | tuple) -> "Strangers":
        return Strangers(self.level[cells], self.spread[cells], self.freedom[cells])

    def log_density(self, excess: np.ndarray) -> np.ndarray:
        """Of a score this far above the level, against a standard normal's peak. A lower score is no rarer."""
        squared = (np.maximum(excess, 0) / self.spread) ** 2
        return np.asarray(-(self.freedom + 1) / 2 * np.log1p(squared / self.freedom) - np.log(self.spread))


class Portraits:
    def __init__(self, cast: Sequence[Actor], calibration: Calibration, likenesses: Sequence[float]) -> None:
        self._curve, self._likenesses = calibration.same_person, np.array(likenesses, np.float32)[:, None, None]
        self.has_photo = np.array([bool(actor.faces) for actor in cast], bool)
        self._signatures: dict[int, np.ndarray] = {}  # the pooled face comes last
        for index in np.flatnonzero(self.has_photo).tolist():
            each = calibration.signature.signatures(*face_arrays(cast[index].faces))
            self._signatures[index] = np.vstack([each, from_pool(to_pool(each).sum(axis=0))]) if len(each) > 1 else each

    def scores(self, signatures: np.ndarray) -> np.ndarray:
        """(n, actors with a photo): the cosine with each one's pooled face, in units of the calibration's deviation."""
        pooled = np.array([each[-1] for each in self._signatures.values()])
        return compare_all(signatures, pooled)[0] / self._curve.deviation

    def against(self, signatures: np.ndarray, strangers: Strangers) -> np.ndarray:
        """(n, actors with a photo) log ratios of the photo's owner against such a stranger."""
        columns, perfect = [], 1 / self._curve.deviation
        for column, photos in enumerate(self._signatures.values()):
            (cosine, quality), other = compare_all(signatures, photos), strangers[:, column, None]
            share = np.minimum(1, lengths(photos) / lengths(photos[-1]))  # one photo shows less of anything
            level = share * np.minimum(other.level, _MAX_STRANGER_SHARE * perfect)
            excess = perfect * cosine - level
            shortfall = np.maximum(0, (perfect - level) * self._likenesses * quality - excess)
            as_owner = _log_mean_exp(-(shortfall**2) / 2, axis=0)
            columns.append(_log_mean_exp(as_owner - other.log_density(excess), axis=1))
        return np.stack(columns, axis=-1)

    def log_ratios(self, signatures: np.ndarray) -> np.ndarray:
        """(n, actors), by the calibration alone. An actor with no photo gets 0: no evidence either way."""
        ratios = np.zeros((len(signatures), len(self.has_photo)), np.float32)
        for actor in self._signatures:
            ratios[:, actor] = self.log_ratios_for(actor, signatures)
        return ratios

    def log_ratios_for(self, actor: int, signatures: np.ndarray) -> np.ndarray:
        if actor not in self._signatures:
            return np.zeros(len(signatures))
        cosine, quality = compare_all(signatures, self._signatures[actor])
        return _log_mean_exp(_log_mean_exp(self._curve.log_ratio_at(cosine, self._likenesses * quality), 2), 0)


def _log_mean_exp(values: np.ndarray, axis: int) -> np.ndarray:
    return np.asarray(np.logaddexp.reduce(values, axis=axis) - np.log(values.shape[axis]), np.float32)
