"""Turn cast entries into actors with faces, and say what could not be used. Each photo is embedded only once."""

from base64 import b64decode, b64encode
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from filelock import FileLock
from pydantic import BaseModel

from calibration.model import Calibration
from pipeline.base.errors import PhotoError, SceneActorsError
from pipeline.base.progress import Progress
from pipeline.faces.engine import Engine
from pipeline.faces.parallel import ordered_map
from pipeline.faces.photos import READER_VERSION
from pipeline.files.reading import content_hash, reading
from pipeline.files.writing import read_versioned, write_all
from pipeline.film.inputs import StoredFace
from pipeline.identity.enrol import Photo, enrol, shared_faces
from pipeline.records.cast import Actor, CastEntry
from pipeline.records.scan import Face
from pipeline.text.names import printable

_FORMAT_VERSION = 1
Pictured = list[tuple[Face, bytes]]


def enrol_cast(
    entries: Sequence[CastEntry], engine: Engine, calibration: Calibration, cache: Path, progress: Progress
) -> tuple[list[Actor], dict[str, bytes], list[str]]:
    """The actors, a picture of each one's largest face, and warnings."""
    if not entries:
        return [], {}, []
    pictures: dict[int, bytes] = {}  # by the `id` of their face

    def read(path: Path) -> Photo | str:
        try:
            found = cached_faces(cache, engine.key(READER_VERSION), path, engine.faces_in)
        except PhotoError as error:
            return printable(error)
        pictures.update((id(face), picture) for face, picture in found)
        return Photo(printable(path), [face for face, _ in found])

    paths = [path for entry in entries for path in entry.photos]
    outcomes = {}
    with progress.stage("Cast", len(paths), "photos") as advance_to:
        for path, outcome in zip(paths, ordered_map(read, paths, engine.threads), strict=True):
            outcomes[path] = outcome
            advance_to(len(outcomes))
    warnings = [outcome for outcome in outcomes.values() if isinstance(outcome, str)]
    cast = []
    for entry in entries:
        photos = [photo for path in entry.photos if isinstance(photo := outcomes[path], Photo)]
        actor, skipped = enrol(entry.name, entry.role, photos, calibration)
        cast.append(actor)
        warnings += skipped
    if without := [actor.name for actor in cast if not actor.faces]:
        warnings.append(f"No usable photo, so not measured: {', '.join(without)}.")
    largest = {actor.name: max(actor.faces, key=lambda face: face.traits.height_px) for actor in cast if actor.faces}
    return (
        cast,
        {name: pictures[id(face)] for name, face in largest.items()},
        warnings + shared_faces(cast, calibration),
    )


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
