"""Scale and compress BGR pictures."""

import io

import cv2
import numpy as np
from PIL import Image

_FREQUENCIES = np.hypot(*np.mgrid[:8, :8]).ravel()  # of a JPEG block's 64 waves
_LEVEL_STEP = 8  # keeps each block's mean to the nearest level, so that dark scenes keep their tints


def resized(image: np.ndarray, scale: float) -> np.ndarray:
    size = (max(1, round(image.shape[1] * scale)), max(1, round(image.shape[0] * scale)))
    while image.shape[1] >= 2 * size[0] and image.shape[0] >= 2 * size[1]:  # exact halving is the fast way to average
        image = cv2.resize(image, (image.shape[1] // 2, image.shape[0] // 2))
    return image if image.shape[1::-1] == size else cv2.resize(image, size)


def jpeg(
    image: np.ndarray, max_side_px: int, quality: int = 80, *, full_colour: bool = False, usual_codes: bool = False
) -> bytes:
    """`quality` is up to 100. With `usual_codes`, all pictures of one quality have one header but for their size."""
    small = resized(image, min(1.0, max_side_px / max(image.shape[:2])))
    steps = np.rint(_LEVEL_STEP + (100 - quality) / 5 * _FREQUENCIES).astype(int).tolist()
    picture, buffer = Image.fromarray(cv2.cvtColor(small, cv2.COLOR_BGR2RGB)), io.BytesIO()
    picture.save(
        buffer, "JPEG", qtables=[steps], subsampling="4:4:4" if full_colour else "4:2:0", optimize=not usual_codes
    )
    return buffer.getvalue()
