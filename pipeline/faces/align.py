"""Cut a face out in the pose that ArcFace-style embedders expect, and measure how well it shows."""

import cv2
import numpy as np

from pipeline.faces.detect import Detection, warped
from pipeline.records.scan import Traits

CROP_SIDE_PX = 112
# Where the eyes, nose and mouth corners lie in ArcFace's training crops.
_TEMPLATE = np.array(
    [[38.2946, 51.6963], [73.5318, 51.5014], [56.0252, 71.7366], [41.5493, 92.3655], [70.7299, 92.2041]]
)


def aligned_crop(image: np.ndarray, landmarks: np.ndarray) -> np.ndarray:
    # With points as complex numbers, the least-squares similarity is one complex slope and one offset.
    source, target = landmarks @ [1, 1j], _TEMPLATE @ [1, 1j]
    centred = source - source.mean()
    slope = np.vdot(centred, target - target.mean()) / max(np.vdot(centred, centred).real, 1e-6)
    offset = target.mean() - slope * source.mean()
    transform = np.array([[slope.real, -slope.imag, offset.real], [slope.imag, slope.real, offset.imag]])
    return warped(image, transform, CROP_SIDE_PX)


def signed_turn(landmarks: np.ndarray) -> float:
    """0 facing the camera, -1 or 1 in profile: how far the nose lies off the line from the eyes to the mouth."""
    points = landmarks @ [1, 1j]
    eyes, mouth = points[:2].mean(), points[3:].mean()
    return max(-1.0, min(1.0, float(((points[2] - eyes) / ((mouth - eyes) or 1)).imag) / 0.6))


def traits(detection: Detection, crop: np.ndarray, norm: float) -> Traits:
    middle = cv2.cvtColor(crop[32:104, 24:88], cv2.COLOR_BGR2GRAY).astype(np.float32)
    contrast = float(middle.std()) + 1
    detail = cv2.GaussianBlur(middle, (0, 0), 1) - cv2.GaussianBlur(middle, (0, 0), 2)
    sharpness = (float(detail.std()) + 0.02) / contrast
    return Traits(float(detection.size_px[1]), abs(signed_turn(detection.landmarks)), sharpness, contrast, norm)
