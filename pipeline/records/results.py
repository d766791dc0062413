"""The answer, exactly as actors.json holds it. docs/formats.md describes each field."""

from collections.abc import Mapping
from fractions import Fraction
from typing import Any, Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from pipeline.records.scan import StereoFlag, StereoLayout

FORMAT_VERSION = 4
NO_FACE = "(no face)"  # after a name, wherever a list has both kinds of appearance
Scale = Literal["close-up", "medium", "wide"]
Box = tuple[float, int, int, int, int]  # time, left, top, width, height


class _Record(BaseModel):
    model_config = ConfigDict(frozen=True)


class Span(_Record):
    start: float
    end: float


class StereoInfo(_Record):
    """Only the left or top eye was read. Boxes are still in the whole frame's pixels."""

    layout: StereoLayout
    flagged_in: StereoFlag
    eye_width: int  # at its true shape
    eye_height: int


class FilmInfo(_Record):
    path: str
    sha256: str
    duration: float
    start: float
    width: int
    height: int
    fps: float
    rate: str
    timecode: str | None
    stereo: StereoInfo | None = None

    @property
    def exact_rate(self) -> Fraction:
        return Fraction(self.rate)


class Shot(Span):
    id: int
    scene: int
    people: list[int]
    actors: list[str]
    scale: Scale | None = None  # None with nobody in it
    head_count: int | None = None  # None in a result from before these were measured


class Scene(Span):
    id: int
    shots: list[int]
    people: list[int]
    actors: list[str]
    keyframe: int


class Candidate(_Record):
    name: str | None  # None is "nobody in the cast"
    probability: float


class Evidence(_Record):
    """Why a track has its probability. The terms add up to the log-odds of `name` against every other answer."""

    name: str  # the track's actor or, if it has none, the likeliest
    prior: float
    photos: float
    views: float
    context: float
    other_faces: float


class Identity(_Record):
    """Who a track is, and how sure that is."""

    actor: str | None
    person: int | None
    probability: float
    margin: float
    candidates: list[Candidate]
    runner_up: Candidate | None
    changed_by_joint_naming: bool
    duplicate: bool = False
    corrected: bool
    observations: int
    n_eff: float
    log_odds: float | None
    belief: list[float]
    evidence: Evidence | None = None


def _anchor(boxes: list[Box]) -> tuple[float, int, int]:
    time_s, left, top, width, height = boxes[len(boxes) // 2]
    return time_s, left + width // 2, top + height // 2


class Track(Identity, Span):
    id: int
    shot: int
    frames: int
    views: list[int]
    portrait: int | None
    quality: float
    boxes: list[Box]
    person_probability: float | None = None  # that it is one person with the other tracks of `person`
    library_probability: float | None = None  # that its person is the one whom the library named, if it did
    joined_to: int | None = None  # the track on the same body that it takes its person from

    @property
    def anchor(self) -> tuple[float, int, int]:
        """A time and a point at which to find this face again, whatever the scan."""
        return _anchor(self.boxes)

    def meets(self, other: "Track") -> bool:
        """Whether the two faces are ever in one frame."""
        first_s, last_s = self.boxes[0][0], self.boxes[-1][0]
        return self.shot == other.shot and other.boxes[0][0] <= last_s and first_s <= other.boxes[-1][0]

    def boxes_at(self, times_s: np.ndarray) -> np.ndarray:
        """(n, 4) boxes, interpolated between samples and held beyond them."""
        samples = np.array(self.boxes)
        return np.column_stack([np.interp(times_s, samples[:, 0], column) for column in samples[:, 1:].T])


class BodyEvidence(_Record):
    """The terms add up to the log-odds of `person` against every other answer."""

    person: int  # the body's or, if it has none, the likeliest
    prior: float
    clothes: float
    place: float
    cutting: float


class BodyTrack(Span):
    """Someone in the picture with no usable face."""

    id: int  # numbered on from the faces
    shot: int
    person: int | None
    actor: str | None
    probability: float  # of `person` or, with none, of somebody else
    corrected: bool
    boxes: list[Box]
    picture: int | None
    carried_from: int | None  # the face track in this shot that says who it is
    unclear_faces: list[int]  # the face tracks on it meanwhile, which are too poor to say
    evidence: BodyEvidence | None  # if it never shows a face, and was compared with the scene's people

    @property
    def anchor(self) -> tuple[float, int, int]:
        return _anchor(self.boxes)

    def renumbered(self, people: Mapping[int, int]) -> "BodyTrack":
        """`people` has each one's new number. Whoever it lacks is no longer in the result."""
        likeliest = people.get(self.evidence.person) if self.evidence else None
        evidence = self.evidence.model_copy(update={"person": likeliest}) if self.evidence and likeliest else None
        return self.model_copy(update={"person": people.get(self.person or 0), "evidence": evidence})


class Appearance(Span):
    shot: int


class Person(_Record):
    id: int
    name: str | None
    label: str
    role: str | None
    screen_time: float
    time_in_shot: float
    time_in_scene: float
    shots: int
    confidence: float | None
    picture: int
    appearances: list[Appearance]
    time_in_frame: float = Field(default_factory=lambda known: known.get("screen_time", 0.0))
    faceless_appearances: list[Appearance] = []  # the rest of `time_in_frame`

    @property
    def label_with_role(self) -> str:
        return f"{self.label} ({self.role})" if self.role else self.label

    def in_frame(self, *, with_faceless: bool) -> list[tuple[Appearance, bool]]:
        """Each appearance, and whether the face is visible in it."""
        faceless = self.faceless_appearances if with_faceless else []
        return [*((seen, True) for seen in self.appearances), *((seen, False) for seen in faceless)]


class CastMember(_Record):
    name: str
    role: str | None
    photos: int
    status: Literal["seen", "not seen", "not measured"]
    screen_time: float | None


class Summary(_Record):
    """All but the shots and tracks: small enough to read for every film of a library."""

    format_version: int = FORMAT_VERSION
    film: FilmInfo
    warnings: list[str]
    people: list[Person]
    cast: list[CastMember]
    scenes: list[Scene]
    times_are_estimates: bool = False  # it is from the quick pass


class Result(Summary):
    provenance: dict[str, Any]
    shots: list[Shot]
    tracks: list[Track]
    picture_tracks: list[Track] = []  # faces on posters and in photos, which count as nobody
    body_tracks: list[BodyTrack] = []
    library_people: int = 0  # how many of the film's people its library has named, renamed or hidden

    def labels(self) -> dict[int, str]:
        return {person.id: person.label for person in self.people}

    def all_tracks(self) -> list[Track | BodyTrack]:
        """All that a correction can be for."""
        return [*self.tracks, *self.picture_tracks, *self.body_tracks]
