"""inputs.json: all that resolving needs besides the scan, so that `name` and `sweep` load no model or photo."""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from pydantic import BaseModel

from calibration.model import Calibration
from pipeline.film.record import FilmRecord
from pipeline.records.annotations import Point
from pipeline.records.cast import Actor
from pipeline.records.scan import Face, Traits
from pipeline.records.settings import MODEL_ROLES, Settings

FORMAT_VERSION = 4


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
    film_record: FilmRecord | None = None  # a copy of film.json, from which that can be repaired
    outside_ids: dict[str, dict[str, str]] = {}  # by actor, and then by database
    cast_was_found: bool = False  # beside the film by `process`, which therefore looks again at the next run

    def __eq__(self, other: object) -> bool:
        """People keep their numbers while the inputs are equal, so an upgrade or a moved model file is no difference.

        The scan is known by its key, and a model by its hash in `provenance`.
        """
        return isinstance(other, Inputs) and self._compared() == other._compared()

    def _compared(self) -> dict[str, Any]:
        names = {role: Path(getattr(self.settings, role)).name for role in MODEL_ROLES}
        names["body_detector"] = ""  # a stored scan is used whichever one is asked for
        provenance = self.provenance | {"settings": self.provenance.get("settings", {}) | names, "versions": None}
        unused = dict.fromkeys(("format_version", "outside_ids", "cast_was_found"))  # by resolving
        return vars(self) | unused | {"settings": self.settings.model_copy(update=names), "provenance": provenance}

    def rewritten(self, **fields: object) -> "Inputs":
        """For storing again, which is always in today's format."""
        return self.model_copy(update=fields | {"format_version": FORMAT_VERSION})

    def on_player_clock(self, point: Point) -> Point:
        """A stored point, with its time moved as far as remuxing has moved the pictures since it was made."""
        return self.film_record.on_player_clock(point) if self.film_record else point

    def actors(self) -> list[Actor]:
        return [Actor(actor.name, tuple(face.face() for face in actor.faces), actor.role) for actor in self.cast]
