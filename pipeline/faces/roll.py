"""Find faces that do not stand upright, with detectors that know only those that do.

A detector is sure of a face within about 25 degrees of upright. Further over it still answers, weakly, and YuNet
then draws upright landmarks whatever the roll. So a weak answer says where to look but not which way up, and
the roll is found by turning a small patch until the detector is surest. Looking many ways gives hands and folds
many chances, so a rolled face must be clear, and clearly better than the upright reading of its place.
"""

import math
from collections.abc import Iterable, Sequence

import cv2
import numpy as np

from pipeline.faces.detect import Detection, Detector, patch, rotation
from pipeline.faces.pictures import resized

CLEAR = 0.88  # a face this sure is the right way up
UPRIGHT_DEG = 20  # within this the upright search does as well
LEANS_DEG = (-45, 45)
ALL_ROLLS_DEG = (*LEANS_DEG, -90, 90, -135, 135, 180)
_MIN_CONFIDENCE = 0.85  # mugs, clocks and hands reach about this at their best roll
_MIN_MIRRORED_CONFIDENCE = 0.78
_MIN_GAIN = 0.08  # over the upright reading
_MIN_PROMISE = 0.45  # at a glance
_MIN_START_CONFIDENCE = 0.6  # before the roll is settled
_GLANCE_SIDE_PX, _GLANCE_FACE_PX = 64, 40
_MIRRORED_SIDE_PX = 128
_STEP_DEG = 15
_MAX_STEPS = 4
_MIN_SHOWN_LEAN_DEG = 3  # YuNet's landmarks show a quarter of a lean, or less
_MAX_SHIFT = 0.6  # face heights
_MAX_SIZE_RATIO = 1.8
_QUARTER_TURNS = {90: cv2.ROTATE_90_COUNTERCLOCKWISE, 180: cv2.ROTATE_180, -90: cv2.ROTATE_90_CLOCKWISE}


def turned_hints(detector: Detector, image: np.ndarray, scale: float, rolls_deg: Iterable[int]) -> list[Detection]:
    """What may be faces with about these rolls, which are quarter turns, anywhere in the picture."""
    seen = resized(image, scale)
    middle = (np.array(seen.shape[1::-1]) - 1) / 2
    hints = []
    for roll_deg in rolls_deg:
        turned = cv2.rotate(seen, _QUARTER_TURNS[roll_deg])
        shift = middle - (np.array(turned.shape[1::-1]) - 1) / 2
        hints += [hint.mapped(1, shift).rolled(roll_deg, middle) for hint in detector.detect(turned, hints=True)]
    return [hint.mapped(1 / scale) for hint in hints]


