"""Find a film's person again by points on their faces, after corrections or a new scan have renumbered everyone."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from pipeline.records.annotations import Point
from pipeline.records.results import Track
from pipeline.tracking.spans import SpanIndex

_ANCHORS = 15
_REACH = 0.75  # face heights from the centre


def anchors_of(tracks: Sequence[Track]) -> list[Point]:
    """Spread evenly, so that most anchors are wherever most of the tracks are."""
    chosen = np.unique(np.linspace(0, len(tracks) - 1, _ANCHORS).round().astype(int))
    return [(round(1000 * time_s), x, y) for time_s, x, y in (tracks[index].anchor for index in chosen)]


class TrackFinder:
    def __init__(self, tracks: Sequence[Track]) -> None:
        self._tracks = tracks
        starts_ms, ends_ms = np.rint(1000 * np.reshape([(t.start, t.end) for t in tracks], (-1, 2))).T
        self._spans = SpanIndex(starts_ms, ends_ms - 1)
        self._by_anchor = {(round(1000 * t.anchor[0]), *t.anchor[1:]): t for t in tracks}

    def track_at(self, point: Point) -> Track | None:
        if point in self._by_anchor:
            return self._by_anchor[point]
        time_ms, x_px, y_px = point
        near = []
        for index in self._spans.reaching(time_ms, time_ms):
            left, top, width, height = self._tracks[index].boxes_at(np.array([time_ms / 1000]))[0]
            near.append((np.hypot(left + width / 2 - x_px, top + height / 2 - y_px) / max(height, 1), index))
        distance, index = min(near, default=(np.inf, 0))
        return self._tracks[index] if distance <= _REACH else None

    def person_at(self, anchors: Sequence[Point]) -> int | None:
        """The one with at least half of the anchors that show anyone. In a tie, the one the user left alone."""
        found = [track for track in map(self.track_at, anchors) if track and track.person is not None]
        votes = Counter(track.person for track in sorted(found, key=lambda track: track.corrected))
        person, count = max(votes.items(), key=lambda vote: vote[1], default=(None, 0))
        return person if 2 * count >= len(found) and 3 * count >= len(anchors) else None
