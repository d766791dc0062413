"""Find the faces in a segment's samples, spending pixels only where the faces are small.

A few samples are probes, searched at the standard size and again closer if they show small faces or
none. The samples between are searched at the smallest size that shows every face of the probes on
either side, so a close-up costs a quarter of a standard search.

A picture with too many faces is given up. So are the samples between two such probes, unseen.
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
COARSE_ZOOM = 0.25
_ZOOMS = (COARSE_ZOOM, 0.5, 0.75, 1.0, 1.5, 2.0)  # of the standard size


def search(
    detect: Detect, count: int, standard_scale: float, max_zoom: float, max_faces: int
) -> list[list[Detection] | None]:
    """The faces in each of `count` pictures, or None for a crowd. `standard_scale` gives the standard size."""

    def detect_at(index: int, zooms: list[float], known: list[Detection]) -> list[Detection] | None:
        for zoom in zooms:
            more = detect(index, standard_scale * zoom)
            if sum(detection.confidence >= 0 for detection in more) > max_faces:
                return None
            known = known + more
        return distinct(known)

    def heights_px(detections: list[Detection]) -> list[float]:
        return [d.box[3] * standard_scale for d in detections if d.confidence >= _MIN_STEERING_CONFIDENCE]

    def probe(index: int) -> list[Detection] | None:
        faces = detect_at(index, [1, COARSE_ZOOM], [])
        if faces is not None and max_zoom > 1 and min(heights_px(faces), default=0) < 1.5 * _COMFORTABLE_FACE_PX:
            return detect_at(index, [max_zoom], faces)
        return faces

    found = {index: probe(index) for index in probes_among(count)}
    for before, after in pairwise(probes_among(count)):
        first, last = found[before], found[after]
        if first is not None and last is not None:
            zooms = _zooms_for(heights_px(first + last), max_zoom)
            found |= {index: detect_at(index, zooms, []) for index in range(before + 1, after)}
        elif first is not None or last is not None:
            # A smaller search would see part of the crowd, pass it, and have hundreds of faces embedded.
            found |= {index: probe(index) for index in range(before + 1, after)}
    return [found.get(index) for index in range(count)]


def probes_among(count: int) -> list[int]:
    return sorted({round(i) for i in np.linspace(0, count - 1, 1 + math.ceil((count - 1) / _PROBE_EVERY))})


def _zooms_for(heights_px: list[float], max_zoom: float) -> list[float]:
    if not heights_px:
        return [0.75]
    enough = [zoom for zoom in _ZOOMS[1:] if zoom * min(heights_px) >= _COMFORTABLE_FACE_PX]
    zoom = min(max_zoom, enough[0] if enough else max_zoom)
    return [zoom, COARSE_ZOOM] if zoom * max(heights_px) > _LARGEST_FACE_PX else [zoom]
