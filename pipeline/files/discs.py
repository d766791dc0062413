"""The titles in a DVD's or a Blu-ray's folder, and the files that hold each.

A title in one file goes by that file. One in several goes by the file that a player opens for it: its VTS_nn_0.IFO
or its playlist. So a VOB or a clip always means itself, and what was stored about it stays true.
A Blu-ray's playlist (.mpls) is read as libbluray reads it.
"""

import re
import struct
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

_TICKS_PER_S = 45_000
_MAX_BYTES = 4_000_000  # a playlist has at most 999 items
_ITEM = struct.Struct(">5s5xBxII12x")  # clip, flags, in and out
_HAS_ANGLES = 0x10
_ANGLE_BYTES = 10
_STREAM_TABLE_HEADER_BYTES = 16
DVD_MENU = re.compile(r"(video_ts|vts_\d\d_0)\.vob", re.IGNORECASE)
_TITLE_VOB = re.compile(r"(vts_\d\d)_([1-9])\.vob", re.IGNORECASE)
_DISC_FOLDERS = ("video_ts", "bdmv")
# Usual rates, for a length where no playlist gives one.
_DVD_BYTES_PER_S = 700_000
_BLU_RAY_BYTES_PER_S = 3_000_000
# A title is an episode if it is about as long as the longest, or is long and the longest may be a double episode.
_ALIKE_SHARE = 0.75
_DOUBLE_EPISODE_SHARE = 0.4
_LONG_S = 15 * 60
_TITLE_SET_INDEX = re.compile(r"(vts_\d\d)_0\.ifo", re.IGNORECASE)
_DISC_INDEXES = ("video_ts.ifo", "index.bdmv")


@dataclass(frozen=True)
class PlayItem:
    clip: str  # five digits
    duration_s: float
    video_format: bytes  # the codec, picture size and frame rate; empty if they are not given


def read_playlist(path: Path) -> list[PlayItem]:
    """Empty for a damaged one."""
    with path.open("rb") as file:
        data = file.read(_MAX_BYTES)
    items = []
    try:
        signature, at = struct.unpack_from(">4s4xI", data)
        [count] = struct.unpack_from(">6xH", data, at)
        at += 10
        for _ in range(count if signature == b"MPLS" else 0):
            [length] = struct.unpack_from(">H", data, at)
            items.append(_item(data[at + 2 : at + 2 + length].ljust(_ITEM.size, b"\0")))
            at += 2 + length
    except struct.error:
        return []
    return items if at <= len(data) else []


def _item(data: bytes) -> PlayItem:
    clip, flags, start, end = _ITEM.unpack_from(data)
    rest = data[_ITEM.size :]
    if flags & _HAS_ANGLES and rest:  # the first angle is the item's own clip
        rest = rest[2 + _ANGLE_BYTES * max(rest[0] - 1, 0) :]
    streams = rest[_STREAM_TABLE_HEADER_BYTES:]  # the picture's comes first: where it is, then what it is
    attributes = streams[1 + streams[0] :] if streams else b""
    return PlayItem(clip.decode("latin-1"), max(end - start, 0) / _TICKS_PER_S, attributes[1:3])


@dataclass(frozen=True)
class Title:
    film: Path | None  # None when the disc has no file to stand for its parts
    parts: tuple[Path, ...]
    duration_s: float  # roughly
    is_main: bool = False  # the feature, or an episode


def titles_in(streams: Path) -> list[Title]:
    """The titles in a folder of VOBs or in BDMV/STREAM, the longest first. Empty for any other folder."""
    if streams.name.lower() == "stream" and streams.parent.name.lower() == "bdmv":
        return _judged(_blu_ray_titles(streams))
    return _judged(_dvd_titles(streams))


def streams_folder(folder: Path) -> Path:
    """From a film's folder, its VIDEO_TS or its BDMV, to where the pictures are."""
    for name in (*_DISC_FOLDERS, "stream"):
        if (child := _listing(folder).get(name)) and child.is_dir():
            folder = child
    return folder


def disc_home(film: Path) -> Path | None:
    """The folder that stands for the whole disc, above VIDEO_TS or BDMV. None if `film` is not on a disc."""
    if film.suffix.lower() in (".m2ts", ".mpls") and film.parent.parent.name.lower() == "bdmv":
        return film.parent.parent.parent
    if film.suffix.lower() in (".ifo", ".bdmv") or _TITLE_VOB.fullmatch(film.name):
        film = film.parent
    elif not film.is_dir():
        return None
    return film.parent if film.name.lower() in _DISC_FOLDERS else film


