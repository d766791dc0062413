"""The stretches of time in which a body shows no usable face, and who each one is."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from pipeline.identity.explain import MAX_PROBABILITY
from pipeline.identity.pins import bodies_at, clash, unused
from pipeline.records.annotations import Correction
from pipeline.records.parameters import Parameters
from pipeline.records.results import BodyEvidence, BodyTrack, Track
from pipeline.records.scan import SURE_BODY_CONFIDENCE
from pipeline.text.lists import some
from pipeline.text.names import name_key
from pipeline.tracking.bodies import Body
from pipeline.tracking.timeline import ShotSpan, Timeline
from pipeline.tracking.tracklets import FaceTrack

_MAX_SHARED_S = 0.4  # a body's ends are only known to half the time between samples
_MIN_STRETCH_S = 0.1


@dataclass(eq=False)
class Stretch:
    """A body's time between usable faces, and what is known so far of whose it is."""

    index: int  # of the body
    body: Body
    start_s: float
    end_s: float
    ends: list[Track]  # the faces before and after it
    person: int | None = None
    probability: float = 1.0  # of that answer
    correction: Correction | None = None
    evidence: BodyEvidence | None = None

    @cached_property
    def times_s(self) -> np.ndarray:
        """When it was seen or, if it is so brief that it lies between two samples, its middle."""
        own_s = self.body.times_s[slice(*self.body.times_s.searchsorted([self.start_s, self.end_s]))]
        return own_s if len(own_s) else np.array([(self.start_s + self.end_s) / 2])

    @property
    def id(self) -> int:
        return self.body.id_at(self.times_s[len(self.times_s) // 2])


@dataclass
class Answers:
    """The stretches of one film, as they are answered: by the user, then by their faces, and then by other shots."""

    timeline: Timeline
    tracks: Mapping[int, Track]
    parameters: Parameters
    corrections: Sequence[Correction] = ()
    stretches: list[Stretch] = field(default_factory=list)

    def __post_init__(self) -> None:
        self._names = {track.person: track.actor for track in self.tracks.values() if track.person}
        self._taken: dict[int, list[tuple[float, float, int]]] = defaultdict(list)  # by shot
        self.clear_people: set[int] = set()
        for track in self.tracks.values():
            if track.person:
                self._taken[track.shot - 1].append((track.start, track.end, track.person))
                # A poor profile that is listed as a person is usually a lead's, and would take that lead's body.
                if track.actor or track.quality >= self.parameters.min_one_off_quality:
                    self.clear_people.add(track.person)
        self._said = defaultdict[Body | None, list[Correction]](list)
        for correction, body in zip(self.corrections, bodies_at(self.timeline.bodies, self.corrections), strict=True):
            self._said[body].append(correction)
        self._faces: dict[int, list[Track]] = {}  # the usable ones, by body
        for index, body in enumerate(self.timeline.bodies):
            said = self._said.get(body, [])
            if said or not any(self._is_nobody(face) for face in body.faces):
                faces = (self.tracks[face.id] for face in body.faces if face.id in self.tracks)
                self._faces[index] = [face for face in faces if self._is_usable(face, said)]
                self.stretches += _between(index, body, self._faces[index], self.timeline.shots[body.shot])
        self.faceless = {each.index: each for each in self.stretches if not self._faces[each.index]}

    def _is_nobody(self, face: FaceTrack) -> bool:
        """A picture, or a clear face that the user rejected. A poor one may have been the back of this body's head."""
        return face.id not in self.tracks and (face.is_picture or face.quality >= self.parameters.min_one_off_quality)

    def _is_usable(self, face: Track, said: Sequence[Correction]) -> bool:
        """A poor face counts once it is somebody's, unless the user has answered for its body at that time."""
        if face.corrected or face.quality >= self.parameters.min_one_off_quality:
            return True
        return bool(face.person) and not any(face.start <= each.time_s <= face.end for each in said)

    def correct(self) -> list[str]:
        """Returns warnings."""
        numbers = {name_key(name): person for person, name in self._names.items() if name}
        warnings, used, nameless, twice = list[str | None](), set[Correction](), [], []
        for stretch in self.stretches:
            own = [c for c in self._said[stretch.body] if stretch.start_s - 1e-3 <= c.time_s <= stretch.end_s + 1e-3]
            if own:
                used |= set(own)
                stretch.correction, name = own[-1], own[-1].name
                warnings.append(clash(stretch.id, stretch.times_s, own))
                if person := numbers.get(name_key(name)):
                    twice += [f"{name} (track:{stretch.id})"] if person in self.beside(stretch) else []
                    self._take(stretch, person, 1.0)
                elif name:
                    nameless.append(f"{name} (track:{stretch.id})")
        if nameless:
            warnings.append(f"No face has these names, so their bodies stay unnamed: {some(nameless)}. Correct them.")
        if twice:
            warnings.append(f"Named as a body while already in the frame: {some(twice)}. Check the correction.")
        reason = "Nobody without a face was found" if self.timeline.bodies else "This scan has no bodies"
        lost = [each for each in self.corrections if each not in used]
        return [*unused(lost, f"{reason} for the corrections at"), *filter(None, warnings)]

    def carry(self) -> None:
        """Between the faces of two people, the tracker has passed from one to the other."""
        p = self.parameters
        carried = [each for each in self.stretches if not each.correction and len({t.person for t in each.ends}) == 1]
        for stretch in sorted(carried, key=lambda each: each.end_s - each.start_s):
            if person := stretch.ends[0].person:
                self.give(
                    stretch, person, p.carried_probability * max(map(_certainty, stretch.ends)), p.min_probability
                )

    def give(self, stretch: Stretch, person: int, probability: float, least: float) -> None:
        """People in one frame are different people."""
        if person in self.beside(stretch):
            stretch.evidence = None
        elif probability >= least:
            self._take(stretch, person, probability)

    def _take(self, stretch: Stretch, person: int, probability: float) -> None:
        stretch.person, stretch.probability = person, probability
        self._taken[stretch.body.shot].append((stretch.start_s, stretch.end_s, person))

    def beside(self, stretch: Stretch) -> set[int]:
        most_s = min(_MAX_SHARED_S, (stretch.end_s - stretch.start_s) / 2)
        taken = self._taken[stretch.body.shot]
        return {who for start, end, who in taken if min(end, stretch.end_s) - max(start, stretch.start_s) > most_s}

    def known_bodies(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For each body: the one person whose it is or 0, how sure that is, and whether it is still to be named."""
        owners, certainties = np.zeros(count := len(self.timeline.bodies), int), np.ones(count)
        is_open = np.zeros(count, bool)
        for index, faces in self._faces.items():
            if len({face.person for face in faces}) == 1:
                owners[index], certainties[index] = faces[0].person or 0, max(map(_certainty, faces))
        for index, stretch in self.faceless.items():
            owners[index], is_open[index] = stretch.person or 0, not stretch.correction
        return owners, certainties, is_open

    def described(self) -> Iterator[BodyTrack]:
        for stretch in self.stretches:
            body, said, times_s = stretch.body, stretch.correction, stretch.times_s
            all_faces = [self.tracks[face.id] for face in body.faces if face.id in self.tracks]
            faces = [face for face in all_faces if stretch.start_s < face.end and face.start < stretch.end_s]
            is_shown_by_face = 2 * sum(face.end - face.start for face in faces) > stretch.end_s - stretch.start_s
            is_plain = (
                np.interp(times_s, body.times_s, body.confidences).mean() >= SURE_BODY_CONFIDENCE
                and not is_shown_by_face
            )
            is_listed = said.action != "reject" if said else stretch.person or is_plain
            if not is_listed:
                continue
            pictures = [
                each.picture_id for each in body.tracklets if each.picture_id and each.times_s[-1] >= times_s[0]
            ]
            pictures += [face.views[0] for face in all_faces]
            yield BodyTrack(
                id=stretch.id,
                shot=body.shot + 1,
                start=round(stretch.start_s, 3),
                end=round(stretch.end_s, 3),
                person=stretch.person,
                actor=self._names.get(stretch.person or 0),
                probability=round(stretch.probability if said else min(MAX_PROBABILITY, stretch.probability), 4),
                corrected=bool(said),
                boxes=list(
                    zip(times_s.round(3).tolist(), *body.box_at(times_s).round().astype(int).tolist(), strict=True)
                ),
                picture=next(iter(pictures), None),
                carried_from=stretch.ends[0].id if stretch.person and stretch.ends and not said else None,
                unclear_faces=[face.id for face in faces],
                evidence=stretch.evidence,
            )


def _between(index: int, body: Body, faces: Sequence[Track], shot: ShotSpan) -> Iterator[Stretch]:
    """Someone whose face is lost may have left, so their body must be seen after that unless the shot ends first."""
    before: list[Track] = []
    for after in [*([face] for face in faces), []]:
        start_s = max([body.start_s, *(face.end for face in before)])
        end_s = min([body.end_s, *(face.start for face in after)])
        is_seen_before = body.times_s[0] < end_s or body.start_s == shot.start_s
        is_seen_after = body.times_s[-1] >= start_s or body.end_s == shot.end_s
        if end_s - start_s >= _MIN_STRETCH_S and is_seen_before and is_seen_after:
            yield Stretch(index, body, start_s, end_s, before + after)
        before = [max(before + after, key=lambda face: face.end)] if after else []


def _certainty(face: Track) -> float:
    return face.probability if face.actor else face.person_probability or 0.0
