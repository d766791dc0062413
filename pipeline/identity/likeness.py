"""Compare a film's faces with each other: the `views` term.

They share a camera, a grade and often an ancestry, so even strangers look alike. Faces that share a frame, or
follow each other, are mostly different people, and show by how much: the common part is taken out until such pairs
are unrelated. Poor faces, such as profiles, have a common part of their own, which is taken out too.

What remains is read through the calibration as a mixture on both sides. One person's two views may match weakly,
as a profile does, and two people may be look-alikes. With R(s) the calibration's ratio at likeness s:

    ratio = ((1 - p_weak) R(1) + p_weak R(weak)) / ((1 - p_alike) + p_alike R(alike))
"""

from dataclasses import dataclass, replace

import numpy as np

from calibration.curves import Curve, compare_rows
from calibration.signatures import lengths, unit
from pipeline.records.parameters import Parameters

_SHARES = np.linspace(0, 0.8, 9)  # of the common direction to remove; all of it would take identity too
_MAX_PAIRS, _ROUNDS = 4000, 3  # enough for a median, and for it to settle
_HALF_WEIGHT_PAIRS = 10  # so few tracks in turn get half of `next_track_pairs`


@dataclass(frozen=True)
class FilmLikeness:
    curve: Curve
    parameters: Parameters
    common: np.ndarray | float = 0.0  # (d,)
    common_when_poor: np.ndarray | float = 0.0  # (d,): what a poor face has besides
    excess: float = 0.0  # what remains of strangers' cosine once `common` is out

    def adapted(self, signatures: np.ndarray, in_one_frame: np.ndarray, in_turn: np.ndarray) -> "FilmLikeness":
        """Both are (n, 2) rows of `signatures`. Tracks that follow each other stand in where few share a frame."""
        p, adapted = self.parameters, self
        in_one_frame, in_turn = (pairs[:: 1 + len(pairs) // _MAX_PAIRS] for pairs in (in_one_frame, in_turn))
        pairs, counts = signatures[np.vstack([in_one_frame, in_turn])], [len(in_one_frame), len(in_turn)]
        weights = np.repeat([1, p.next_track_pairs / (len(in_turn) + _HALF_WEIGHT_PAIRS)], counts)
        for _ in range(_ROUNDS):  # a pair that is surely one person is left out, and that is judged better each time
            centred = adapted.centred(pairs)
            as_one = adapted.log_ratio(*compare_rows(centred[:, 0], centred[:, 1]), lengths(pairs).min(axis=1))
            differ = (as_one + p.shared_frame_log_ratio <= 0) & (weights > 0)
            if differ.any():
                adapted = self._without_common(unit(pairs[differ]), weights[differ])
        poorness, rest = self._poorness(signatures), unit(signatures) - adapted.common
        return replace(adapted, common_when_poor=poorness @ rest / (poorness @ poorness + p.poor_look_prior_tracks))

    def _poorness(self, signatures: np.ndarray) -> np.ndarray:
        return np.asarray(np.interp(lengths(signatures), self.parameters.poor_to_clear_quality, (1, 0)), np.float32)

    def _without_common(self, pairs: np.ndarray, weights: np.ndarray) -> "FilmLikeness":
        mean = np.average(pairs.mean(axis=1), axis=0, weights=weights)
        trust = float(weights.sum() / (weights.sum() + self.parameters.adaptation_prior_pairs))
        for share in _SHARES:
            cosines = unit(pairs - share * mean).prod(axis=1).sum(axis=-1)
            if (median := float(np.quantile(cosines, 0.5, method="inverted_cdf", weights=weights))) <= 0:
                break
        return replace(self, common=(trust * share * mean).astype(np.float32), excess=trust * max(median, 0))

    def centred(self, signatures: np.ndarray) -> np.ndarray:
        """Signatures as they must be before they are compared."""
        common = self.common + self._poorness(signatures)[..., None] * self.common_when_poor
        return np.asarray(unit(unit(signatures) - common) * lengths(signatures)[..., None])

    def log_ratio(self, cosine: np.ndarray, quality: np.ndarray, poorer_view: np.ndarray) -> np.ndarray:
        """`poorer_view` is the lower of the two sides' mean track qualities, since pooling cures no profile."""
        p = self.parameters
        cosine = np.minimum(cosine - self.excess, p.max_view_likeness * quality)

        def at(likeness: np.ndarray | float, probability: float) -> np.ndarray:
            return self.curve.log_ratio_at(cosine, likeness * quality) + _log(probability)

        weak = p.weak_view_likeness + (1 - p.weak_view_likeness) * poorer_view
        same = np.logaddexp(at(1, 1 - p.weak_view_probability), at(weak, p.weak_view_probability))
        different = np.logaddexp(
            _log(1 - p.look_alike_probability), at(p.look_alike_likeness, p.look_alike_probability)
        )
        return np.asarray(same - different)


def _log(probability: float) -> float:
    return float(np.log(probability)) if probability else -np.inf
