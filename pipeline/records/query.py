"""The one question that `find`, the exports and the app ask of a result: when are these people in the picture?"""

import math
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple, get_args

from pipeline.base.errors import SceneActorsError, suggestion
from pipeline.records.results import BodyTrack, Person, Result, Scale, Shot, Track

_SCALES = {"closeup": "close-up", "close": "close-up", "cu": "close-up", "ms": "medium", "ws": "wide", "long": "wide"}


@dataclass(frozen=True)
class Query:
    together: bool = False  # everyone who is asked for at once, and not any of them
    only_them: bool = False  # nobody else is in the shot
    in_frame: bool = False  # with or without a visible face
    scales: frozenset[str] = frozenset()  # empty for any
    min_length_s: float = 0
    min_probability: float = 0

    @staticmethod
    def of(
        together: bool,
        only_them: bool,
        in_frame: bool,
        scale: str | Iterable[str] | None,
        min_length: float | None,
        min_probability: float | None,
    ) -> "Query":
        """From options as they are typed."""
        if not 0 <= (min_length or 0) < math.inf:
            raise SceneActorsError(f"--min-length is {min_length:g}. Give a number of seconds, 0 or more.")
        if not 0 <= (min_probability or 0) <= 1:
            raise SceneActorsError(f"--min-probability is {min_probability:g}. Give a number from 0 to 1, such as 0.9.")
        words = [word for each in ([scale] if isinstance(scale, str) else scale or ()) for word in each.split(",")]
        return Query(
            together, only_them, in_frame, frozenset(map(_scale, words)), min_length or 0, min_probability or 0
        )

    @property
    def is_narrow(self) -> bool:
        """Whether it leaves out any of someone's appearances."""
        return self != Query(in_frame=self.in_frame)


class Presence(NamedTuple):
    person: Person
    has_face: bool
    probability: float | None  # of the surest of its tracks. A result may be too old to say it of someone unnamed
    is_corrected: bool


@dataclass(frozen=True)
class Moment:
    """A stretch of one shot."""

    shot: Shot
    start_s: float
    end_s: float
    people: tuple[Presence, ...]  # one, unless they were asked for together


def moments(result: Result, wanted: Sequence[Collection[int]] | None, query: Query) -> list[Moment]:
    """In order. `wanted` has, for each name that was asked for, the people who answer to it. None is everyone."""
    chosen = {person.id for person in result.people} if wanted is None else set[int]().union(*wanted)
    everyone, found = defaultdict[int, list[Moment]](list), list[Moment]()
    for moment in _appearances(result):
        everyone[moment.shot.id].append(moment)
    for shot in (shot for shot in result.shots if not query.scales or shot.scale in query.scales):
        present = {_number(moment) for moment in everyone[shot.id]}
        if query.only_them and not (present <= chosen and (shot.head_count or 0) <= len(present)):
            continue
        own = [each for each in everyone[shot.id] if _number(each) in chosen and _passes(each.people[0], query)]
        found += _long_enough(_shared(own, wanted) if query.together and wanted else own, query.min_length_s)
    return sorted(found, key=lambda moment: (moment.start_s, _number(moment)))


def _appearances(result: Result) -> Iterator[Moment]:
    by_shot = defaultdict[tuple[int | None, int, bool], list[Track | BodyTrack]](list)
    for track in result.all_tracks():
        by_shot[track.person, track.shot, isinstance(track, Track)].append(track)
    for person in result.people:
        for seen, has_face in person.in_frame(with_faceless=True):
            own = [t for t in by_shot[person.id, seen.shot, has_face] if t.start < seen.end and seen.start < t.end]
            stated = (t.person_probability if isinstance(t, Track) and not person.name else t.probability for t in own)
            surest = max((each for each in stated if each is not None), default=None)
            presence = Presence(person, has_face, surest, any(track.corrected for track in own))
            yield Moment(result.shots[seen.shot - 1], seen.start, seen.end, (presence,))


def _number(moment: Moment) -> int:
    return moment.people[0].person.id


def _passes(presence: Presence, query: Query) -> bool:
    return (presence.has_face or query.in_frame) and (presence.probability or 0) >= query.min_probability


def _shared(own: Sequence[Moment], wanted: Sequence[Collection[int]]) -> list[Moment]:
    shared = {}
    for each in product(*([moment for moment in own if _number(moment) in numbers] for numbers in wanted)):
        if (start_s := max(moment.start_s for moment in each)) < (end_s := min(moment.end_s for moment in each)):
            people = {_number(moment): moment.people[0] for moment in each}
            shared[start_s, *sorted(people)] = Moment(each[0].shot, start_s, end_s, tuple(people.values()))
    return list(shared.values())


def _long_enough(found: Iterable[Moment], min_length_s: float) -> Iterator[Moment]:
    """Someone who turns away is still there, so moments that touch count as one."""
    runs = defaultdict[frozenset[int], list[list[Moment]]](list)
    for moment in sorted(found, key=lambda moment: moment.start_s):
        own = runs[frozenset(each.person.id for each in moment.people)]
        if not own or own[-1][-1].end_s < moment.start_s:
            own.append([])
        own[-1].append(moment)
    for run in (run for own in runs.values() for run in own):
        yield from run if round(run[-1].end_s - run[0].start_s, 3) >= min_length_s else ()


def _scale(typed: str) -> str:
    word = "".join(filter(str.isalpha, typed.lower())).removesuffix("shots").removesuffix("shot")
    if (scale := _SCALES.get(word) or _SCALES.get(word.removesuffix("s"), word)) not in get_args(Scale):
        raise SceneActorsError(
            f'No scale is called "{typed}".{suggestion(typed, get_args(Scale))} Give close-up, medium or wide.'
        )
    return scale
