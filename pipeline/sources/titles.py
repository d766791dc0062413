"""What a file's or a folder's name says: its kind, its title, and its part, version, season or episode."""

import re
from collections.abc import Hashable
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from pipeline.sources.folders import PLEX_VERSIONS, PROXY_FOLDER, file_key

FILM_SUFFIXES = {
    *(".mkv", ".mk3d", ".mp4", ".m4v", ".f4v", ".mov", ".qt", ".3gp", ".3g2", ".webm", ".flv", ".ogv", ".ogm"),
    *(".avi", ".divx", ".xvid", ".wmv", ".asf", ".dvr-ms", ".wtv", ".rm", ".rmvb", ".mxf", ".dv"),
    *(".mpg", ".mpeg", ".mpe", ".m2v", ".ts", ".m2ts", ".m2t", ".mts", ".tp", ".trp", ".vob"),
}
# Films to a media server or a camera, which cannot be read here.
UNREAD_SUFFIXES = {
    **dict.fromkeys((".iso", ".img", ".nrg", ".udf"), "disc image"),
    **dict.fromkeys((".strm", ".asx"), "link to a stream"),
    ".disc": "placeholder for a disc",
    **dict.fromkeys((".amv", ".fli", ".nsv", ".nuv", ".pva", ".ty", ".viv", ".evo"), "unread format"),
    **dict.fromkeys((".r3d", ".braw", ".crm", ".nev", ".ari", ".arx", ".cine", ".mlv", ".zraw"), "unread format"),
    **dict.fromkeys((".insv", ".360", ".osv"), "unread format"),
    **dict.fromkeys((".lrv", ".lrf"), "proxy of another clip"),
}
# Films to a media server or a camcorder, but as often something else.
UNUSUAL_SUFFIXES = {
    *(".001", ".bin", ".dat", ".rec", ".vdr", ".mod", ".tod", ".m2p", ".bivx", ".svq3", ".vp3"),
    *(".avc", ".h264", ".hevc", ".vc1"),
}

# These all apply to a `file_key`, which is in lower case and has spaces for underscores.
_START, _END = r"(?<![^\W_])", r"(?![^\W_])"
_PART = re.compile(
    rf"(?:{_START}|(?<!\\x)(?=(?:cd|dvd|dis[ck]|part)\d))"
    rf"(?P<kind>cd|dvd|dis[ck]|part|pt)[ .-]*(?P<number>\d{{1,2}}|[a-d]){_END}"
)
_TAGS = (
    r"3d[ .-](?:(?:half|full|h|f)[ .-]?)?(?:sbs|tab|ou)"
    r"|\d{3,4}[pi]|[48]k|uhd|hdr(?:10)?|sdr|10bit|3d|(?:(?:half|full|h|f)[ .-]?)?sbs(?:3d)?|[hf]tab|mvc"
    r"|blu-?ray|b[dr]rip|remux|dvd(?:rip)?|web-?(?:dl|rip)|hdtv|aac|ac3|dts|(?:[xh]\.?26[45]|hevc|xvid|divx)(?:-\w+$)?"
    r"|(?:extended|unrated|uncut|remastered|theatrical|imax)(?:[ .](?:cut|edition|version))?"
    r"|(?:director'?s|final|special|ultimate|collector'?s|anniversary)[ .](?:cut|edition)"
)
_TAG = re.compile(rf"(?<=.){_START}(?:{_TAGS}){_END}|\{{[^}}]*\}}|\[(?:imdb|tmdb|tvdb)[^\]]*\]")
_YEAR = r"(?:19|20)\d\d"
_RELEASE_TAIL = re.compile(rf"(?<=\W{_YEAR})\W+(?:{_TAGS}){_END}.*")
_LABEL = re.compile(r"\s*(?:-|\[).*")
_LABEL_AFTER_A_YEAR = re.compile(rf"(?<=\({_YEAR}\)){_LABEL.pattern}")

_SEASON_WORDS = (
    "season|series|serie|série|staffel|saison|stagione|temporada|seizoen|säsong|sæson|sesong|kausi|sezon|sezona"
    "|сезон|シーズン|시즌"
)
_PLAIN_SEASON = re.compile(
    rf"(?:{_SEASON_WORDS})[ .-]*\d+(?:\W.*)?|\d+(?:st|nd|rd|th)?[ .-]*(?:{_SEASON_WORDS})|specials|s[ .-]*\d+"
)
_SEASON = re.compile(rf"{_PLAIN_SEASON.pattern}|.*\W(?:s|season[ .]?)\d\d?(?![ .-]*e\d)(?:\W.*)?")
_EPISODE = re.compile(
    rf"{_START}(?:s(?:eason)?[ .]?(\d+)[ .x-]*e(?:p|pisode)?[ .]?(\d+)|(\d\d?)x(\d{{1,3}})(?!\d)"
    rf"|(?:e|(?:ep|episode)[ .-]?)(\d{{1,4}}){_END})"
)
# Within a show a date or a bare number is an episode's too. Elsewhere it is part of a title, as in "300".
_EPISODE_IN_A_SHOW = re.compile(
    rf"{_START}(?:({_YEAR})[ .-](\d\d)[ .-](\d\d)|(?:^|(?<=- ))(\d\d?)|(\d{{3}}|0\d)){_END}"
)


