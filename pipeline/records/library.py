"""People across a library: what each film's library.json and the library's own list of changes hold.

A *cluster* is the people of several films who have one face. Its key is a number, such as "5", or for one film's
person who was set apart from it, that number and the film's id, such as "5-3fa2c1d0". The number is the
*root*, and none is given out twice.
"""

from dataclasses import dataclass
from typing import Literal

from pydantic import BaseModel

LINKS_VERSION = CHANGES_VERSION = 1

Point = tuple[int, int, int]  # milliseconds, x and y, as in corrections.csv
Moment = tuple[int, int]  # how many changes the library had had, and nanoseconds since 1970


class Word(BaseModel):
    """What the film's own corrections say of a person. Against the library's changes, the later one holds."""

    name: str | None  # None is nobody in the cast
    after_change: int
    made_ns: int
    disputes: bool  # it replaced a name that the library had given, so it speaks for this film alone


class Answer(BaseModel):
    """What the library shows in place of the film's own answer."""

    name: str | None
    is_hidden: bool
    probability: float
    listed_as: str | None = None  # in the film's own cast, which has their role
    # It lapses once the film's own answer is no longer this.
    replaces: str | None
    replaces_word: bool


class Link(BaseModel):
    """One person of a film, and their cluster."""

    cluster: str
    probability: float
    anchors: list[Point]  # which outlive track and person numbers
    resembles: str | None = None  # a cluster that was too doubtful to join
    word: Word | None = None
    answer: Answer | None = None


class FilmLinks(BaseModel):
    format_version: int = LINKS_VERSION
    library: str
    film: str
    start_ms: int  # of the first picture when the anchors were taken, which a remux can move
    hidden_ms: int | None = None  # of the pictures before that one, which a remux can bring to light
    links: list[Link]
    heard: dict[str, Moment] = {}  # when the library first read each of the film's corrections


class NameChange(BaseModel):
    """Something that the user said of a person in every film."""

    number: int
    date: str  # ISO 8601
    action: Literal["name", "hide", "unname", "merge", "split"]
    description: str
    clusters: list[str]  # given the name, merged into `target`, or split
    films: list[str] = []  # the ids of those that showed the person: there, it overrules photos and earlier words
    old_name: str | None = None
    roots: list[str] = []  # `old_name` changes for these faces only, since someone else may come to have it
    name: str | None = None  # for a split: the name that the rest keep
    target: str | None = None  # for a merge a cluster; otherwise the id of the film that was split off, or left
    is_undone: bool = False
    is_automatic: bool = False  # it keeps a name whose source has left the library, until that returns


class NameChanges(BaseModel):
    format_version: int = CHANGES_VERSION
    library: str
    next_cluster: int = 1
    changes: list[NameChange] = []


@dataclass(frozen=True)
class Member:
    """A link as the index holds it, with what the film itself says of that person."""

    film: int  # its row in the index
    film_id: str
    link: int
    number: int  # the person's, in the film alone
    cluster: str
    probability: float
    name: str | None
    confidence: float
    word: Word | None


@dataclass(frozen=True)
class Standing:
    """Who a member is in the library."""

    cluster: str
    person: str
    name: str | None = None
    is_hidden: bool = False
    probability: float = 1.0
    is_carried: bool = False  # the name goes with the face to every film, as a photo's does not
    listed_as: str | None = None


@dataclass(frozen=True)
class LibraryPerson:
    id: str
    name: str | None
    screen_time: float
    films: list[str]
    suggestions: list[str]  # names or ids of whom this may be


@dataclass(frozen=True)
class LibraryChange:
    """What `name` did to a library. `films` are those whose results changed."""

    description: str
    films: list[str]
