"""film.json: whose OUT this is, by what else that film has been known, and how its clock has moved.

Dropping or adding sound can move the pictures on the player's clock. The user's files are left as they are: the points
that existed then are listed here under the clock that they were made on. Any other point is on the present clock, so
a row that is typed in later means what the player shows.
"""

from collections.abc import Iterable
from functools import cached_property
from pathlib import Path

from pydantic import BaseModel, ConfigDict

from pipeline.records.annotations import Point
from pipeline.records.pictures import Pictures, Reading
from pipeline.text.names import as_path

FORMAT_VERSION = 2
TAG_PREFIX, _TAG_DIGITS = "film-", 16  # with no prefix, a spreadsheet could take a hash such as 12e45 for a number


class FilmRecord(BaseModel):
    model_config = ConfigDict(frozen=True)

    format_version: int = FORMAT_VERSION
    path: str
    sha256: str
    stamp: list[int]  # while the file's size, times and inode are these, it need not be hashed again
    # From version 2:
    mount: str | None = None  # of the disk or share that held the film
    pictures: Pictures | None = None
    start_ms: int | None = None
    timecode: str | None = None
    picture_ids: list[str] = []
    earlier_sha256s: list[str] = []  # oldest first
    points_by_origin_ms: dict[int, list[Point]] = {}

    @property
    def film(self) -> Path:
        return as_path(self.path)

    @property
    def sha256s(self) -> list[str]:
        return list(dict.fromkeys([*self.earlier_sha256s, self.sha256]))

    @property
    def scanned_as(self) -> str:
        """The hash in the scans' keys."""
        return self.sha256s[0]

    @property
    def ids(self) -> list[str]:
        return [*self.picture_ids, *self.sha256s]

    @property
    def origin_ms(self) -> int | None:
        """Of the first coded picture on the player's clock: before zero, if an edit list hides it."""
        return None if self.start_ms is None else self.start_ms - self.hidden_ms

    @property
    def hidden_ms(self) -> int:
        return self.pictures.hidden_ms if self.pictures else 0

    def is_unchanged(self, film: Path, stamp: list[int]) -> bool:
        """Inodes differ between machines, so they count only where the path does not."""
        return stamp == self.stamp or (stamp[:3] == self.stamp[:3] and film.absolute() == self.film)

    def is_of(self, reading: Reading) -> bool:
        if reading.sha256 in self.sha256s:
            return True
        return bool(self.pictures and reading.pictures and self.pictures.matches(reading.pictures))

    def reading(self) -> Reading:
        return Reading(self.sha256, self.stamp, self.pictures, self.start_ms, self.timecode)

    def changed(self, **fields: object) -> "FilmRecord":
        return FilmRecord.model_validate(self.model_dump() | fields | {"format_version": FORMAT_VERSION})

    def portable(self) -> "FilmRecord":
        """For inputs.json: without what differs between machines, or changes when a file is only touched."""
        return self.changed(stamp=[], mount=None)

    def with_points(self, origin_ms: int, points: Iterable[Point]) -> "FilmRecord":
        """Note that `points` were made on the clock with that origin, unless they are known to be older."""
        new = sorted(set(points) - self._origin_ms_by_point.keys())
        noted = {origin_ms: [*self.points_by_origin_ms.get(origin_ms, []), *new]} if new else {}
        return self.changed(points_by_origin_ms=self.points_by_origin_ms | noted)

    def on_player_clock(self, point: Point) -> Point:
        made_at_ms = self._origin_ms_by_point.get(point)
        if made_at_ms is None or self.origin_ms is None:
            return point
        return point[0] + self.origin_ms - made_at_ms, point[1], point[2]

    def clock_shifts_s(self) -> dict[str, float]:
        """For each tag of this film: how far the pictures have moved on the player's clock since it was in use."""
        shifts_s = dict.fromkeys(self.ids, 0.0)
        if self.pictures and self.origin_ms is not None:
            for origin_ms in (*self.points_by_origin_ms, self.origin_ms):
                ids = shifts_s.keys() & self.pictures.ids(origin_ms)
                shifts_s |= dict.fromkeys(ids, (self.origin_ms - origin_ms) / 1000)
        return {film_tag(film_id): shift_s for film_id, shift_s in shifts_s.items()}

    @cached_property
    def _origin_ms_by_point(self) -> dict[Point, int]:
        return {point: origin_ms for origin_ms, points in self.points_by_origin_ms.items() for point in points}


def film_tag(film_id: str) -> str:
    """How a user's file says which film it is for."""
    return film_id and f"{TAG_PREFIX}{film_id[:_TAG_DIGITS]}"