@dataclass(frozen=True)
class Episode:
    show: str  # the words before the numbers, if any
    numbers: tuple[int, ...]


@dataclass(frozen=True)
class Part:
    is_first: bool
    may_be_a_sequel: bool  # "Part 2" may be, and "CD 2" is not


def is_video(path: Path) -> bool:
    return path.suffix.lower() in FILM_SUFFIXES or path.suffix.lower() in UNREAD_SUFFIXES


def is_season(folder: Path) -> bool:
    return bool(_SEASON.fullmatch(file_key(folder.name)))


def episode_in(name: str, in_a_show: bool = False) -> Episode | None:
    key = file_key(name)
    found = _EPISODE.search(key) or (_EPISODE_IN_A_SHOW.search(key) if in_a_show else None)
    return Episode(_words(key[: found.start()]), tuple(int(n) for n in found.groups() if n)) if found else None


def numbers_in(name: str) -> Episode | None:
    """The first run of bare numbers. Only the files around it can tell whether that is an episode's."""
    found = re.search(r"(?<!\S)\d+(?: \d+)*(?!\S)", words := _words(file_key(name)))
    return Episode(words[: found.start()], tuple(map(int, found[0].split()))) if found else None


def part_in(name: str) -> Part | None:
    found = [*_PART.finditer(file_key(name))]
    if not found:
        return None
    return Part(found[-1]["number"].lstrip("0") in ("1", "a"), found[-1]["kind"] in ("part", "pt"))


def is_part_folder(folder: Path) -> bool:
    """Such as Film/CD1 or Film/Film - Disc 2, but not Films/Sequel Part 2."""
    part = part_in(folder.name)
    return part is not None and (
        not part.may_be_a_sequel or title_of(folder.name) in ("", title_of(folder.parent.name))
    )


def title_of(name: str, keep_part: bool = False) -> str:
    """Equal for the parts of one film, and for versions that are marked in the usual words."""
    key = file_key(name)
    if not keep_part and (parts := [*_PART.finditer(key)]):
        key = f"{key[: parts[-1].start()]} {key[parts[-1].end() :]}"
    if not keep_part and not _EPISODE.search(key):
        key = _RELEASE_TAIL.sub("", key)
    return _words(_TAG.sub(" ", key))


def without_tags(name: str) -> str:
    """A file's name as a title to show, in its own letter case: "The.Film.1999.1080p.x264" is "The Film (1999)"."""
    name = " ".join(re.sub(r"_" if " " in name else r"[._]", " ", name).split())
    bare = re.sub(r"\{[^}]*\}|\[(?:imdb|tmdb|tvdb)[^\]]*\]", "", name, flags=re.IGNORECASE)
    tail = re.search(rf"(?<=.)[ (\[-]+(?:\d{{3,4}}[pi]|blu-?ray|web-?(?:dl|rip)|hdtv|[xh] ?26[45]){_END}", bare, re.I)
    if tail:
        bare = re.sub(rf"(?<=\S) \(?({_YEAR})\)?$", r" (\1)", bare[: tail.start()])
    return bare.strip() or name


def without_label(name: str, folder: Path) -> str:
    """A version may have any label, as in "Film (1999) - Workprint", after a year or after the folder's name."""
    key, prefix = file_key(name), file_key(folder.name)
    if _EPISODE.search(key):
        return key
    label = key[len(prefix) :]
    if key.startswith(prefix) and (_LABEL.fullmatch(label) or re.search(rf"\({_YEAR}\)", prefix)):
        return key if re.search(rf"\({_YEAR}\)", label) else prefix  # with a year of its own it is another film
    return _LABEL_AFTER_A_YEAR.sub("", key)


@lru_cache(maxsize=2**16)  # a library asks this of every film, at every change
def series_key(path: str) -> Hashable:
    """Equal for the episodes of one series, and None for a film. It goes by the path alone."""
    film = Path(path)
    home = film.parent.parent if episode_in(film.parent.name) else film.parent  # an episode may have its own folder
    if _PLAIN_SEASON.fullmatch(file_key(home.name)):
        return home.parent, ""
    episode = episode_in(film.stem, is_season(home))
    return episode and (home.parent if is_season(home) else home, episode.show)


def version_key(film: Path) -> Hashable:
    """Equal for files that are named as versions of one film. Without a year or a show, they must lie together."""
    copies = (
        each for each in film.parents[:3] if each.name.lower() == PLEX_VERSIONS or PROXY_FOLDER.fullmatch(each.name)
    )
    folder = next(copies, film).parent
    part = [found["number"].lstrip("0") for found in _PART.finditer(file_key(film.stem))][-1:]
    if episode := episode_in(film.stem):
        return episode.show or folder, episode.numbers, *part
    title = title_of(without_label(film.stem, folder))
    dated = re.match(rf".+ {_YEAR}\b", title)  # what follows the year may be a release's own words, such as REPACK
    return (dated[0], *part) if dated else (folder, title, *part)


def is_same_title(one: str, other: str) -> bool:
    """For results of `title_of`, one of which may lack the year."""
    shorter, longer = sorted((one, other), key=len)
    return bool(shorter) and shorter in (longer, re.sub(rf" {_YEAR}$", "", longer))


def _words(key: str) -> str:
    return " ".join(re.sub(r"[.,:;!?'()\[\]{}-]", " ", key).split())
