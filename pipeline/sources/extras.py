"""Tell trailers, samples and other extras from films, by the names that Kodi and Jellyfin give them.

Films and episodes can have such names too. So a numbered episode is an extra only where that episode is there as
well, and a film alone in a folder of its own name is none.
"""

import re
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from pipeline.sources.folders import beside
from pipeline.sources.titles import Episode, episode_in, is_part_folder, is_same_title, is_season, numbers_in, title_of

_KINDS = "featurette|behindthescenes|deleted|deletedscene|interview|scene|clip|short|extra|other"
_PREVIEW_FILE = re.compile(r"^(trailer|sample|minta|theme)\d*$|[ ._-](trailer|sample)[ -]?\d*$|\.minta$|^sample-")
# Not after a space or a dot: "The Interview" and "The.Big.Short" are films.
_EXTRA_FILE = re.compile(rf"(?<=\S)-({_KINDS})\d*$")
_SAMPLE_FOLDERS = {"sample", "samples", "minta"}
_FOLDERS = {
    *_SAMPLE_FOLDERS,
    *("trailers", "trailer", "extras", "featurettes", "behind the scenes", "deleted scenes", "backdrops"),
}
_FOLDERS_BESIDE_A_FILM = {"interviews", "scenes", "clips", "shorts", "other", "extra", "proof", "subs"}  # or genres
_DISC_FOLDERS = {"video_ts", "bdmv"}


@dataclass(frozen=True)
class FolderListing:
    """One folder of a library."""

    path: Path
    videos: list[Path]
    folders: list[Path]
    parent: "FolderListing | None"  # None for the library's own

    @cached_property
    def films(self) -> list[Path]:
        return [video for video in self.videos if not has_extras_name(video)]

    @cached_property
    def titles(self) -> set[str]:
        return {title_of(film.stem) for film in self.films}

    @cached_property
    def numbered(self) -> set[Episode]:
        """Its films such as "Show 01" or "Show 2020-01-05"."""
        return {each for film in self.films if not _has_the_folders_name(film) and (each := numbers_in(film.stem))}

    @cached_property
    def is_in_a_show(self) -> bool:
        is_show = is_season(self.path) or beside(self.path, "tvshow.nfo")
        return bool(is_show or (self.parent and self.parent.is_in_a_show))


def has_extras_name(video: Path) -> bool:
    name = video.stem.casefold()
    return bool(_PREVIEW_FILE.search(name) or _EXTRA_FILE.search(name))


def extras_among(listings: Sequence[FolderListing]) -> dict[Path, str]:
    """The videos that are extras, each with the reason. A listing must come after its parent."""
    owners: dict[Path, FolderListing] = {}  # for each folder of extras, that of their film or show
    for listing in listings:
        if listing.parent and (listing.parent.path in owners or _is_extras_folder(listing, listing.parent)):
            owners[listing.path] = owners.get(listing.parent.path, listing.parent)
    episodes = {
        (_show_folder(listing), Episode(show, episode.numbers))
        for listing in listings
        if listing.path not in owners
        for video in listing.videos
        if (episode := episode_in(video.stem))
        for show in (episode.show, "")
    }
    extras = {}
    for listing in listings:
        if owner := owners.get(listing.path):
            is_one_show = _holds_one_title(owner)  # then the words before the numbers name no other
            for video in listing.videos:
                episode = episode_in(video.stem)
                if episode and is_one_show:
                    episode = Episode("", episode.numbers)
                if not episode or (_show_folder(owner), episode) in episodes:
                    extras[video] = "in a folder of extras"
        else:
            extras |= dict.fromkeys(named_extras(listing), "named as an extra")
    return extras


def named_extras(listing: FolderListing) -> list[Path]:
    marked = [
        video for video in listing.videos if has_extras_name(video) and not _is_a_film_all_the_same(video, listing)
    ]
    titles = sorted(f"{title} " for title in listing.titles) if marked else []

    def follows_a_film(video: Path) -> bool:
        """As "S01E03-clip" follows "S01E03 Pilot", and "S01E03-The-Interview" does not."""
        start = f"{title_of(_unmarked(video))} "
        at = bisect_left(titles, start)
        return at < len(titles) and titles[at].startswith(start)

    return [video for video in marked if not _is_numbered(video, listing) or follows_a_film(video)]


def _unmarked(video: Path) -> str:
    return _EXTRA_FILE.sub("", _PREVIEW_FILE.sub("", video.stem.casefold()))


def _is_numbered(video: Path, listing: FolderListing) -> bool:
    """By its name, as one of a numbered set, or as all that there is in an episode's folder."""
    if episode_in(video.stem, listing.is_in_a_show):
        return True
    own = numbers_in(_unmarked(video))
    others = listing.numbered if own not in listing.numbered else ()
    if own and any(each.show == own.show and len(each.numbers) == len(own.numbers) for each in others):
        return True
    return bool(listing.videos == [video] and _unmarked(video) and episode_in(listing.path.name))


def _is_extras_folder(listing: FolderListing, parent: FolderListing) -> bool:
    name = listing.path.name.casefold()
    if name not in _FOLDERS | _FOLDERS_BESIDE_A_FILM and not name.endswith(".ite"):  # iTunes Extras
        return False
    if beside(listing.path, "tvshow.nfo"):  # there is a series called Extras
        return False
    if _holds_one_title(parent):
        return True
    if any(map(is_season, listing.folders)):
        return False
    if _is_one_films_own(listing) and not (name in _SAMPLE_FOLDERS and parent.videos):
        return False
    return name not in _FOLDERS_BESIDE_A_FILM or bool(parent.parent and parent.films)


def _holds_one_title(listing: FolderListing) -> bool:
    """Whether this is a film's folder, a show's or a season's."""
    if beside(listing.path, "tvshow.nfo"):
        return True
    has_parts = any(each.name.lower() in _DISC_FOLDERS or is_part_folder(each) for each in listing.folders)
    has_one_film = len(listing.titles) == 1
    has_episodes = listing.is_in_a_show or any(map(is_season, listing.folders))
    return listing.parent is not None and (has_parts or has_one_film or has_episodes)


def _is_a_film_all_the_same(video: Path, listing: FolderListing) -> bool:
    """Such as The-Interview.mkv. Media servers write no NFO for an extra."""
    has_nfo = not _PREVIEW_FILE.search(video.stem.casefold()) and beside(listing.path, f"{video.stem}.nfo")
    return bool(has_nfo) or (_has_the_folders_name(video) and _is_one_films_own(listing))


def _is_one_films_own(listing: FolderListing) -> bool:
    return any(map(_has_the_folders_name, listing.videos)) and all(map(_has_the_folders_name, listing.films))


def _has_the_folders_name(video: Path) -> bool:
    return is_same_title(title_of(video.stem), title_of(video.absolute().parent.name))


def _show_folder(listing: FolderListing) -> Path:
    return listing.path.parent if is_season(listing.path) else listing.path
