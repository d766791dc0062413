"""What a scan sees. Times are seconds on the player's clock, boxes are display pixels."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

Action = Literal["name", "unknown", "reject"]  # it has this name; it is nobody in the cast; it is no face
HISTOGRAM_BINS = 256
_FOLLOWED_PENALTY = 0.35  # most faces in a pan go with the scenery


@dataclass(frozen=True)
class Film:
    duration_s: float
    width_px: int
    height_px: int
    rate: str  # frames a second as an exact fraction, such as "24000/1001"
    start_s: float = 0.0  # of the first picture, which may come after the sound
    timecode: str | None = None


class Traits(NamedTuple):
    """What can be said of a face without knowing whose it is. Calibration turns these into a quality."""

    height_px: float  # in the source's own pixels
    turn: float  # 0 facing the camera, 1 in profile
    sharpness: float
    contrast: float
    norm: float  # of the raw embedding


@dataclass(frozen=True, eq=False)
class Face:
    embedding: np.ndarray  # (d,), unit length
    traits: Traits


@dataclass(frozen=True, eq=False)
class Observation:
    """One embedded face in the film."""

    time_s: float
    face: Face
    confidence: float  # the detector's: 0 at its threshold, 1 for a clear face
    clothes: np.ndarray | None = None  # colour histogram below the face, where that is in the picture
    is_portrait: bool = False  # its picture is large enough to serve as a cast photo
    picture_id: int = 0  # of its thumbnail in the scan; 0 until stored


@dataclass(frozen=True, eq=False)
class Trail:
    """A face followed by position alone through one segment. Needs no calibration, so it can be stored."""

    times_s: np.ndarray  # (n,)
    boxes: np.ndarray  # (n, 4): left, top, width, height
    confidences: np.ndarray  # (n,)
    observations: tuple[Observation, ...]


@dataclass(frozen=True, eq=False)
class Segment:
    """A few seconds of one shot: the unit of parallel work, of storage and of resuming."""

    start_s: float
    end_s: float
    opens_shot: bool
    sample_times_s: np.ndarray  # (n,)
    slide_px: np.ndarray  # (n + 1, 2): the scenery's movement up to each sample, and to the next segment
    look: np.ndarray  # colour histogram of the picture
    trails: tuple[Trail, ...]
    picture_id: int = 0  # of its keyframe in the scan; 0 until stored


@dataclass(frozen=True)
class Scan:
    film: Film
    segments: tuple[Segment, ...]
    warnings: tuple[str, ...] = ()


@dataclass(frozen=True)
class Actor:
    """A cast member. With no faces they are listed, but cannot be measured."""

    name: str
    faces: tuple[Face, ...] = ()
    role: str | None = None


@dataclass(frozen=True)
class Correction:
    """The user's word on the face at one time and place, which outlives track and person numbers."""

    time_s: float
    x_px: float  # a point on the face
    y_px: float
    action: Action
    name: str = ""
    note: str = ""


@dataclass(frozen=True)
class Label:
    """Who has a visible face in one stretch of film. `optional` people count neither way."""

    start_s: float
    end_s: float
    actors: frozenset[str]
    optional: frozenset[str] = frozenset()


def overlap_ratio(a: np.ndarray, b: np.ndarray, *, of_smaller: bool = False) -> np.ndarray:
    """Intersection over union (or over the smaller box) for (n, 4) against (m, 4) boxes; returns (n, m)."""
    a, b = a[:, None, :], b[None, :, :]
    sides = np.minimum(a[..., :2] + a[..., 2:], b[..., :2] + b[..., 2:]) - np.maximum(a[..., :2], b[..., :2])
    shared = sides.clip(min=0).prod(axis=-1)
    area_a, area_b = a[..., 2:].prod(axis=-1), b[..., 2:].prod(axis=-1)
    return np.asarray(shared / np.maximum(np.minimum(area_a, area_b) if of_smaller else area_a + area_b - shared, 1e-9))


def displacement(a: np.ndarray, b: np.ndarray, slide_px: np.ndarray | None = None) -> np.ndarray:
    """How far (n, 4) boxes are from (m, 4) boxes, in face heights, with a change of size counted in.

    `slide_px`, (n, 2) or (1, m, 2), is how far the scenery moved meanwhile. A face may go with the
    scenery or be followed by the camera, and the nearer reading counts.
    """
    a, b = a[:, None, :], b[None, :, :]
    moved = b[..., :2] + b[..., 2:] / 2 - a[..., :2] - a[..., 2:] / 2
    heights = (a[..., 3] + b[..., 3]) / 2
    shift = np.linalg.norm(moved, axis=-1) / heights
    if slide_px is not None:
        slide_px = slide_px[:, None] if slide_px.ndim == 2 else slide_px
        followed = shift + _FOLLOWED_PENALTY * np.linalg.norm(slide_px, axis=-1) / heights
        shift = np.minimum(np.linalg.norm(moved - slide_px, axis=-1) / heights, followed)
    return np.asarray(np.hypot(shift, 1.5 * np.log(a[..., 3] / b[..., 3])))


def face_arrays(faces: Sequence[Face]) -> tuple[np.ndarray, np.ndarray]:
    """(n, d) embeddings and (n, 5) traits, as calibration takes them."""
    return np.array([face.embedding for face in faces]), np.array([face.traits for face in faces])
