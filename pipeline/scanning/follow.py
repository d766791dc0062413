"""Follow faces from sample to sample by position, with the camera's own movement taken out.

In a pan a small face moves several times its height between samples, and lands where its neighbour was.
"""

from functools import cache
from itertools import pairwise, starmap

import cv2
import numpy as np

from pipeline.faces.detect import Detection
from pipeline.records.boxes import displacement

Sightings = list[tuple[int, Detection]]  # (sample index, detection), in order
MAX_STEP = 0.9  # face heights between samples
_MAX_MISSED_SAMPLES = 1
_MIN_PEAK = 0.02  # of the phase correlation; below it the pictures have nothing in common


def camera_motion(thumbnails: list[np.ndarray]) -> np.ndarray:
    """(n, 2): how far the scenery has moved since the first picture, as shares of the width and height."""
    return np.cumsum([np.zeros(2), *starmap(_shift, pairwise(map(_spectrum, thumbnails)))], axis=0)


def _spectrum(thumbnail: np.ndarray) -> np.ndarray:
    grey = cv2.cvtColor(thumbnail, cv2.COLOR_BGR2GRAY).astype(np.float32)
    return np.fft.rfft2((grey - grey.mean()) * _window(grey.shape[::-1]))


@cache
def _window(size_px: tuple[int, int]) -> np.ndarray:
    return np.sqrt(cv2.createHanningWindow(size_px, cv2.CV_32F).clip(min=0))


def _shift(before: np.ndarray, after: np.ndarray) -> np.ndarray:
    """By phase correlation. Whoever the camera follows makes a peak at zero, so the scenery's is sought elsewhere."""
    if before.shape != after.shape:
        return np.zeros(2)
    cross = after * before.conj()
    surface = cv2.GaussianBlur(np.fft.fftshift(np.fft.irfft2(cross / (np.abs(cross) + 1e-6))), (3, 3), 0)
    size = np.array(surface.shape[::-1])
    x, y = size // 2
    still = surface[y - 1 : y + 2, x - 1 : x + 2].max()
    surface[y - 1 : y + 2, x - 1 : x + 2] = 0
    _, peak, _, place = cv2.minMaxLoc(surface)
    return np.asarray((place - size // 2) / size) if peak > max(_MIN_PEAK, still / 3) else np.zeros(2)


def follow(frames: list[list[Detection]], camera_motion_px: np.ndarray) -> list[Sightings]:
    """Link detections, nearest first. Doubtful links are left for appearance to make."""
    tracklets: list[Sightings] = []
    for index, detections in enumerate(frames):
        live = [tracklet for tracklet in tracklets if index - tracklet[-1][0] <= 1 + _MAX_MISSED_SAMPLES]
        unclaimed = set(range(len(detections)))
        if live and detections:
            last = np.array([tracklet[-1][1].box for tracklet in live])
            moved_px = camera_motion_px[index] - camera_motion_px[[tracklet[-1][0] for tracklet in live]]
            steps = displacement(last, np.array([detection.box for detection in detections]), moved_px)
            near = np.argwhere(steps < MAX_STEP)
            for row, column in near[np.argsort(steps[steps < MAX_STEP], kind="stable")]:
                if column in unclaimed and live[row][-1][0] < index:
                    live[row].append((index, detections[column]))
                    unclaimed.remove(column)
        tracklets += [[(index, detections[column])] for column in sorted(unclaimed)]
    return tracklets
