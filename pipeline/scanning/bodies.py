"""Follow whole people through a segment, in a few of the samples that were decoded for its faces."""

import numpy as np

from pipeline.faces.bodies import SIDE_PX, BodyDetector, body_colours
from pipeline.records.bodies import chained, heads_on_bodies
from pipeline.records.scan import SURE_BODY_CONFIDENCE, BodyTracklet
from pipeline.scanning.follow import Sightings
from pipeline.scanning.pictures import Pictures
from pipeline.scanning.stills import body_still

_INTERVAL_S = 0.75  # half a second named no more people, and a whole second named more of them wrongly


def samples_for_bodies(sample_count: int, length_s: float) -> list[int]:
    count = min(sample_count, max(1, round(length_s / _INTERVAL_S)))
    return [int((index + 0.5) * sample_count / count) for index in range(count)]


def follow_bodies(
    detector: BodyDetector, pictures: Pictures, times_s: dict[int, float], faces: list[Sightings], display_px: int
) -> dict[BodyTracklet, bytes | None]:
    """Each with a picture of it, if it is ever clearly there with no face. `times_s` has the samples to search."""
    seen, faceless = [], {}
    for sample, time_s in times_s.items():
        image = pictures.sized(sample, SIDE_PX)
        boxes, confidences = detector.detect(image)
        heads = np.reshape([face.box for each in faces for index, face in each if index == sample], (-1, 4))
        with_face = {row for _, row in heads_on_bodies(heads * image.shape[1] / pictures.width_px, boxes, confidences)}
        for row, colours in enumerate(body_colours(image, boxes)):
            box = boxes[[row]] * display_px / image.shape[1]
            seen.append(BodyTracklet(np.array([time_s]), box, confidences[[row]], colours))
            if row not in with_face and confidences[row] >= SURE_BODY_CONFIDENCE:
                faceless[seen[-1]] = image, boxes[row]
    found = {}
    for chain in chained(seen, np.array([*times_s.values()])):
        clearest = max((each for each in chain if each in faceless), key=lambda each: each.confidences[0], default=None)
        found[_joined(chain)] = body_still(*faceless[clearest]) if clearest else None
    return found


def _joined(chain: list[BodyTracklet]) -> BodyTracklet:
    confidences = np.concatenate([each.confidences for each in chain])
    colours = np.average([each.colours for each in chain], axis=0, weights=confidences)
    times_s, boxes = np.concatenate([each.times_s for each in chain]), np.vstack([each.boxes for each in chain])
    return BodyTracklet(times_s, boxes, confidences, colours)
