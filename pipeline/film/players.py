"""How a player finds a film's result: a small pointer file, named with the film's key, says where the OUT is.

Each result has one in the cache, for the players on this machine, and one in its library's DIR, for those that see
that folder on a share.
"""

import os
import re
from contextlib import suppress
from pathlib import Path

from pipeline.base.errors import SceneActorsError, plain_errors
from pipeline.base.progress import Progress
from pipeline.files import batch_options
from pipeline.files.reading import content_hash, file_stamp
from pipeline.files.writing import cache_folder, read_versioned, write_all
from pipeline.film.folder import OutFolder
from pipeline.outputs.guide import FORMAT_VERSION, Guide, guide_of
from pipeline.players.kodi.film_key import film_key
from pipeline.records.results import FilmInfo
from pipeline.scanning.scan_file import open_scan
from pipeline.text.names import as_path

_POINTERS = ".players"
_HEAD_BYTES, _KEY, _ENDING = 256, re.compile(rb'"key":"(\d+-\d+)"'), b"]}"
_WAIT_FOR_LOCK_S = 30


def stored_guide(out: OutFolder) -> Guide | None:
    with suppress(SceneActorsError, OSError):  # it is about to be made again
        return read_versioned(out.guide_file, Guide, FORMAT_VERSION, "", "")
    return None


def current_key(out: OutFolder) -> str | None:
    """That of a guide that is no older than the result and not cut short. Only its ends are read, for speed."""
    with suppress(OSError), out.guide_file.open("rb") as file:
        found = _KEY.search(file.read(_HEAD_BYTES))
        file.seek(-len(_ENDING), os.SEEK_END)
        if found and file.read() == _ENDING and out.guide_file.stat().st_mtime >= out.result_file.stat().st_mtime:
            return found[1].decode()
    return None


def key_of(out: OutFolder, film: FilmInfo, earlier: Guide | None, *, may_hash: bool = False) -> str | None:
    """None unless the file is known to be the scanned one. `may_hash` allows all of it to be read for that."""
    if earlier and earlier.key and earlier.sha256 == film.sha256:  # which lets the film's disk sleep
        return earlier.key
    with suppress(SceneActorsError, OSError):
        path, record = as_path(film.path), out.film_record()
        is_untouched = record and record.sha256 == film.sha256 and record.stamp[:2] == file_stamp(path)[:2]
        if is_untouched or (may_hash and content_hash(path) == film.sha256):
            return _read_key(path)
    return None


def write_pointers(out: OutFolder, key: str | None, top: Path | None = None, *, only_if_lost: bool = False) -> None:
    """`top` is a folder that holds OUT, by default its library's. `only_if_lost` spares a pointer to another result."""
    folder = out.path.resolve()
    top = top or next((each for each in folder.parents if _is_top(each)), None)
    pointers = {cache_folder(): str(folder)} | ({top: Path(os.path.relpath(folder, top)).as_posix()} if top else {})
    for place, way in pointers.items() if key else ():
        path = place / _POINTERS / str(key)
        with suppress(SceneActorsError, OSError):  # a result is whole without it
            earlier = os.fsdecode(path.read_bytes()) if path.is_file() else ""
            if earlier != way and not (only_if_lost and _leads_to(place / earlier, key)):
                write_all({path: os.fsencode(way)})


def remove_dead_pointers(top: Path) -> None:
    """Those to a folder under `top` that has no result now. They hold its path."""
    for place in (top, cache_folder()):
        for path in (place / _POINTERS).glob("*"):
            with suppress(OSError, ValueError):
                folder = place / os.fsdecode(path.read_bytes())
                if folder.is_relative_to(top) and not OutFolder(folder).guide_file.exists():
                    path.unlink()


def _leads_to(folder: Path, key: str | None) -> bool:
    return "\0" not in str(folder) and current_key(OutFolder(folder)) == key


def _is_top(folder: Path) -> bool:
    return os.access(folder / batch_options.FILE_NAME, os.F_OK) or (
        os.access(folder / _POINTERS, os.F_OK) and folder != cache_folder().resolve()
    )


def _read_key(path: Path) -> str:
    with path.open("rb") as file:

        def read(offset: int, count: int) -> bytes:
            file.seek(offset)
            return file.read(count)

        return film_key(path.stat().st_size, read)


def prepare(out: OutFolder, top: Path | None = None) -> None:
    if (key := current_key(out)) and stored_guide(out):  # which may be on a share that cannot be written to
        return write_pointers(out, key, top)
    with out.locked(_WAIT_FOR_LOCK_S):
        result = out.result()
        if not (key := key_of(out, result.film, stored_guide(out), may_hash=True)):
            raise SceneActorsError(
                f"{result.film.path}: has moved or changed, so players cannot know it. Process it where it is now."
            )
        with open_scan(out.scan_file(out.inputs().scan_key)) as stored:
            write_all({out.guide_file: guide_of(result, stored, key).model_dump_json()})
        write_pointers(out, key, top)


def keep_ready(out: OutFolder, progress: Progress) -> None:
    """Quick enough for every film of a library at each run."""
    try:
        with plain_errors():
            if key := current_key(out):
                write_pointers(out, key, only_if_lost=True)
            else:
                prepare(out)
    except SceneActorsError as error:
        progress.note(f"Warning: not ready for the players. {error}")
