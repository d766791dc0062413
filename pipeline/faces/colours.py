"""Colour histograms of the clothes below a face."""

import cv2
import numpy as np

from pipeline.faces.detect import Detection, rotation

_BINS = (4, 8, 8)  # lightness, green to red, blue to yellow
_RANGES = [0, 256, 96, 176, 96, 176]  # real pictures rarely leave this much colour; the rest is clipped into it
_MIN_VISIBLE_SHARE = 0.3


def histogram(image: np.ndarray) -> np.ndarray:
    """Square roots of the shares, so that a dot product is the Bhattacharyya overlap."""
    lab = cv2.cvtColor(image, cv2.COLOR_BGR2Lab)
    lab[..., 1:] = lab[..., 1:].clip(_RANGES[2], _RANGES[3] - 1)
    counts = cv2.calcHist([lab], [0, 1, 2], None, _BINS, _RANGES).ravel()
    return np.sqrt(counts / counts.sum()).astype(np.float32)


def clothes_of(image: np.ndarray, face: Detection) -> np.ndarray | None:
    """As `clothes`, with the chest sought beyond the face's own chin."""
    if not face.roll_deg:
        return clothes(image, face.box)
    chest = np.stack(np.meshgrid(np.linspace(-0.6, 0.6, 24), np.linspace(0.8, 2.1, 24)), axis=-1).reshape(-1, 2)
    points = (face.centre + face.size_px[1] * chest @ rotation(face.roll_deg).T).round().astype(int)
    x, y = points[((points >= 0) & (points < image.shape[1::-1])).all(axis=1)].T
    return histogram(image[y, x][None]) if len(x) >= _MIN_VISIBLE_SHARE * len(points) else None


def clothes(image: np.ndarray, box: np.ndarray) -> np.ndarray | None:
    """The chest's histogram, or None when the frame cuts it off."""
    left, top, width, height = box
    middle = left + width / 2
    rows = slice(max(0, round(top + 1.3 * height)), max(0, round(top + 2.6 * height)))
    chest = image[rows, max(0, round(middle - 0.6 * height)) : max(0, round(middle + 0.6 * height))]
    if chest.shape[0] * chest.shape[1] < max(4, _MIN_VISIBLE_SHARE * 1.3 * 1.2 * height**2):
        return None
    return histogram(cv2.resize(chest, (24, 24)))
