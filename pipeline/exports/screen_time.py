"""How far a person's true screen time could be from the stated one.

It is less if some of their tracks are somebody else's, and more if other tracks are theirs or their face was missed.
Each end is the expected error and two standard deviations, from the tracks' probabilities. Another person's tracks are
right or wrong together, so they count as one. Missed faces are a share of the rest of the person's shots.
"""

import math
from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence

from pipeline.records.results import Person, Span, Track

Interval = tuple[float, float]
_DEVIATIONS = 1.96
_MISSED_SHARE = 0.15  # chosen on labelled seconds, as docs/figures.md describes
_SURE_PROBABILITY = 0.95  # with no track as sure as this, the whole person may be somebody else


class ScreenTimes:
    """Of one film."""

    def __init__(self, tracks: Sequence[Track]) -> None:
        self._by_person, self._by_name = defaultdict[int | None, list[Track]](list), defaultdict(list)
        for track in tracks:
            self._by_person[track.person].append(track)
            for candidate in track.candidates:
                self._by_name[candidate.name].append((track, candidate.probability))
        self._outsiders_s = sum(_length_s(track) for track in tracks if track.person and _is_outsider(track))

    def of_person(self, person: Person) -> Interval | None:
        """None for an unnamed person in a result that is too old to say how sure their tracks are."""
        own = self._by_person[person.id]
        stated = [track.probability if person.name else track.person_probability for track in own]
        if len(known := [each for each in stated if each is not None]) < len(own):
            return None
        lost_s = _at_most_s((track.id, track, 1 - each) for track, each in zip(own, known, strict=True))
        low_s = max(0.0, person.screen_time - lost_s) if max(known) >= _SURE_PROBABILITY else 0.0
        others = self._by_name[person.name] if person.name else []
        if all(map(_is_outsider, own)):  # the film states probabilities only for its own cast, so theirs is a share
            share = person.screen_time / (self._outsiders_s or 1)
            others = [(t, share * min(p, 1 - (t.person_probability or 0))) for t, p in self._by_name[None]]
        gained_s = _gained_s((track, each) for track, each in others if track.person != person.id)
        missed_s = _MISSED_SHARE * max(0.0, person.time_in_shot - person.screen_time)
        return round(low_s, 3), round(person.screen_time + gained_s + missed_s, 3)

    def of_unseen(self, name: str) -> Interval:
        """For a cast member who was looked for, and was given no track."""
        return 0.0, round(_gained_s(self._by_name[name]), 3)


def _gained_s(chances: Iterable[tuple[Track, float]]) -> float:
    return _at_most_s((track.person or -track.id, track, probability) for track, probability in chances)


def _at_most_s(chances: Iterable[tuple[Hashable, Track, float]]) -> float:
    """The time in those tracks that come true. Tracks with one key do so together."""
    mean_s, whole_s, deviations_s = 0.0, 0.0, defaultdict[Hashable, float](float)
    for key, track, probability in chances:
        mean_s += probability * _length_s(track)
        whole_s += _length_s(track) if probability else 0
        deviations_s[key] += math.sqrt(probability * (1 - probability)) * _length_s(track)
    return min(whole_s, mean_s + _DEVIATIONS * math.hypot(*deviations_s.values()))


def _is_outsider(track: Track) -> bool:
    return track.actor is None or track.library_probability is not None


def _length_s(track: Track) -> float:
    return track.end - track.start


def covered_s(spans: Sequence[Span]) -> float:
    """The time in at least one of them."""
    total_s, reached_s = 0.0, -math.inf
    for span in sorted(spans, key=lambda span: span.start):
        total_s += max(0.0, span.end - max(span.start, reached_s))
        reached_s = max(reached_s, span.end)
    return round(total_s, 3)
