"""Embeddings that were computed elsewhere, in a NumPy .npz file, as material for a calibration."""

import hashlib
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np

from calibration.model import EmbedderIdentity, Preprocessing
from calibration.pairs import Faces, partners
from calibration.signatures import TRAIT_COUNT, lengths, unit
from pipeline.base.errors import SceneActorsError

_MAX_BYTES = 10**9
_HOW = 'Make it with numpy.savez(FILE, embeddings=..., people=..., traits=...), with "people" as text or numbers.'
_HELD_POSE_DRIFT = (0.1, 0.4)  # of the way to another picture of the same person


def given_identity(name: str) -> EmbedderIdentity:
    """There is no model file to hash, so the name stands for it."""
    digest = hashlib.sha256(f"computed elsewhere: {name}".encode(errors="replace")).hexdigest()
    return EmbedderIdentity(name=name, sha256=digest, preprocessing=Preprocessing(mean=0, std=1))


def read_embeddings(path: Path) -> tuple[Faces, list[str]]:
    """And warnings."""
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(each.file_size for each in archive.infolist()) > _MAX_BYTES:
                raise SceneActorsError(f"{path}: is past the limit of {_MAX_BYTES // 10**9} GB. Give fewer faces.")
        with np.load(path) as arrays:
            raw, people = np.asarray(arrays["embeddings"], float), arrays["people"]
            traits = np.asarray(arrays["traits"], float) if "traits" in arrays else None
    except (KeyError, ValueError, zipfile.BadZipFile) as error:
        raise SceneActorsError(f'{path}: has no readable "embeddings" and "people". {_HOW}') from error
    if raw.ndim != 2 or people.shape != (len(raw),) or not (np.isfinite(raw).all() and lengths(raw).all()):
        raise SceneActorsError(f"{path}: needs a row of finite numbers, not all 0, and a person for each face. {_HOW}")
    warnings = ["Fitted with no traits, so a small or turned face is trusted as much as a clear one."] * (
        traits is None
    )
    if traits is None:
        traits = np.column_stack([np.ones((len(raw), TRAIT_COUNT - 1)), lengths(raw)])
    if traits.shape != (len(raw), TRAIT_COUNT) or not np.isfinite(traits).all():
        raise SceneActorsError(f'{path}: "traits" needs {TRAIT_COUNT} numbers for each face, as api.traits gives.')
    rows = np.sort(np.unique(raw, axis=0, return_index=True)[1])  # a copy would pass for a perfect match
    person, own = np.unique(people[rows], return_inverse=True)[1], np.arange(len(rows))
    return Faces(unit(raw[rows]), traits[rows], person, own, own, np.zeros(len(rows), bool)), warnings


def with_held_poses(faces: Faces) -> Faces:
    """Each face twice, as in two frames of one pose. There are no pictures to spoil, so the second is a blend."""
    rng = np.random.default_rng(0)
    rows, others = partners(faces.person, 4, rng)
    rows, first = np.unique(rows[is_other := rows != others], return_index=True)
    drift = rng.uniform(*_HELD_POSE_DRIFT, (len(rows), 1))
    blends = unit((1 - drift) * faces.embeddings[rows] + drift * faces.embeddings[others[is_other][first]])
    both = faces[np.concatenate([np.arange(len(faces)), rows])]
    return replace(both, embeddings=np.vstack([faces.embeddings, blends]))
