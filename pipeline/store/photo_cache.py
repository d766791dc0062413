"""The faces found in each photo, kept by the photo's content so that it is embedded only once."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from filelock import FileLock
from pydantic import BaseModel

from pipeline.base.errors import PhotoError, SceneActorsError
from pipeline.records.scan import Face
from pipeline.store.files import read_versioned, write_all
from pipeline.store.hashing import content_hash
from pipeline.store.inputs import StoredFace
from pipeline.store.read_faults import reading

_FORMAT_VERSION = 1


class _Entry(BaseModel):
    format_version: int = _FORMAT_VERSION
    faces: list[StoredFace]


def cached_faces(folder: Path, models_key: str, photo: Path, find: Callable[[Path], list[Face]]) -> list[Face]:
    try:
        content = content_hash(photo)
    except OSError as error:
        if not isinstance(error, (FileNotFoundError, PermissionError, IsADirectoryError)):
            with reading(photo):  # it may pass, so no run may finish without this photo
                raise
        raise PhotoError(f"{photo}: cannot be read ({error.strerror}).") from error
    entry = folder / f"{models_key}-{content[:32]}.json"
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / f".{content[0]}.lock"):  # a cluster's workers may want one photo at once
        with suppress(SceneActorsError):  # a missing or damaged entry is simply made again
            return [stored.face() for stored in read_versioned(entry, _Entry, _FORMAT_VERSION, "entry", "").faces]
        faces = find(photo)
        write_all({entry: _Entry(faces=[StoredFace.of(face) for face in faces]).model_dump_json()})
        return faces
