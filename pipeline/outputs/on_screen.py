"""Who is in each shot, as a viewer should be told: the players, the subtitles and the now-playing page all ask here.

A list of names misleads when the face that fills the frame is not on it. So faces with no name are listed too, and
everyone is in order of how much of the shot they take up.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median

from pipeline.records.results import Person, Result, Track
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


def cues(result: Result) -> list[Cue]:
    """One for every shot, with or without faces."""
    people, tracks = {person.id: person for person in result.people}, defaultdict(list)
    for track in result.tracks:
        tracks[track.shot].append(track)
    return [
        Cue(shot.id, shot.scene, shot.start, shot.end, _faces(tracks[shot.id], people, shot.end - shot.start))
        for shot in result.shots
    ]


def real_name(person: Person) -> str | None:
    """A placeholder such as "Person 4" tells a viewer nothing, even if it was given as a name."""
    return person.name if person.name and not is_placeholder(person.name) else None


def _faces(tracks: Sequence[Track], people: dict[int, Person], shot_s: float) -> list[OnScreen]:
    heights_px = {track.id: median(box[4] for box in track.boxes) for track in tracks}
    by_face: dict[tuple[int | None, int], list[Track]] = defaultdict(list)
    for track in tracks:
        if track.person in people:
            by_face[track.person, 0].append(track)
        elif track.end - track.start >= min(_MIN_STRAY_S, shot_s / 2):
            largest_px = max(heights_px[other.id] for other in tracks if other.meets(track))
            if heights_px[track.id] >= _MIN_SHARE_OF_LARGEST * largest_px:
                by_face[None, track.id].append(track)

    def prominence(own: list[Track]) -> float:
        return sum(heights_px[track.id] ** 2 * (track.end - track.start) for track in own)

    in_order = sorted(by_face.values(), key=prominence, reverse=True)
    return [_on_screen(own, people.get(own[0].person or 0)) for own in in_order]


def _on_screen(own: Sequence[Track], person: Person | None) -> OnScreen:
    name = real_name(person) if person else None
    return OnScreen(
        person=person,
        name=name,
        is_doubtful=bool(name) and max(track.probability for track in own) < _SURE_PROBABILITY,
        picture=person.picture if person else own[0].portrait or own[0].views[0],
        spans=sorted((track.start, track.end) for track in own),
    )
