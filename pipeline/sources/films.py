"""Find the films in a Kodi or Jellyfin library, and account for every video and folder that is left out."""

import os
import re
import stat
from dataclasses import dataclass, field
from pathlib import Path

from pipeline.base.errors import SceneActorsError
from pipeline.files.discs import DVD_MENU, Title, missing_vobs, titles_in
from pipeline.sources.extras import FolderListing, extras_among
from pipeline.sources.folders import IgnoreFile, is_hidden, is_servers_own, why_not_entered
from pipeline.sources.proxies import beside_the_takes
from pipeline.sources.titles import UNREAD_SUFFIXES, UNUSUAL_SUFFIXES, is_video

# Reasons that say nothing of whether a film is still there.
UNREADABLE, BROKEN_LINK = "cannot be read", "broken link"
_IGNORED = "listed in .ignore"
_MIN_UNUSUAL_BYTES = 1_000_000  # below that, a .bin or a .dat is some program's own
_FILE_SUFFIX = re.compile(r"\.[a-z][a-z0-9]{1,3}", re.IGNORECASE)


@dataclass(frozen=True)
class Skipped:
    path: Path  # a file, or a folder that was not entered
    reason: str  # a few words, the same for all of a kind


@dataclass(frozen=True)
class Survey:
    films: list[Path]
    skipped: list[Skipped]


def find_films(library: Path, *, extras: bool = False) -> Survey:
    """With `extras`, trailers, interviews, a disc's short titles and the like are films too."""
    if not library.is_dir():
        raise SceneActorsError(f"{library}: no such folder. Give the folder that holds your films.")
    walk = _Walk(extras)
    waiting: list[tuple[Path, FolderListing | None, IgnoreFile | None]] = [(library, None, IgnoreFile.nearest(library))]
    while waiting:
        folder, parent, ignore = waiting.pop()
        try:
            if entered := walk.enter(folder, parent, ignore):
                listing, ignore = entered
                waiting += [(child, listing, ignore) for child in reversed(listing.folders)]
        except OSError:
            walk.skip(folder, UNREADABLE)
    left_out = {} if extras else extras_among(walk.listings)
    films = [video for listing in walk.listings for video in listing.videos if video not in left_out]
    left_out |= beside_the_takes(films)
    films = [film for film in films if film not in left_out]
    skipped = [Skipped(path, reason) for path, reason in sorted((walk.skipped | left_out).items())]
    return Survey(films, skipped)


@dataclass
class _Walk:
    extras: bool
    listings: list[FolderListing] = field(default_factory=list)
    skipped: dict[Path, str] = field(default_factory=dict)
    _visited: set[Path] = field(default_factory=set)

    def skip(self, path: Path, reason: str) -> None:
        self.skipped.setdefault(path, reason)

    def enter(
        self, folder: Path, parent: FolderListing | None, ignore: IgnoreFile | None
    ) -> tuple[FolderListing, IgnoreFile | None] | None:
        """The folder's videos, and the .ignore that holds below it. None if it is left out."""
        if parent and (reason := why_not_entered(folder) or self._why_not_followed(folder)):
            self.skip(folder, reason)
            return None
        if parent and is_servers_own(folder):
            self._skip_videos_under(folder, "in a media server's own folder")
            return None
        children = sorted(folder.iterdir())
        markers = {path.name: path for path in children if path.name in (".ignore", ".nomedia") and not path.is_dir()}
        ignore = IgnoreFile.read(markers[".ignore"]) if ".ignore" in markers else ignore
        if reason := _why_marked(folder, ".nomedia" in markers, ignore):
            self.skip(folder, reason)
            return None
        self._visited.add(folder.resolve())
        videos, folders = self._sorted_out(children, ignore)
        if any(video.suffix.lower() in (".vob", ".m2ts") for video in videos):
            videos = self._with_disc_titles(folder, videos, is_library=parent is None)
        self.listings.append(FolderListing(folder, videos, folders, parent))
        return self.listings[-1], ignore

    def _why_not_followed(self, folder: Path) -> str | None:
        target = folder.resolve()
        if folder.parent.resolve().is_relative_to(target):
            return "link that loops"
        return "second path to a folder" if target in self._visited else None

    def _skip_videos_under(self, folder: Path, reason: str) -> None:
        for parent, _, names in os.walk(folder):
            for path in filter(is_video, (Path(parent, name) for name in names)):
                self.skip(path, reason)

    def _sorted_out(self, children: list[Path], ignore: IgnoreFile | None) -> tuple[list[Path], list[Path]]:
        """The videos that can be read, and the folders."""
        videos, folders = [], []
        for path in children:
            try:
                status = path.stat()
            except OSError:
                if is_video(path) or not _FILE_SUFFIX.fullmatch(path.suffix):  # it may be a folder on another disk
                    self.skip(path, BROKEN_LINK if os.path.islink(path) else UNREADABLE)  # noqa: PTH114 (never raises)
                continue
            if stat.S_ISDIR(status.st_mode):
                folders.append(path)
            elif is_video(path):
                if reason := _why_not_read(path, status.st_mode, ignore):
                    self.skip(path, reason)
                else:
                    videos.append(path)
            elif path.suffix.lower() in UNUSUAL_SUFFIXES and status.st_size >= _MIN_UNUSUAL_BYTES:
                self.skip(path, "unusual file type")
        return videos, folders

    def _with_disc_titles(self, folder: Path, videos: list[Path], is_library: bool) -> list[Path]:
        """`videos`, with a disc's titles in place of their parts."""
        titles, present = titles_in(folder), set(videos)
        films: list[Path] = []
        read: set[Path] = set()
        for title in titles:
            if (title.is_main or self.extras) and present.issuperset(title.parts):
                films += _films_of(title, folder if is_library else None)
                read.update(title.parts)
                for path in missing_vobs(title):
                    self.skip(path, "missing from its disc")
        on_disc = {part for title in titles for part in title.parts}
        for part in on_disc - read:
            self.skip(part, "not in a disc's main title")
        return sorted({*films, *(present - on_disc)})


def _films_of(title: Title, library: Path | None) -> list[Path]:
    """With nothing inside the library to stand for the title, each of its parts is a film."""
    return list(title.parts) if title.film is None or title.film == library else [title.film]


def _why_marked(folder: Path, has_nomedia: bool, ignore: IgnoreFile | None) -> str | None:
    if has_nomedia:
        return "marked with .nomedia"
    if ignore and ignore.patterns is None:
        return "marked with .ignore"
    return _IGNORED if ignore and ignore.folder != folder and ignore.covers(folder, is_folder=True) else None


def _why_not_read(video: Path, mode: int, ignore: IgnoreFile | None) -> str | None:
    if is_hidden(video):
        return "hidden file"
    if ignore and ignore.covers(video):
        return _IGNORED
    if not stat.S_ISREG(mode):
        return "not a regular file"
    return "disc menu" if DVD_MENU.fullmatch(video.name) else UNREAD_SUFFIXES.get(video.suffix.lower())
