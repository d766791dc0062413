"""Scale and compress BGR pictures."""

import cv2
import numpy as np


def resized(image: np.ndarray, scale: float) -> np.ndarray:
    size = (max(1, round(image.shape[1] * scale)), max(1, round(image.shape[0] * scale)))
    while image.shape[1] >= 2 * size[0] and image.shape[0] >= 2 * size[1]:  # exact halving is the fast way to average
        image = cv2.resize(image, (image.shape[1] // 2, image.shape[0] // 2))
    return image if image.shape[1::-1] == size else cv2.resize(image, size)


def jpeg(image: np.ndarray, max_side_px: int, quality: int = 80) -> bytes:
    small = resized(image, min(1.0, max_side_px / max(image.shape[:2])))
    return cv2.imencode(".jpg", small, [cv2.IMWRITE_JPEG_QUALITY, quality])[1].tobytes()
