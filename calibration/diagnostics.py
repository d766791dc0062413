"""Do stated probabilities mean what they say? Arrays in, figures out; drawing is elsewhere."""

import numpy as np

_BINS = 10
_SMALLEST_PROBABILITY = 1e-6
Bin = tuple[float, float, float]  # mean stated probability, share true, weight


def log_loss(stated: np.ndarray, is_true: np.ndarray, weights: np.ndarray | None = None) -> float:
    from sklearn import metrics  # slow to import, and most commands never get here

    bounded = stated.astype(float).clip(_SMALLEST_PROBABILITY, 1 - _SMALLEST_PROBABILITY)
    return float(metrics.log_loss(is_true, bounded, sample_weight=weights, labels=[False, True]))


def reliability(stated: np.ndarray, is_true: np.ndarray, weights: np.ndarray | None = None) -> list[Bin]:
    weights = np.ones(len(stated)) if weights is None else weights
    bins = np.minimum((stated * _BINS).astype(int), _BINS - 1)
    total, said, true = (np.bincount(bins, weights * values, _BINS) for values in (1, stated, is_true))
    return [(float(said[i] / total[i]), float(true[i] / total[i]), float(total[i])) for i in np.flatnonzero(total)]


def calibration_error(bins: list[Bin]) -> float:
    """The weighted mean gap between what was stated and what was true."""
    return float(np.average([abs(said - true) for said, true, _ in bins], weights=[weight for *_, weight in bins]))


def true_accept_rate(scores: np.ndarray, is_same: np.ndarray, false_accept_rate: float) -> float:
    return float(np.mean(scores[is_same] > np.quantile(scores[~is_same], 1 - false_accept_rate)))


def balancing_weights(is_true: np.ndarray) -> np.ndarray:
    """Weights under which both classes count equally, so that log odds are log likelihood ratios."""
    return np.where(is_true, 0.5 / is_true.mean(), 0.5 / (1 - is_true.mean()))


def separation(embeddings: np.ndarray, person: np.ndarray) -> float:
    """d-prime between the cosines of same and of different people: a quick test of a preprocessing."""
    upper = np.triu_indices(len(person), 1)
    cosines, is_same = (embeddings @ embeddings.T)[upper], (person[:, None] == person)[upper]
    same, different = cosines[is_same], cosines[~is_same]
    return float((same.mean() - different.mean()) / np.sqrt((same.var() + different.var()) / 2 + 1e-12))
