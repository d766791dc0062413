"""The user's own list of a film's shots, in PySceneDetect's CSV. With one, the scan looks for no cuts itself."""

from fractions import Fraction
from pathlib import Path

from pipeline.base.errors import SceneActorsError
from pipeline.files.tables import bare, read_table
from pipeline.records.scan import Film
from pipeline.text.clock import clock, parse_seconds

_PYSCENEDETECTS = "start time (seconds)"  # which counts from the first picture, and not as a player does
_START = {"start": (_PYSCENEDETECTS, "start time", "start seconds", "start_s")}


def read_cuts(path: Path, film: Film) -> tuple[float, ...]:
    """On the player's clock, and half a frame early, since the list's times are rounded."""
    cuts_s, frame_s = set[float](), 1 / float(Fraction(film.rate))
    for row in read_table(path, _START, ["start"]):
        is_theirs = bare(row.headings[row.header.index("start")]) == bare(_PYSCENEDETECTS)
        try:
            start_s = is_theirs * film.start_s + parse_seconds(row["start"])
        except ValueError as error:
            raise row.error(f'the start is "{row["start"]}": {error}.') from error
        if 0 < film.duration_s < start_s:
            raise row.error(f"starts after the film ends, at {clock(film.duration_s)}. Give this film's own list.")
        cuts_s.add(round(start_s - frame_s / 2, 4))
    if not cuts_s:
        raise SceneActorsError(f"{path}: lists no shot. Make it with: scenedetect -i FILM list-scenes")
    return tuple(sorted(cuts_s))
