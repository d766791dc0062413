"""Whether two of a library's people are ever in one frame, which is a sign that they should not be merged."""

from contextlib import suppress
from itertools import product

from pipeline.base.errors import SceneActorsError
from pipeline.people.database import PeopleIndex
from pipeline.people.home import Home, title_of
from pipeline.records.results import Result
from pipeline.text.clock import clock
from pipeline.text.names import printable

_MAX_FILMS = 5  # two people who share so many films meet in one of them, and each costs a read of its result


def seen_together(home: Home, index: PeopleIndex, one: str, other: str) -> str | None:
    """The film and the time, for two ids."""
    rows = index.rows(
        """SELECT a.film, a.number, b.number FROM people a JOIN people b ON b.film = a.film
        WHERE a.person = ? AND b.person = ? ORDER BY min(a.screen_time, b.screen_time) DESC LIMIT ?""",
        one,
        other,
        _MAX_FILMS,
    )
    folders = {film.id: film.folder or "" for film in index.films()} if rows else {}
    for film, *numbers in rows:
        with suppress(SceneActorsError, OSError):  # the update that follows reports a result that cannot be read
            if (time_s := _first_meeting(home.out(folders[film]).result(), *numbers)) is not None:
                return f"{printable(title_of(folders[film]))} at {clock(time_s)}"
    return None


def _first_meeting(result: Result, one: int, other: int) -> float | None:
    ones, others = ([track for track in result.tracks if track.person == person] for person in (one, other))
    return next((max(a.boxes[0][0], b.boxes[0][0]) for a, b in product(ones, others) if a.meets(b)), None)
