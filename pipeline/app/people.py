"""A library's people as the pages show them: cards, one person's films, and what a search finds."""

import json
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

from pipeline.app.shelf import Shelf, ShelvedFilm
from pipeline.film.cast_photos import read_cast_photos
from pipeline.people.database import PeopleIndex
from pipeline.people.queries import Listing, Who, by_id, by_name, is_id, scenes_with
from pipeline.people.standing import root_of
from pipeline.records.library import NameChange
from pipeline.text.names import name_key
from pipeline.text.search import as_several_names, closeness, folded

Card = dict[str, Any]
_MAX_FOUND, _MAX_FILMS_FOUND, _MAX_FILMS_FOR_A_PHOTO = 60, 200, 20
_IN = "IN (SELECT value FROM json_each(?))"


class People:
    """For one request."""

    def __init__(self, shelf: Shelf, index: PeopleIndex) -> None:
        self._shelf, self._index, self._films = shelf, index, shelf.by_row()

    def longest(self, which: str, skip: int, count: int) -> list[Card]:
        """`which` is "all", "named" or "unnamed"."""
        listing = Listing(self._index, dict.fromkeys(self._films, ""))
        return self.cards(listing.ids(which, skip, count))

    def cards(self, ids: Iterable[str]) -> list[Card]:
        cards = []
        for person in ids:
            if seen := self.seen(person):
                film, _, name, _, picture = seen[0]
                suggested = self._index.rows("SELECT json FROM suggestions WHERE person = ?", person)
                cards.append(
                    {
                        "id": person,
                        "name": name,
                        "screen_time": sum(each[3] for each in seen),
                        "films": len({each[0].id for each in seen}),
                        "face": f"api/films/{film.id}/pictures/{picture}",
                        "suggestions": json.loads(suggested[0][0]) if suggested else [],
                    }
                )
        return cards

    def seen(self, person: str) -> list[tuple[ShelvedFilm, int, str | None, float, int]]:
        """In each film, longest first: their number, name, screen time and picture."""
        query = "SELECT film, number, name, screen_time, picture FROM people WHERE person = ? ORDER BY 4 DESC, 1"
        return [(self._films[row], *rest) for row, *rest in self._index.rows(query, person) if row in self._films]  # type: ignore[misc]

    def role(self, film: ShelvedFilm, number: int, name: str | None) -> str | None:
        query = "SELECT text FROM terms WHERE film = ? AND number = ? AND text IS NOT ? ORDER BY length(text) DESC"
        return next((text for (text,) in self._index.rows(query, film.row, number, name)), None)

    def who(self, text: str) -> Who | None:
        who = by_id(self._index, text) if is_id(text) else by_name(self._index, text)
        return who if who and self.is_here(who.id) else None

    def is_here(self, person: str) -> bool:
        """A folder within a library shows only the people of its own films, the hidden ones among them."""
        query = "SELECT film FROM members WHERE NOT is_plain AND person = ?"
        return bool(self.seen(person)) or any(row in self._films for (row,) in self._index.rows(query, person))

    def is_about_anyone_here(self, change: NameChange) -> bool:
        roots = [*change.roots, *map(root_of, change.clusters)]
        return any(
            row in self._films for (row,) in self._index.rows(f"SELECT film FROM members WHERE root {_IN}", roots)
        )

    def choice(self, text: str) -> Card:
        """A name or an id that is offered as an answer, with a cast photo or else a face to compare."""
        query = "SELECT film, text FROM terms WHERE key = ? ORDER BY number IS NULL"
        listing = [
            (self._films[row], name) for row, name in self._index.rows(query, name_key(text)) if row in self._films
        ]
        for film, name in listing[:_MAX_FILMS_FOR_A_PHOTO]:
            if name in read_cast_photos(film.out.cast_photos_file):
                return {"name": text, "photo": {"film": film.id, "name": name}, "face": None}
        cards = self.cards([who.id] if (who := self.who(text)) else [])
        return {"name": text, "photo": None, "face": cards[0]["face"] if cards else None}


