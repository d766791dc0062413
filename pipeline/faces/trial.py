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
    frame, detector = group_frame(width_px), load_detector(model, device)
    ms, boxes = _timed(lambda: np.array(sorted(face.box.tolist() for face in detector.detect(frame))))
    return Trial(ms, boxes, _MAX_BOX_DIFFERENCE_PX)


def try_embedder(model: Model, device: Device, preprocessing: Preprocessing) -> Trial:
    """On pieces of the photo, so that it can be tried with no detector."""
    photo, embedder = group_photo(), Embedder(model, device, preprocessing)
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


def group_frame(width_px: int) -> np.ndarray:
    """The group photo at 16:9."""
    photo = group_photo()
    return cv2.resize(photo[: photo.shape[1] * 9 // 16], (width_px, width_px * 9 // 16), interpolation=cv2.INTER_AREA)


def group_photo() -> np.ndarray:
    """Six clear faces, which insightface ships."""
    package = importlib.util.find_spec("insightface")  # finds the folder without the slow import
    assert package and package.origin
    return read_photo(Path(package.origin).parent / "data" / "images" / "t1.jpg")
