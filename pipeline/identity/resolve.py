"""The cheap, pure stage: a timeline, a cast and corrections in; names, people and scenes out."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from calibration.profile import Profile
from pipeline.identity.decide import decide
from pipeline.identity.describe import describe_cast, describe_people, describe_shots, describe_track
from pipeline.identity.pins import pin
from pipeline.identity.timeline import FaceTrack, Timeline
from pipeline.names import name_key
from pipeline.records import Actor, Correction
from pipeline.results import CastMember, Person, Scene, Shot, Track
from pipeline.settings import ResolveSettings


@dataclass(frozen=True)
class Resolution:
    shots: list[Shot]
    scenes: list[Scene]
    tracks: list[Track]
    people: list[Person]
    cast: list[CastMember]
    warnings: list[str]


def resolve(
    timeline: Timeline,
    cast: Sequence[Actor],
    profile: Profile,
    settings: ResolveSettings,
    corrections: Sequence[Correction] = (),
) -> Resolution:
    pins, warnings = pin(timeline.tracks, corrections)
    kept = [track for track in timeline.tracks if track.id not in pins or pins[track.id].action != "reject"]
    full_cast, pinned = _with_corrected_names(cast, kept, pins)
    tracks = []
    if kept:
        decisions = decide(kept, full_cast, pinned, profile, settings)
        people = [[kept[row] for row in rows] for rows in decisions.people]
        numbers = _numbered(people, {})
        if pins:  # "Person 3" must still be Person 3 after someone else has been named
            uncorrected = decide(timeline.tracks, cast, {}, profile, settings).people
            numbers = _numbered(people, _numbered([[timeline.tracks[row] for row in rows] for rows in uncorrected], {}))
        tracks = [
            describe_track(track, row, decisions, full_cast, numbers.get(track.id), row in pinned)
            for row, track in enumerate(kept)
        ]
    shots, scenes = describe_shots(timeline, tracks)
    listed = describe_people(tracks, shots, scenes, full_cast)
    return Resolution(shots, scenes, tracks, listed, describe_cast(full_cast, listed), warnings)


def _with_corrected_names(
    cast: Sequence[Actor], tracks: Sequence[FaceTrack], pins: dict[int, Correction]
) -> tuple[list[Actor], dict[int, int]]:
    """The cast with any new names added, and the actor (or a stranger's label) for each corrected row."""
    actors = list(cast)
    index_of = {name_key(actor.name): index for index, actor in enumerate(actors)}
    pinned = {}
    for row, track in enumerate(tracks):
        correction = pins.get(track.id)
        if correction and correction.action == "name":
            pinned[row] = index_of.setdefault(name_key(correction.name), len(actors))
            if pinned[row] == len(actors):
                actors.append(Actor(correction.name))
        elif correction:
            pinned[row] = -1 - row
    return actors, pinned


def _numbered(people: list[list[FaceTrack]], earlier: dict[int, int]) -> dict[int, int]:
    """Person numbers by track id: the earlier number that shares most tracks, else the next, longest first."""
    people = sorted(people, key=lambda own: (-sum(track.end_s - track.start_s for track in own), own[0].id))
    shared = Counter((index, earlier[t.id]) for index, own in enumerate(people) for t in own if t.id in earlier)
    numbers: dict[int, int] = {}
    taken = set()
    for (index, number), _ in shared.most_common():
        if index not in numbers and number not in taken:
            numbers[index] = number
            taken.add(number)
    fresh = (index for index in range(len(people)) if index not in numbers)
    numbers |= {index: number for number, index in enumerate(fresh, max(earlier.values(), default=0) + 1)}
    return {track.id: numbers[index] for index, own in enumerate(people) for track in own}
