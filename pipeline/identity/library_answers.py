"""Show the library's names in one film's result.

They are laid over the film's own answer and never fed into it, so nobody else in the film can change:

    P(track t is Ann) = P(t is this film's person k) * P(k is the library's Ann)
"""

from collections import defaultdict
from collections.abc import Sequence
from typing import TypeVar

import numpy as np

from pipeline.identity.anchors import TrackFinder
from pipeline.identity.describe import cast_member, describe_people
from pipeline.identity.explain import MAX_MARGIN, MAX_PROBABILITY
from pipeline.records.cast import Actor
from pipeline.records.library import Answer, Link
from pipeline.records.results import BodyTrack, Candidate, CastMember, Person, Result, Scene, Shot, Track
from pipeline.text.names import name_key
from pipeline.tracking.spans import SpanIndex

Stretch = TypeVar("Stretch", Shot, Scene)


def tracks_by_person(result: Result) -> dict[int, list[Track]]:
    by_person = defaultdict(list)
    for track in result.tracks:
        if track.person is not None:
            by_person[track.person].append(track)
    return dict(by_person)


def is_dismissed(tracks: Sequence[Track]) -> bool:
    """Whether the user has said that this person is nobody in the cast."""
    return tracks[0].actor is None and 2 * sum(track.corrected for track in tracks) > len(tracks)


def answers_for(own: Result, links: Sequence[Link]) -> dict[int, Answer]:
    """By person, those that still apply."""
    answered = [(link.anchors, link.answer) for link in links if link.answer]
    if not answered:
        return {}
    finder, by_person = TrackFinder(own.tracks), tracks_by_person(own)
    answers: dict[int, Answer] = {}
    for anchors, answer in answered:
        if (person := finder.person_at(anchors)) is not None:
            name = by_person[person][0].actor
            if name == answer.replaces and (name or is_dismissed(by_person[person]) == answer.replaces_word):
                answers.setdefault(person, answer)
    return answers


def with_answers(own: Result, answers: dict[int, Answer], min_probability: float) -> Result:
    if not answers:
        return own
    listed = {name_key(member.name): member.name for member in own.cast if _keeps_name(member, own, answers)}
    numbers = {name_key(p.name): p.id for p in own.people if p.name and p.id not in answers}
    shown: dict[int, tuple[str | None, int]] = {}
    for person in (person for person in own.people if person.id in answers):  # the longest seen keeps their number
        if name := answers[person.id].name:
            key = name_key(name)
            shown[person.id] = listed.setdefault(key, name), numbers.setdefault(key, person.id)
        else:
            shown[person.id] = None, person.id

    tracks = []
    for track in own.tracks:
        if track.person is None or track.person not in answers:
            tracks.append(track)
        elif not answers[track.person].is_hidden:
            tracks.append(_answered(track, answers[track.person], *shown[track.person], min_probability))
    tracks = _with_duplicates(tracks, {number for person, (_, number) in shown.items() if number != person})

    cast = _cast(own, answers, shown)
    in_shot: dict[int, dict[int, str | None]] = defaultdict(dict)
    for track in tracks:
        if track.person is not None:
            in_shot[track.shot][track.person] = track.actor
    shots = [_with_people(shot, in_shot[shot.id]) for shot in own.shots]
    scenes = [_with_people(s, {k: v for shot in s.shots for k, v in in_shot[shot].items()}) for s in own.scenes]
    bodies = _answered_bodies(own, answers, {t.person: t.actor for t in tracks if t.person}, shown, min_probability)
    people = describe_people(tracks, bodies, shots, scenes, [Actor(member.name, role=member.role) for member in cast])
    hidden = sum(answer.is_hidden for answer in answers.values())
    return own.model_copy(
        update={
            "warnings": own.warnings + ([f"People who are hidden in the whole library: {hidden}."] if hidden else []),
            "people": people,
            "cast": _with_times(cast, people),
            "scenes": scenes,
            "shots": shots,
            "tracks": tracks,
            "body_tracks": bodies,
            "library_people": len(answers),
        }
    )


def _answered_bodies(
    own: Result,
    answers: dict[int, Answer],
    names: dict[int, str | None],
    shown: dict[int, tuple[str | None, int]],
    min_probability: float,
) -> list[BodyTrack]:
    """`names` are those of everyone who is left, by their new numbers."""
    numbers = {person.id: shown[person.id][1] if person.id in shown else person.id for person in own.people}
    numbers = {old: new for old, new in numbers.items() if new in names}
    bodies = []
    for body in own.body_tracks:
        answer, probability = answers.get(body.person or 0), body.probability
        if answer and answer.is_hidden:
            continue
        person = numbers.get(body.person or 0)
        if answer and not (body.actor or body.corrected):
            probability = round(probability * answer.probability, 4)
        changed: dict[str, object]
        if body.person and (person is None or probability < min_probability):
            changed = {"person": None, "actor": None, "probability": round(1 - probability, 4), "carried_from": None}
        else:
            changed = {"person": person, "actor": names.get(person or 0), "probability": probability}
        bodies.append(body.renumbered(numbers).model_copy(update=changed))
    return bodies