class Directory:
    """Every name and role in the library, kept while the index stays the same."""

    def __init__(self, shelf: Shelf, index: PeopleIndex) -> None:
        self._shelf, films = shelf, shelf.by_row()
        self._people: dict[str, set[str]] = defaultdict(set)  # ids, by name or role
        self._listed = {name for row, name in index.rows("SELECT film, name FROM unfound") if row in films}
        self._listing: dict[str, list[str]] = defaultdict(list)  # films, by the name or role of someone not found there
        for row, text in index.rows("SELECT film, text FROM terms WHERE number IS NULL"):
            if row in films:
                self._listing[text].append(films[row].id)
        query = "SELECT film, text, name, person FROM terms JOIN people USING (film, number) WHERE person IS NOT NULL"
        for row, text, name, person in index.rows(query):
            if row in films:
                self._people[text].add(person)
                self._listed.add(name)

    def names(self, typed: str, count: int) -> list[str]:
        """Of actors, with those who are only listed, for completing a name."""
        words = folded(typed)
        ranked = [(-near, len(name), name) for name in self._listed if name and (near := closeness(words, name))]
        return [name for *_, name in sorted(ranked)[:count]]

    def search(self, text: str, index: PeopleIndex) -> Card:
        people, words, films = People(self._shelf, index), folded(text), self._shelf.films().values()
        ranked = sorted(self._matching(words, people).items(), key=lambda each: -each[1])[:_MAX_FOUND]
        nearness = dict(ranked)
        cards = sorted(people.cards(nearness), key=lambda card: (-nearness[card["id"]], -card["screen_time"]))
        titled = [
            (-near, title, film.id) for film in films if (near := closeness(words, title := self._shelf.title(film)))
        ]
        found = [self._shelf.films()[film] for *_, film in sorted(titled)[:_MAX_FILMS_FOUND]]
        together = None if 4 in nearness.values() else self._together(text, people, index)
        listing = dict.fromkeys(f for text, ids in self._listing.items() if closeness(words, text) > 1 for f in ids)
        listed = [self._shelf.films()[film] for film in list(listing)[:_MAX_FILMS_FOUND]]
        by_film = {"films": self._shelf.cards(index, found), "listed_in": self._shelf.cards(index, listed)}
        return {"people": cards, **by_film, "together": together}

    def _matching(self, words: tuple[str, ...], people: People) -> dict[str, int]:
        found: dict[str, int] = {}
        for text, ids in self._people.items():
            if near := closeness(words, text):
                found |= {person: max(near, found.get(person, 0)) for person in ids}
        if is_id("".join(words)) and (who := people.who("".join(words))):
            found[who.id] = 4
        return found

    def _together(self, text: str, people: People, index: PeopleIndex) -> Card | None:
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
        shared, present = self._shared_scenes(groups, index)
        shown = present or {person for group in groups for person in sorted(group)[:4]}
        return {"people": people.cards(sorted(shown)[:_MAX_FOUND]), "films": shared}

    def _shared_scenes(self, groups: Sequence[set[str]], index: PeopleIndex) -> tuple[list[Card], set[str]]:
        films, by_film = self._shelf.by_row(), defaultdict[int, list[dict[int, str]]](lambda: [{} for _ in groups])
        for place, group in enumerate(groups):
            for row, number, person in index.rows(
                f"SELECT film, number, person FROM people WHERE person {_IN}", [*group]
            ):
                by_film[row][place][number] = person
        shared, present = [], set[str]()
        for row, numbers in by_film.items():
            if row in films and all(numbers) and len(set().union(*numbers)) >= len(groups):
                scenes = [scene[:3] for scene in scenes_with(index, row, list(map(set, numbers)))]
                shared.append({"id": films[row].id, "title": self._shelf.title(films[row]), "scenes": scenes})
                present.update(person for each in numbers for person in each.values())
        return sorted(shared, key=lambda film: -len(film["scenes"])), present
