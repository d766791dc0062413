"""A library's people as the pages show them: cards, one person's films, and what a search finds."""

import json
from collections import defaultdict
from collections.abc import Iterable, Sequence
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
from pipeline.text.search import as_several_names, closeness, folded

Card = dict[str, Any]
_MAX_FOUND, _MAX_FILMS_FOUND, _MAX_FILMS_FOR_A_PHOTO = 60, 200, 20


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


class Directory:
    """Every name and role in the library, kept while the database stays the same."""

    def __init__(self, served: ServedFilms, database: Database) -> None:
        self._served, films = served, served.by_row()
        self._people: dict[str, set[str]] = defaultdict(set)  # ids, by name or role
        self._listed = set[str]()
        self._listing: dict[str, list[str]] = defaultdict(list)  # films, by the name or role of someone not found there
        for row, number, text, name, person in database.rows("SELECT film, number, text, name, person FROM terms"):
            if row in films:
                self._listed.add(name)
                if number is None:
                    self._listing[text].append(films[row].id)
                elif person:
                    self._people[text].add(person)

    def names(self, typed: str, count: int) -> list[str]:
        """Of actors, with those who are only listed, for completing a name."""
        words = folded(typed)
        ranked = [(-near, len(name), name) for name in self._listed if name and (near := closeness(words, name))]
        return [name for *_, name in sorted(ranked)[:count]]

    def search(self, text: str, database: Database) -> Card:
        people, words, films = People(self._served, database), folded(text), self._served.all().values()
        ranked = sorted(self._matching(words, people).items(), key=lambda each: -each[1])[:_MAX_FOUND]
        nearness = dict(ranked)
        cards = sorted(people.cards(nearness), key=lambda card: (-nearness[card["id"]], -card["screen_time"]))
        titled = [
            (-near, title, film.id) for film in films if (near := closeness(words, title := self._served.title(film)))
        ]
        found = [self._served.all()[film] for *_, film in sorted(titled)[:_MAX_FILMS_FOUND]]
        together = None if 4 in nearness.values() else self._together(text, people, database)
        listing = dict.fromkeys(f for text, ids in self._listing.items() if closeness(words, text) > 1 for f in ids)
        listed = [self._served.all()[film] for film in list(listing)[:_MAX_FILMS_FOUND]]
        by_film = {"films": self._served.cards(database, found), "listed_in": self._served.cards(database, listed)}
        return {"people": cards, **by_film, "together": together}

    def _matching(self, words: tuple[str, ...], people: People) -> dict[str, int]:
        found: dict[str, int] = {}
        for text, ids in self._people.items():
            if near := closeness(words, text):
                found |= {person: max(near, found.get(person, 0)) for person in ids}
        if is_id("".join(words)) and (who := people.who("".join(words))):
            found[who.id] = 4
        return found

    def _together(self, text: str, people: People, database: Database) -> Card | None:
        """The reading whose names fit best. Each name stands for all whom it fits as well as it fits anyone."""
        readings = [[self._matching(words, people) for words in parts] for parts in as_several_names(text)]
        best = max(filter(all, readings), key=lambda each: sum(max(part.values()) for part in each), default=None)
        if best is None:
            return None
        groups = [
            {person for person, near in part.items() if near == top} for part in best for top in [max(part.values())]
        ]
        if len(set().union(*groups)) < len(groups):  # one person's first and last name
            return None
        shared, present = self._shared_scenes(groups, database)
        shown = present or {person for group in groups for person in sorted(group)[:4]}
        return {"people": people.cards(sorted(shown)[:_MAX_FOUND]), "films": shared}

    def _shared_scenes(self, groups: Sequence[set[str]], database: Database) -> tuple[list[Card], set[str]]:
        films = counted_once(database, self._served.by_row())
        by_film = defaultdict[int, list[dict[int, str]]](lambda: [{} for _ in groups])
        for place, group in enumerate(groups):
            for row, number, person in database.rows(
                f"SELECT film, number, person FROM links WHERE number AND person {EACH}", [*group]
            ):
                by_film[row][place][number] = person
        shared, present = [], set[str]()
        for row, numbers in by_film.items():
            if row in films and all(numbers) and len(set().union(*numbers)) >= len(groups):
                scenes = [scene[:3] for scene in scenes_with(database, row, list(map(set, numbers)))]
                shared.append({"id": films[row].id, "title": self._served.title(films[row]), "scenes": scenes})
                present.update(person for each in numbers for person in each.values())
        return sorted(shared, key=lambda film: -len(film["scenes"])), present
