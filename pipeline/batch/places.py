"""Give each film its OUT in a DIR.

That is the film's path within the library, plus "-actors". A DIR may be run with several libraries, or with one and
then a folder of it, so a film keeps an OUT that it has elsewhere, and never takes that of one that is still there.
"""

import hashlib
import json
import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import count
from pathlib import Path

from pipeline.film.folder import OutFolder
from pipeline.sources.folders import is_hidden
from pipeline.text.names import as_path

_SUFFIX = "-actors"
_MAX_NAME_BYTES = 255 - len(_SUFFIX)


def out_of(folder: Path, place: Path) -> OutFolder:
    return OutFolder(folder / f"{place}{_SUFFIX}")


def choose_places(folder: Path, wanted: Mapping[Path, Path]) -> dict[Path, Path]:
    """`wanted` is each film's path within its library; so is the result, but for the films that must differ."""
    wanted = {film: _fitting(place) for film, place in wanted.items()}
    owners = dict(_owners(folder))
    held = {film: place for place, film in owners.items()}
    places = {
        film: place if owners.get(place) == film else held[film] for film, place in wanted.items() if film in held
    }
    taken = set(places.values())
    for film, place in wanted.items():
        if film not in places:
            places[film] = next(
                each for each in _choices(film, place) if each not in taken and not _is_another(owners.get(each), film)
            )
            taken.add(places[film])
    return {film: places[film] for film in wanted}


def _fitting(place: Path) -> Path:
    """A name may leave no room for the suffix, and those on a Windows share may be longer than any here."""

    def shortened(name: bytes) -> str:
        mark = f"~{hashlib.sha256(name).hexdigest()[:8]}"
        return name[: _MAX_NAME_BYTES - len(mark)].decode(errors="ignore") + mark

    limits = [*[_MAX_NAME_BYTES + len(_SUFFIX)] * (len(place.parts) - 1), _MAX_NAME_BYTES]
    names = zip(map(os.fsencode, place.parts), limits, strict=False)
    return Path(*(shortened(name) if len(name) > limit else os.fsdecode(name) for name, limit in names))


def _choices(film: Path, place: Path) -> Iterator[Path]:
    """With one more of the film's folders each time, and at last with a number."""
    yield place
    for depth in range(len(place.parts) + 1, len(film.parts)):
        yield _fitting(Path(*film.parts[-depth:]))
    yield from (str(number) / place for number in count(2))


def _is_another(owner: Path | None, film: Path) -> bool:
    """One of the same size is taken for a copy, as when a library has been copied to a new disk."""
    with suppress(OSError):
        return owner is not None and owner.stat().st_size != film.stat().st_size
    return False


def _owners(folder: Path) -> Iterator[tuple[Path, Path]]:
    """The place of each OUT that says whose it is, and that film."""
    for parent, folders, files in os.walk(folder):
        folders[:] = sorted(name for name in folders if not is_hidden(Path(name)))
        if parent.endswith(_SUFFIX) and Path(parent) != folder and "film.json" in files:
            folders.clear()
            with suppress(OSError, ValueError, KeyError, TypeError):
                film = as_path(json.loads(Path(parent, "film.json").read_bytes())["path"])
                yield Path(parent.removesuffix(_SUFFIX)).relative_to(folder), film
