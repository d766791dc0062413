"""Colours as log lightness and two log ratios of the channels.

On those a night scene's tints are as far apart as a day scene's, and a change of exposure moves lightness alone.
"""

from functools import reduce

import numpy as np

_DARK_LEVELS = 8.0  # added before the logarithm, so that noise in black has no colour
# A body's colours are two histograms, of the head and of the clothes. Scans store them, so these cannot change.
_BODY_BINS = (5, 7, 7)
_LOWEST, _HIGHEST = np.array([2.2, -0.5, -0.8], np.float32), np.array([5.6, 1.1, 0.6], np.float32)
BODY_BIN_COUNT = int(np.prod(_BODY_BINS))


def log_colours(bgr: np.ndarray) -> np.ndarray:
    blue, green, red = np.moveaxis(np.log(bgr + np.float32(_DARK_LEVELS)), -1, 0)
    return np.stack([(blue + green + red) / 3, red - green, blue - green], axis=-1)


def blur_matrix(count: int, sigma: float) -> np.ndarray:
    """A Gaussian blur along one axis."""
    weights = np.exp(-0.5 * (np.subtract.outer(np.arange(count), np.arange(count)) / sigma) ** 2)
    return np.asarray(weights / weights.sum(axis=1, keepdims=True), np.float32)


_BODY_BLUR = reduce(np.kron, [blur_matrix(count, 0.5) for count in _BODY_BINS])


def body_bins(bgr: np.ndarray) -> np.ndarray:
    """Each pixel's place in a body's histogram."""
    steps = ((log_colours(bgr) - _LOWEST) * (_BODY_BINS / (_HIGHEST - _LOWEST))).astype(int)
    return np.asarray(np.ravel_multi_index(tuple(np.moveaxis(steps, -1, 0)), _BODY_BINS, mode="clip"))


def softened(histograms: np.ndarray) -> np.ndarray:
    """Blurred, so that a colour near the edge of its bin still matches itself. Each adds up to 1, or is empty."""
    soft = histograms.astype(np.float32) @ _BODY_BLUR
    return np.asarray(soft / soft.sum(axis=-1, keepdims=True).clip(min=1e-9))


def outfits(colours: np.ndarray) -> np.ndarray:
    """(n, 2, bins) to (n, d), whose dot products are the mean Bhattacharyya overlap of head and clothes."""
    return np.sqrt(softened(colours) / 2).reshape(len(colours), 2 * BODY_BIN_COUNT)
