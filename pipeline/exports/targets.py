"""Which existing files an export may replace.

Several formats have no room for a signature, and a signature says nothing of later edits. So each export's hash is
remembered in the cache, by its path. Where there is no such record, each format judges a file by its content.
"""

import hashlib
import os
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from pipeline.base.errors import SceneActorsError
from pipeline.base.limits import MAX_TEXT_FILE_BYTES
from pipeline.files.reading import content_hash
from pipeline.files.writing import write_all
from pipeline.film.folder import OutFolder, is_own_name
from pipeline.film.record import FilmRecord
from pipeline.text.names import as_path

# By the file that marks a film's folder or a library's: which names are its own, whether or not they exist yet.
_OWN_NAMES: dict[str, Callable[[str], object]] = {
    "scan-*.sqlite": is_own_name,
    "library.sqlite": re.compile(r"library\.sqlite(-\w+)?|library-names\.json|index\.html").fullmatch,
    "batch.json": re.compile(r"(batch|pace)\.json|index\.html").fullmatch,
}


@dataclass(frozen=True)
class Targets:
    outs: Sequence[OutFolder]  # that are being exported
    records: Path  # a folder
    overwrite: bool

    @cached_property
    def _films(self) -> list[FilmRecord]:
        found = []
        for out in self.outs:
            with suppress(SceneActorsError, OSError):  # the export reports a result that cannot be read
                found.append(out.film_record())
        return list(filter(None, found))

    def protect(self, path: Path) -> None:
        """Not even `overwrite` replaces a film, or the files of these or any other OUT."""
        if any(map(_is_a_result, (path, _real(path)))) or (path.is_file() and self._is_a_source(path)):
            raise _would_be_lost(path)

    def _is_a_source(self, path: Path) -> bool:
        films = (as_path(film.path) for film in self._films)
        if any(os.access(film, os.F_OK) and path.samefile(film) for film in films):
            return True
        return any(out.owns(path) for out in self.outs)

    def check(self, path: Path, looks_ours: Callable[[], bool], new: bytes | None = None) -> None:
        """Raises unless `path` is free, empty, an export as we left it, or given up by the user."""
        if not path.exists():
            return
        if not path.is_file():
            raise SceneActorsError(f"{path}: is not an ordinary file. Give another --to.")
        if not path.stat().st_size:
            return
        found, recorded = content_hash(path), self._recorded(path)
        if any(found in film.ids for film in self._films):  # it has moved, or this is a copy
            raise _would_be_lost(path)
        if self.overwrite or found in (recorded, new and hashlib.sha256(new).hexdigest()):
            return
        if recorded or not looks_ours():
            cause = "has changed since it was exported" if recorded else "exists, and is not known as an export of ours"
            raise SceneActorsError(f"{path}: {cause}. Give another --to, or add --overwrite to replace it.")

    def remember(self, path: Path) -> None:
        with suppress(SceneActorsError, OSError):  # with no cache, the next export goes by the content
            write_all({self._record(path): content_hash(path)})

    def _recorded(self, path: Path) -> str:
        with suppress(OSError):
            return self._record(path).read_text(errors="replace")
        return ""

    def _record(self, path: Path) -> Path:
        return self.records / hashlib.sha256(os.fsencode(_real(path))).hexdigest()[:32]


def is_stream(path: Path) -> bool:
    """A device or a pipe, or a link such as /dev/stdout. These are written to, and never replaced."""
    if path.is_char_device() or path.is_fifo():
        return True
    with suppress(OSError):  # standard output may be sent to a file
        return path.is_symlink() and any(os.path.samestat(path.stat(), os.fstat(stream)) for stream in (1, 2))
    return False


def earlier_text(path: Path, new_size: int) -> str:
    """Empty for a file that is far too large to be an earlier export."""
    return (
        path.read_bytes().decode(errors="replace") if path.stat().st_size < MAX_TEXT_FILE_BYTES + 2 * new_size else ""
    )


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))  # Path.resolve raises on a loop of links


def _is_a_result(path: Path) -> bool:
    return any(is_own(path.name.casefold()) and any(path.parent.glob(mark)) for mark, is_own in _OWN_NAMES.items())


def _would_be_lost(path: Path) -> SceneActorsError:
    return SceneActorsError(f"{path}: is the film or one of its results, which would be lost. Give another --to.")
