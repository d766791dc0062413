"""Which NFOs list a film's people.

A film takes the NFO of its own name, or else one that it shares with its other parts and versions, or else its
folder's. A folder of several films has no NFO of its own: a wrong cast makes wrong names.
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from pipeline.files.discs import DVD_MENU, disc_home
from pipeline.records.cast import CastEntry
from pipeline.sources.credits import one_entry_each
from pipeline.sources.extras import FolderListing, has_extras_name, named_extras
from pipeline.sources.film_folders import FilmFolders
from pipeline.sources.folders import IgnoreFile, beside, is_hidden
from pipeline.sources.nfo import Nfo, load_nfo
from pipeline.sources.titles import is_same_title, is_video, part_in, title_of, without_label
from pipeline.text.names import printable

_SHOW_NFOS = ("season.nfo", "tvshow.nfo")
_DISC_NFOS = ("VIDEO_TS.nfo", "index.nfo", "movie.nfo")


@dataclass(frozen=True)
class _Folder:
    path: Path
    nfos: dict[str, list[Path]]  # by title, the plainest name first
    unstacked: frozenset[str]  # titles whose "Part 2" is a sequel, since there is no "Part 1"
    titles: frozenset[str] = frozenset()  # of its films, without extras or a disc's

    @staticmethod
    def read(path: Path) -> "_Folder":
        files: list[Path] = []
        with suppress(OSError):
            files = sorted((f for f in path.iterdir() if not is_hidden(f)), key=lambda f: (len(f.name), f.name))
        videos = [file for file in files if is_video(file) and not (DVD_MENU.match(file.name) or disc_home(file))]
        if ignore := IgnoreFile.nearest(path):
            videos = [video for video in videos if not ignore.covers(video)]
        videos = [*set(videos).difference(named_extras(FolderListing(path, videos, [], None)))]
        stacked = {title_of(video.stem) for video in videos if (part := part_in(video.stem)) and part.is_first}
        folder = _Folder(path, {}, frozenset({title_of(video.stem) for video in videos} - stacked))
        for file in files:
            if file.suffix.lower() == ".nfo" and file.name.lower() not in ("movie.nfo", *_SHOW_NFOS):
                folder.nfos.setdefault(folder.title(file.stem), []).append(file)
        return replace(folder, titles=frozenset(folder.titles_of(video.stem)[-1] for video in videos))

    def title(self, name: str) -> str:
        part = part_in(name)
        return title_of(name, keep_part=bool(part and part.may_be_a_sequel and title_of(name) in self.unstacked))

    def titles_of(self, name: str) -> tuple[str, str]:
        """With any label of a version, and without."""
        return self.title(name), self.title(without_label(name, self.path))

    def film_called(self, names: list[str]) -> str | None:
        wanted = [self.title(name) for name in names]
        fitting = [title for title in self.titles if any(is_same_title(title, each) for each in wanted)]
        return fitting[0] if len(fitting) == 1 else None


class CastLists:
    """Remembers the folders and NFOs that it has read, since a show's serve all its episodes."""

    def __init__(self) -> None:
        self.warnings: list[str] = []
        self._subjects: dict[Path, str | None] = {}
        self._folders: dict[Path, _Folder] = {}
        self._nfos: dict[Path, Nfo] = {}

    def listed(self, film: Path, folders: FilmFolders) -> list[CastEntry]:
        """The film's own list, and for an episode the season's and the show's after it."""
        shows = [path for home in folders.all for name in _SHOW_NFOS if (path := beside(home, name))]
        casts = self._own(film, folders), *(self._nfo(path).cast for path in shows)
        return one_entry_each([entry for cast in casts for entry in cast])

    def listed_for_another(self, folders: FilmFolders) -> list[CastEntry]:
        """For a film with no list: the people of a movie.nfo beside it that is another film's."""
        folder = self._folder(folders.own[0])
        path = beside(folder.path, "movie.nfo")
        return self._nfo(path).cast if path and self._subject(path, folder) else []

    def own_nfos(self, film: Path, folders: FilmFolders) -> Iterator[Nfo]:
        """Those that may be about the film, the likeliest first."""
        return map(self._nfo, filter(None, self._candidates(film, folders)))

    def show_nfos(self, folders: FilmFolders) -> Iterator[Nfo]:
        return (self._nfo(path) for home in folders.all if (path := beside(home, "tvshow.nfo")))

    def _own(self, film: Path, folders: FilmFolders) -> list[CastEntry]:
        """A release note often has the film's name and lists nobody. A damaged list is the last resort."""
        saved: list[CastEntry] = []
        for nfo in self.own_nfos(film, folders):
            if nfo.cast and not nfo.fault:
                return nfo.cast
            saved = saved or nfo.cast
        return saved

    def _candidates(self, film: Path, folders: FilmFolders) -> Iterator[Path | None]:
        yield beside(film.parent, f"{film.stem}.nfo")
        if folders.is_disc:
            yield from (beside(home, name) for home in (*folders.on_disc, folders.own[0]) for name in _DISC_NFOS)
        name = folders.own[0].name if folders.is_disc else film.stem
        is_alone = True
        for folder in map(self._folder, folders.own):
            titles = [title for title in dict.fromkeys(folder.titles_of(name)) if title]
            yield from (path for title in titles for path in folder.nfos.get(title, []))
            is_alone = is_alone and self._is_alone(film, folders, folder)
            movie = beside(folder.path, "movie.nfo")
            if is_alone:
                yield movie
                yield from self._named_otherwise(folder, folders.is_disc or not titles, titles)
            elif movie and self._subject(movie, folder) in titles:
                yield movie

    def _is_alone(self, film: Path, folders: FilmFolders, folder: _Folder) -> bool:
        if folder.path == folders.own[0]:
            return folders.is_disc or len(folder.titles) <= 1
        return folder.titles <= {folder.titles_of(film.stem)[-1], title_of(folder.path.name)}

    def _named_otherwise(self, folder: _Folder, is_nameless: bool, titles: list[str]) -> list[Path]:
        """One named for the folder; and as in Kodi any at all, if the folder is plainly this film's."""
        own = title_of(folder.path.name)
        if is_nameless or any(is_same_title(own, title) for title in titles):
            others = [
                path
                for title, paths in folder.nfos.items()
                for path in paths
                if title not in folder.titles and not has_extras_name(path) and self._nfo(path).cast
            ]
            if len(others) == 1:
                return others
        return folder.nfos.get(own, [])

    def _subject(self, movie_nfo: Path, folder: _Folder) -> str | None:
        """In a folder of several films, the title of the one that movie.nfo is about, if that can be told."""
        if movie_nfo not in self._subjects:
            nfo = self._nfo(movie_nfo)
            self._subjects[movie_nfo] = folder.film_called(nfo.titles) or folder.film_called([folder.path.name])
            if nfo.cast and len(folder.titles) > 1 and not self._subjects[movie_nfo]:
                self._warn(movie_nfo, "is in a folder of several films, so it is not used. Give it its film's name.")
        return self._subjects[movie_nfo]

    def _folder(self, path: Path) -> _Folder:
        if path not in self._folders:
            self._folders[path] = _Folder.read(path)
        return self._folders[path]

    def _nfo(self, path: Path) -> Nfo:
        if path not in self._nfos:
            self._nfos[path] = nfo = load_nfo(path)
            if nfo.fault:
                outcome = "its cast may be incomplete" if nfo.cast else "it is not used"
                self._warn(path, f"{nfo.fault}, so {outcome}. Mend or remove it.")
        return self._nfos[path]

    def _warn(self, path: Path, text: str) -> None:
        self.warnings.append(printable(f"{path}: {text}"))
