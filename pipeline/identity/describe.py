"""Write identities out as the result's tracks, shots, scenes and people."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from pipeline.identity.registry import TrackState
from pipeline.records.annotations import Correction
from pipeline.records.cast import Actor
from pipeline.records.results import Appearance, BodyTrack, CastMember, Identity, Person, Scene, Shot, Track
from pipeline.records.scan import BRIEF_SHOT_S
from pipeline.tracking.scenes import SceneFinder
from pipeline.tracking.timeline import Timeline
from pipeline.tracking.tracklets import FaceTrack

_SEEN: WeakKeyDictionary[FaceTrack, dict[str, Any]] = WeakKeyDictionary()


def describe_track(track: FaceTrack, identity: Identity, state: TrackState, person_probability: float) -> Track:
    if track not in _SEEN:
        _SEEN[track] = _as_seen(track)
    belongs = None if identity.person is None else round(person_probability, 4)
    seen, order = track.tracklet.observations, track.tracklet.best_first
    views = [seen[order[view.observation]].picture_id for view in state.views]
    return Track(**vars(identity), **_SEEN[track], views=views, person_probability=belongs)


def describe_picture(track: FaceTrack) -> Track:
    """No evidence is weighed for it."""
    best = track.tracklet.observations[track.tracklet.best_first[0]]
    return Track(
        **_as_seen(track),
        views=[best.picture_id],
        actor=None,
        person=None,
        probability=0,
        margin=0,
        candidates=[],
        runner_up=None,
        changed_by_joint_naming=False,
        corrected=False,
        observations=len(track.tracklet.observations),
        n_eff=0,
        log_odds=None,
        belief=[],
    )


def _as_seen(track: FaceTrack) -> dict[str, Any]:
    """What neither a correction nor a setting changes."""
    tracklet = track.tracklet
    seen = [tracklet.observations[index] for index in tracklet.best_first]
    boxes = zip(tracklet.times_s.round(3).tolist(), *tracklet.boxes.round().astype(int).T.tolist(), strict=True)
    return {
        "id": track.id,
        "shot": track.shot + 1,
        "start": round(track.start_s, 3),
        "end": round(track.end_s, 3),
        "frames": len(tracklet.times_s),
        "portrait": next((observation.picture_id for observation in seen if observation.is_portrait), None),
        "quality": track.quality,
        "boxes": list(boxes),
    }


def describe_shots(
    timeline: Timeline, tracks: Sequence[Track], finder: SceneFinder, corrections: Sequence[Correction] = ()
) -> tuple[list[Shot], list[Scene]]:
    names = {track.person: track.actor for track in tracks}
    present: list[set[int]] = [set() for _ in timeline.shots]
    for track in tracks:
        if track.person is not None:
            present[track.shot - 1].add(track.person)

    def common(indices: range) -> dict:
        people = sorted({person for index in indices for person in present[index]})
        start_s, end_s = timeline.shots[indices[0]].start_s, timeline.shots[indices[-1]].end_s
        actors = [name for person in people if (name := names[person])]
        return {"start": round(start_s, 3), "end": round(end_s, 3), "people": people, "actors": actors}

    def worth_as_keyframe(index: int) -> tuple[bool, int, float]:
        length_s = timeline.shots[index].end_s - timeline.shots[index].start_s
        return length_s >= BRIEF_SHOT_S and bool(present[index]), len(present[index]), length_s

    shots, scenes = [], []
    for number, indices in enumerate(_corrected(finder.scenes(present), timeline, corrections), 1):
        shots += [Shot(id=index + 1, scene=number, **common(range(index, index + 1))) for index in indices]
        keyframe = timeline.shots[max(indices, key=worth_as_keyframe)].keyframe
        scenes.append(Scene(id=number, shots=[index + 1 for index in indices], keyframe=keyframe, **common(indices)))
    return shots, scenes


def _corrected(scenes: list[range], timeline: Timeline, corrections: Sequence[Correction]) -> list[range]:
    """Each correction is for the cut that is nearest to its time, and a later one overrules an earlier."""
    starts, cuts_s = {scene.start for scene in scenes}, np.array([shot.start_s for shot in timeline.shots])
    for correction in corrections:
        shot = int(np.abs(cuts_s - correction.time_s).argmin())
        starts = starts | {shot} if correction.action == "scene" else starts - {shot}
    return [range(*ends) for ends in pairwise(sorted({0, *starts, len(cuts_s)}))]


def describe_people(
    tracks: Sequence[Track],
    bodies: Sequence[BodyTrack],
    shots: Sequence[Shot],
    scenes: Sequence[Scene],
    cast: Sequence[Actor],
) -> list[Person]:
    roles = {actor.name: actor.role for actor in cast}
    by_person = defaultdict(list)
    for track in tracks:
        if track.person is not None:
            by_person[track.person].append(track)
    faceless = defaultdict(list)
    for body in bodies:
        faceless[body.person].append(body)
    people = []
    for number, own in by_person.items():
        name, appearances = own[0].actor, _appearances(own)
        without_face = _less(_appearances(faceless[number]), appearances)
        their_shots = [shots[shot - 1] for shot in {track.shot for track in own}]
        confidence = np.average([track.probability for track in own], weights=[track.frames for track in own])
        clearest = max(own, key=lambda track: track.quality)
        people.append(
            Person(
                id=number,
                name=name,
                label=name or f"Person {number}",
                role=roles[name] if name else None,
                screen_time=_total_s(appearances),
                time_in_shot=_total_s(their_shots),
                time_in_scene=_total_s(scenes[scene - 1] for scene in {shot.scene for shot in their_shots}),
                shots=len(their_shots),
                confidence=round(float(confidence), 4) if name else None,
                picture=clearest.portrait or clearest.views[0],
                appearances=appearances,
                time_in_frame=_total_s([*appearances, *without_face]),
                faceless_appearances=without_face,
            )
        )
    return sorted(people, key=lambda person: (-person.screen_time, person.id))


def describe_cast(cast: Sequence[Actor], people: Sequence[Person]) -> list[CastMember]:
    times_s = {person.name: person.screen_time for person in people}
    return [cast_member(actor.name, actor.role, len(actor.faces), times_s.get(actor.name)) for actor in cast]


def cast_member(name: str, role: str | None, photos: int, seen_s: float | None) -> CastMember:
    return CastMember(
        name=name,
        role=role,
        photos=photos,
        status="seen" if seen_s is not None else "not seen" if photos else "not measured",
        screen_time=seen_s if seen_s is not None else 0.0 if photos else None,
    )


def _appearances(tracks: Sequence[Track | BodyTrack]) -> list[Appearance]:
    """One person's tracks, merged where they touch within a shot so that no moment counts twice."""
    merged: list[Appearance] = []
    for track in sorted(tracks, key=lambda track: track.start):
        start, end = track.start, track.end
        if merged and merged[-1].shot == track.shot and start <= merged[-1].end:
            earlier = merged.pop()
            start, end = earlier.start, max(earlier.end, end)
        merged.append(Appearance(start=start, end=end, shot=track.shot))
    return merged


def _less(spans: Sequence[Appearance], others: Sequence[Appearance]) -> list[Appearance]:
    """What is left of each outside the `others`, which are in order."""
    left, starts, ends = [], [other.start for other in others], [other.end for other in others]
    for span in spans:
        start = span.start
        for other in others[bisect_right(ends, start) : bisect_left(starts, span.end)]:
            left.append(Appearance(start=start, end=other.start, shot=span.shot))
            start = other.end
        left.append(span if start == span.start else Appearance(start=start, end=span.end, shot=span.shot))
    return [span for span in left if span.start < span.end]


def _total_s(spans: Iterable[Appearance | Shot | Scene]) -> float:
    return round(sum(span.end - span.start for span in spans), 3)
