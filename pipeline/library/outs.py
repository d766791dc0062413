"""Find the OUT folders under a library's DIR."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from pipeline.store.out import OutFolder
from pipeline.store.set_aside import is_set_aside

PARKED_SUFFIX = ".moving"  # of an OUT that is on its way to its film
_MARKS = {"film.json", "actors.json", "summary.json", "inputs.json", "corrections.csv", "library.json"}
_CACHES = (".photos", ".portraits")  # thousands of files, and never an OUT


def outs_under(folder: Path) -> list[OutFolder]:
    """In order of path, with `folder` itself if it is one. An OUT may be unfinished, or hold only the user's work."""
    return [OutFolder(path) for path, _ in listed_outs(folder)]


def listed_outs(folder: Path, *, only_ours: bool = False) -> Iterator[tuple[Path, list[str]]]:
    """Each with the names of its files. A folder is listed once, and no file is opened.

    With `only_ours`, no folder that the user named is entered.
    """
    for path, folders, names in os.walk(folder):
        folders[:] = sorted(n for n in folders if n not in _CACHES and (not only_ours or is_named_by_us(Path(n))))
        if not _MARKS.isdisjoint(names) or any(is_set_aside(Path(name)) for name in names):
            yield Path(path), names


def is_named_by_us(out: Path) -> bool:
    """A folder that the user named, such as a backup, is never moved or pruned."""
    return out.name.endswith(("-actors", PARKED_SUFFIX))


def remove_if_empty(path: Path, top: Path) -> None:
    """With the folders above it, up to `top`, that it leaves empty."""
    with suppress(OSError):
        for folder in (path, *path.parents):
            if folder == top or not folder.is_relative_to(top):
                return
            if folder.exists():
                if [entry.name for entry in folder.iterdir()] == [(lock := OutFolder(folder).lock_file).name]:
                    lock.unlink()
                folder.rmdir()
