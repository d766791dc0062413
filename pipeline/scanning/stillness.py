"""Tell a face on a poster from a living one: it never moves against its surroundings.

Someone who holds still sways and breathes, by about a hundredth of their face's height at the least. So points on the
face are followed from its first sighting, and must stay where they were or go where the scenery takes them. When the
whole frame is frozen there is nothing to judge by, and the face is taken for a person's.
"""

import cv2
import numpy as np

from pipeline.faces.detect import Detection, patch
from pipeline.scanning.follow import Sightings
from pipeline.scanning.pictures import Pictures

_FACE_PX, _SIDE_PX = 48, 224  # a face is looked at this large, in surroundings of this side
_HEAD = np.s_[_SIDE_PX // 2 - 40 : _SIDE_PX // 2 + 40]
_ON_FACE = (_SIDE_PX / 2 + 0.2 * _FACE_PX * (np.indices((4, 4)).reshape(2, -1).T - 1.5)).astype(np.float32)
_MAX_DRIFT_PX = 0.4  # how far grain and compression shift points on a face of _FACE_PX; less on a larger one
_MAX_GROWTH, _PRECISION_PX = 1.4, 0.1  # a picture drifts at most this many times its first step, plus this much
_MIN_FACE_PX = 20  # in the film; a smaller one sways too little to measure
_MIN_SIGHTINGS, _CHECKS, _MIN_SCENERY_POINTS = 3, 5, 8
_FROZEN_LEVELS = 6


def is_still(pictures: Pictures, sightings: Sightings) -> bool:
    # Points cannot be followed where the frame's edge cuts the face.
    frame_px = pictures.width_px, pictures.height_px
    whole = [(i, f) for i, f in sightings if (f.box[:2] > 0).all() and (f.box[:2] + f.box[2:] < frame_px).all()]
    if len(whole) < max(_MIN_SIGHTINGS, len(sightings) / 2):
        return False
    (first, face), *later = whole
    if (size_px := float(face.size_px.max())) < _MIN_FACE_PX:
        return False
    checked = later[:: -max(1, len(later) // _CHECKS)]  # the last first, as it shows most people to be alive
    if all(pictures.share_unlike(index, first, levels=_FROZEN_LEVELS) == 0 for index, _ in checked):
        return False
    before, scale = _surroundings(pictures, first, face, face.centre), _FACE_PX / size_px

    def drift_px(index: int, moved: Detection) -> float:
        shift_px = np.round(moved.centre - face.centre)
        return _drift_px(before, _surroundings(pictures, index, face, face.centre + shift_px), shift_px * scale)

    most_px, drifts_px = _MAX_DRIFT_PX * np.sqrt(min(1.5, scale)), []
    for sighting in checked:
        drifts_px.append(drift_px(*sighting))
        if drifts_px[-1] > most_px:
            return False
    # Grain and compression shift the points as far in one step as in many, while a person's sway adds up.
    return max(drifts_px) <= _MAX_GROWTH * drift_px(*later[0]) + _PRECISION_PX


def _surroundings(pictures: Pictures, index: int, face: Detection, centre: np.ndarray) -> np.ndarray:
    scale = _FACE_PX / float(face.size_px.max())
    image = pictures.at_least(index, scale)
    shrink = image.shape[1] / pictures.width_px
    around = patch(image, centre * shrink, scale / shrink, 0, _SIDE_PX)
    return cv2.GaussianBlur(cv2.cvtColor(around, cv2.COLOR_BGR2GRAY), (0, 0), 1)


def _drift_px(before: np.ndarray, after: np.ndarray, shift_px: np.ndarray) -> float:
    """The lesser of the face's moves against the frame and against the scenery. `after` was cut `shift_px` away."""
    is_scenery = cv2.erode(((before > 0) & (after > 0)).view(np.uint8), np.ones((15, 15)))  # not the frame's edge
    is_scenery[_HEAD, _HEAD] = 0
    corners = cv2.goodFeaturesToTrack(before, 60, 0.01, 8, mask=is_scenery)
    points = _ON_FACE if corners is None else np.vstack([_ON_FACE, corners[:, 0]])
    found = cv2.calcOpticalFlowPyrLK(before, after, points, points.copy(), winSize=(15, 15), maxLevel=2)[0]
    count, expected = len(_ON_FACE), [_ON_FACE - shift_px]
    if len(points) - count >= _MIN_SCENERY_POINTS:
        move, agrees = cv2.estimateAffinePartial2D(points[count:], found[count:], ransacReprojThreshold=0.7)
        if agrees.sum() >= _MIN_SCENERY_POINTS:
            expected.append(_ON_FACE @ move[:, :2].T + move[:, 2])
    return min(float(np.quantile(np.linalg.norm(found[:count] - each, axis=1), 0.75)) for each in expected)
