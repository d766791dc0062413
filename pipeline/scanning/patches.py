"""Find known faces again, each in a small patch about its place. The patches are searched side by side."""

import numpy as np

from pipeline.faces.detect import Detection, Detector, distinct, patch
from pipeline.records.boxes import displacement
from pipeline.scanning.follow import MAX_STEP

SIDE_PX = 96
FACE_PX = 44  # a larger face is shrunk to this, which leaves it room to move


def scale_for(place: Detection, max_scale: float) -> float:
    return min(max_scale, FACE_PX / float(place.size_px.max()))


def found_again(detector: Detector, image: np.ndarray, places: list[Detection], max_scale: float) -> list[Detection]:
    """At most one face for each place. None is looked at more than `max_scale` times as large."""
    scales = [scale_for(place, max_scale) for place in places]
    row = np.hstack(
        [patch(image, place.centre, scale, 0, SIDE_PX) for place, scale in zip(places, scales, strict=True)]
    )
    nearest: dict[int, tuple[float, Detection]] = {}
    for found in detector.detect(row):
        cell = min(max(0, int(found.centre[0] // SIDE_PX)), len(places) - 1)
        place, scale = places[cell], scales[cell]
        face = found.mapped(1 / scale, place.centre - np.array([cell + 0.5, 0.5]) * SIDE_PX / scale)
        step = float(displacement(place.box[None], face.box[None])[0, 0])
        if step < nearest.get(cell, (MAX_STEP,))[0]:
            nearest[cell] = step, face
    return distinct([face for _, face in nearest.values()])
