"""Faces for the in-memory API, from pictures in which someone else's detector has found them."""

from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from calibration.model import Calibration
from pipeline.base.errors import SceneActorsError, plain_errors
from pipeline.base.progress import SILENT
from pipeline.faces import align, colours
from pipeline.faces.align import aligned_crop
from pipeline.faces.detect import Detection
from pipeline.faces.models import SFACE
from pipeline.files.config import load_options, read_calibration, shipped_calibration
from pipeline.film.processor import Processor
from pipeline.records.scan import Face, Traits


@plain_errors()
def load_calibration(path: str | Path | None = None) -> Calibration:
    """A file from `calibrate`, or the default embedder's."""
    calibration = read_calibration(Path(path)) if path else shipped_calibration(SFACE.sha256)
    assert calibration
    return calibration


class FaceEmbedder:
    """An embedder and its calibration. Pictures are (height, width, 3) 8-bit BGR, as OpenCV reads them."""

    def __init__(
        self,
        embedder: str | Path | None = None,
        calibration: str | Path | None = None,
        *,
        models: str | Path | None = None,
        device: str = "auto",
    ) -> None:
        with plain_errors():
            processor = Processor.start(
                load_options(models=models, embedder=embedder, calibration=calibration, device=device), SILENT
            )
        if processor.calibration is None:
            raise SceneActorsError("Only `process` can calibrate from a film. Give a file from `calibrate`.")
        self.calibration: Calibration = processor.calibration
        self._embedder = processor.engine.embedder

    def face(self, picture: np.ndarray, box: ArrayLike, landmarks: ArrayLike) -> Face:
        """`box` is left, top, width, height. `landmarks` are the eyes, nose and mouth corners, left ones first."""
        found = _detection(picture, box, landmarks)
        return self._embedder.faces([aligned_crop(picture, found.landmarks)], [found])[0]

    def clothes(self, picture: np.ndarray, box: ArrayLike) -> np.ndarray | None:
        """The colours below the face, or None where the picture cuts them off."""
        return colours.clothes(picture, _checked_box(picture, box))


def traits(picture: np.ndarray, box: ArrayLike, landmarks: ArrayLike, embedding: ArrayLike) -> Traits:
    """For a face that you have embedded yourself. The arguments are as for `FaceEmbedder.face`."""
    found = _detection(picture, box, landmarks)
    return align.traits(found, aligned_crop(picture, found.landmarks), float(np.linalg.norm(np.asarray(embedding))))


def _detection(picture: np.ndarray, box: ArrayLike, landmarks: ArrayLike) -> Detection:
    checked, points = _checked_box(picture, box), np.asarray(landmarks, float)
    if points.shape != (5, 2) or not np.isfinite(points).all() or np.ptp(points, axis=0).max() < 1:
        raise SceneActorsError("landmarks: give five distinct points in pixels: the eyes, nose and mouth corners.")
    return Detection(checked, points, 1.0)


def _checked_box(picture: np.ndarray, box: ArrayLike) -> np.ndarray:
    if np.shape(picture)[2:] != (3,) or picture.dtype != np.uint8:
        raise SceneActorsError("picture: give a (height, width, 3) array of 8-bit BGR.")
    sides = np.asarray(box, float)
    if sides.shape != (4,) or not np.isfinite(sides).all() or sides[2:].min() <= 0:
        raise SceneActorsError("box: give left, top, width and height in pixels.")
    return sides
