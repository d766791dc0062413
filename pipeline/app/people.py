"""A library's people as the pages show them: cards, and one person's films."""

import json
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from pipeline.app.films import ServedFilm, ServedFilms
from pipeline.base.errors import SceneActorsError
from pipeline.film.cast_photos import read_cast_photos
from pipeline.people.database import EACH, Database
from pipeline.people.queries import Listing, Who, by_id, by_name, counted_once, is_id
from pipeline.people.searching import scenes_with
from pipeline.records.library import NameChange
from pipeline.text.names import name_key

Card = dict[str, Any]
_MAX_FILMS_FOR_A_PHOTO, _MAX_ALIKE = 20, 6


class People:
    """For one request."""

    def __init__(self, served: ServedFilms, database: Database) -> None:
        self._served, self._database, self._films = served, database, served.by_row()
        self._counted = counted_once(database, self._films)

    def longest(self, which: str, skip: int, count: int) -> list[Card]:
        """`which` is "all", "named" or "unnamed"."""
        listing = Listing(self._database, dict.fromkeys(self._films, ""))
        return self.cards(listing.ids(which, skip, count))

    def cards(self, ids: Iterable[str]) -> list[Card]:
        cards = []
        for person in ids:
            if seen := self.seen(person):
                film, _, name, _, picture = seen[0]
                suggested = self._database.rows("SELECT json FROM suggestions WHERE person = ?", person)
                cards.append(
                    {
                        "id": person,
                        "name": name,
                        "screen_time": sum(each[3] for each in seen),
                        "is_estimate": any(each[0].is_quick for each in seen),
                        "films": len({each[0].id for each in seen}),
                        "face": f"api/films/{film.id}/pictures/{picture}",
                        "suggestions": json.loads(suggested[0][0]) if suggested and not name else [],
                    }
                )
        return cards

    def seen(self, person: str) -> list[tuple[ServedFilm, int, str | None, float, int]]:
        """In each film, longest first: their number, name, screen time and picture."""
        query = """SELECT film, coalesce(shown_number, number), name, screen_time, picture FROM links
            WHERE person = ? AND screen_time IS NOT NULL AND NOT is_hidden ORDER BY 4 DESC, 1"""
        return [(self._films[row], *rest) for row, *rest in self._database.rows(query, person) if row in self._counted]  # type: ignore[misc]

    def face_of(self, person: str) -> str | None:
        """Hidden or not."""
        return self._face("person = ?", person)

    def face_in(self, change: NameChange) -> str | None:
        pieces = [*change.pieces, *(piece for naming in change.namings for piece in naming.pieces)]
        return self._face("face = ?", f"L{pieces[0][1:].partition('-')[0]}") if pieces else None

    def _face(self, condition: str, value: str) -> str | None:
        query = f"SELECT film, picture FROM links WHERE {condition} AND picture NOT NULL ORDER BY screen_time DESC"
        found = ((self._films.get(row), picture) for row, picture in self._database.cursor(query, value))
        return next((f"api/films/{film.id}/pictures/{picture}" for film, picture in found if film), None)

    def alike(self, person: str) -> list[Card]:
        """Those whose face nearly joined theirs, or the reverse, unless both have names."""
        query = """SELECT b.person FROM links a JOIN links b ON b.face = a.resembles WHERE a.person = ?1 AND {0}
            UNION SELECT b.person FROM links a JOIN links b ON b.resembles = a.face WHERE a.person = ?1 AND {0}"""
        apart = "b.person != ?1 AND (a.name IS NULL OR b.name IS NULL) AND coalesce(a.moved_to, b.moved_to) IS NULL"
        return self.cards(self._database.column(query.format(apart), person)[:_MAX_ALIKE])

    def scenes(self, film: ServedFilm, person: str) -> list[tuple[int, float, float]]:
        numbers = self._database.column("SELECT number FROM links WHERE film = ? AND +person = ?", film.row, person)
        return [scene[:3] for scene in scenes_with(self._database, film.row, [set(numbers)])]

    def role(self, film: ServedFilm, person: str) -> str | None:
        query = "SELECT text FROM terms WHERE film = ? AND +person = ? AND text != name ORDER BY length(text) DESC"
        return next(iter(self._database.column(query, film.row, person)), None)

    def who(self, text: str) -> Who | None:
        who = by_id(self._database, text) if is_id(text) else by_name(self._database, text, self._served.folder)
        return who if who and self.is_here(who.id) else None

    def is_here(self, person: str) -> bool:
        """A folder within a library shows only the people of its own films, the hidden ones among them."""
        films = self._database.column("SELECT film FROM links WHERE person = ? AND number", person)
        return not self._films.keys().isdisjoint(films)

    def is_about_anyone_here(self, change: NameChange) -> bool:
        faces = [f"L{piece[1:]}" for piece in (*change.pieces, *change.others)]
        query = f"SELECT film FROM links WHERE face {EACH} UNION SELECT id FROM films WHERE key = ?"
        return not self._films.keys().isdisjoint(self._database.column(query, faces, change.film))

    def choice(self, text: str) -> Card:
        """A name or an id that is offered as an answer, with a cast photo or else a face to compare."""
        query = "SELECT film, text FROM terms WHERE key = ? ORDER BY number IS NULL"
        listing = [
            (self._films[row], name) for row, name in self._database.rows(query, name_key(text)) if row in self._films
        ]
        for film, name in listing[:_MAX_FILMS_FOR_A_PHOTO]:
            if name in read_cast_photos(film.out.cast_photos_file):
                return {"name": text, "photo": {"film": film.id, "name": name}, "face": None}
        cards = []
        with suppress(SceneActorsError):  # two people have this name
            cards = self.cards([who.id] if (who := self.who(text)) else [])
        return {"name": text, "photo": None, "face": cards[0]["face"] if cards else None}
