"""A segment as a row of the stored scan.

Arrays are under a checksum, since SQLite does not notice damage inside a blob. They are packed from version 4, and
plain little-endian bytes before it.
"""

import io
import sqlite3
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import accumulate, groupby, pairwise
from typing import Any

import numpy as np
from PIL import Image

from pipeline.records.colours import BODY_BIN_COUNT
from pipeline.records.scan import (
    HISTOGRAM_BINS,
    MINIATURE_SHAPE,
    BodyTracklet,
    Face,
    Observation,
    Segment,
    Tracklet,
    Traits,
)
from pipeline.scanning.packing import Exact, Series, Table, UnitVectors

# In the checksum's order, with their plain types.
_BLOBS = (
    ("times", "<f8"),
    ("slide", "<f8"),  # the camera's motion
    ("look", "<f2"),  # up to version 2: a colour histogram, which only the checksum now reads
    ("sightings", "<f8"),
    ("observations", "<f8"),
    ("embeddings", "<f4"),
    ("clothes", "<f2"),
    ("thumbnails", "<i8"),  # each observation's picture id
    ("gists", "i1"),  # from version 3, in steps of _GIST_STEP
    ("stills", "u1"),  # from version 5: each tracklet's `is_still`
    ("body_times", "<f8"),  # from version 6, as are the rest
    ("body_sightings", "<f8"),
    ("body_colours", "u1"),  # the square roots of the shares, in steps of _COLOUR_STEP
    ("body_thumbnails", "<i8"),
)
_GIST_STEP, _COLOUR_STEP = 1 / 127, 1 / 40
_SIGHTING_COLUMNS = 7  # tracklet, time, box, confidence
_OBSERVATION_COLUMNS = 9  # tracklet, time, confidence, is portrait, traits
# The steps are fine enough that a probability seldom moves in its third decimal.
_PACKINGS: dict[str, Exact | Series | Table | UnitVectors] = {
    "times": Exact("<f8"),
    "slide": Exact("<f8"),
    "sightings": Table(1, None, 16, 16, 16, 16, 1e4),
    "observations": Table(1, None, 1e5, 1, 1e3, 1e5, 1e6, 1e4, None),  # an embedder's norms may be of any size
    "embeddings": UnitVectors(2**13),
    "clothes": Exact("<f2"),
    "thumbnails": Exact("<i8"),
    "gists": Series(),
    "stills": Exact("u1"),
    "body_times": Exact("<f8"),
    "body_sightings": Table(1, None, 1, 1, 1, 1, 100),
    "body_colours": Exact("u1"),
    "body_thumbnails": Exact("<i8"),
}
_NOT_IN_EVERY_VERSION = ("look", "gists", "stills", "body_times", "body_sightings", "body_colours", "body_thumbnails")
_FIRST_PACKED_VERSION = 4


def row_from(
    segment: Segment, keyframe_id: int, thumbnail_ids: Mapping[Observation | BodyTracklet, int]
) -> dict[str, Any]:
    seen = [
        (index, observation)
        for index, tracklet in enumerate(segment.tracklets)
        for observation in tracklet.observations
    ]
    arrays = {
        "times": segment.sample_times_s,
        "slide": segment.camera_motion_px,
        "sightings": _sightings(segment.tracklets),
        "observations": [(index, o.time_s, o.confidence, o.is_portrait, *o.face.traits) for index, o in seen],
        "embeddings": [o.face.embedding for _, o in seen],
        "clothes": [np.zeros(HISTOGRAM_BINS) if o.clothes is None else o.clothes for _, o in seen],
        "thumbnails": [thumbnail_ids[o] for _, o in seen],
        "gists": [] if segment.gists is None else np.rint(segment.gists / _GIST_STEP),
        "stills": [tracklet.is_still for tracklet in segment.tracklets],
        "body_times": segment.body_times_s,
        "body_sightings": _sightings(segment.bodies),
        "body_colours": [np.rint(np.sqrt(body.colours) / _COLOUR_STEP) for body in segment.bodies],
        "body_thumbnails": [thumbnail_ids.get(body, 0) for body in segment.bodies],
    }
    blobs = {name: _PACKINGS[name].pack(np.asarray(arrays[name], kind)) for name, kind in _BLOBS if name in arrays}
    checksum = _checksum(blobs, is_packed=True)
    span = {"start_s": segment.start_s, "end_s": segment.end_s, "opens_shot": segment.opens_shot}
    return {**span, "is_gradual": segment.is_gradual, "keyframe": keyframe_id, "checksum": checksum, **blobs}


def _sightings(tracklets: Sequence[Tracklet | BodyTracklet]) -> list[tuple[float, ...]]:
    return [
        (index, time_s, *box, confidence)
        for index, tracklet in enumerate(tracklets)
        for time_s, box, confidence in zip(tracklet.times_s, tracklet.boxes, tracklet.confidences, strict=True)
    ]


