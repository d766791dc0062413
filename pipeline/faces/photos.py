"""Read a still photo as people really save it, and find its faces whether it is a tight crop or a group."""

import math
import threading
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from pipeline.base.errors import PhotoError
from pipeline.base.limits import MAX_PHOTO_PIXELS
from pipeline.faces import roll
from pipeline.faces.detect import Detection, Detector, distinct, patch
from pipeline.faces.shrinking import upright_and_small

READER_VERSION = 4  # part of the key of cached faces: raise it when the same photo would give others
_MAX_SIDE_PX = 1600
_SEARCH_SIDES_PX = (160, 480)
_CLOSE_SEARCH_SIDE_PX = 1280
_MIN_CONFIDENCE = 0.4
# Of 188 photos, 95% reached this when upright, and none did when turned (at most 0.93, with YuNet or SCRFD).
_SURELY_UPRIGHT = 0.95
_MIN_TILTED_GAIN = 0.04  # so that a photo which is merely poor is read as it stands
_FORMATS = ("JPEG", "PNG", "WEBP", "BMP", "GIF", "TIFF", "AVIF", "PPM")
_GREY = (128, 128, 128, 255)
_LARGE_PIXELS = 16_000_000  # to hold while decoding, at 4 bytes each or more
_ONE_LARGE_PHOTO = threading.Lock()


def read_photo(path: Path) -> np.ndarray:
    """Upright 8-bit BGR of a workable size, with any transparency laid on grey."""
    too_large = f"{path}: larger than the limit of {MAX_PHOTO_PIXELS // 10**6} megapixels. Scale it down."
    warnings.simplefilter("ignore", Image.DecompressionBombWarning)  # our own limit follows
    try:
        with Image.open(path, formats=_FORMATS) as file:
            if file.width * file.height > MAX_PHOTO_PIXELS:
                raise PhotoError(too_large)
            is_large = _pixels_held(file) > _LARGE_PIXELS
        photo = _decoded_alone(path) if is_large else _decoded(path)
    except Image.DecompressionBombError as error:
        raise PhotoError(too_large) from error
    except (OSError, ValueError, SyntaxError) as error:
        raise PhotoError(f"{path}: cannot be read as a photo. Save it again as JPEG or PNG.") from error
    flat = Image.alpha_composite(Image.new("RGBA", photo.size, _GREY), photo)
    return cv2.cvtColor(np.asarray(flat), cv2.COLOR_RGBA2BGR)


def _pixels_held(file: Image.Image) -> int:
    """A JPEG is decoded at a fraction of its size, but a progressive one is first held whole."""
    if not file.info.get("progressive"):
        file.draft("RGB", (_MAX_SIDE_PX, _MAX_SIDE_PX))
    return file.width * file.height


def _decoded_alone(path: Path) -> Image.Image:
    """A thread keeps the memory that it has freed, unless it ends. So the callers' own threads do not do this."""
    with _ONE_LARGE_PHOTO, ThreadPoolExecutor(1) as thread:
        return thread.submit(_decoded, path).result()


def _decoded(path: Path) -> Image.Image:
    """The file is opened afresh here, so that all of its decoder's memory is free on return."""
    with Image.open(path, formats=_FORMATS) as file:
        file.draft("RGB", (_MAX_SIDE_PX, _MAX_SIDE_PX))
        return upright_and_small(file, _MAX_SIDE_PX)


def upright_faces(detector: Detector, photo: np.ndarray) -> tuple[np.ndarray, list[Detection]]:
    """The photo turned so that its clearest face is clearest, and its faces.

    A scan may lie any way up with no EXIF tag. A face is often found upside down too, but then matches nobody.
    Nor does one that leans far, so a photo that is sure no way up is tried on its corners too.
    """
    confidence, turned, faces = _best_quarter_turn(detector, photo)
    if confidence < _SURELY_UPRIGHT:
        middle, side_px = np.array(photo.shape[1::-1]) / 2, math.ceil(sum(photo.shape[:2]) / math.sqrt(2))
        _, tilted, leaning = _best_quarter_turn(detector, patch(photo, middle, 1, 45, side_px))
        leaning = [roll.settled(detector, tilted, face) for face in leaning]
        if max(map(roll.confidence_of, leaning), default=0) >= max(roll.CLEAR, confidence + _MIN_TILTED_GAIN):
            return tilted, leaning
    return turned, [_straightened(detector, turned, face) for face in faces]


def _straightened(detector: Detector, photo: np.ndarray, face: Detection) -> Detection:
    """A slight lean is left alone, as in the photos on which calibrations are fitted."""
    leaning = roll.straightened(detector, photo, face)
    return leaning if abs(leaning.roll_deg) > roll.UPRIGHT_DEG else face


def _best_quarter_turn(detector: Detector, photo: np.ndarray) -> tuple[float, np.ndarray, list[Detection]]:
    tried = []
    for quarter_turns in (0, 2, 1, 3):
        turned = np.ascontiguousarray(np.rot90(photo, quarter_turns))
        faces = find_faces(detector, turned)
        tried.append((max((face.confidence for face in faces), default=0), turned, faces))
        if tried[-1][0] >= _SURELY_UPRIGHT:
            break
    return max(tried, key=lambda each: each[0])


def find_faces(detector: Detector, photo: np.ndarray) -> list[Detection]:
    """Largest first. The photo is padded, since detectors miss a face that fills it."""
    margin = max(photo.shape[:2]) // 4
    padded = cv2.copyMakeBorder(photo, margin, margin, margin, margin, cv2.BORDER_CONSTANT)
    faces: list[Detection] = []
    for sides_px in (_SEARCH_SIDES_PX, (_CLOSE_SEARCH_SIDE_PX,)):
        scales = {min(2.0, side_px / max(padded.shape[:2])) for side_px in sides_px}
        candidates = distinct([d for scale in sorted(scales) for d in detector.detect(padded, scale)])
        confirmed = [detector.second_look(padded, candidate) for candidate in candidates]
        if faces := distinct([d for d in confirmed if d and d.confidence >= _MIN_CONFIDENCE]):
            break
    return sorted((face.mapped(1, (-margin, -margin)) for face in faces), key=lambda face: -face.box[3])
