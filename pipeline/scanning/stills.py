"""The pictures that a scan keeps, for people to look at. They are most of its size, so each is as small as will do."""

import numpy as np

from pipeline.faces.detect import Detection, head
from pipeline.faces.pictures import jpeg
from pipeline.records.scan import BRIEF_SHOT_S
from pipeline.video.shots import SampledSegment

KEYFRAME_PX, _SMALL_KEYFRAME_PX = 256, 128  # whole multiples of a miniature's width
_PORTRAIT_PX = (56, 160)  # for a speck in the picture, and for a close-up
_CLOSE_UP_SHARE = 0.6  # of the picture's shorter side
_THUMBNAIL_PX = 48
_BODY_PX = 56
_FACE_QUALITY = 72  # one for all, so that they share a header


def keyframe_still(segment: SampledSegment, middle: np.ndarray) -> bytes:
    """A scene is shown by the middle segment of a long shot. That is not a brief shot, nor the first of several."""
    is_shown = not segment.opens_shot or (segment.following is None and segment.end_s - segment.start_s >= BRIEF_SHOT_S)
    # Scenes are found, and a film is known again, by the colours of a keyframe's miniature, which halving would smear.
    return jpeg(middle, KEYFRAME_PX if is_shown else _SMALL_KEYFRAME_PX, quality=35, full_colour=True)


def body_still(image: np.ndarray, box: np.ndarray) -> bytes:
    """A square from the top of the box, which holds the head and the clothes."""
    left, top, width, height = box
    side = min(height, 1.5 * width)
    left = np.clip(left + (width - side) / 2, 0, max(0, image.shape[1] - side))
    square = image[int(top) : int(top + side), int(left) : int(left + side)]
    return jpeg(square, _BODY_PX, _FACE_QUALITY, usual_codes=True)


def face_still(image: np.ndarray, face: Detection, *, is_portrait: bool) -> bytes:
    """A portrait's size follows its share of the picture, so that a crowd takes about the room of a close-up."""
    picture = head(image, face)
    if not is_portrait:
        return jpeg(picture, _THUMBNAIL_PX, _FACE_QUALITY, usual_codes=True)
    share = max(picture.shape[:2]) / min(image.shape[:2])
    return jpeg(picture, round(np.interp(share, (0, _CLOSE_UP_SHARE), _PORTRAIT_PX)), _FACE_QUALITY, usual_codes=True)
