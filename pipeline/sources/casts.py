"""Find a film's cast in a Kodi or Jellyfin library. Nothing here writes."""

import os
import re
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

from pipeline.base.progress import SILENT, Progress
from pipeline.records.cast import CastEntry
from pipeline.sources.cast_folder import check_cast_size, index_people, is_by_initial, photos_in, read_cast_folder
from pipeline.sources.cast_lists import CastLists
from pipeline.sources.film_folders import FilmFolders
from pipeline.sources.folders import beside
from pipeline.sources.thumbs import host_of, local_photo
from pipeline.text.lists import some
from pipeline.text.names import name_from_file, name_key, printable

_CODE_PAGES = (
    *(f"cp{number}" for number in (*range(1250, 1258), 437, 850, 866, 874, 932, 936, 949, 950)),
    *("iso8859-2", "koi8-r", "euc-jp", "mac-roman"),
)
_JELLYFIN_DATA_FOLDERS = ("/var/lib/jellyfin", "~/.local/share/jellyfin")
_Index = dict[str, tuple[str, list[Path]]]  # by name key: the name, and its files and folders


class CastFinder:
    """Remembers the folders that it has listed, since one of them may serve a whole library."""

    def __init__(self, common: Path | None = None, library: Path | None = None) -> None:
        self._common, self._library = common, library
        self._unread_thumbs: dict[str, None] = {}
        self._lists = CastLists()
        self._indexes: dict[Path, _Index] = {}
        # A server's people are far too many to try against a film that lists none of them.
        self._without_a_list = [common] if common and not is_by_initial(common) else []

    def warnings(self) -> list[str]:
        """What was wrong with the NFOs read so far, each once."""
        if not self._unread_thumbs:
            return self._lists.warnings
        unread, allowed = some(list(map(printable, self._unread_thumbs)), 3), "the library, --cast or Jellyfin's People"
        return [
            *self._lists.warnings,
            f"These <thumb> paths are missing, or outside {allowed}, and are not read: {unread}.",
        ]

    def cast_of(self, film: Path, listed: list[CastEntry] | None = None) -> list[CastEntry]:
        """`listed` or the NFO's people, with photos from every source; else all whom the film's own sources hold."""
        film = film.absolute()
        folders = FilmFolders.of(film)
        own = [folder for home in folders.all if (folder := beside(home, ".actors")) and folder.is_dir()]
        shared = [folder for folder in (self._common, _jellyfin_people(film)) if folder]
        entries = listed or self._lists.listed(film, folders) or self._everyone_in(own, folders)
        check_cast_size(film, len(entries))
        indexes = [self._index(folder) for folder in dict.fromkeys(own + shared)]
        for entry in entries:
            keys = _keys_on_disk(entry.name)
            places = [place for index in indexes for key in keys if key in index for place in index[key][1]]
            entry.photos = [*photos_in(places), *entry.photos]
            if entry.thumb and not host_of(entry.thumb):
                self._add_thumb(entry, folders, [self._library or folders.all[-1], *shared])
        self._warn_of_namesakes(film, entries, indexes)
        check_cast_size(film, len(entries), sum(len(entry.photos) for entry in entries))
        return entries

    def listed_for(self, film: Path) -> list[CastEntry]:
        """The people of the film's NFOs, without photos."""
        return self._lists.listed(film.absolute(), FilmFolders.of(film.absolute()))

    def _add_thumb(self, entry: CastEntry, folders: FilmFolders, allowed: list[Path]) -> None:
        photo = next(filter(None, (local_photo(entry.thumb, home, allowed) for home in folders.all)), None)
        if photo and photo not in map(Path.resolve, entry.photos):
            entry.photos.append(photo)
        elif not entry.photos:
            self._unread_thumbs[entry.thumb] = None

    def _warn_of_namesakes(self, film: Path, entries: list[CastEntry], indexes: list[_Index]) -> None:
        by_name = defaultdict(list)
        for entry in entries:
            by_name[name_key(entry.name.partition(" (")[0])].append(entry)
        for key, (first, *others) in by_name.items():
            if others and first.ids and not first.photos and any(key in index for index in indexes):
                said = f'its cast has namesakes, so their photo is not used. Name it for one, such as "{first.name}".'
                self._lists.warnings.append(printable(f"{film}: {said}"))

    def _everyone_in(self, own: list[Path], folders: FilmFolders) -> list[CastEntry]:
        others = {key for entry in self._lists.listed_for_another(folders) for key in _keys_on_disk(entry.name)}
        names = {key: name for folder in own for key, (name, _) in self._index(folder).items() if key not in others}
        names |= {key: name for folder in self._without_a_list for key, (name, _) in self._index(folder).items()}
        return [CastEntry(name, is_listed=False) for _, name in sorted(names.items())]

    def _index(self, folder: Path) -> _Index:
        if folder not in self._indexes:
            self._indexes[folder] = index_people(folder)
        return self._indexes[folder]


def cast_for_one_film(film: Path, folder: Path | None, progress: Progress = SILENT) -> list[CastEntry]:
    """A folder given for one film is its whole cast, and the NFO only adds roles and ids."""
    if folder is None or is_by_initial(folder):
        finder = CastFinder(folder)
        entries = finder.cast_of(film)
    else:
        finder = CastFinder()
        listed, entries = {name_key(entry.name): entry for entry in finder.listed_for(film)}, read_cast_folder(folder)
        for entry in entries:
            if credit := listed.get(name_key(entry.name)):
                entry.role, entry.ids = credit.role, credit.ids
    for warning in finder.warnings():
        progress.note(f"Warning: {warning}")
    return entries


def _keys_on_disk(name: str) -> list[str]:
    """File systems forbid some characters, which Kodi makes underscores and Jellyfin spaces or nothing.

    A file's name does not say which code page it is in, but a name that gives the same bytes in one is its name.
    """
    spellings = [re.sub(r'[\\/:*?"<>|]', mark, name) for mark in (r"\g<0>", " ", "")]
    for spelling in [] if name.isascii() else dict.fromkeys(spellings):
        for code_page in _CODE_PAGES:
            with suppress(UnicodeError):
                spellings.append(name_from_file(spelling.encode(code_page).decode(errors="surrogateescape")))
    return list(dict.fromkeys(map(name_key, spellings)))


def _jellyfin_people(film: Path) -> Path | None:
    configured = [os.environ["JELLYFIN_DATA_DIR"]] if os.environ.get("JELLYFIN_DATA_DIR") else []
    folders = [*map(Path, configured), *film.parents, *(Path(home).expanduser() for home in _JELLYFIN_DATA_FOLDERS)]
    return next((people for home in folders if os.access(people := home / "metadata" / "People", os.R_OK)), None)
