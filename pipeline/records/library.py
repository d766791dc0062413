"""People across a library, as its backups and the API hold them.

A *cluster* is the people of several films who have one face. Its key is a number, such as "5", or for one film's
person who was set apart from it, that number and the film's key, such as "5-3fa2c1d0". A person is made of *pieces*,
each with an id: "L5" is cluster 5, and "A5" those in it whom a photo names.
"""

from dataclasses import dataclass
from typing import Literal

from pydantic import BaseModel

from pipeline.records.annotations import Point

LINKS_VERSION = HISTORY_VERSION = 2


class Answer(BaseModel):
    """What the library shows in place of the film's own answer."""

    name: str | None
    is_hidden: bool
    probability: float
    listed_as: str | None = None  # in the film's own cast, which has their role
    # It lapses once the film's own answer is no longer this name, or this "nobody in the cast" by the user.
    replaces: str | None
    replaces_word: bool


class Link(BaseModel):
    """One person of a film, and their cluster."""

    cluster: str
    probability: float
    anchors: list[Point]  # which outlive track and person numbers
    resembles: str | None = None  # a cluster that was too doubtful to join
    photo: tuple[str, int] | None = None  # the piece that a photo puts them in, and when that was first seen
    answer: Answer | None = None


class FilmLinks(BaseModel):
    """library.json."""

    format_version: int = LINKS_VERSION
    library: str
    film: str
    start_ms: int  # of the first picture when the anchors were taken, which a remux can move
    hidden_ms: int | None = None  # of the pictures before that one, which a remux can bring to light
    links: list[Link]


class Naming(BaseModel):
    """What one of a film's corrections says of one of its people."""

    pieces: list[str]
    name: str | None  # None is nobody in the cast
    actor: str | None = None  # if the film lists that name
    probability: float = 1.0  # that the film's person is in those pieces


class NameChange(BaseModel):
    """One entry of a library's history."""

    number: int | None  # None for a film's change from before it joined this history
    date: str  # ISO 8601
    action: Literal["name", "hide", "unname", "merge", "split", "correct", "label", "keep_id"]
    description: str
    tick: int = 0  # orders the changes, and the photos that came between them
    undone: int = 0  # the latest undo has the highest number
    is_automatic: bool = False  # it keeps a name or an id from another library, or from before an upgrade
    name: str | None = None
    pieces: list[str] = []  # whom it is about
    others: list[str] = []  # the rest of that person, if they are still that person or are called `was`
    was: str | None = None
    into: str | None = None  # the piece or the actor that they become one with
    film: str | None = None  # the key of the film that was split off, corrected or labelled
    film_change: str | None = None  # which of that film's own changes this is
    namings: list[Naming] = []

    @property
    def is_undone(self) -> bool:
        return self.undone > 0


class History(BaseModel):
    """library-names.json."""

    format_version: int = HISTORY_VERSION
    library: str
    revision: int = 0  # rises with every change, so that the later of two copies can be told
    series: int = 0  # see `people/ids.py`
    changes: list[NameChange] = []


@dataclass(frozen=True)
class LibraryPerson:
    id: str
    name: str | None
    screen_time: float
    films: list[str]
    suggestions: list[str]  # names or ids of whom this may be
    times_are_estimates: bool = False  # one of their films has had only the quick pass


@dataclass(frozen=True)
class LibraryChange:
    """What `name` did to a library. `films` are those whose results changed."""

    description: str
    films: list[str]
