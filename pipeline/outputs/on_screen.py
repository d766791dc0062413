"""Who is in each shot, as a viewer should be told: the players, the subtitles and the now-playing page all ask here.

A list of names misleads when the face that fills the frame is not on it. So faces with no name are listed too, and
everyone is in order of how much of the shot they take up.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median

from pipeline.records.results import BodyTrack, Person, Result, Track
from pipeline.text.names import is_placeholder

_SURE_PROBABILITY = 0.9  # below it, a name is shown as a guess
# A face that belongs to nobody listed may be a passer-by or a hand. It is mentioned if it is at least this large, as a
# share of the largest beside it, and lasts this long or half of the shot.
_MIN_SHARE_OF_LARGEST, _MIN_STRAY_S = 0.5, 0.5


@dataclass(frozen=True)
class OnScreen:
    person: Person | None  # None for a face that belongs to nobody listed
    name: str | None  # None if unidentified
    is_doubtful: bool
    picture: int  # in the scan: the person's portrait, or else a view of this face
    spans: list[tuple[float, float]]  # when the face shows
    faceless: list[tuple[float, float]]  # when the person is in the picture without it

    @property
    def role(self) -> str | None:
        return self.person.role if self.person and self.name else None

    def shows_at(self, time_s: float) -> bool:
        return any(start <= time_s <= end for start, end in self.spans)


@dataclass(frozen=True)
class Cue:
    shot: int
    scene: int
    start: float
    end: float
    faces: list[OnScreen]  # the most prominent first


def cues(result: Result, *, with_bodies: bool = True) -> list[Cue]:
    """One for every shot, with or without people."""
    people, tracks = {person.id: person for person in result.people}, defaultdict(list)
    bodies = [body for body in result.body_tracks if body.person and with_bodies]
    on_bodies = {face for body in bodies for face in body.unclear_faces}  # these are not a second person
    both: list[Track | BodyTrack] = [*(track for track in result.tracks if track.id not in on_bodies), *bodies]
    for track in both:
        tracks[track.shot].append(track)
    return [
        Cue(shot.id, shot.scene, shot.start, shot.end, _in_shot(tracks[shot.id], people, shot.end - shot.start))
        for shot in result.shots
    ]


def real_name(person: Person) -> str | None:
    """A placeholder such as "Person 4" tells a viewer nothing, even if it was given as a name."""
    return person.name if person.name and not is_placeholder(person.name) else None


def _in_shot(both: Sequence[Track | BodyTrack], people: dict[int, Person], shot_s: float) -> list[OnScreen]:
    tracks = [track for track in both if isinstance(track, Track)]
    heights_px = {track.id: median(box[4] for box in track.boxes) for track in tracks}
    by_face: dict[tuple[int | None, int], list[Track | BodyTrack]] = defaultdict(list)
    for track in both:
        if track.person in people:
            by_face[track.person, 0].append(track)
        elif isinstance(track, Track) and track.end - track.start >= min(_MIN_STRAY_S, shot_s / 2):
            largest_px = max(heights_px[other.id] for other in tracks if other.meets(track))
            if heights_px[track.id] >= _MIN_SHARE_OF_LARGEST * largest_px:
                by_face[None, track.id].append(track)

    def prominence(own: list[Track | BodyTrack]) -> float:
        return sum(heights_px.get(track.id, 0) ** 2 * (track.end - track.start) for track in own)

    in_order = sorted(by_face.values(), key=prominence, reverse=True)
    return [_on_screen(own, people.get(own[0].person or 0)) for own in in_order]


def _on_screen(own: Sequence[Track | BodyTrack], person: Person | None) -> OnScreen:
    name = real_name(person) if person else None
    faces = [track for track in own if isinstance(track, Track)]
    return OnScreen(
        person=person,
        name=name,
        is_doubtful=bool(name) and max(track.probability for track in own) < _SURE_PROBABILITY,
        picture=person.picture if person else faces[0].portrait or faces[0].views[0],
        spans=sorted((track.start, track.end) for track in faces),
        faceless=sorted((track.start, track.end) for track in own if isinstance(track, BodyTrack)),
    )
