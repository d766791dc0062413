"""Keep one film's corrections from renaming the people of another.

A row that names its film settles it. For the others there are two clues: the OUT that their file lies in, and where
their points fall. `name` and the report point at a face's very centre, which another film's face seldom shares.
"""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from pipeline.base.errors import SceneActorsError
from pipeline.files.writing import DamagedFile
from pipeline.film.corrections import CorrectionsFile, Entry, adding_anyway
from pipeline.film.folder import OutFolder
from pipeline.film.inputs import Inputs
from pipeline.film.resolving import LoadedFilm
from pipeline.identity.pins import Landing
from pipeline.records.annotations import Correction
from pipeline.records.results import FilmInfo, Result
from pipeline.text.names import name_key

# In face heights. Over ten films, 97% of points are this near after a rescan, and 0.1% of another film's are.
_AT_CENTRE = 0.1
_MIN_MISSES = 3  # fewer are slips, which are kept and reported
_OUR_NOTE = re.compile(r"\d+(:\d\d){1,2}, was ")
_SET_ASIDE = re.compile(r"corrections-([0-9a-f]{8})\b")
_WRONG_PEOPLE = "so it would rename the wrong people."


def brought_in(file: CorrectionsFile, film: LoadedFilm, same_film: bool) -> list[Entry]:
    """The rows in force of a file from elsewhere. `same_film` is the user's word that they fit this film."""
    entries, film_ids = file.entries_in_force(), film.out.film_ids()
    if same_film:
        beside = _other_film_beside(file.path, film_ids)
        return _in_this_frame(entries, film, (beside.width, beside.height) if beside else None)
    if cause := _why_foreign(file, film, film_ids):
        raise SceneActorsError(
            f"{file.path}: {cause}, {_WRONG_PEOPLE} Give that film's OUT instead of {film.out.path}. "
            "If it is this film, or another encode of it, add --same-film."
        )
    return entries


def check_own_file(file: CorrectionsFile, film: LoadedFilm, shown: Result | None) -> None:
    """OUT/corrections.csv may have been copied over. Rows that were typed, or are applied already, always pass."""
    file.check_film(film.out.film_ids())
    if shown:
        _check_points(file, film, shown)


def check_before_run(out: OutFolder, inputs: Inputs) -> None:
    """The same for `process` and `batch`, which are about to publish from `inputs`."""
    if out.corrections_file.exists():
        file = CorrectionsFile.read(out.corrections_file)
        with suppress(DamagedFile):  # in a repair, nothing says which rows were applied already
            if out.inputs_file.exists() or out.summary_file.exists():
                check_own_file(file, LoadedFilm(out), out.result())
            else:
                _check_points(file, LoadedFilm(out, inputs), None)


def _check_points(file: CorrectionsFile, film: LoadedFilm, shown: Result | None) -> None:
    """With no `shown`, no row has been applied yet."""
    entries = file.entries_in_force()
    unsigned = [entry for entry in entries if not entry.film and _is_written_by_us(entry)]
    if len(unsigned) < 2:
        return
    landed = dict(zip((entry.line for entry in entries), film.landings(entries), strict=True))
    astray = {entry.line for entry in unsigned if not _fits(entry, landed[entry.line])}
    answers = {landing.track: entry for entry in entries if (landing := landed[entry.line])}
    doubtful = {track: name_key(entry.correction.name) for track, entry in answers.items() if entry.line in astray}
    if shown:
        tracks = [track for track in shown.all_tracks() if track.id in doubtful]
        would_change = any(not t.corrected or name_key(t.actor or "") != doubtful[t.id] for t in tracks)
    else:
        would_change = bool(doubtful)
    if would_change and 2 * len(astray) > len(unsigned):
        raise SceneActorsError(
            f"{file.path}: {_misses(len(astray), len(unsigned))}, {_WRONG_PEOPLE} Move it out of this folder. "
            f"If it is for this film after all, then add it from its new place: {adding_anyway(file.path)}"
        )


def _why_foreign(file: CorrectionsFile, film: LoadedFilm, film_ids: Sequence[str]) -> str | None:
    beside, entries = _other_film_beside(file.path, film_ids), file.entries_in_force()
    if foreign := file.foreign(film_ids):
        whose = beside.path if beside and foreign[0].is_for([beside.sha256]) else foreign[0].film
        return f"line {foreign[0].line} was made for another film ({whose})"
    if all(entry.film for entry in entries):
        return None
    set_aside = _SET_ASIDE.match(file.path.name)
    is_ours = any(entry.film for entry in entries) or (set_aside and set_aside[1] in [each[:8] for each in film_ids])
    if beside and not is_ours:
        return f"lies among the results of another film ({beside.path})"
    if set_aside and not is_ours and not set_aside[1].isdigit():  # eight digits may be the date of a backup
        return "was set aside for another film"
    unsigned = [entry for entry in entries if not entry.film]
    astray = [
        landing for entry, landing in zip(unsigned, film.landings(unsigned), strict=True) if not _fits(entry, landing)
    ]
    if 2 * len(astray) > len(entries) and (any(astray) or len(astray) >= _MIN_MISSES):
        return _misses(len(astray), len(entries))
    return None


def _misses(astray: int, total: int) -> str:
    return f"seems made for another film ({astray} of {total} points miss this film's faces, or their centres)"


def _is_written_by_us(entry: Entry) -> bool:
    return bool(_OUR_NOTE.match(entry.correction.note))


def _fits(entry: Entry, landing: Landing | None) -> bool:
    if entry.correction.is_about_scenes:
        return True
    return landing is not None and (landing.distance <= _AT_CENTRE or not _is_written_by_us(entry))


def _other_film_beside(path: Path, film_ids: Sequence[str]) -> FilmInfo | None:
    with suppress(SceneActorsError, OSError):  # most folders are no OUT
        film = OutFolder(path.resolve().parent).summary().film
        return None if film.sha256 in film_ids else film
    return None


def _in_this_frame(entries: Sequence[Entry], film: LoadedFilm, assumed_px: tuple[int, int] | None) -> list[Entry]:
    """Another encode may be scaled, and have bars added or cropped. The reading nearest to faces is taken."""

    def placed(entry: Entry, x_axis: int, y_axis: int) -> Entry:
        own_px = entry.frame_px or assumed_px or film.scan.film.frame_px
        scales = [film.scan.film.frame_px[axis] / own_px[axis] for axis in (x_axis, y_axis)]
        return replace(entry, correction=_about_centre(entry.correction, own_px, film.scan.film.frame_px, scales))

    readings = [[placed(entry, *axes) for entry in entries] for axes in ((0, 0), (1, 1), (0, 1))]
    return min(readings, key=lambda each: sum(landing.distance if landing else 1 for landing in film.landings(each)))


def _about_centre(
    correction: Correction, from_px: tuple[int, int], to_px: tuple[int, int], scales: Sequence[float]
) -> Correction:
    x_px, y_px = (
        max(0, round((at - old / 2) * scale + new / 2))
        for at, old, new, scale in zip((correction.x_px, correction.y_px), from_px, to_px, scales, strict=True)
    )
    return replace(correction, x_px=x_px, y_px=y_px)
