"""The model of identity on tracks from someone else's detector: no film, scan or file is involved."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from calibration.model import Calibration
from pipeline.base.errors import SceneActorsError
from pipeline.identity.checks import check_clothes, check_faces, check_norms
from pipeline.identity.constraints import Constraints
from pipeline.identity.explain import identities
from pipeline.identity.faces import Sighting
from pipeline.identity.model import IdentityModel
from pipeline.identity.people import answers_of, members, people_of
from pipeline.records.cast import Actor
from pipeline.records.parameters import Parameters
from pipeline.records.results import Identity
from pipeline.records.scan import Face, face_arrays
from pipeline.text.names import name_key
from pipeline.tracking.tracklets import best_first, mean_clothes


@dataclass(frozen=True, eq=False)
class TrackedFace:
    """One face followed through one shot. Two tracks share a frame when their times meet, ends included."""

    first_s: float
    last_s: float
    faces: Sequence[Face]  # in any order; about one a second is plenty
    clothes: Sequence[np.ndarray | None] = ()
    # Only for `save_tracks`:
    boxes: Sequence[Sequence[float]] = ()  # time in seconds, then left, top, width and height in pixels
    picture: np.ndarray | None = None  # of the face, in 8-bit BGR


def resolve_tracks(
    tracks: Sequence[TrackedFace], cast: Sequence[Actor], calibration: Calibration, parameters: Parameters | None = None
) -> list[Identity]:
    """Who each track is, in the order given. Everyone gets a person number, the longest seen first."""
    check_tracks(tracks, cast, calibration)
    if not tracks:
        return []
    order = sorted(range(len(tracks)), key=lambda index: tracks[index].first_s)
    sightings = [_sighting(tracks[index], calibration) for index in order]
    model = IdentityModel(sightings, cast, calibration, parameters or Parameters())
    posterior = model.posterior(Constraints.none(len(tracks)))
    people = members(people_of(posterior, answers_of(posterior.final, model.parameters)))
    people.sort(key=lambda rows: -sum(sightings[row].last_s - sightings[row].first_s for row in rows))
    numbers = {row: number for number, rows in enumerate(people, 1) for row in rows}
    found = identities(model, posterior, cast, [numbers[row] for row in range(len(tracks))])
    return [found[row] for row in np.argsort(order)]


def _sighting(track: TrackedFace, calibration: Calibration) -> Sighting:
    signatures = calibration.signature.signatures(*face_arrays(track.faces))
    return Sighting(track.first_s, track.last_s, signatures[best_first(signatures)], mean_clothes(track.clothes))


def check_tracks(tracks: Sequence[TrackedFace], cast: Sequence[Actor], calibration: Calibration) -> None:
    for index, track in enumerate(tracks):
        check_faces(f"tracks[{index}]", track.faces, calibration)
        check_clothes(f"tracks[{index}]", track.clothes)
        if not len(track.faces):
            raise SceneActorsError(f"tracks[{index}]: has no face. Give it one, or leave it out.")
        if not 0 <= track.last_s - track.first_s < np.inf:
            raise SceneActorsError(f"tracks[{index}]: needs times in seconds, with first_s no later than last_s.")
        if not all(np.shape(box) == (5,) and np.isfinite(box).all() and min(box[3:]) > 0 for box in track.boxes):
            raise SceneActorsError(f"tracks[{index}]: each of its boxes is a time, left, top, width and height.")
        if track.picture is not None and (np.shape(track.picture)[2:] != (3,) or track.picture.dtype != np.uint8):
            raise SceneActorsError(f"tracks[{index}]: its picture must be a (height, width, 3) array of 8-bit BGR.")
    check_norms([face for track in tracks for face in track.faces], calibration)
    if len({name_key(actor.name) for actor in cast}) < len(cast):
        raise SceneActorsError("cast: lists one name twice. Give one Actor all of that person's faces.")
    for actor in cast:
        check_faces(actor.name, actor.faces, calibration)
