"""Each person's whole stay in a shot, with the face tracks that lie on them."""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pipeline.records.bodies import chained, heads_on_bodies
from pipeline.records.scan import BodyTracklet, Segment
from pipeline.tracking.tracklets import FaceTrack

_MIN_CONFIDENCE = 0.35  # at its best
_FACE_REACH_S = 0.3  # a brief face may fall between two of the samples that were searched for bodies


@dataclass(frozen=True, eq=False)
class Body:
    first_id: int
    shot: int  # index into the shots
    start_s: float
    end_s: float
    tracklets: tuple[BodyTracklet, ...]
    faces: tuple[FaceTrack, ...]  # in order of starting

    @cached_property
    def times_s(self) -> np.ndarray:
        return np.concatenate([each.times_s for each in self.tracklets])

    @cached_property
    def boxes(self) -> np.ndarray:
        return np.vstack([each.boxes for each in self.tracklets])

    @cached_property
    def confidences(self) -> np.ndarray:
        return np.concatenate([each.confidences for each in self.tracklets])

    def box_at(self, time_s: float | np.ndarray) -> np.ndarray:
        """(4,), or (4, n) for n times."""
        return np.array([np.interp(time_s, self.times_s, side) for side in self.boxes.T])

    @property
    def ids(self) -> range:
        """Faces part a body's time into tracks. It has a number for each part, so that no correction moves them."""
        return range(self.first_id, self.first_id + 1 + len(self.faces))

    def id_at(self, time_s: float) -> int:
        return self.first_id + bisect_right([face.start_s for face in self.faces], time_s)


def bodies_in_shot(
    shot: int,
    segments: Sequence[Segment],
    times_s: np.ndarray,
    spans_s: np.ndarray,
    faces: Sequence[FaceTrack],
    first_id: int,
) -> list[Body]:
    """`times_s` are the samples that were searched, and `spans_s` the stretch that each stands for."""
    chains = chained([tracklet for segment in segments for tracklet in segment.bodies], times_s)
    chains = [chain for chain in chains if max(each.confidences.max() for each in chain) >= _MIN_CONFIDENCE]
    bodies = []
    for chain, own in zip(chains, _faces_on(chains, faces), strict=True):
        first, last = np.searchsorted(times_s, [chain[0].times_s[0], chain[-1].times_s[-1]])
        bodies.append(Body(first_id, shot, float(spans_s[first, 0]), float(spans_s[last, 1]), tuple(chain), own))
        first_id = bodies[-1].ids.stop
    return bodies


def _faces_on(chains: list[list[BodyTracklet]], faces: Sequence[FaceTrack]) -> list[tuple[FaceTrack, ...]]:
    """A face is a body's if it fits there in at least half of the samples that have both."""
    by_time = defaultdict(list)
    for index, chain in enumerate(chains):
        for each in chain:
            for time_s, box, confidence in zip(each.times_s.tolist(), each.boxes, each.confidences, strict=True):
                by_time[time_s].append((index, box, confidence))
    fits, chances = Counter[tuple[int, int]](), Counter[tuple[int, int]]()
    starts_s, ends_s = np.reshape([(face.start_s, face.end_s) for face in faces], (-1, 2)).T
    for time_s, here in by_time.items():
        if near := np.flatnonzero((starts_s - _FACE_REACH_S <= time_s) & (time_s <= ends_s + _FACE_REACH_S)).tolist():
            tracklets = [faces[face].tracklet for face in near]
            heads = np.array([each.boxes[np.abs(each.times_s - time_s).argmin()] for each in tracklets])
            bodies, boxes, confidences = zip(*here, strict=True)
            pairs = heads_on_bodies(heads, np.array(boxes), np.array(confidences))
            fits.update((bodies[column], near[row]) for row, column in pairs)
            showing = [face for face in near if starts_s[face] <= time_s <= ends_s[face]]
            chances.update((body, face) for body in bodies for face in showing)
    own: list[list[FaceTrack]] = [[] for _ in chains]
    for (body, face), count in sorted(fits.items()):
        if 2 * count >= chances[body, face]:
            own[body].append(faces[face])
    return list(map(tuple, own))
