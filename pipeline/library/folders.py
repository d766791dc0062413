"""Look into folders that other systems have written to."""

from functools import lru_cache
from pathlib import Path

from pipeline.text.names import name_key

_LITTER_FOLDERS = {"__macosx", "@eadir", "$recycle.bin", "#recycle", "system volume information"}


def is_litter(path: Path) -> bool:
    return path.name.startswith(".") or path.name.casefold() in _LITTER_FOLDERS


def beside(folder: Path, name: str) -> Path | None:
    """A file or folder by name, in any letter case."""
    try:
        return _listing(folder, folder.stat().st_mtime_ns).get(name_key(name))
    except OSError:
        return None


@lru_cache(maxsize=16)
def _listing(folder: Path, _modified_ns: int) -> dict[str, Path]:
    """Every film of a large folder asks about the same one."""
    return {name_key(path.name): path for path in sorted(folder.iterdir())}