def glance(detector: Detector, image: np.ndarray, place: Detection, rolls_deg: Sequence[float]) -> Detection | None:
    """The best reading at these rolls, if it is promising. The patches are tiny, and searched side by side."""
    scale = _GLANCE_FACE_PX / place.size_px.max()
    side_px = 3 * _GLANCE_SIDE_PX // 2  # room to turn in; shrinking once is cheaper than for each roll
    near, middle = patch(image, place.centre, scale, 0, side_px), np.full(2, side_px / 2)
    row = np.hstack([patch(near, middle, 1, roll_deg, _GLANCE_SIDE_PX) for roll_deg in rolls_deg])
    for found in detector.detect(row):
        cell = int(np.clip(found.centre[0] // _GLANCE_SIDE_PX, 0, len(rolls_deg) - 1))
        corner = place.centre - np.array([cell + 0.5, 0.5]) * _GLANCE_SIDE_PX / scale
        face = found.mapped(1 / scale, corner).rolled(rolls_deg[cell], place.centre)
        if face.confidence >= _MIN_PROMISE and same_place(face, place):
            return face
    return None


def look(detector: Detector, image: np.ndarray, place: Detection, roll_deg: float) -> Detection | None:
    return next((face for face in detector.around(image, place, roll_deg) if same_place(face, place)), None)


def settled(detector: Detector, image: np.ndarray, start: Detection) -> Detection:
    """A face from `look`, at the nearby roll where the detector is surest."""
    face = start
    for step_deg in (_STEP_DEG, -_STEP_DEG):
        for _ in range(_MAX_STEPS):
            further = look(detector, image, face, face.roll_deg + step_deg)
            if further is None or further.confidence <= face.confidence:
                break
            face = further
        if face is not start:
            break
    return face


def straightened(detector: Detector, image: np.ndarray, face: Detection) -> Detection:
    """A face from a second look, at the roll where its landmarks can be trusted. Even a clear face may lean too far."""
    if face.confidence < CLEAR and not face.roll_deg:  # its landmarks say nothing, and it may be no face
        glimpsed = glance(detector, image, face, (0, -2 * _STEP_DEG, 2 * _STEP_DEG))
        return (confirmed(detector, image, glimpsed) if glimpsed and glimpsed.roll_deg else None) or face
    shown_deg = _shown_lean_deg(face)
    if abs(shown_deg) < _MIN_SHOWN_LEAN_DEG:
        return face
    step_deg = math.copysign(2 * _STEP_DEG, shown_deg)
    leaning = look(detector, image, face, face.roll_deg + step_deg)
    if leaning is None or leaning.confidence < max(face.confidence, _MIN_CONFIDENCE):
        return face
    left_deg = _shown_lean_deg(leaning)
    if left_deg * shown_deg >= 0:
        return settled(detector, image, leaning)
    # The two looks lean opposite ways, so the truth lies between them.
    between = look(detector, image, leaning, face.roll_deg + step_deg * shown_deg / (shown_deg - left_deg))
    return between if between and between.confidence >= _MIN_CONFIDENCE else leaning


def _shown_lean_deg(face: Detection) -> float:
    """How far clockwise the landmarks lean from the roll at which the face was looked at."""
    points = face.landmarks @ rotation(face.roll_deg)
    across, down = points[3:].mean(axis=0) - points[:2].mean(axis=0)
    return math.degrees(math.atan2(-across, down))


def confirmed(detector: Detector, image: np.ndarray, glimpsed: Detection) -> Detection | None:
    """The rolled face that a glance promised, or None if it is no face or an upright one."""
    face = look(detector, image, glimpsed, glimpsed.roll_deg)
    if face is None or face.confidence < _MIN_START_CONFIDENCE:
        return None
    face = settled(detector, image, face)
    if face.confidence < _MIN_CONFIDENCE:
        return None
    if face.confidence < confidence_of(look(detector, image, face, 0)) + _MIN_GAIN:
        return None
    return face if _mirrored_confidence(detector, image, face) >= _MIN_MIRRORED_CONFIDENCE else None


def _mirrored_confidence(detector: Detector, image: np.ndarray, face: Detection) -> float:
    """A face is as good in a mirror, and less enlarged. What was only the luckiest of many looks seldom is."""
    face_px = float(np.clip(face.size_px.max(), _GLANCE_FACE_PX, _MIRRORED_SIDE_PX / 2))
    upright = patch(image, face.centre, face_px / face.size_px.max(), face.roll_deg, _MIRRORED_SIDE_PX)
    found, middle = detector.detect(cv2.flip(upright, 1)), [_MIRRORED_SIDE_PX / 2] * 2
    return max((each.confidence for each in found if math.dist(each.centre, middle) < _MAX_SHIFT * face_px), default=0)


def same_place(a: Detection, b: Detection) -> bool:
    """Unlike an overlap of boxes, this holds between readings of one face at different rolls."""
    smaller_px, larger_px = sorted((max(a.size_px), max(b.size_px)))
    return bool(larger_px < _MAX_SIZE_RATIO * smaller_px and math.dist(a.centre, b.centre) < _MAX_SHIFT * larger_px)


def confidence_of(face: Detection | None) -> float:
    return face.confidence if face else 0.0
