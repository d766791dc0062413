"""Turn cast entries into actors with faces, and say what could not be used."""

from collections.abc import Sequence
from pathlib import Path

from calibration.model import Calibration
from pipeline.base.errors import PhotoError
from pipeline.base.progress import Progress
from pipeline.faces.engine import Engine
from pipeline.faces.parallel import ordered_map
from pipeline.faces.photos import READER_VERSION
from pipeline.identity.enrol import Photo, enrol, shared_faces
from pipeline.records.cast import Actor, CastEntry
from pipeline.store.photo_cache import cached_faces
from pipeline.text.names import printable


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
