"""inputs.json: all that resolving needs besides the scan, so that `name` and `sweep` load no model or photo."""

from typing import Any, NamedTuple

import numpy as np
from pydantic import BaseModel

from calibration.model import Calibration
from pipeline.records.cast import Actor
from pipeline.records.scan import Face, Traits
from pipeline.records.settings import Settings

FORMAT_VERSION = 1


class StoredFace(BaseModel):
    embedding: list[float]
    traits: Traits

    @staticmethod
    def of(face: Face) -> "StoredFace":
        return StoredFace(embedding=face.embedding.tolist(), traits=face.traits)

    def face(self) -> Face:
        return Face(np.array(self.embedding, np.float32), self.traits)


class StoredActor(BaseModel):
    name: str
    role: str | None
    faces: list[StoredFace]

    @staticmethod
    def of(actor: Actor) -> "StoredActor":
        return StoredActor(name=actor.name, role=actor.role, faces=[StoredFace.of(face) for face in actor.faces])


Point = tuple[int, int, int]  # milliseconds, x and y, as in corrections.csv


class Piece(NamedTuple):
    """A track that was part of a corrected one in an earlier scan."""

    source: Point  # the correction's
    at: Point
    in_same_shot: bool
    source_has_no_face: bool  # in this scan


class Inputs(BaseModel):
    format_version: int = FORMAT_VERSION
    film_path: str
    film_sha256: str
    scan_key: str
    settings: Settings
    calibration: Calibration
    cast: list[StoredActor]
    warnings: list[str]
    provenance: dict[str, Any]
    pieces: list[Piece] = []

    def actors(self) -> list[Actor]:
        return [Actor(actor.name, tuple(face.face() for face in actor.faces), actor.role) for actor in self.cast]
