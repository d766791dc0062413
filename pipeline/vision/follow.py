"""Follow faces from sample to sample by position, with the camera's own movement taken out.

In a pan a small face moves several times its height between samples, and lands where its neighbour was.
"""

from itertools import pairwise

import cv2
import numpy as np

from pipeline.records import displacement
from pipeline.vision.detect import Detection

Sightings = list[tuple[int, Detection]]  # (sample index, detection), in order
_MAX_STEP = 0.9  # face heights between samples
_MAX_MISSED_SAMPLES = 1
_MIN_PEAK = 0.02  # of the phase correlation; below it the pictures have nothing in common


def camera_path(thumbnails: list[np.ndarray]) -> np.ndarray:
    """(n, 2): how far the scenery has slid since the first picture, as shares of the width and height."""
    greys = [cv2.cvtColor(thumbnail, cv2.COLOR_BGR2GRAY).astype(np.float32) for thumbnail in thumbnails]
    return np.cumsum([np.zeros(2), *(_slide(before, after) for before, after in pairwise(greys))], axis=0)


def _slide(before: np.ndarray, after: np.ndarray) -> np.ndarray:
    """By phase correlation. Whoever the camera follows makes a peak at zero, so the scenery's is sought elsewhere."""
    if before.shape != after.shape:
        return np.zeros(2)
    size = np.array(before.shape[::-1])
    window = np.sqrt(cv2.createHanningWindow(before.shape[::-1], cv2.CV_32F).clip(min=0))
    earlier, later = (np.fft.rfft2((image - image.mean()) * window) for image in (before, after))
    cross = later * earlier.conj()
    surface = cv2.GaussianBlur(np.fft.fftshift(np.fft.irfft2(cross / (np.abs(cross) + 1e-6))), (3, 3), 0)
    x, y = size // 2
    still = surface[y - 1 : y + 2, x - 1 : x + 2].max()
    surface[y - 1 : y + 2, x - 1 : x + 2] = 0
    _, peak, _, place = cv2.minMaxLoc(surface)
    return np.asarray((place - size // 2) / size) if peak > max(_MIN_PEAK, still / 3) else np.zeros(2)


def follow(frames: list[list[Detection]], slide_px: np.ndarray) -> list[Sightings]:
    """Link detections, nearest first. Doubtful links are left for appearance to make."""
    paths: list[Sightings] = []
    for index, detections in enumerate(frames):
        live = [path for path in paths if index - path[-1][0] <= 1 + _MAX_MISSED_SAMPLES]
        unclaimed = set(range(len(detections)))
        if live and detections:
            last = np.array([path[-1][1].box for path in live])
            slide = slide_px[index] - slide_px[[path[-1][0] for path in live]]
            steps = displacement(last, np.array([detection.box for detection in detections]), slide)
            near = np.argwhere(steps < _MAX_STEP)
            for row, column in near[np.argsort(steps[steps < _MAX_STEP], kind="stable")]:
                if column in unclaimed and live[row][-1][0] < index:
                    live[row].append((index, detections[column]))
                    unclaimed.remove(column)
        paths += [[(index, detections[column])] for column in sorted(unclaimed)]
    return paths
