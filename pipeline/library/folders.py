"""Look into folders that other systems have written to."""

import os
from functools import lru_cache
from pathlib import Path

from pipeline.text.names import name_key, printable

_LITTER_FOLDERS = {"__macosx", "@eadir", "$recycle.bin", "#recycle", "system volume information"}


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
