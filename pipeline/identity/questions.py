"""What to ask the user first: the question whose answer is expected to put most seconds of film right.

worth = seconds * P(what is shown is wrong), and a wrong name counts for several missing ones
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from pipeline.identity.library_answers import tracks_by_person
from pipeline.records.results import Person, Result, Track
from pipeline.text.names import is_placeholder

_WRONG_NAME_COST = 3
_MIN_OFFERED, _MAX_OFFERED = 0.02, 3
_MIN_WORTH_S = 1  # for a single track. Answering takes longer than that
# With a cast, an unnamed person is often an extra whom the user cannot name either. Their own share of the film is
# some sign that they are not: at this share of the longest seen person's time, it is even odds.
_MINOR_SHARE = 0.1


@dataclass(frozen=True)
class Question:
    tracks: list[int]
    person: int | None  # if it is about a whole person
    choices: list[str]  # the likeliest first
    worth_s: float


def questions(result: Result) -> list[Question]:
    """Nothing that the user has answered is asked again."""
    by_person, longest_s = tracks_by_person(result), max((p.screen_time for p in result.people), default=0)
    unnamed = [person for person in result.people if not person.name or is_placeholder(person.name)]
    asked = [
        _who_is(person, by_person[person.id], longest_s)
        for person in unnamed
        if person.name or 2 * sum(track.corrected for track in by_person[person.id]) <= len(by_person[person.id])
    ]
    covered = {person.id for person in unnamed}
    for track in result.tracks:
        if not track.corrected and track.person not in covered and (question := _is_it(track)):
            asked.append(question)
    return sorted(asked, key=lambda question: -question.worth_s)


def _who_is(person: Person, tracks: Sequence[Track], longest_s: float) -> Question:
    shares = Counter[str]()
    for track in tracks:
        shares.update({name: share / len(tracks) for name, share in _candidates(track)})
    choices = [name for name, share in shares.most_common(_MAX_OFFERED) if share >= _MIN_OFFERED]
    can_be_named = person.screen_time / (person.screen_time + _MINOR_SHARE * longest_s or 1)
    worth_s = person.screen_time * max(can_be_named, sum(shares.values()))
    return Question([track.id for track in tracks], person.id, choices, round(worth_s, 3))


def _is_it(track: Track) -> Question | None:
    choices = [name for name, share in _candidates(track) if share >= _MIN_OFFERED and name != track.actor]
    if track.actor:
        choices, doubt = [track.actor, *choices], _WRONG_NAME_COST * (1 - track.probability)
    else:
        doubt = sum(share for _, share in _candidates(track))
    if not choices or (worth_s := doubt * (track.end - track.start)) < _MIN_WORTH_S:
        return None
    return Question([track.id], None, choices[:_MAX_OFFERED], round(worth_s, 3))


def _candidates(track: Track) -> list[tuple[str, float]]:
    return [(each.name, each.probability) for each in track.candidates if each.name and not is_placeholder(each.name)]
