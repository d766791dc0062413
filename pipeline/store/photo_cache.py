"""The faces found in each photo, kept by the photo's content so that it is embedded only once."""

from base64 import b64decode, b64encode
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
Pictured = list[tuple[Face, bytes]]


class _Entry(BaseModel):
    format_version: int = _FORMAT_VERSION
    faces: list[StoredFace]
    pictures: list[str]  # a JPEG of each, in base 64


def cached_faces(folder: Path, models_key: str, photo: Path, find: Callable[[Path], Pictured]) -> Pictured:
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
        with suppress(SceneActorsError, ValueError):  # a missing or damaged entry is simply made again
            stored = read_versioned(entry, _Entry, _FORMAT_VERSION, "entry", "")
            return [(face.face(), b64decode(text)) for face, text in zip(stored.faces, stored.pictures, strict=True)]
        found = find(photo)
        pictures = [b64encode(picture).decode() for _, picture in found]
        write_all(
            {entry: _Entry(faces=[StoredFace.of(face) for face, _ in found], pictures=pictures).model_dump_json()}
        )
        return found
