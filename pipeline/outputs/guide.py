"""player.json: all that a player shows of a film, small enough to read at a pause. docs/formats.md describes it.

Whatever can be decided here is, so that the two players only look things up.
"""

import base64
import io
from collections import defaultdict
from collections.abc import Sequence
from typing import Literal

from PIL import Image, ImageOps
from pydantic import BaseModel

from pipeline.outputs.on_screen import Cue, OnScreen, cues, real_name
from pipeline.records.results import Person, Result
from pipeline.scanning.scan_file import ScanFile
from pipeline.text.names import tidy

FORMAT_VERSION = 2
_FACE_PX = 96
_PANEL_SHARE = 1 / 3  # of the picture's width


class GuidePerson(BaseModel):
    name: str | None  # None if unidentified
    detail: str  # their role or, with no name, what to call them when giving them one
    picture: int  # in the scan
    face: str  # a square JPEG in base 64, or nothing


class GuideFace(BaseModel):
    person: int  # a place in `people`, from 1; 0 for a face that belongs to nobody listed
    doubtful: bool
    spans: list[tuple[float, float]] = []
    faceless: list[tuple[float, float]] = []  # when they are in the picture with no face to see


class GuideShot(BaseModel):
    start: float
    scene: int
    clear_side: Literal["left", "right"]  # where a panel hides less of the faces
    faces: list[GuideFace]


class Guide(BaseModel):
    format_version: int = FORMAT_VERSION
    sha256: str
    key: str | None  # None if the film could not be read
    duration: float
    fps: float
    people: list[GuidePerson]
    shots: list[GuideShot]
    scenes: list[list[GuideFace]]  # each one's people, the named and longest seen first


def guide_of(result: Result, scan: ScanFile, key: str | None, earlier: Guide | None = None) -> Guide:
    """`earlier` is a guide to the same scan. Making the faces is most of the cost, so it lends its own."""
    places = {person.id: place for place, person in enumerate(result.people, 1)}
    portraits = {person.picture: person.face for person in earlier.people} if earlier else {}
    new = scan.pictures(person.picture for person in result.people if person.picture not in portraits)
    portraits |= {picture: base64.b64encode(_square(jpeg)).decode() for picture, jpeg in new.items()}
    shots, by_scene, sides = [], defaultdict(list), _clear_sides(result)
    for cue in cues(result):
        faces = [
            GuideFace(
                person=places[face.person.id] if face.person else 0,
                doubtful=face.is_doubtful,
                spans=face.spans,
                faceless=face.faceless,
            )
            for face in cue.faces
        ]
        shots.append(GuideShot(start=cue.start, scene=cue.scene, clear_side=sides[cue.shot], faces=faces))
        by_scene[cue.scene].append(cue)
    return Guide(
        sha256=result.film.sha256,
        key=key,
        duration=result.film.duration,
        fps=result.film.fps,
        people=[_person(person, portraits.get(person.picture, "")) for person in result.people],
        shots=shots,
        scenes=[_in_scene(by_scene[scene.id], places) for scene in result.scenes],
    )


def _person(person: Person, face: str) -> GuidePerson:
    name = real_name(person)
    detail = person.label if not name else f"as {person.role}" if person.role else ""
    return GuidePerson(name=name and tidy(name), detail=tidy(detail), picture=person.picture, face=face)


def _clear_sides(result: Result) -> dict[int, Literal["left", "right"]]:
    """By shot. Faces count by their size and their time, and a tie goes to the left."""
    leftward: dict[int, float] = defaultdict(float)
    left_px, right_px = _PANEL_SHARE * result.film.width, (1 - _PANEL_SHARE) * result.film.width
    for track in result.tracks:
        centres = [(left + width / 2, height) for _, left, _, width, height in track.boxes]
        heights = sum(height if x < left_px else -height if x > right_px else 0 for x, height in centres)
        leftward[track.shot] += heights * (track.end - track.start) / len(track.boxes)
    return {shot.id: "right" if leftward[shot.id] > 0 else "left" for shot in result.shots}


def _in_scene(shots: Sequence[Cue], places: dict[int, int]) -> list[GuideFace]:
    seen: dict[int, list[OnScreen]] = defaultdict(list)
    for face in (face for cue in shots for face in cue.faces):
        if face.person:
            seen[places[face.person.id]].append(face)

    def rank(place: int) -> tuple[bool, float]:
        return seen[place][0].name is None, sum(start - end for face in seen[place] for start, end in face.spans)

    return [
        GuideFace(person=place, doubtful=all(face.is_doubtful for face in seen[place]))
        for place in sorted(seen, key=rank)
    ]


def _square(jpeg: bytes) -> bytes:
    buffer = io.BytesIO()
    try:
        with Image.open(io.BytesIO(jpeg)) as image:
            ImageOps.fit(image, (_FACE_PX, _FACE_PX)).save(buffer, "JPEG", quality=70, optimize=True)
    except OSError:  # a damaged portrait is no reason to lose the name
        return b""
    return buffer.getvalue()