def _keeps_name(member: CastMember, own: Result, answers: dict[int, Answer]) -> bool:
    return not any(person.name == member.name and person.id in answers for person in own.people)


def _answered(track: Track, answer: Answer, name: str | None, person: int, min_probability: float) -> Track:
    if track.actor is None and track.corrected and not answer.replaces_word:  # the user took this one away
        return track.model_copy(update={"person": None})
    if track.actor is not None:  # only the name changes
        return _renamed(track, name).model_copy(update={"person": person})
    belongs = 1.0 if track.corrected else track.person_probability or 0.0
    probability = min(MAX_PROBABILITY, belongs * answer.probability)
    candidates = [Candidate(name=name, probability=round(probability, 4))]
    # What the film said of its own cast shares the rest.
    candidates += [
        Candidate(name=each.name, probability=round((1 - probability) * each.probability, 4))
        for each in track.candidates
        if each.name != name
    ]
    best, *rest = sorted(candidates, key=lambda each: -each.probability)
    is_sure = probability >= min_probability
    nobody = next((each.probability for each in candidates if each.name is None), 0.0)
    return track.model_copy(
        update={
            "actor": name if is_sure else None,
            "person": person if is_sure else None,
            "probability": round(probability, 4) if is_sure else nobody,
            "margin": _margin(best, rest),
            "candidates": [best, *(each for each in rest if each.probability)],
            "runner_up": next((each for each in (best, *rest) if each.name != (name if is_sure else None)), None),
            "corrected": False,
            "log_odds": None,
            "belief": [],
            "evidence": None,
            "library_probability": round(min(MAX_PROBABILITY, answer.probability), 4),
        }
    )


def _margin(best: Candidate, rest: Sequence[Candidate]) -> float:
    return (
        round(float(np.log(best.probability / rest[0].probability)), 3) if rest and rest[0].probability else MAX_MARGIN
    )


def _renamed(track: Track, name: str | None) -> Track:
    if name is None:
        candidates = [Candidate(name=None, probability=MAX_PROBABILITY)]
        unexplained: dict[str, object] = {
            "runner_up": None,
            "log_odds": None,
            "belief": [],
            "evidence": None,
            "corrected": False,
        }
        return track.model_copy(
            update={"actor": None, "probability": MAX_PROBABILITY, "candidates": candidates, **unexplained}
        )
    candidates = [c.model_copy(update={"name": name}) if c.name == track.actor else c for c in track.candidates]
    evidence = track.evidence and track.evidence.model_copy(update={"name": name})
    return track.model_copy(update={"actor": name, "candidates": candidates, "evidence": evidence})


def _with_duplicates(tracks: list[Track], merged: set[int]) -> list[Track]:
    """Two people who are now one may share a frame."""
    by_shot: dict[tuple[int, int | None], list[Track]] = defaultdict(list)
    for track in tracks:
        if track.person in merged:
            by_shot[track.shot, track.person].append(track)

    met = set()
    for own in by_shot.values():
        spans_s = np.array([(track.boxes[0][0], track.boxes[-1][0]) for track in own])
        index = SpanIndex(*spans_s.T)
        met |= {t.id for t, (first_s, last_s) in zip(own, spans_s, strict=True) if index.reaching(last_s, first_s)[1:]}
    return [track.model_copy(update={"duplicate": True}) if track.id in met else track for track in tracks]


def _with_people(stretch: Stretch, names: dict[int, str | None]) -> Stretch:
    people = sorted(names)
    actors = [name for person in people if (name := names[person])]
    if (people, actors) == (stretch.people, stretch.actors):
        return stretch
    return stretch.model_copy(update={"people": people, "actors": actors})


def _cast(own: Result, answers: dict[int, Answer], shown: dict[int, tuple[str | None, int]]) -> list[CastMember]:
    """A renamed actor keeps their role and photos. A hidden one is not listed."""
    answered = {person.name: person.id for person in own.people if person.name and person.id in answers}
    answered |= {answer.listed_as: person for person, answer in answers.items() if answer.listed_as}
    cast: dict[str, CastMember] = {}
    for member in own.cast:
        person = answered.get(member.name)
        if person is None or not answers[person].is_hidden:
            name = (person is not None and shown[person][0]) or member.name
            earlier = cast.get(name, member.model_copy(update={"name": name, "photos": 0}))
            update = {"role": earlier.role or member.role, "photos": earlier.photos + member.photos}
            cast[name] = earlier.model_copy(update=update)
    for person, (new_name, _) in shown.items():
        if new_name and not answers[person].is_hidden:
            cast.setdefault(new_name, CastMember(name=new_name, role=None, photos=0, status="seen", screen_time=None))
    return list(cast.values())


def _with_times(cast: Sequence[CastMember], people: Sequence[Person]) -> list[CastMember]:
    times_s = {person.name: person.screen_time for person in people}
    return [cast_member(member.name, member.role, member.photos, times_s.get(member.name)) for member in cast]
