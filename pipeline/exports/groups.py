"""Shares of screen time by the user's own attributes for people. None is ever inferred from a face."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pipeline.base.errors import SceneActorsError
from pipeline.files.tables import read_table
from pipeline.text.names import name_key, tidy
from pipeline.text.spreadsheet import unguarded

ALL_FILMS, NOT_GIVEN = "(all films)", "(not given)"
_NAME = {"name": ("actor", "person", "people", "full name"), "id": ("library id",)}
Row = dict[str, Any]


@dataclass(frozen=True)
class Attributes:
    values: dict[str, dict[str, str]]  # by attribute, and then by the key of a name or an id
    names: dict[str, str]  # as they were typed, by that key

    @staticmethod
    def read(path: Path) -> "Attributes":
        values, names = defaultdict[str, dict[str, str]](dict), {}
        spellings = dict[tuple[str, str], str]()  # so that "Female" and "female " are one group
        for row in read_table(path, _NAME, ["name"]):
            if not (key := name_key(unguarded(row["name"]))):
                raise row.error("has no name. Fill it in, or remove the row.")
            names[key] = tidy(row["name"])
            for heading, cell in row.own_cells().items():
                value = spellings.setdefault((tidy(heading), name_key(cell)), tidy(cell))
                if values[tidy(heading)].setdefault(key, value) != value:
                    raise row.error(f'gives {names[key]} a second "{heading}". Keep one.')
        if not values:
            raise SceneActorsError(f"{path}: has only names. Add a column for each attribute, such as team.")
        return Attributes(dict(values), names)

    def unused(self, people: Sequence[Row]) -> list[str]:
        known = {key for person in people for key in _keys(person)}
        return [name for key, name in self.names.items() if key not in known]

    def rows(self, people: Sequence[Row]) -> Iterator[Row]:
        """`people` are the rows of that table. Each end of a share takes the other groups at their opposite ends."""
        by_film = defaultdict(list)
        for person in (person for person in people if person["screen_time_s"] is not None):
            by_film[person["film"]].append(person)
        wholes = {ALL_FILMS: [person for own in by_film.values() for person in own]} if len(by_film) > 1 else {}
        for film, own in (wholes | by_film).items():
            for attribute, values in self.values.items():
                groups = defaultdict(list)
                for person in own:
                    groups[next(filter(None, map(values.get, _keys(person))), NOT_GIVEN)].append(person)
                yield from ({"film": film, "attribute": attribute} | row for row in _shares(groups))


def _shares(groups: Mapping[str, Sequence[Row]]) -> Iterator[Row]:
    def total_s(people: Sequence[Row], end: str = "") -> float:
        times_s = ((person[f"screen_time{end}_s"], person["screen_time_s"]) for person in people)
        return round(float(sum(stated if at_end is None else at_end for at_end, stated in times_s)), 3)

    for group, people in sorted(groups.items(), key=lambda each: -total_s(each[1])):
        others = [person for other, own in groups.items() if other != group for person in own]
        row: Row = {"group": group, "people": len({person["library_id"] or person["name"] for person in people})}
        for end, opposite in (("", ""), ("_low", "_high"), ("_high", "_low")):
            own_s, all_s = total_s(people, end), total_s(people, end) + total_s(others, opposite)
            row |= {f"screen_time{end}_s": own_s, f"share{end}": round(own_s / all_s, 6) if all_s else None}
        yield row


def _keys(person: Row) -> list[str]:
    return [name_key(each) for each in (person["library_id"], person["who"], person["name"]) if each]