def title_set(folder: Path, name: str) -> list[Path]:
    """The VOBs of a set such as VTS_01, without its menu."""
    return [path for key, path in _listing(folder).items() if _TITLE_VOB.fullmatch(key) and key[:6] == name.lower()]


def missing_vobs(title: Title) -> list[Path]:
    numbers = {int(found[2]) for part in title.parts if (found := _TITLE_VOB.fullmatch(part.name))}
    last = title.parts[-1]
    return [last.with_stem(f"{last.stem[:-1]}{n}") for n in range(1, max(numbers, default=0)) if n not in numbers]


def playlist_clips(playlist: Path) -> list[Path]:
    return list(_played(playlist, _clips(streams_folder(playlist.absolute().parent.parent))))


def _dvd_titles(folder: Path) -> list[Title]:
    files = _listing(folder)
    titles = []
    for name in sorted({found[1] for key in files if (found := _TITLE_VOB.fullmatch(key))}):
        if parts := [part for part in title_set(folder, name) if part.is_file()]:
            film = parts[0] if len(parts) == 1 else files.get(f"{name}_0.ifo")
            titles.append(Title(film, tuple(parts), sum(part.stat().st_size for part in parts) / _DVD_BYTES_PER_S))
    titles.sort(key=lambda title: -title.duration_s)
    if titles and titles[0].film is None:  # the disc as a whole means its longest title
        titles[0] = replace(titles[0], film=files.get("video_ts.ifo", folder))
    return titles


def _blu_ray_titles(streams: Path) -> list[Title]:
    """Playlists overlap, so each counts for what no longer one plays. Clips that none plays stand alone."""
    clips = _clips(streams)
    playlists = {path: _played(path, clips) for path in _playlists(streams)}
    lone = {clip: {clip: clip.stat().st_size / _BLU_RAY_BYTES_PER_S} for clip in clips.values()}
    titles: list[Title] = []
    taken: set[Path] = set()
    for path, played in [*sorted(playlists.items(), key=lambda each: -sum(each[1].values())), *lone.items()]:
        if new := played.keys() - taken:
            parts = tuple(played)
            titles.append(Title(parts[0] if len(parts) == 1 else path, parts, sum(played[clip] for clip in new)))
            taken |= new
    return sorted(titles, key=lambda title: -title.duration_s)


def _played(playlist: Path, clips: dict[str, Path]) -> dict[Path, float]:
    """Seconds by clip. A clip counts once, since menus loop, and only if one decoder can read it with the longest."""
    items = list(dict.fromkeys(read_playlist(playlist)))
    if not items or any(item.clip not in clips for item in items):
        return {}
    video_format = max(items, key=lambda item: item.duration_s).video_format
    played: dict[Path, float] = {}
    for item in items:
        if item.video_format == video_format:
            played[clips[item.clip]] = played.get(clips[item.clip], 0) + item.duration_s
    return played


def _judged(titles: list[Title]) -> list[Title]:
    def is_main(title: Title) -> bool:
        share = _DOUBLE_EPISODE_SHARE if title.duration_s >= _LONG_S else _ALIKE_SHARE
        return title.duration_s >= share * titles[0].duration_s

    return [replace(title, is_main=is_main(title)) for title in titles]


def _clips(streams: Path) -> dict[str, Path]:
    """A camcorder's card has a BDMV too, but its .MTS clips are rushes, and each is a film."""
    return {path.stem: path for path in _files(streams, ".m2ts")}


def _playlists(streams: Path) -> list[Path]:
    folder = _listing(streams.parent).get("playlist")
    return _files(folder, ".mpls") if folder and folder.is_dir() else []


def _files(folder: Path, suffix: str) -> list[Path]:
    named = [path for key, path in _listing(folder).items() if key.endswith(suffix) and not key.startswith(".")]
    return [path for path in named if path.is_file()]


def _listing(folder: Path) -> dict[str, Path]:
    """By name in lower case: a disc's names are in capitals, but some systems mount them otherwise."""
    return dict(sorted((path.name.lower(), path) for path in folder.iterdir()))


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
