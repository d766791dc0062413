"""Run a model on a known photo, to see that it works and how fast."""

import importlib.util
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from calibration.model import Preprocessing
from pipeline.faces.align import CROP_SIDE_PX
from pipeline.faces.cuda_sessions import EMBEDDER_BATCH
from pipeline.faces.detect import Detection, load_detector
from pipeline.faces.embed import Embedder
from pipeline.faces.models import Model
from pipeline.faces.photos import read_photo
from pipeline.faces.runtime import Device

_TIMED_RUNS = 3
_MAX_BOX_DIFFERENCE_PX, _MAX_EMBEDDING_DIFFERENCE = 0.5, 0.005
_LANDMARKS = np.array([[38.0, 52], [74, 52], [56, 72], [42, 92], [70, 92]])


@dataclass(frozen=True, eq=False)
class Trial:
    ms: float  # for one frame or one face
    output: np.ndarray  # a row for each face
    tolerance: float

    def agrees_with(self, other: "Trial") -> bool:
        return self.output.shape == other.output.shape and np.allclose(self.output, other.output, 0, self.tolerance)


def try_detector(model: Model, device: Device, width_px: int) -> Trial:
    """On a 16:9 frame with six faces in it."""
    photo, detector = _group_photo(), load_detector(model, device)
    frame = cv2.resize(photo[: photo.shape[1] * 9 // 16], (width_px, width_px * 9 // 16), interpolation=cv2.INTER_AREA)
    ms, boxes = _timed(lambda: np.array(sorted(face.box.tolist() for face in detector.detect(frame))))
    return Trial(ms, boxes, _MAX_BOX_DIFFERENCE_PX)


def try_embedder(model: Model, device: Device, preprocessing: Preprocessing) -> Trial:
    """On pieces of the photo, so that it can be tried with no detector."""
    photo, embedder = _group_photo(), Embedder(model, device, preprocessing)
    crops = [cv2.getRectSubPix(photo, (CROP_SIDE_PX,) * 2, (100 + 64 * n, 300)) for n in range(EMBEDDER_BATCH)]
    places = [Detection(np.array([0.0, 0, CROP_SIDE_PX, CROP_SIDE_PX]), _LANDMARKS, 1.0)] * len(crops)
    ms, vectors = _timed(lambda: np.array([face.embedding for face in embedder.faces(crops, places)]))
    return Trial(ms / len(crops), vectors, _MAX_EMBEDDING_DIFFERENCE)


def _timed(run: Callable[[], np.ndarray]) -> tuple[float, np.ndarray]:
    """The best time, after a run in which the runtime plans and allocates."""
    output, times_s = run(), []
    for _ in range(_TIMED_RUNS):
        start_s = time.perf_counter()
        run()
        times_s.append(time.perf_counter() - start_s)
    return 1000 * min(times_s), output


def _group_photo() -> np.ndarray:
    package = importlib.util.find_spec("insightface")  # finds the folder without the slow import
    assert package and package.origin
    return read_photo(Path(package.origin).parent / "data" / "images" / "t1.jpg")
