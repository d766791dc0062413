"""Find a film's cast in a Kodi or Jellyfin library. Nothing here writes."""

import os
import re
from pathlib import Path

from pipeline.library.cast_folder import check_cast_size, index_people, is_by_initial, photos_in, read_cast_folder
from pipeline.library.folders import beside
from pipeline.library.nfo import read_nfo
from pipeline.records.cast import CastEntry
from pipeline.text.names import name_key

_SEASON_FOLDER = re.compile(r"(season|series|staffel|saison|s)[ ._-]*\d+|specials", re.IGNORECASE)
_JELLYFIN_DATA_FOLDERS = ("/var/lib/jellyfin", "~/.local/share/jellyfin")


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
        own = [folder for home in _homes(film) if (folder := beside(home, ".actors")) and folder.is_dir()]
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
    # A release note often has the film's name, and lists nobody.
    own = _listed_in(film.parent, f"{film.stem}.nfo") or _listed_in(film.parent, "movie.nfo")
    entries: dict[str, CastEntry] = {}
    for listed in (own, *(_listed_in(home, "tvshow.nfo") for home in _homes(film))):
        for entry in listed:
            known = entries.setdefault(name_key(entry.name), entry)
            known.role = known.role or entry.role
    return list(entries.values())


def _listed_in(folder: Path, name: str) -> list[CastEntry]:
    return read_nfo(nfo) if (nfo := beside(folder, name)) else []


def _homes(film: Path) -> list[Path]:
    """The film's folder, and the show's if that is one above."""
    above = film.parent.parent
    is_episode = _SEASON_FOLDER.fullmatch(film.parent.name) or beside(above, "tvshow.nfo")
    return [film.parent, above] if is_episode else [film.parent]


def _jellyfin_people(film: Path) -> Path | None:
    configured = [os.environ["JELLYFIN_DATA_DIR"]] if os.environ.get("JELLYFIN_DATA_DIR") else []
    homes = [*map(Path, configured), *film.parents, *(Path(home).expanduser() for home in _JELLYFIN_DATA_FOLDERS)]
    return next((people for home in homes if os.access(people := home / "metadata" / "People", os.R_OK)), None)
