"""A curve reads two signatures as a log likelihood ratio. Priors are the caller's, applied once."""

import numpy as np

from calibration.signatures import Fitted, lengths


class Curve(Fitted):
    """Linear in the cosine, with a slope and an offset that depend on the pair's joint quality."""

    slope: tuple[float, float]
    offset: tuple[float, float, float]
    quality_range: tuple[float, float]  # seen in fitting; the curve is not trusted beyond it

    def log_ratio(self, cosine: np.ndarray, quality: np.ndarray) -> np.ndarray:
        quality = np.minimum(np.maximum(quality, self.quality_range[0]), self.quality_range[1])
        slope = np.maximum(self.slope[0] + self.slope[1] * quality, 0)
        return np.asarray(slope * cosine + self.offset[0] + quality * (self.offset[1] + self.offset[2] * quality))

    def log_ratio_at(self, cosine: np.ndarray, expected: np.ndarray) -> np.ndarray:
        """For a pair whose cosine would be `expected` if it were one person, which pooling can take past the range.

        Such a pair is read as if it were noisier: both cosines are scaled down until the curve can be trusted.
        """
        scale = np.minimum(1, self.quality_range[1] / np.maximum(expected, 1e-9))
        return self.log_ratio(cosine * scale, expected * scale)

    @property
    def deviation(self) -> float:
        """The spread of cosines that the slope implies: it is the distance between the two means over the variance."""
        clear = self.quality_range[1]
        return float(np.sqrt(clear / max(self.slope[0] + self.slope[1] * clear, 1)))

    def between(self, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        """Every one of (n, d) signatures against every one of (m, d); returns (n, m)."""
        return self.log_ratio(*compare_all(a, b))

    def paired(self, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        """Row against row."""
        return self.log_ratio(*compare_rows(a, b))


def compare_all(a: np.ndarray, b: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Cosines and joint qualities."""
    quality = lengths(a)[:, None] * lengths(b)
    return a @ b.T / np.maximum(quality, 1e-9), quality


def compare_rows(a: np.ndarray, b: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    quality = lengths(a) * lengths(b)
    return np.vecdot(a, b) / np.maximum(quality, 1e-9), quality
