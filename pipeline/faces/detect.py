"""Face detectors behind one interface: YuNet decoded here, SCRFD through insightface's own class."""

import math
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
_HINT_SHARE = 0.6  # of the threshold: nine in ten faces at 45 degrees still score this
_SECOND_LOOK_SIDE_PX = 128
_SECOND_LOOK_FACE_PX = 64


@dataclass(frozen=True, eq=False)
class Detection:
    box: np.ndarray  # (4,): left, top, width, height, along the picture's axes
    landmarks: np.ndarray  # (5, 2): eyes, nose, corners of the mouth
    confidence: float  # 0 at the detector's threshold and 1 for a clear face, so that detectors compare
    roll_deg: float = 0.0  # clockwise, from -180 to 180; 0 for a face that was found in the picture as it stands
    own_size_px: np.ndarray | None = None  # (2,): a rolled face's width and height along its own axes

    @property
    def centre(self) -> np.ndarray:
        return np.asarray(self.box[:2] + self.box[2:] / 2)

    @property
    def size_px(self) -> np.ndarray:
        """From ear to ear, and from brow to chin."""
        return self.box[2:] if self.own_size_px is None else self.own_size_px

    def mapped(self, scale: float, shift: np.ndarray | tuple[float, float] = (0, 0)) -> "Detection":
        box = self.box * scale
        box[:2] += shift
        own_size_px = None if self.own_size_px is None else self.own_size_px * scale
        return Detection(box, self.landmarks * scale + shift, self.confidence, self.roll_deg, own_size_px)

    def rolled(self, by_deg: float, about: np.ndarray) -> "Detection":
        """Turned clockwise about a point. The box bounds the face's oval, so it does not swell on the diagonals."""
        if not by_deg:
            return self
        roll_deg, turn = (self.roll_deg + by_deg + 180) % 360 - 180, rotation(by_deg)
        sides = np.linalg.norm(rotation(roll_deg) * self.size_px, axis=1)
        box = np.concatenate([turn @ (self.centre - about) + about - sides / 2, sides])
        return Detection(box, (self.landmarks - about) @ turn.T + about, self.confidence, roll_deg, self.size_px)


class Detector(ABC):
    threshold: float
    clear_score: float

    @abstractmethod
    def candidates(self, image: np.ndarray, min_score: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """(n, 4) boxes, (n, 5, 2) landmarks and (n,) scores, for sides that are multiples of 32."""

    def detect(self, image: np.ndarray, scale: float = 1.0, *, hints: bool = False) -> list[Detection]:
        """Faces in a BGR image when it is looked at `scale` times as large, in the image's own pixels.

        `hints` adds what fell somewhat short of the threshold, with a confidence below 0.
        """
        seen = resized(image, scale)
        padded = cv2.copyMakeBorder(seen, 0, -seen.shape[0] % 32, 0, -seen.shape[1] % 32, cv2.BORDER_CONSTANT)
        min_score = self.threshold * (_HINT_SHARE if hints else 1)
        boxes, landmarks, scores = self.candidates(padded, min_score)
        if not len(scores):
            return []
        kept = cv2.dnn.NMSBoxes(boxes.tolist(), scores.tolist(), min_score, _MAX_OVERLAP)
        confidences = (scores - self.threshold) / (self.clear_score - self.threshold)
        found = [Detection(boxes[i], landmarks[i], float(confidences[i])) for i in kept if boxes[i, 2:].min() > 1]
        return distinct(found if scale == 1 else [detection.mapped(1 / scale) for detection in found])

    def second_look(self, image: np.ndarray, first: Detection) -> Detection | None:
        """The same face found again at the size that the detector knows best, or None if it was no face.

        This costs a fiftieth of a frame, and makes landmarks and confidence independent of the search scale.
        """
        found = self.around(image, first, first.roll_deg)
        overlaps = [float(overlap_ratio(first.box[None], d.box[None])[0, 0]) for d in found]
        return found[int(np.argmax(overlaps))] if max(overlaps, default=0) > _MAX_OVERLAP else None

    def around(self, image: np.ndarray, place: Detection, roll_deg: float) -> list[Detection]:
        """The faces in a small patch about `place`, which is turned so that a face with this roll stands upright."""
        scale = _SECOND_LOOK_FACE_PX / place.size_px.max()
        corner = place.centre - _SECOND_LOOK_SIDE_PX / 2 / scale
        found = self.detect(patch(image, place.centre, scale, roll_deg, _SECOND_LOOK_SIDE_PX))
        return [detection.mapped(1 / scale, corner).rolled(roll_deg, place.centre) for detection in found]


def rotation(clockwise_deg: float) -> np.ndarray:
    cosine, sine = math.cos(math.radians(clockwise_deg)), math.sin(math.radians(clockwise_deg))
    return np.array([[cosine, -sine], [sine, cosine]])


def patch(image: np.ndarray, centre: np.ndarray, scale: float, roll_deg: float, side_px: int) -> np.ndarray:
    """A square about `centre`, in which whatever had this roll stands upright."""
    linear = scale * rotation(-roll_deg)
    return warped(image, np.column_stack([linear, side_px / 2 - linear @ centre]), side_px)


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

    def candidates(self, image: np.ndarray, min_score: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        planes = np.stack(cv2.split(image), dtype=np.float32)[None]
        outputs = self._session.run(self._outputs, {self._input: planes})
        boxes, landmarks, scores = [np.empty((0, 4))], [np.empty((0, 5, 2))], [np.empty(0, np.float32)]
        for level, stride in enumerate(_STRIDES):
            is_face, is_object, box, points = (output[0] for output in outputs[4 * level : 4 * level + 4])
            squared_score = is_face[:, 0] * is_object[:, 0]
            cells = np.flatnonzero(squared_score >= min_score**2)
            if not len(cells):
                continue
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

    def candidates(self, image: np.ndarray, min_score: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        found, landmarks = self._model.detect(image, input_size=image.shape[1::-1], det_thresh=min_score)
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


def head(image: np.ndarray, face: Detection) -> np.ndarray:
    """Upright, with room for the hair: the picture of a face that people are shown."""
    reach = 0.8 * face.size_px.max()
    if face.roll_deg:
        return patch(image, face.centre, 1, face.roll_deg, round(2 * reach))
    x, y = np.clip(face.centre, 0, np.array(image.shape[1::-1]) - 1)
    return image[max(0, int(y - reach)) : int(y + reach) + 1, max(0, int(x - reach)) : int(x + reach) + 1]
