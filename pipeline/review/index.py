"""A library's index page, with its people and a link to every film's report."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from pipeline.review.pages import render


@dataclass(frozen=True)
class IndexRow:
    title: str
    link: str
    duration_s: float
    named: list[str]
    unnamed: int
    without_photo: list[str]
    warnings: int


@dataclass(frozen=True)
class IndexPerson:
    id: str
    name: str | None
    screen_time_s: float
    films: int
    suggestions: list[str]
    picture: str  # a JPEG in base 64


def index_html(title: str, rows: Sequence[IndexRow], people: Sequence[IndexPerson], failures: Mapping[str, str]) -> str:
    return render("index.html", title=title, rows=rows, people=people, failures=failures)
