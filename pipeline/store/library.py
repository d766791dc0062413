"""Find the films in a Kodi or Jellyfin library, and each film's cast. Nothing here writes."""

import os
import re
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

from pipeline.errors import SceneActorsError
from pipeline.names import name_key
from pipeline.store.cast_folder import (
    CastEntry,
    check_cast_size,
    index_people,
    is_by_initial,
    is_litter,
    photos_in,
    read_cast_folder,
)
from pipeline.store.nfo import read_nfo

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
_SEASON_FOLDER = re.compile(r"(season|series|staffel|saison|s)[ ._-]*\d+|specials", re.IGNORECASE)
_JELLYFIN_DATA_FOLDERS = ("/var/lib/jellyfin", "~/.local/share/jellyfin")


def find_films(library: Path) -> list[Path]:
    if not library.is_dir():
        raise SceneActorsError(f"{library}: no such folder. Give the folder that holds your films.")
    return list(_films_under(library, library, set()))


def _films_under(folder: Path, library: Path, visited: set[Path]) -> Iterator[Path]:
    if folder.resolve() in visited or not os.access(folder, os.R_OK | os.X_OK):  # links may loop
        return
    visited.add(folder.resolve())
    children = sorted(path for path in folder.iterdir() if not is_litter(path))
    videos = [path for path in children if path.suffix.lower() in _FILM_SUFFIXES and not path.is_dir()]
    films = [path for path in videos if not _EXTRA_FILE.search(path.stem.casefold())]
    yield from films
    is_title = folder != library and bool(films or _beside(folder, "tvshow.nfo"))
    skipped = _EXTRA_FOLDERS | (_EXTRA_FOLDERS_BESIDE_A_FILM if is_title else set())
    for child in children:
        is_show = bool(child.is_dir() and _beside(child, "tvshow.nfo"))  # there is a series called Extras
        if child.is_dir() and (child.name.casefold() not in skipped or is_show):
            yield from _films_under(child, library, visited)


def _beside(folder: Path, name: str) -> Path | None:
    """A file or folder by name, in any letter case."""
    try:
        return _listing(folder, folder.stat().st_mtime_ns).get(name_key(name))
    except OSError:
        return None


@lru_cache(maxsize=16)
def _listing(folder: Path, _modified_ns: int) -> dict[str, Path]:
    """Every film of a large folder asks about the same one."""
    return {name_key(path.name): path for path in sorted(folder.iterdir())}


class CastFinder:
    """Remembers the folders that it has listed, since one of them may serve a whole library."""

    def __init__(self, common: Path | None = None) -> None:
        self._common = common
        self._indexes: dict[Path, dict[str, tuple[str, list[Path]]]] = {}
        # A server's people are far too many to try against a film that lists none of them.
        self._without_a_list = [common] if common and not is_by_initial(common) else []

    def cast_of(self, film: Path) -> list[CastEntry]:
        """The NFO's people with photos from every source; with no NFO, all whom the film's own sources hold."""
        film = film.absolute()
        own = [folder for home in _homes(film) if (folder := _beside(home, ".actors")) and folder.is_dir()]
        shared = [folder for folder in (self._common, _jellyfin_people(film)) if folder]
        entries = listed_cast(film)
        if not entries:
            whole = own + self._without_a_list
            names = {key: name for folder in whole for key, (name, _) in self._index(folder).items()}
            entries = [CastEntry(name) for _, name in sorted(names.items())]
        check_cast_size(film, len(entries))
        for entry in entries:
            # File systems forbid some characters, which Kodi makes underscores and Jellyfin spaces or nothing.
            keys = dict.fromkeys(name_key(re.sub(r'[\\/:*?"<>|]', mark, entry.name)) for mark in (r"\g<0>", " ", ""))
            indexes = [self._index(folder) for folder in dict.fromkeys(own + shared)]
            entry.photos = photos_in(
                [place for index in indexes for key in keys if key in index for place in index[key][1]]
            )
        check_cast_size(film, len(entries), sum(len(entry.photos) for entry in entries))
        return entries

    def _index(self, folder: Path) -> dict[str, tuple[str, list[Path]]]:
        if folder not in self._indexes:
            self._indexes[folder] = index_people(folder)
        return self._indexes[folder]


def cast_for_one_film(film: Path, folder: Path | None) -> list[CastEntry]:
    """A folder given for one film is its whole cast, and the NFO only adds roles."""
    if folder is None or is_by_initial(folder):
        return CastFinder(folder).cast_of(film)
    roles = {name_key(entry.name): entry.role for entry in listed_cast(film.absolute())}
    return [CastEntry(entry.name, roles.get(name_key(entry.name)), entry.photos) for entry in read_cast_folder(folder)]


def listed_cast(film: Path) -> list[CastEntry]:
    """The film's own list, and for an episode the show's after it."""
    own = _beside(film.parent, f"{film.stem}.nfo") or _beside(film.parent, "movie.nfo")
    entries: dict[str, CastEntry] = {}
    for nfo in (own, *(_beside(home, "tvshow.nfo") for home in _homes(film))):
        for entry in read_nfo(nfo) if nfo else []:
            known = entries.setdefault(name_key(entry.name), entry)
            known.role = known.role or entry.role
    return list(entries.values())


def _homes(film: Path) -> list[Path]:
    """The film's folder, and the show's if that is one above."""
    above = film.parent.parent
    is_episode = _SEASON_FOLDER.fullmatch(film.parent.name) or _beside(above, "tvshow.nfo")
    return [film.parent, above] if is_episode else [film.parent]


def _jellyfin_people(film: Path) -> Path | None:
    configured = [os.environ["JELLYFIN_DATA_DIR"]] if os.environ.get("JELLYFIN_DATA_DIR") else []
    homes = [*map(Path, configured), *film.parents, *(Path(home).expanduser() for home in _JELLYFIN_DATA_FOLDERS)]
    return next((people for home in homes if os.access(people := home / "metadata" / "People", os.R_OK)), None)
