"""Compare a film's faces with each other.

They share a camera, a grade and a codec, so even strangers look alike. Faces that share a frame are
different people, and show by how much: the common part is taken out until such pairs are unrelated.
"""

from dataclasses import dataclass

import numpy as np

from calibration.curves import Curve, compare_all, compare_rows
from calibration.signatures import lengths, unit

_SHARES = np.linspace(0, 0.8, 9)  # of the common direction to remove; all of it would take identity too
_PRIOR_PAIRS, _PRIOR_COSINE = 5, 0.05
_MAX_PAIRS = 4000


@dataclass(frozen=True)
class FilmLikeness:
    curve: Curve
    common: np.ndarray  # (d,)
    excess: float  # what remains of strangers' cosine once `common` is out

    @staticmethod
    def adapted(curve: Curve, signatures: np.ndarray, rivals: np.ndarray) -> "FilmLikeness":
        """`rivals` is (n, 2): rows of `signatures` that share a frame."""
        if not len(rivals):
            return FilmLikeness(curve, np.zeros(signatures.shape[1], np.float32), _PRIOR_COSINE)
        pairs = unit(signatures[rivals[:: 1 + len(rivals) // _MAX_PAIRS]])
        mean, trust = pairs.mean(axis=(0, 1)), len(pairs) / (len(pairs) + _PRIOR_PAIRS)
        for share in _SHARES:
            # The median, since a mirror or a split track makes a few rivals one person.
            cosine = float(np.median(unit(pairs - share * mean).prod(axis=1).sum(axis=-1)))
            if cosine <= 0:
                break
        excess = trust * max(cosine, 0) + (1 - trust) * _PRIOR_COSINE
        return FilmLikeness(curve, (trust * share * mean).astype(np.float32), excess)

    def centred(self, signatures: np.ndarray) -> np.ndarray:
        """Signatures as `between` and `paired` take them."""
        return np.asarray(unit(unit(signatures) - self.common) * lengths(signatures)[..., None])

    def between(self, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        cosine, quality = compare_all(a, b)
        return self.curve.log_ratio(cosine - self.excess, quality)

    def paired(self, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        cosine, quality = compare_rows(a, b)
        return self.curve.log_ratio(cosine - self.excess, quality)
