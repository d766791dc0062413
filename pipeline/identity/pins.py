"""Find the track that each correction points at. A later correction overrules an earlier one."""

from collections.abc import Sequence

import numpy as np

from pipeline.records.annotations import Correction
from pipeline.text.clock import clock
from pipeline.tracking.timeline import FaceTrack

_REACH = 0.75  # face heights from the centre
_SLACK_MS = 300  # another sample rate moves a track's ends a little


def pin(tracks: Sequence[FaceTrack], corrections: Sequence[Correction]) -> tuple[dict[int, Correction], list[str]]:
    """Corrections by track id, and a warning if some match no face."""
    # In whole milliseconds, as corrections are stored: a shot's first frame must not round into the shot before.
    first_ms, end_ms = np.rint(1000 * np.array([(track.start_s, track.end_s) for track in tracks]).reshape(-1, 2).T)
    pins, lost = {}, []
    for correction in corrections:
        time_ms = round(1000 * correction.time_s)
        outside_ms = np.maximum(first_ms - time_ms, time_ms - (end_ms - 1)).clip(min=0)
        near = np.flatnonzero(outside_ms <= _SLACK_MS).tolist()
        matches = [(outside_ms[i], _distance(tracks[i], correction), tracks[i].id) for i in near]
        if best := min((match for match in matches if match[1] <= _REACH), default=None):
            pins[best[2]] = correction
        else:
            lost.append(clock(correction.time_s, 1))
    where = ", ".join(lost[:5]) + (" and others" if len(lost) > 5 else "")
    return pins, [f"No face was found for the corrections at {where}; they are kept but not used."] if lost else []


def _distance(track: FaceTrack, correction: Correction) -> float:
    left, top, width, height = (
        np.interp(correction.time_s, track.tracklet.times_s, side) for side in track.tracklet.boxes.T
    )
    return float(np.hypot(left + width / 2 - correction.x_px, top + height / 2 - correction.y_px) / height)
