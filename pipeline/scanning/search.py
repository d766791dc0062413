"""Find the faces in a segment's samples, spending pixels only where the faces are small.

A few samples are probes, searched at the standard size and again closer if they show small faces or
none. The samples between are searched at the smallest size that shows every face of the probes on
either side, so a close-up costs a quarter of a standard search.
"""

import math
from collections.abc import Callable
from itertools import pairwise

import numpy as np

from pipeline.faces.detect import Detection, distinct

Detect = Callable[[int, float], list[Detection]]  # the faces in one picture, searched at a scale
_COMFORTABLE_FACE_PX = 24  # the detectors find faces of this height as well as larger ones
_LARGEST_FACE_PX = 200  # and start to miss them above this
_PROBE_EVERY = 6
_MIN_STEERING_CONFIDENCE = 0.45
_ZOOMS = (0.25, 0.5, 0.75, 1.0, 1.5, 2.0)  # of the standard size


def search(detect: Detect, count: int, standard_scale: float, max_zoom: float) -> list[list[Detection]]:
    """The faces in each of `count` pictures. `standard_scale` brings a picture to the standard size."""

    def detect_at(index: int, zooms: list[float]) -> list[Detection]:
        return distinct([detection for zoom in zooms for detection in detect(index, standard_scale * zoom)])

    def heights_px(detections: list[Detection]) -> list[float]:
        return [d.box[3] * standard_scale for d in detections if d.confidence >= _MIN_STEERING_CONFIDENCE]

    probes = sorted({round(i) for i in np.linspace(0, count - 1, 1 + math.ceil((count - 1) / _PROBE_EVERY))})
    found = {}
    for index in probes:
        found[index] = detect_at(index, [1, _ZOOMS[0]])
        if max_zoom > 1 and min(heights_px(found[index]), default=0) < 1.5 * _COMFORTABLE_FACE_PX:
            found[index] = distinct(found[index] + detect_at(index, [max_zoom]))
    for before, after in pairwise(probes):
        zooms = _zooms_for(heights_px(found[before] + found[after]), max_zoom)
        found |= {index: detect_at(index, zooms) for index in range(before + 1, after)}
    return [found[index] for index in range(count)]


def _zooms_for(heights_px: list[float], max_zoom: float) -> list[float]:
    if not heights_px:
        return [0.75]
    enough = [zoom for zoom in _ZOOMS[1:] if zoom * min(heights_px) >= _COMFORTABLE_FACE_PX]
    zoom = min(max_zoom, enough[0] if enough else max_zoom)
    return [zoom, _ZOOMS[0]] if zoom * max(heights_px) > _LARGEST_FACE_PX else [zoom]
