"""What the app's search finds: people, films, and the scenes that several people share."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from functools import cache

from pipeline.app.films import ServedFilms
from pipeline.app.people import Card, People
from pipeline.people.database import EACH, Database
from pipeline.people.queries import counted_once, is_id
from pipeline.people.searching import scenes_with
from pipeline.text.search import as_several_names, closeness, folded, respelt

_MAX_FOUND, _MAX_FILMS_FOUND = 60, 200
_WHOLE = 4  # the closeness of all of a name


def _by_id(text: str, people: People) -> dict[str, int]:
    return {who.id: _WHOLE} if is_id(text) and (who := people.who(text)) else {}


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
        self._titles = {film.id: served.title(film) for film in films.values()}
        self._words = {
            word for text in (*self._people, *self._listing, *self._titles.values()) for word in folded(text)
        }

    def names(self, typed: str, count: int) -> list[str]:
        """Of actors, with those who are only listed, for completing a name."""
        words = folded(typed)
        ranked = [(-near, len(name), name) for name in self._listed if name and (near := closeness(words, name))]
        return [name for *_, name in sorted(ranked)[:count]]

    def search(self, text: str, database: Database) -> Card:
        """It is respelt only if nothing fits as it was typed."""
        found = self._search(text, database)
        if not any(found.values()) and (corrected := respelt(text, self._words)) != text:
            return self._search(corrected, database) | {"corrected": corrected}
        return found

    def _search(self, text: str, database: Database) -> Card:
        people, words, films = People(self._served, database), folded(text), self._served.all().values()
        matching = self._matching(words, people) | _by_id(text, people)
        ranked = sorted(matching.items(), key=lambda each: -each[1])[:_MAX_FOUND]
        nearness = dict(ranked)
        cards = sorted(people.cards(nearness), key=lambda card: (-nearness[card["id"]], -card["screen_time"]))
        titled = [
            (-near, title, film.id) for film in films if (near := closeness(words, title := self._served.title(film)))
        ]
        found = [self._served.all()[film] for *_, film in sorted(titled)[:_MAX_FILMS_FOUND]]
        together = None if _WHOLE in nearness.values() else self._together(text, people, database)
        best = [person for person, near in ranked if near == ranked[0][1]]
        asked = {"people": best, "films": []} if len(best) == 1 else together and together.pop("asked")
        listing = dict.fromkeys(f for text, ids in self._listing.items() if closeness(words, text) > 1 for f in ids)
        listed = [self._served.all()[film] for film in list(listing)[:_MAX_FILMS_FOUND]]
        by_film = {"films": self._served.cards(database, found), "listed_in": self._served.cards(database, listed)}
        return {"people": cards, **by_film, "together": together, "asked": asked}

    def _matching(self, words: tuple[str, ...], people: People) -> dict[str, int]:
        found: dict[str, int] = {}
        for text, ids in self._people.items():
            if near := closeness(words, text):
                found |= {person: max(near, found.get(person, 0)) for person in ids}
        return found | _by_id("".join(words), people)

    def _together(self, text: str, people: People, database: Database) -> Card | None:
        """The reading whose parts fit best. Each is a name, or else a title, and stands for all that it fits best."""

        @cache
        def meant(words: tuple[str, ...]) -> tuple[int, bool, set[str]]:
            """How well it fits, whether it is a name, and the people or the films."""
            names, titles = self._matching(words, people), {f: closeness(words, t) for f, t in self._titles.items()}
            is_name = max(names.values(), default=0) >= max(titles.values(), default=0)
            top = max((fits := names if is_name else titles).values(), default=0)
            return top, is_name, {each for each, near in fits.items() if near == top}

        def is_sound(parts: list[tuple[str, ...]]) -> bool:
            return all(meant(part)[0] for part in parts) and any(meant(part)[1] for part in parts)

        def fit(parts: list[tuple[str, ...]]) -> tuple[int, int]:
            return sum(meant(part)[0] * len(part) for part in parts), -len(parts)

        if not (best := max(filter(is_sound, as_several_names(text)), key=fit, default=None)):
            return None
        groups, titled = ([ids for _, is_name, ids in map(meant, best) if is_name == kind] for kind in (True, False))
        if len(set().union(*groups)) < len(groups):  # one person's first and last name
            return None
        within = set.intersection(*titled) if titled else self._titles.keys()
        shared, present = self._shared_scenes(groups, within, database)
        shown, each = present or {p for group in groups for p in sorted(group)[:4]}, [g & present or g for g in groups]
        is_clear = all(len(group) == 1 for group in each) and within
        asked = (
            {"people": [min(group) for group in each], "films": sorted(within) if titled else []} if is_clear else None
        )
        return {"people": people.cards(sorted(shown)[:_MAX_FOUND]), "films": shared, "asked": asked}

    def _shared_scenes(
        self, groups: Sequence[set[str]], within: Collection[str], database: Database
    ) -> tuple[list[Card], set[str]]:
        films = counted_once(database, {row: f for row, f in self._served.by_row().items() if f.id in within})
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
