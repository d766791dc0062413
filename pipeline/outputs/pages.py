"""What the HTML pages share, and a library's index page, with its people and a link to every film's report."""

import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from urllib.parse import quote

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined
from pydantic_core import to_json

from pipeline.text.clock import clock
from pipeline.text.shell import command


def render(template: str, package: str = "pipeline.outputs", **values: object) -> str:
    """A template of another `package` may include these."""
    return _environment(package).get_template(template).render(values, program=command())


@cache  # it keeps the compiled templates
def _environment(package: str) -> Environment:
    loader = ChoiceLoader([PackageLoader(package), PackageLoader("pipeline.outputs")])
    environment = Environment(loader=loader, autoescape=True, undefined=StrictUndefined)
    environment.filters["clock"] = clock
    # A feature's page has megabytes of data, for which the standard encoder is slow.
    environment.policies |= {"json.dumps_function": lambda value: to_json(value).decode(), "json.dumps_kwargs": {}}
    return environment


def link(target: Path, from_folder: Path) -> str:
    """Relative, so that it survives moving both together."""
    try:
        return relative_link(os.path.relpath(target.resolve(), from_folder.resolve()))
    except ValueError:  # another drive
        return target.absolute().as_uri()


def relative_link(path: str) -> str:
    return "./" + quote(os.fsencode(path.replace(os.sep, "/")))


@dataclass(frozen=True)
class IndexRow:
    title: str
    link: str
    duration_s: float
    named: list[str]
    unnamed: int
    without_photo: list[str]
    warnings: int
    is_quick: bool


@dataclass(frozen=True)
class IndexPerson:
    id: str
    name: str | None
    screen_time_s: float
    films: int
    suggestions: list[str]
    picture: str  # a JPEG in base 64


def is_index_page(path: Path) -> bool:
    """So that no page of the user's is replaced. Before 0.2.2, nothing else marked a folder as a library."""
    with suppress(OSError):
        return b" find DIR NAME NAME</code>" in path.read_bytes()
    return False


def index_html(title: str, rows: Sequence[IndexRow], people: Sequence[IndexPerson], failures: Mapping[str, str]) -> str:
    return render("index.html", title=title, rows=rows, people=people, failures=failures)
