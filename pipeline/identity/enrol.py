"""Choose which face in each cast photo is the actor's, and notice one face filed under two names."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from calibration.model import Calibration
from pipeline.records.cast import Actor
from pipeline.records.parameters import Parameters
from pipeline.records.scan import Face, face_arrays

_MAX_WITNESSES = 20  # keeps the work linear in the photos
_DEFAULTS = Parameters()  # no setting acts on enrolment


@dataclass(frozen=True)
class Photo:
    label: str  # how to name it to the user
    faces: Sequence[Face]  # largest first


def enrol(name: str, role: str | None, photos: Sequence[Photo], calibration: Calibration) -> tuple[Actor, list[str]]:
    """The actor with one face from each usable photo, and a warning for each photo skipped."""
    warnings = [f"{photo.label}: no face was found, so it is not used." for photo in photos if not photo.faces]
    photos = [photo for photo in photos if photo.faces]
    signatures = [calibration.signature.signatures(*face_arrays(photo.faces)) for photo in photos]
    alone = [index for index, photo in enumerate(photos) if _has_one_subject(photo)]
    faces = []
    for index, photo in enumerate(photos):
        # Portraits are the best witnesses. Failing those, a face that recurs in the other group photos will do.
        others = [signatures[i][:1] for i in alone[:_MAX_WITNESSES] if i != index]
        others = others or [each for i, each in enumerate(signatures[:_MAX_WITNESSES]) if i != index]
        choice = _agreeing(signatures[index], others, calibration) if len(photo.faces) > 1 else None
        if choice is None and not _has_one_subject(photo):
            warnings.append(
                f"{photo.label}: shows {len(photo.faces)} faces, and {name}'s other photos do not say which is "
                "theirs, so it is not used. Crop it to one face."
            )
        else:
            faces.append(photo.faces[choice or 0])
    return Actor(name, tuple(faces), role), warnings


def _has_one_subject(photo: Photo) -> bool:
    largest, *others = (face.traits.height_px for face in photo.faces)
    return max(others, default=0) < _DEFAULTS.bystander_height_share * largest


def _agreeing(candidates: np.ndarray, others: list[np.ndarray], calibration: Calibration) -> int | None:
    if not others:
        return None
    support = np.mean([calibration.same_person.between(candidates, other).max(axis=1) for other in others], axis=0)
    second, best = np.sort(support)[-2:]
    bar = _DEFAULTS.enrol_log_ratio
    return int(support.argmax()) if best >= bar and second <= min(bar, best - bar) else None


def shared_faces(cast: Sequence[Actor], calibration: Calibration) -> list[str]:
    """A warning for each pair of names whose photos seem to show one person."""
    owners = np.array([index for index, actor in enumerate(cast) for _ in actor.faces], int)
    if len(set(owners)) < 2:
        return []
    signatures = calibration.signature.signatures(*face_arrays([face for actor in cast for face in actor.faces]))
    bar = _DEFAULTS.same_photo_face_log_ratio + np.log(len(owners) ** 2 / 2)
    warnings = []
    for index, actor in enumerate(cast):
        later = owners > index
        ratios = calibration.same_person.between(signatures[owners == index], signatures[later])
        warnings += [
            f"The photos of {actor.name} and {cast[other].name} seem to show the same face. Remove the wrong one."
            for other in np.unique(owners[later][ratios.max(axis=0, initial=-np.inf) > bar])
        ]
    return warnings
