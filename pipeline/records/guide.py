"""player.json: all that a player shows of a film, small enough to read at a pause. docs/formats.md describes it.

Whatever can be decided here is, so that the two players only look things up.
"""

from typing import Literal

from pydantic import BaseModel

FORMAT_VERSION = 1


class GuidePerson(BaseModel):
    name: str | None  # None if unidentified
    detail: str  # their role or, with no name, what to call them when giving them one
    picture: int  # in the scan
    face: str  # a square JPEG in base 64, or nothing


class GuideFace(BaseModel):
    person: int  # a place in `people`, from 1; 0 for a face that belongs to nobody listed
    doubtful: bool
    spans: list[tuple[float, float]] = []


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