def _by_tracklet(stored: np.ndarray) -> list[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """The times, boxes and confidences of each."""
    sightings = stored.reshape(-1, _SIGHTING_COLUMNS)
    edges = [0, *accumulate(len(list(rows)) for _, rows in groupby(sightings[:, 0].tolist()))]
    return [(sightings[a:b, 1], sightings[a:b, 2:6], sightings[a:b, 6]) for a, b in pairwise(edges)]


def segment_from(row: Mapping[str, Any], version: int) -> Segment:
    """The row has its keyframe's `jpeg` too."""
    arrays = _arrays(row, version)
    by_tracklet = _by_tracklet(arrays["sightings"])
    observations: list[list[Observation]] = [[] for _ in by_tracklet]
    for tracklet, observation in _observations(arrays):
        observations[tracklet].append(observation)
    still = set(np.flatnonzero(arrays["stills"]).tolist())
    colours = np.square(arrays["body_colours"].reshape(-1, 2, BODY_BIN_COUNT) * np.float32(_COLOUR_STEP))
    bodies = zip(_by_tracklet(arrays["body_sightings"]), colours, arrays["body_thumbnails"].tolist(), strict=True)
    return Segment(
        row["start_s"],
        row["end_s"],
        bool(row["opens_shot"]),
        arrays["times"],
        arrays["slide"].reshape(-1, 2),
        tuple(
            Tracklet(*own, tuple(seen), index in still)
            for index, (own, seen) in enumerate(zip(by_tracklet, observations, strict=True))
        ),
        bool(row.get("is_gradual")),
        arrays["gists"].reshape(len(arrays["times"]), -1) * np.float32(_GIST_STEP) if len(arrays["gists"]) else None,
        row["keyframe"],
        _miniature(row["jpeg"], version),
        arrays["body_times"],
        tuple(BodyTracklet(*own, worn, picture_id) for own, worn, picture_id in bodies),
    )


def sample_times_in(row: Mapping[str, Any], version: int) -> np.ndarray:
    return _arrays(row, version)["times"]


def tracklet_count_in(row: Mapping[str, Any], version: int) -> int:
    last_sighting = _arrays(row, version)["sightings"][-_SIGHTING_COLUMNS:]
    return int(last_sighting[0]) + 1 if len(last_sighting) else 0


def observations_in(row: Mapping[str, Any], version: int) -> Iterator[tuple[int, Observation]]:
    """Each with the index of its tracklet."""
    return _observations(_arrays(row, version))


def _observations(arrays: Mapping[str, np.ndarray]) -> Iterator[tuple[int, Observation]]:
    described = arrays["observations"].reshape(-1, _OBSERVATION_COLUMNS).tolist()
    clothes = arrays["clothes"].reshape(-1, HISTOGRAM_BINS).astype(np.float32)
    embeddings = arrays["embeddings"].reshape(max(1, len(described)), -1)
    is_dressed, picture_ids = np.asarray(clothes.any(axis=1)).tolist(), arrays["thumbnails"].tolist()
    for index, (tracklet, time_s, confidence, is_portrait, *traits) in enumerate(described):
        face, worn = Face(embeddings[index], Traits(*traits)), clothes[index] if is_dressed[index] else None
        yield int(tracklet), Observation(time_s, face, confidence, worn, bool(is_portrait), picture_ids[index])


def _miniature(keyframe: bytes | None, version: int) -> np.ndarray:
    """A keyframe that is lost counts as black: that costs one shot's look, which is no reason to refuse the scan."""
    with suppress(OSError, TypeError), Image.open(io.BytesIO(keyframe or b"")) as picture:
        quarter = (max(1, picture.width // 4), max(1, picture.height // 4))
        # An earlier scan's is made more roughly, so that it keeps its scenes.
        picture.draft("RGB", quarter if version >= _FIRST_PACKED_VERSION else MINIATURE_SHAPE[1::-1])
        return np.asarray(picture.convert("RGB").resize(MINIATURE_SHAPE[1::-1], Image.Resampling.BOX))[..., ::-1]
    return np.zeros(MINIATURE_SHAPE, np.uint8)


def _arrays(row: Mapping[str, Any], version: int) -> dict[str, np.ndarray]:
    is_version_1 = row.get("thumbnails") is None
    blobs = {**dict.fromkeys(_NOT_IN_EVERY_VERSION, b""), **row} | ({"thumbnails": b""} if is_version_1 else {})
    is_packed, is_whole = version >= _FIRST_PACKED_VERSION, all(isinstance(blobs.get(n), bytes) for n, _ in _BLOBS)
    if not is_whole or _checksum(blobs, is_packed) != row.get("checksum"):
        raise sqlite3.DatabaseError("a checksum is wrong")
    if is_packed:
        return {name: packing.unpack(blobs[name]) for name, packing in _PACKINGS.items()}
    arrays = {name: np.frombuffer(blobs[name], kind) for name, kind in _BLOBS}
    if is_version_1:  # it stored no ids, but wrote the thumbnails straight after their keyframe
        arrays["thumbnails"] = row["keyframe"] + 1 + np.arange(len(arrays["observations"]) // _OBSERVATION_COLUMNS)
    return arrays


def _checksum(blobs: Mapping[str, bytes], is_packed: bool) -> int:
    """The two forms start from different values, so that a damaged version number cannot pass one for the other."""
    return zlib.crc32(b"".join(blobs.get(name, b"") for name, _ in _BLOBS), int(is_packed))
