"""Find the films in a Kodi or Jellyfin library, leaving out its trailers and extras."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from pipeline.base.errors import SceneActorsError
from pipeline.library.folders import beside, is_litter

_FILM_SUFFIXES = {
    *(".mkv", ".mp4", ".m4v", ".mov", ".avi", ".webm", ".wmv", ".asf", ".flv", ".ogv", ".ogm", ".3gp", ".divx"),
    *(".mpg", ".mpeg", ".ts", ".m2ts", ".mts", ".vob", ".mxf", ".dv", ".wtv", ".rm", ".rmvb"),
}
_EXTRA_KINDS = "trailer|sample|featurette|behindthescenes|deleted|deletedscene|interview|scene|clip|short|extra|other"
# After a space or a dot only "trailer" and "sample" count: "The Interview" and "The.Big.Short" are films.
_EXTRA_FILE = re.compile(
    rf"^(trailer|sample|theme)\d*$|[ ._-](trailer|sample)[ -]?\d*$|\S-({_EXTRA_KINDS})\d*$|^sample-"
)
_EXTRA_FOLDERS = {
    "trailers",
    "trailer",
    "samples",
    "sample",
    "extras",
    "featurettes",
    "behind the scenes",
    "deleted scenes",
    "backdrops",
}
_EXTRA_FOLDERS_BESIDE_A_FILM = {"interviews", "scenes", "clips", "shorts", "other"}  # elsewhere these are genres


@dataclass(frozen=True)
class Skipped:
    path: Path  # a file, or a folder that was not entered
    reason: str  # a few words, the same for all of a kind


@dataclass(frozen=True)
class Survey:
    films: list[Path]
    skipped: list[Skipped]


def find_films(library: Path) -> Survey:
    if not library.is_dir():
        raise SceneActorsError(f"{library}: no such folder. Give the folder that holds your films.")
    return Survey(list(_films_under(library, library, set())), [])


def _films_under(folder: Path, library: Path, visited: set[Path]) -> Iterator[Path]:
    if folder.resolve() in visited or not os.access(folder, os.R_OK | os.X_OK):  # links may loop
        return
    visited.add(folder.resolve())
    children = sorted(path for path in folder.iterdir() if not is_litter(path))
    videos = [path for path in children if path.suffix.lower() in _FILM_SUFFIXES and not path.is_dir()]
    films = [path for path in videos if not _EXTRA_FILE.search(path.stem.casefold())]
    yield from films
    is_title = folder != library and bool(films or beside(folder, "tvshow.nfo"))
    skipped = _EXTRA_FOLDERS | (_EXTRA_FOLDERS_BESIDE_A_FILM if is_title else set())
    for child in children:
        is_show = bool(child.is_dir() and beside(child, "tvshow.nfo"))  # there is a series called Extras
        if child.is_dir() and (child.name.casefold() not in skipped or is_show):
            yield from _films_under(child, library, visited)
