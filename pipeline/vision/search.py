"""Find the faces in a segment's samples, spending pixels only where the faces are small.

A few samples are probes, searched at the standard size and again closer if they show small faces or
none. The samples between are searched at the smallest size that shows every face of the probes on
either side, so a close-up costs a quarter of a standard search.
"""

from collections.abc import Callable
from itertools import pairwise

import numpy as np

from pipeline.vision.detect import Detection, Detector, distinct

_COMFORTABLE_FACE_PX = 24  # the detectors find faces of this height as well as larger ones
_LARGEST_FACE_PX = 200  # and start to miss them above this
_PROBE_EVERY = 6
_MIN_STEERING_CONFIDENCE = 0.45
_ZOOMS = (0.25, 0.5, 0.75, 1.0, 1.5, 2.0)  # of the standard size


def search(
    detector: Detector, picture: Callable[[int], np.ndarray], count: int, standard_scale: float, max_zoom: float
) -> list[list[Detection]]:
    """The faces in each of `count` pictures. `standard_scale` brings a picture to the standard size."""
    probes = sorted({round(i) for i in np.linspace(0, count - 1, 1 + -(-(count - 1) // _PROBE_EVERY))})
    found = {index: _probe(detector, picture(index), standard_scale, max_zoom) for index in probes}
    for before, after in pairwise(probes):
        heights_px = _heights(found[before] + found[after], standard_scale)
        for index in range(before + 1, after):
            image = picture(index)
            zooms = _zooms_for(heights_px, max_zoom)
            found[index] = distinct([d for zoom in zooms for d in detector.detect(image, standard_scale * zoom)])
    return [found[index] for index in range(count)]


def _probe(detector: Detector, image: np.ndarray, standard_scale: float, max_zoom: float) -> list[Detection]:
    found = detector.detect(image, standard_scale) + detector.detect(image, standard_scale * _ZOOMS[0])
    heights_px = _heights(found, standard_scale)
    if max_zoom > 1 and min(heights_px, default=0) < 1.5 * _COMFORTABLE_FACE_PX:
        found += detector.detect(image, standard_scale * max_zoom)
    return distinct(found)


def _heights(detections: list[Detection], scale: float) -> list[float]:
    return [d.box[3] * scale for d in detections if d.confidence >= _MIN_STEERING_CONFIDENCE]


def _zooms_for(heights_px: list[float], max_zoom: float) -> list[float]:
    if not heights_px:
        return [0.75]
    enough = [zoom for zoom in _ZOOMS[1:] if zoom * min(heights_px) >= _COMFORTABLE_FACE_PX]
    zoom = min(max_zoom, enough[0] if enough else max_zoom)
    return [zoom, _ZOOMS[0]] if zoom * max(heights_px) > _LARGEST_FACE_PX else [zoom]
