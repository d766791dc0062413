"""Show a monochrome film to the detector in the colour of skin.

Detectors learn from colour photos, and doubt a grey face: YuNet's confidence in a small one halves. Any picture
that is all one tone, whether grey, sepia or blue, is therefore given a warm one. Embedders hardly mind the colour,
so they see the picture as it is.
"""

from collections.abc import Sequence

import cv2
import numpy as np

from pipeline.faces.detect import Detector

_LUMA = np.array([0.114, 0.587, 0.299])
_SKIN = np.array([0.78, 0.91, 1.26])  # blue, green and red, against the luma
_GRID = (40, 24)
_MAX_COLOUR_SHARE = 0.035  # of the spread in brightness


def colour_share(pictures: Sequence[np.ndarray]) -> float:
    """The colour that brightness does not explain, against the spread in brightness.

    Only what neighbouring cells have in common is counted, which leaves out colour noise however strong.
    """
    cells = np.vstack([cv2.resize(picture, _GRID, interpolation=cv2.INTER_AREA) for picture in pictures]).astype(float)
    pixels = cells.reshape(-1, 3)
    luma = pixels @ _LUMA
    tones = np.vander(luma / 255, 4)
    unexplained = (pixels - tones @ np.linalg.lstsq(tones, pixels)[0]).reshape(cells.shape)
    shared = max(0.0, float(np.mean(unexplained[:, 1:] * unexplained[:, :-1])))
    return float(np.sqrt(shared) / (luma.std() + 1))


def suited_to(detector: Detector, pictures: Sequence[np.ndarray]) -> Detector:
    """The detector to use on footage of which these are a few small pictures."""
    return _Tinting(detector) if colour_share(pictures) < _MAX_COLOUR_SHARE else detector


class _Tinting(Detector):
    def __init__(self, detector: Detector) -> None:
        self._detector = detector
        self.threshold, self.clear_score = detector.threshold, detector.clear_score

    def candidates(self, image: np.ndarray, min_score: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        return self._detector.candidates(cv2.transform(image, np.outer(_SKIN, _LUMA)), min_score)
