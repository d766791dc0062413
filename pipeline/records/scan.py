"""What a scan sees. Times are seconds on the player's clock, boxes are display pixels."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np

HISTOGRAM_BINS = 256
BRIEF_SHOT_S = 2.5  # a shorter shot keeps only a small keyframe
MINIATURE_SHAPE = (18, 32, 3)
# A gist is a picture's broad shapes, at unit length. Two gists' dot product falls from the one value to the other
# as the picture is replaced.
SAME_GIST, REPLACED_GIST = 0.75, 0.35
SURE_BODY_CONFIDENCE = 0.5  # the body detector's. Much of what scores less is furniture

StereoLayout = Literal["side by side", "top and bottom", "alternate rows", "alternate columns", "checkerboard"]
StereoFlag = Literal["container", "name"]


def eye_grid(layout: StereoLayout | None) -> tuple[int, int]:
    """How many pictures lie across the upright frame, and how many down it."""
    return (2, 1) if layout == "side by side" else (1, 2) if layout == "top and bottom" else (1, 1)


@dataclass(frozen=True)
class Film:
    """The picture that is scanned. Of a stereoscopic film that is the left or top eye, at its true shape."""

    duration_s: float
    width_px: int
    height_px: int
    rate: str  # frames a second as an exact fraction, such as "24000/1001"
    start_s: float = 0.0  # of the first picture, which may come after the sound
    timecode: str | None = None
    stereo: StereoLayout | None = None
    stereo_flag: StereoFlag | None = None
    frame_width_px: int | None = None  # with both eyes, as a flat player shows them
    frame_height_px: int | None = None

    @property
    def frame_px(self) -> tuple[int, int]:
        return self.frame_width_px or self.width_px, self.frame_height_px or self.height_px

    @property
    def to_frame(self) -> tuple[float, float]:
        """The factors that take a scan's x and y to the whole frame's."""
        (width_px, height_px), (across, down) = self.frame_px, eye_grid(self.stereo)
        return width_px / across / self.width_px, height_px / down / self.height_px

    @property
    def key_parts(self) -> tuple[str | int, ...]:
        """What a scan depends on that the file's content does not fix, since its name has a say. Empty if flat."""
        return (self.stereo, self.width_px, self.height_px) if self.stereo else ()


class Traits(NamedTuple):
    """What can be said of a face without knowing whose it is. Calibration turns these into a quality."""

    height_px: float  # of its box, in the source's own pixels
    turn: float  # 0 facing the camera, 1 in profile
    sharpness: float  # the deviation of its fine detail, over `contrast`
    contrast: float  # the deviation of its grey levels, which run from 0 to 255
    norm: float  # the length of the embedding before it was made 1


@dataclass(frozen=True, eq=False)
class Face:
    embedding: np.ndarray  # (d,), unit length
    traits: Traits
    embedder: str | None = None  # its hash, or its name if it runs elsewhere. A scan does not store it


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
class Tracklet:
    """A face followed by position alone through one segment. Needs no calibration, so it can be stored."""

    times_s: np.ndarray  # (n,)
    boxes: np.ndarray  # (n, 4): left, top, width, height
    confidences: np.ndarray  # (n,)
    observations: tuple[Observation, ...]
    is_still: bool = False  # it never moves against its surroundings. Scans before format 5 do not say


@dataclass(frozen=True, eq=False)
class BodyTracklet:
    """A whole person followed through one segment, whether or not their face shows."""

    times_s: np.ndarray  # (n,)
    boxes: np.ndarray  # (n, 4)
    confidences: np.ndarray  # (n,)
    colours: np.ndarray  # (2, bins): shares, in the head and in the clothes
    picture_id: int = 0  # in the scan; 0 until stored, and for one that needs no picture


@dataclass(frozen=True, eq=False)
class Segment:
    """A few seconds of one shot: the unit of parallel work, of storage and of resuming."""

    start_s: float
    end_s: float
    opens_shot: bool
    sample_times_s: np.ndarray  # (n,)
    camera_motion_px: np.ndarray  # (n + 1, 2): the scenery's movement up to each sample, and to the next segment
    tracklets: tuple[Tracklet, ...]
    is_gradual: bool = False  # it opens its shot by a fade, a dissolve or a wipe
    gists: np.ndarray | None = None  # (n, d): of each sample. Older scans have none
    picture_id: int = 0  # of its keyframe in the scan; 0 until stored
    miniature: np.ndarray = field(default_factory=lambda: np.zeros(MINIATURE_SHAPE, np.uint8))  # BGR, of that keyframe
    body_times_s: np.ndarray = field(default_factory=lambda: np.zeros(0))  # the samples that were searched for bodies
    bodies: tuple[BodyTracklet, ...] = ()


@dataclass(frozen=True)
class Scan:
    film: Film
    segments: tuple[Segment, ...]
    warnings: tuple[str, ...] = ()
    damage_s: tuple[tuple[float, float], ...] = ()  # stretches that could not be read whole
    is_before_format_5: bool = False
    tracks_are_given: bool = False  # each tracklet is a whole track, from someone else's tracker


def face_arrays(faces: Sequence[Face]) -> tuple[np.ndarray, np.ndarray]:
    """(n, d) embeddings and (n, 5) traits, as calibration takes them."""
    return np.array([face.embedding for face in faces]), np.array([face.traits for face in faces])
