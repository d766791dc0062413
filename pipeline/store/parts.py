"""The files that hold a film: one as a rule, and several for a title on a disc."""

import re
from contextlib import suppress
from pathlib import Path

from pipeline.store.discs import Title, playlist_clips, streams_folder, title_set, titles_in

_TITLE_SET_INDEX = re.compile(r"(vts_\d\d)_0\.ifo", re.IGNORECASE)
_DISC_INDEXES = ("video_ts.ifo", "index.bdmv")


def parts_of(film: Path) -> list[Path]:
    """The files whose bytes, end to end, are the film. Never empty: a path that is no disc's title is its own part.

    A whole disc, given by its folder or its index, means its longest title.
    """
    with suppress(FileNotFoundError, NotADirectoryError):  # whoever opens it will say so
        if index := _TITLE_SET_INDEX.fullmatch(film.name):
            return title_set(film.parent, index[1]) or [film]
        if film.suffix.lower() == ".mpls" and film.is_file():
            return playlist_clips(film) or [film]
        if titles := _disc_titles(film):
            return list(titles[0].parts)
    return [film]


def main_titles(path: Path) -> list[Path]:
    """For a whole disc, its feature or its episodes, by the paths that a library gives them. Otherwise just `path`."""
    mains = [title for title in _disc_titles(path) if title.is_main]
    return [film for title in mains for film in ([title.film] if title.film else title.parts)] or [path]


def _disc_titles(path: Path) -> list[Title]:
    folder = path.parent if path.name.lower() in _DISC_INDEXES else path
    return titles_in(streams_folder(folder.absolute())) if folder.is_dir() else []
