"""Face detectors behind one interface: YuNet decoded here, SCRFD through insightface's own class."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np

from pipeline.base.errors import SceneActorsError
from pipeline.faces.models import Model
from pipeline.faces.pictures import resized
from pipeline.faces.runtime import Device, open_session
from pipeline.records.boxes import overlap_ratio

_STRIDES = (8, 16, 32)
_MAX_OVERLAP = 0.35
_MAX_CONTAINMENT = 0.7
_SECOND_LOOK_SIDE_PX = 128
_SECOND_LOOK_FACE_PX = 64


@dataclass(frozen=True, eq=False)
class Detection:
    box: np.ndarray  # (4,): left, top, width, height
    landmarks: np.ndarray  # (5, 2): eyes, nose, corners of the mouth
    confidence: float  # 0 at the detector's threshold and 1 for a clear face, so that detectors compare

    def mapped(self, scale: float, shift: np.ndarray | tuple[float, float] = (0, 0)) -> "Detection":
        box = self.box * scale
        box[:2] += shift
        return Detection(box, self.landmarks * scale + shift, self.confidence)


class Detector(ABC):
    threshold: float
    clear_score: float

    @abstractmethod
    def _candidates(self, image: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """(n, 4) boxes, (n, 5, 2) landmarks and (n,) scores, for sides that are multiples of 32."""

    def detect(self, image: np.ndarray, scale: float = 1.0) -> list[Detection]:
        """Faces in a BGR image when it is looked at `scale` times as large, in the image's own pixels."""
        seen = resized(image, scale)
        padded = cv2.copyMakeBorder(seen, 0, -seen.shape[0] % 32, 0, -seen.shape[1] % 32, cv2.BORDER_CONSTANT)
        boxes, landmarks, scores = self._candidates(padded)
        kept = cv2.dnn.NMSBoxes(boxes.tolist(), scores.tolist(), self.threshold, _MAX_OVERLAP)
        confidences = (scores - self.threshold) / (self.clear_score - self.threshold)
        found = [Detection(boxes[i], landmarks[i], float(confidences[i])) for i in kept if boxes[i, 2:].min() > 1]
        return distinct([detection.mapped(1 / scale) for detection in found])

    def second_look(self, image: np.ndarray, first: Detection) -> Detection | None:
        """The same face found again at the size that the detector knows best, or None if it was no face.

        This costs a fiftieth of a frame, and makes landmarks and confidence independent of the search scale.
        """
        scale = _SECOND_LOOK_FACE_PX / first.box[2:].max()
        corner = first.box[:2] + first.box[2:] / 2 - _SECOND_LOOK_SIDE_PX / 2 / scale
        to_patch = np.array([[scale, 0, -corner[0] * scale], [0, scale, -corner[1] * scale]])
        found = [d.mapped(1 / scale, corner) for d in self.detect(warped(image, to_patch, _SECOND_LOOK_SIDE_PX))]
        overlaps = [float(overlap_ratio(first.box[None], d.box[None])[0, 0]) for d in found]
        return found[int(np.argmax(overlaps))] if max(overlaps, default=0) > _MAX_OVERLAP else None


def warped(image: np.ndarray, transform: np.ndarray, side_px: int) -> np.ndarray:
    """A square cut out by a (2, 3) similarity transform, averaged first where it shrinks a lot."""
    scale = float(np.hypot(*transform[0, :2]))
    if scale > 0.6:
        return cv2.warpAffine(image, transform, (side_px, side_px), flags=cv2.INTER_LINEAR)
    doubled = transform * 2
    doubled[:, 2] += 0.5  # pixel centres
    return cv2.resize(warped(image, doubled, 2 * side_px), (side_px, side_px))


def distinct(detections: list[Detection]) -> list[Detection]:
    """Most confident first, without those that repeat a better one or lie inside it."""
    if len(detections) < 2:
        return detections
    ranked = sorted(detections, key=lambda detection: -detection.confidence)
    boxes = np.array([detection.box for detection in ranked])
    repeats = (overlap_ratio(boxes, boxes) > _MAX_OVERLAP) | (
        overlap_ratio(boxes, boxes, of_smaller=True) > _MAX_CONTAINMENT
    )
    kept: list[int] = []
    for index in range(len(ranked)):
        if not repeats[index, kept].any():
            kept.append(index)
    return [ranked[index] for index in kept]


class YuNet(Detector):
    threshold, clear_score = 0.5, 0.93

    def __init__(self, session: Any) -> None:
        self._session = session
        self._input = session.get_inputs()[0].name
        self._outputs = [f"{head}_{stride}" for stride in _STRIDES for head in ("cls", "obj", "bbox", "kps")]

    def _candidates(self, image: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        planes = np.stack(cv2.split(image), dtype=np.float32)[None]
        outputs = self._session.run(self._outputs, {self._input: planes})
        boxes, landmarks, scores = [], [], []
        for level, stride in enumerate(_STRIDES):
            is_face, is_object, box, points = (output[0] for output in outputs[4 * level : 4 * level + 4])
            squared_score = is_face[:, 0] * is_object[:, 0]
            cells = np.flatnonzero(squared_score >= self.threshold**2)
            origin = np.stack(np.divmod(cells, image.shape[1] // stride)[::-1], axis=1)
            size = np.exp(box[cells, 2:]) * stride
            boxes.append(np.hstack([(origin + box[cells, :2]) * stride - size / 2, size]))
            landmarks.append((points[cells].reshape(-1, 5, 2) + origin[:, None]) * stride)
            scores.append(np.sqrt(squared_score[cells]))
        return np.concatenate(boxes), np.concatenate(landmarks), np.concatenate(scores)


class Scrfd(Detector):
    threshold, clear_score = 0.3, 0.85

    def __init__(self, session: Any) -> None:
        from insightface.model_zoo.scrfd import SCRFD

        self._model = SCRFD(session=session)

    def _candidates(self, image: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        found, landmarks = self._model.detect(image, input_size=image.shape[1::-1], det_thresh=self.threshold)
        boxes = np.hstack([found[:, :2], found[:, 2:4] - found[:, :2]])
        return boxes.astype(float), landmarks.astype(float), found[:, 4]


def load_detector(model: Model, device: Device) -> Detector:
    session = open_session(model, device, is_detector=True)
    outputs = [output.name for output in session.get_outputs()]
    if "kps_8" in outputs and "obj_8" in outputs:
        return YuNet(session)
    if len(outputs) in (9, 15):
        return Scrfd(session)
    raise SceneActorsError(f"{model.path}: not a face detector with landmarks. Give a YuNet or an SCRFD 'kps' model.")
