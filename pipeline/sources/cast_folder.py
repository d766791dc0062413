"""Which photos belong to whom, in a cast folder, Jellyfin's people folder, or a collection for calibration."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from pipeline.base.errors import SceneActorsError
from pipeline.base.limits import MAX_CAST_PHOTOS, MAX_CAST_SIZE
from pipeline.records.cast import CastEntry
from pipeline.sources.folders import file_key, is_litter
from pipeline.text.names import name_from_file, name_key, tidy

_PHOTO_SUFFIXES = {".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".webp", ".tbn", ".bmp", ".gif", ".tif", ".tiff", ".avif"}
_UNREADABLE_PHOTO_SUFFIXES = {".heic", ".heif"}  # listed all the same, so that the user is told
_COPY_SUFFIX = re.compile(r"( ?\(\d+\)| - copy| copy( \d+)?)+$", re.IGNORECASE)
_NUMBER_SUFFIX = re.compile(r"[\s._-]*\d+$")


def is_photo(path: Path) -> bool:
    return path.suffix.lower() in _PHOTO_SUFFIXES | _UNREADABLE_PHOTO_SUFFIXES and not path.is_dir()


def photos_under(folder: Path) -> Iterator[Path]:
    for parent, folders, files in os.walk(folder):
        folders[:] = sorted(name for name in folders if not is_litter(Path(name)))
        yield from (path for name in sorted(files) if not is_litter(path := Path(parent, name)) and is_photo(path))


def _children(folder: Path) -> list[Path]:
    if not folder.is_dir():
        raise SceneActorsError(f"{folder}: no such folder. Give a folder of Name.jpg files or Name/ folders.")
    return sorted(path for path in folder.iterdir() if not is_litter(path))


def is_by_initial(folder: Path) -> bool:
    """Whether this is laid out as Jellyfin's metadata/People: <initial>/<Name>/folder.jpg."""
    children = [child for child in _children(folder) if child.is_dir()]
    by_initial = all(len(tidy(child.name)) == 1 for child in children)
    return by_initial and any(path.is_dir() for child in children for path in _children(child))


def index_people(folder: Path) -> dict[str, tuple[str, list[Path]]]:
    """By name key: the name, and its files and folders. No person's folder is opened, as there may be thousands."""
    parents = [child for child in _children(folder) if child.is_dir()] if is_by_initial(folder) else [folder]
    named = [
        (name_from_file(path.name if path.is_dir() else _COPY_SUFFIX.sub("", path.stem) or path.stem), path)
        for parent in parents
        for path in _children(parent)
        if path.is_dir() or is_photo(path)
    ]
    keys = {name_key(name) for name, _ in named}
    people: dict[str, tuple[str, list[Path]]] = {}
    for name, path in named:
        # "Ann 2" is another photo of Ann only if Ann is there too; "Guard 1" and "Guard 2" are two people.
        bare = _NUMBER_SUFFIX.sub("", name)
        name = bare if name_key(bare) in keys and not path.is_dir() else name
        if name_key(name):
            people.setdefault(name_key(name), (name, []))[1].append(path)
    return people


def photos_in(places: list[Path]) -> list[Path]:
    return [photo for place in places for photo in (photos_under(place) if place.is_dir() else [place])]


def check_cast_size(source: Path, people: int, photos: int = 0) -> None:
    if people > MAX_CAST_SIZE or photos > MAX_CAST_PHOTOS:
        raise SceneActorsError(
            f"{source}: past the limit of {MAX_CAST_SIZE} people or {MAX_CAST_PHOTOS} photos in one cast. "
            "Keep only this film's people."
        )


def read_cast_folder(folder: Path) -> list[CastEntry]:
    people = index_people(folder)
    check_cast_size(folder, len(people))
    entries = [
        CastEntry(name, photos=photos_in(places), is_listed=False) for _, (name, places) in sorted(people.items())
    ]
    check_cast_size(folder, len(entries), sum(len(entry.photos) for entry in entries))
    return entries


def read_collection(folder: Path) -> dict[str, list[Path]]:
    """Photos by person: a folder each at any depth, or side by side as Name_0001.jpg and Name (2).jpg."""
    while len(children := [p for p in _children(folder) if p.is_dir() or is_photo(p)]) == 1 and children[0].is_dir():
        folder = children[0]
    people: dict[str, list[Path]] = {}
    for photo in photos_under(folder):
        owner = _NUMBER_SUFFIX.sub("", _COPY_SUFFIX.sub("", photo.stem))
        people.setdefault(
            file_key(owner if photo.parent == folder else str(photo.parent.relative_to(folder))), []
        ).append(photo)
    return people
