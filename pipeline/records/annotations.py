"""What users say about a film: corrections and labels."""

from dataclasses import dataclass
from typing import Literal

Action = Literal["name", "unknown", "reject"]  # it has this name; it is nobody in the cast; it is no face
SceneAction = Literal["scene", "no_scene"]  # the shot that starts at this time opens a scene, or does not
Point = tuple[int, int, int]  # milliseconds, x and y, as in corrections.csv


@dataclass(frozen=True)
class Correction:
    """The user's word on the face at one time and place, which outlives track and person numbers."""

    time_s: float
    x_px: float  # a point on the face
    y_px: float
    action: Action | SceneAction
    name: str = ""
    note: str = ""
    # Equal for the rows that were said of one whole person. Such a name does not confirm that this face is theirs.
    whole_person: int | None = None
    is_body: bool = False  # the point is on someone whose face does not show

    @property
    def is_about_scenes(self) -> bool:
        return self.action in ("scene", "no_scene")

    @property
    def is_about_a_face(self) -> bool:
        return not (self.is_body or self.is_about_scenes)

    @property
    def is_name_of_person(self) -> bool:
        return self.action == "name" and self.whole_person is not None

    @property
    def spot(self) -> Point:
        return round(1000 * self.time_s), round(self.x_px), round(self.y_px)


@dataclass(frozen=True)
class Change:
    """The corrections that one command made, or one label, which has none. Rows that were typed, have no number."""

    number: int | None
    date: str  # ISO 8601, unless a spreadsheet has rewritten it; empty if it is not known
    corrections: tuple[Correction, ...]
    is_undone: bool = False
    description: str = ""


@dataclass(frozen=True)
class Label:
    """Who has a visible face in one stretch of film. `optional` people count neither way."""

    start_s: float
    end_s: float
    actors: frozenset[str]
    optional: frozenset[str] = frozenset()
    hidden: frozenset[str] | None = None  # in the picture with no usable face. None if that was not labelled


@dataclass(frozen=True)
class Boundary:
    """A change of scene lies somewhere in this range. One that is not required counts neither way."""

    earliest_s: float
    latest_s: float
    is_required: bool = True
