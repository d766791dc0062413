"""Look into folders that other systems have written to, and pass over what is ignored, hidden or binned."""

import os
import re
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from pathspec import GitIgnoreSpec

from pipeline.base.errors import SceneActorsError
from pipeline.files.typed import decode, read_bytes
from pipeline.text.names import name_key, printable

PLEX_VERSIONS = "plex versions"
PROXY_FOLDER = re.compile(r"prox(y|ies)( ?media| files)?|sub", re.IGNORECASE)
_LITTER_FOLDERS = {"__macosx", "@eadir", "$recycle.bin", "#recycle", "system volume information"}
_SYSTEM_FOLDERS = {
    "recycle bin": r"[#@.$]recycle(\.bin)?|recycler|recycle bin|\.trash(es|-\d+)?|trashbox"
    r"|(network )?trash folder|trash-\d+",
    "snapshots": r"[#@.~]snapshots?|@recently-snapshot|@sharesnap|@gmt-[\d.-]+|\.zfs|\.stversions",
    "Plex's optimised copies": PLEX_VERSIONS,
    "system folder": r"@?eadir|@tmp|@transcode|\.@__thumb|lost\+found|system volume information|__macosx"
    r"|\.appledouble|temporary items|temprec|tempsbe|ps3_(update|vprm)",
}
_SERVER_FOLDER = re.compile(r"\.actors|metadata|extrafanart|extrathumbs|.*\.trickplay", re.IGNORECASE)
# A dot before a whole title, as in ".Alien (1979)", hides it. In "...And Justice for All", ".45" or
# ".com for Murder (2002)" the dot belongs to the first word.
_TITLE_WITH_DOTS = re.compile(r"\. ?\. ?\.|\.((?i:hack)|REC)(?![a-z])|\.\d{2,3}(?![^\W_])|\.[a-z].*\((19|20)\d\d\)")


def is_litter(path: Path) -> bool:
    return path.name.startswith(".") or path.name.casefold() in _LITTER_FOLDERS


def file_key(name: str) -> str:
    """As `name_key`, but bytes that are not UTF-8 still tell names apart."""
    return name_key(printable(name))


def beside(folder: Path, name: str) -> Path | None:
    """A file or folder by name: as it is spelt, or else in any letter case."""
    if os.path.lexists(folder / name):
        return folder / name
    try:
        return _listing(folder, folder.stat().st_mtime_ns).get(file_key(name))
    except OSError:
        return None


@lru_cache(maxsize=16)
def _listing(folder: Path, _modified_ns: int) -> dict[str, Path]:
    """Every film of a large folder asks about the same one."""
    return {file_key(path.name): path for path in sorted(folder.iterdir())}


def is_hidden(path: Path) -> bool:
    return path.name.startswith(".") and not _TITLE_WITH_DOTS.match(path.name)


def is_servers_own(folder: Path) -> bool:
    """Artwork and the like, which seldom holds a video."""
    return bool(_SERVER_FOLDER.fullmatch(folder.name))


def why_not_entered(folder: Path) -> str | None:
    for reason, pattern in _SYSTEM_FOLDERS.items():
        if re.fullmatch(pattern, folder.name, re.IGNORECASE):
            return reason
    if folder.name == "Trash" and (folder / "files").is_dir() and (folder / "info").is_dir():  # there is a film too
        return "recycle bin"
    return "hidden folder" if is_hidden(folder) and not is_servers_own(folder) else None


@dataclass(frozen=True)
class IgnoreFile:
    """Jellyfin's .ignore: patterns as for git, in any letter case. Only the nearest one above a file counts."""

    folder: Path
    patterns: GitIgnoreSpec | None  # None leaves out the whole folder

    @staticmethod
    def read(path: Path) -> "IgnoreFile":
        try:
            lines = [line.strip() for line in _text(read_bytes(path)).splitlines() if line.strip()]
        except (OSError, SceneActorsError):  # its owner wants something left out, and there is no telling what
            lines = []
        valid = [line for line in lines if _is_pattern(line)]
        return IgnoreFile(path.parent, GitIgnoreSpec.from_lines(valid) if valid else None)

    @staticmethod
    def nearest(folder: Path) -> "IgnoreFile | None":
        """The one that holds in a folder which was asked for by name, so none that would leave out all of it."""
        for each in (folder, *folder.parents):
            if os.path.isfile(each / ".ignore"):  # noqa: PTH113 (never raises)
                found = IgnoreFile.read(each / ".ignore")
                return None if not found.patterns or (each != folder and found.covers(folder, True)) else found
        return None

    def covers(self, path: Path, is_folder: bool = False) -> bool:
        relative = _text(os.fsencode(path.relative_to(self.folder).as_posix()))
        return self.patterns is None or self.patterns.match_file(relative + "/" * is_folder)


def _text(content: bytes) -> str:
    """Names and patterns are decoded alike, so that they match even if neither is UTF-8."""
    return (decode(content).unicode_markup or "").lower()


def _is_pattern(line: str) -> bool:
    with suppress(ValueError, re.error):
        GitIgnoreSpec.from_lines([line])
        return True
    return False
