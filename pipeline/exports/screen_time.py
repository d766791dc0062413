"""How far a person's screen time could be from the stated one, given the doubt about who each track is.

Tracks are not independent witnesses. Those of one cluster are right or wrong together, and so may be clusters that
rest on one photo. A result does not say how they hang together, so the interval is one that holds however they do.

Let q(t) be the probability that the person's face shows at time t, and a = 0.025. A quantile of a sum is at most the
sum of its terms' expected shortfalls, whatever their dependence. For terms that are 0 or 1, that gives

    high = integral of min(1, q / a) dt          low = integral of max(0, 1 - (1 - q) / a) dt

Where tracks overlap, q is at least their highest probability and at most their sum. `low` takes the first and `high`
the second, so no moment counts twice. Cutting a track in pieces changes neither.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np

from pipeline.records.results import Person, Span, Track

TAIL = 0.025  # at each end
Interval = tuple[float, float]


class ScreenTimes:
    """Of one film. It is cut at both ends of every track, into pieces in which the same faces show."""

    def __init__(self, tracks: Sequence[Track]) -> None:
        self._tracks = tracks
        edges_s, places = np.unique([(track.start, track.end) for track in tracks], return_inverse=True)
        self._pieces, self._lengths_s = places.reshape(-1, 2), np.diff(edges_s)
        self._by_name: dict[str | None, dict[int, float]] = defaultdict(dict)
        self._by_person: dict[int | None, list[int]] = defaultdict(list)
        for row, track in enumerate(tracks):
            self._by_person[track.person].append(row)
            for candidate in track.candidates:
                self._by_name[candidate.name][row] = candidate.probability
            if track.actor:
                self._by_name[track.actor][row] = track.probability
        self._unplaced = self._summed({row: _unplaced(tracks[row], p) for row, p in self._by_name[None].items()})

    def of_person(self, person: Person) -> Interval | None:
        """None for an unnamed person in a result that is too old to say how sure their tracks are."""
        own = {row: self._tracks[row] for row in self._by_person[person.id]}
        stated = {row: track.person_probability for row, track in own.items() if track.person_probability is not None}
        if person.name is None and len(stated) < len(own):
            return None
        # The film's other tracks state a probability only for the names of its own cast.
        is_outsider = person.name is None or all(track.library_probability is not None for track in own.values())
        low_s, high_s = self._bounds(self._by_name[person.name] if person.name else stated, is_outsider)
        return min(low_s, person.screen_time), max(high_s, person.screen_time)

    def of_unseen(self, name: str) -> Interval:
        """For a cast member who was looked for, and was given no track."""
        return 0.0, self._bounds(self._by_name[name], is_outsider=False)[1]

    def _bounds(self, probabilities: Mapping[int, float], is_outsider: bool) -> Interval:
        at_least = np.zeros(len(self._lengths_s))
        for row, probability in probabilities.items():
            pieces = at_least[slice(*self._pieces[row])]
            np.maximum(pieces, probability, out=pieces)
        at_most = self._summed(probabilities) + is_outsider * self._unplaced
        low, high = (1 - (1 - at_least) / TAIL).clip(0, 1), (at_most / TAIL).clip(0, 1)
        return round(float(low @ self._lengths_s), 3), round(float(high @ self._lengths_s), 3)

    def _summed(self, probabilities: Mapping[int, float]) -> np.ndarray:
        total = np.zeros(len(self._lengths_s))
        for row, probability in probabilities.items():
            total[slice(*self._pieces[row])] += probability
        return total


def covered_s(spans: Sequence[Span]) -> float:
    """The time in at least one of them."""
    total_s, reached_s = 0.0, -np.inf
    for span in sorted(spans, key=lambda span: span.start):
        total_s += max(0.0, span.end - max(span.start, reached_s))
        reached_s = max(reached_s, span.end)
    return round(total_s, 3)


def _unplaced(track: Track, outside_cast: float) -> float:
    """At most this is the probability that a track is some given person outside the cast, other than its own."""
    return min(outside_cast, 1 - (track.person_probability or 0))
