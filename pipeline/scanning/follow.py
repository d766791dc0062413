"""Follow faces from sample to sample by position, with the camera's own movement taken out.

In a pan a small face moves several times its height between samples, and lands where its neighbour was.
"""

from functools import cache
from itertools import pairwise, starmap

import cv2
import numpy as np

from pipeline.faces.detect import Detection
from pipeline.records.boxes import displacement
from pipeline.records.scan import REPLACED_GIST
from pipeline.video.glance import correlation, outline_of

Sightings = list[tuple[int, Detection]]  # (sample index, detection), in order
MAX_STEP = 0.9  # face heights between samples
_MAX_MISSED_SAMPLES = 1
_VIEW_FACES, _VIEW_PX = 2.5, 12  # the side of a face's surroundings, in its heights and as it is compared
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


def parted_where_replaced(
    sightings: Sightings, thumbnails: list[np.ndarray], size_px: tuple[int, int]
) -> list[Sightings]:
    """A cut inside a window or a video call's tile puts a new face in the old one's place, and changes nothing else.

    Each part then has faces of its own embedded, which say whether it is the same person.
    """

    def view(index: int, centre: np.ndarray, face: Detection) -> np.ndarray:
        grey = cv2.cvtColor(thumbnails[index], cv2.COLOR_BGR2GRAY)
        scales = np.divide(grey.shape[::-1], size_px)
        sides = np.maximum(_VIEW_PX, _VIEW_FACES * face.size_px.max() * scales).round().astype(int)
        around = cv2.getRectSubPix(grey, sides.tolist(), (centre * scales).tolist())
        return outline_of(cv2.resize(around, (_VIEW_PX, _VIEW_PX), interpolation=cv2.INTER_AREA))

    parts = [sightings[:1]]
    for (before, was), (index, face) in pairwise(sightings):
        seen = view(before, was.centre, was)
        if all(correlation(seen, view(index, centre, was)) < REPLACED_GIST for centre in (was.centre, face.centre)):
            parts.append([])
        parts[-1].append((index, face))
    return parts
