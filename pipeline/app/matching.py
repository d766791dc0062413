"""Which result is of the file that Jellyfin is playing.

The mapped path decides. Failing that, the file must have a processed one's size to the byte, and its name or its
opening pictures. Where no size is known, the name and the length will do. A name alone never does: many a series
has a Pilot.mkv.
"""

import math
import os
import re
import unicodedata
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import takewhile
from pathlib import Path, PurePath
from typing import Literal

from pipeline.app.films import ServedFilm, ServedFilms
from pipeline.app.playing import is_the_film
from pipeline.base.errors import SceneActorsError
from pipeline.files.reading import file_stamp
from pipeline.film.folder import is_named_by_us
from pipeline.sources.jellyfin.paths import PathMaps, as_spelt_here, server_path
from pipeline.sources.jellyfin.sessions import ServerFile
from pipeline.text.names import as_path, printable
from pipeline.video.decode import probe

_SAME_LENGTH_S = 2.0  # the server gives the container's length, and the sound may outlast the picture
_NO_TITLE = re.compile(r"(movie|film|video|episode|season|specials|title|part|dis[ck]|cd|ep|[setx]|[\W\d_])*")


@dataclass(frozen=True)
class Match:
    """`films` holds the one that was found, or those that it was or might be."""

    verdict: Literal["found", "changed", "ambiguous", "unprocessed"]
    films: list[ServedFilm] = field(default_factory=list)
    here: Path | None = None  # the playing file, if this machine can reach it
    is_by_name: bool = False


def match(file: ServerFile, maps: PathMaps, served: ServedFilms) -> Match:
    on_server = server_path(file.path)
    if on_server is None:
        return Match("unprocessed")
    mapped = maps.local(on_server)
    here = as_spelt_here(mapped) if mapped else None
    films, durations_s = list(served.all().values()), served.durations_s() if file.duration_s else {}
    as_long = {each for each in films if abs(durations_s.get(each.id, math.inf) - file.duration_s) <= _SAME_LENGTH_S}
    places = {_composed(printable(path)) for path in (mapped, here and here.resolve()) if path}
    paths = {film: _composed(os.path.normpath(film.path)) for film in films}
    namesakes = {film for film in films if paths[film].rpartition(os.sep)[2].casefold() == _folded(on_server.name)}

    if at_path := [film for film in films if paths[film] in places] or _linked(namesakes, here):
        current = [film for film in at_path if _is_unchanged(film, file, here, film in as_long)]
        return Match("found", _likeliest(current, on_server)[:1], here) if current else Match("changed", at_path, here)

    folders = tuple(place + os.sep for place in places)
    if on_disc := [film for film in films if paths[film].startswith(folders)]:  # the server gives its folder
        return _only([film for film in on_disc if film in as_long], on_disc, on_server, here)

    alike = {film for film in namesakes if _title_names(PurePath(paths[film])) == _title_names(on_server)}
    is_same_size = {film: _is_same_size(film, file) for film in namesakes | as_long}
    as_large = {film for film, is_same in is_same_size.items() if is_same}
    by_name = {film for film in alike & as_long if is_same_size[film] is None}
    if here:
        return _only([film for film in as_large or by_name if _has_pictures_of(film, here)], [], on_server, here)
    by_size = as_large & namesakes  # a camera cuts its recording into files of one size
    possible = as_large | (alike & as_long if file.duration_s else alike)
    return replace(_only(by_size or by_name, possible, on_server, here), is_by_name=not by_size)


def _linked(films: Collection[ServedFilm], here: Path | None) -> list[ServedFilm]:
    """Those that were processed through another way to the same file."""
    linked = []
    for film in films:
        with suppress(OSError):
            linked += [film] if here and here.samefile(as_path(film.path)) else []
    return linked


def _only(
    fitting: Collection[ServedFilm], possible: Collection[ServedFilm], on_server: PurePath, here: Path | None
) -> Match:
    if not fitting:
        return Match("ambiguous" if possible else "unprocessed", sorted(possible, key=lambda film: film.path), here)
    best = _likeliest(fitting, on_server)
    if len({record.scanned_as if (record := film.out.film_record()) else film.id for film in best}) > 1:
        return Match("ambiguous", best, here)
    return Match("found", best[:1], here)


def _likeliest(films: Collection[ServedFilm], on_server: PurePath) -> list[ServedFilm]:
    """Those whose paths end most like the server's, with a library's own folder before a user's copy of it."""
    shared = {film: shared_names(PurePath(film.path), on_server) for film in films}
    most = max(shared.values())
    best = [film for film in films if shared[film] == most]
    return sorted(best, key=lambda film: (not is_named_by_us(film.out.path), film.out.path))


def shared_names(one: PurePath, other: PurePath) -> int:
    """How many names the two paths end in alike."""
    pairs = zip(reversed(one.parts[1:]), reversed(other.parts[1:]), strict=False)
    return sum(1 for _ in takewhile(lambda pair: _composed(pair[0]) == _composed(pair[1]), pairs))


def _title_names(path: PurePath) -> list[str]:
    """The end of the path, back to the first name that says which film it is: all of Show/Season 1/S01E01.mkv."""
    names = [_folded(name) for name in (path.stem, *reversed(path.parent.parts))]
    return names[: next((count for count, name in enumerate(names, 1) if not _NO_TITLE.fullmatch(name)), None)]


def _is_same_size(film: ServedFilm, file: ServerFile) -> bool | None:
    record = film.out.film_record() if file.size else None
    return record.stamp[0] == file.size if record and record.stamp else None


def _is_unchanged(film: ServedFilm, file: ServerFile, here: Path | None, is_as_long: bool) -> bool:
    """An upgrade may put another cut under the same name. The file itself, if it is here, is the best witness."""
    record = film.out.film_record()
    is_another_on_server = bool(file.duration_s) and not is_as_long and not _is_same_size(film, file)
    if not (here and record and record.stamp):
        return not is_another_on_server
    return _has_pictures_of(film, here) and not (is_another_on_server and file.size)


def _has_pictures_of(film: ServedFilm, path: Path) -> bool:
    with suppress(SceneActorsError, OSError):
        record = film.out.film_record()
        if record and record.is_unchanged(path, file_stamp(path)):
            return True
        return is_the_film(path, probe(path), film.out.summary().film, record)
    return False


def _composed(text: str) -> str:
    return unicodedata.normalize("NFC", text)


def _folded(name: str) -> str:
    return _composed(name).casefold()
