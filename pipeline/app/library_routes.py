"""What a page may ask of a library: its people and films, searches, and changes to every film."""

from functools import lru_cache
from typing import Literal

from flask import Blueprint, Response, abort, request
from pydantic import BaseModel

from pipeline.app.desk import Desk
from pipeline.app.people import Card, Directory, People
from pipeline.app.replies import Name, body, json_reply
from pipeline.app.shelf import Shelf
from pipeline.base.errors import SceneActorsError
from pipeline.changes.name import LibraryRequest
from pipeline.people.queries import hidden_people
from pipeline.records.library import NameChange
from pipeline.text.names import name_key
from pipeline.text.search import folded

_NOBODY = "This person is no longer in the library."
_PAGE, _NAMES_OFFERED = 60, 8


class _Change(BaseModel):
    action: Literal["name", "hide", "unname", "split", "undo", "redo"]
    person: str = ""
    name: Name = ""
    film: str = ""
    change: int | None = None


def library_routes(shelf: Shelf, desk: Desk) -> Blueprint:
    routes, home = Blueprint("library", __name__, url_prefix="/api"), shelf.home
    assert home

    @lru_cache(1)
    def directory(_stamp: str) -> Directory:
        with shelf.index() as index:
            return Directory(shelf, index)

    @routes.before_request
    def hurry() -> None:
        if request.endpoint != "library.names":  # which a film's pages ask for
            desk.hurry()

    def changes_here() -> list[NameChange]:
        if shelf.folder == home.path:
            return home.changes().changes
        with shelf.index() as index:
            return list(filter(People(shelf, index).is_about_anyone_here, home.changes().changes))

    def skipped() -> int:
        return min(max(0, request.args.get("skip", 0, int)), 10**9)

    @routes.get("/people/<any(all, named, unnamed):which>")
    def people(which: str) -> Response:
        with shelf.index() as index:
            cards = People(shelf, index).longest(which, skipped(), _PAGE)
        return json_reply({"items": cards, "has_more": len(cards) == _PAGE})

    @routes.get("/hidden")
    def hidden() -> Response:
        with shelf.index() as index:
            is_here = People(shelf, index).is_here
            return json_reply([{"id": who.id, "name": who.name} for who in hidden_people(index) if is_here(who.id)])

    @routes.get("/person/<person>")
    def person(person: str) -> Response:
        with shelf.index() as index:
            people = People(shelf, index)
            who = people.who(person) or abort(404, _NOBODY)
            card: Card = next(iter(people.cards([who.id])), {"id": who.id, "name": who.name, "suggestions": []})
            films: dict[str, dict] = {}
            for film, number, name, time_s, _ in people.seen(who.id):
                blank: Card = {"id": film.id, "title": shelf.title(film), "numbers": [], "screen_time": 0}
                blank["role"] = people.role(film, number, name)
                films.setdefault(film.id, blank)["numbers"].append(number)
                films[film.id]["screen_time"] += time_s
            choices = list(map(people.choice, card["suggestions"]))
        return json_reply(card | {"is_hidden": who.is_hidden, "seen_in": list(films.values()), "choices": choices})

    @routes.get("/films")
    def films() -> Response:
        by_title = sorted(
            shelf.films().values(),
            key=lambda film: [w.zfill(9) if w.isdigit() else w for w in folded(shelf.title(film))],
        )
        with shelf.index() as index:
            cards = shelf.cards(index, by_title[skipped() :][:_PAGE])
        return json_reply({"items": cards, "has_more": skipped() + _PAGE < len(by_title), "count": len(by_title)})

    @routes.get("/search")
    def search() -> Response:
        with shelf.index() as index:
            return json_reply(directory(shelf.stamp()).search(request.args["q"][:200], index))

    @routes.get("/names")
    def names() -> Response:
        return json_reply(directory(shelf.stamp()).names(request.args["q"][:200], _NAMES_OFFERED))

    @routes.get("/history")
    def history() -> Response:
        return json_reply(list(map(_listed, changes_here())))

    @routes.post("/changes")
    def change() -> Response:
        asked = body(_Change)
        if asked.action not in ("undo", "redo"):
            with shelf.index() as index:
                if People(shelf, index).who(asked.person) is None:
                    abort(404, _NOBODY)
        elif asked.change not in [each.number for each in changes_here()]:
            abort(404, "There is no such change.")
        made, warnings = desk.change_library(_request(asked, shelf))
        return json_reply({"change": made and _listed(made), "warnings": warnings})

    return routes


def _request(asked: _Change, shelf: Shelf) -> LibraryRequest:
    if asked.action in ("undo", "redo"):
        return LibraryRequest(undo=asked.action == "undo", redo=asked.action == "redo", change=asked.change)
    if asked.action == "split":
        film = shelf.films().get(asked.film) or abort(404, "This film is no longer here.")
        return LibraryRequest(asked.person, split=film.out.path)
    if asked.action == "name" and not name_key(asked.name):
        raise SceneActorsError("The name is empty.")
    return LibraryRequest(asked.person, asked.name if asked.action == "name" else None, hide=asked.action == "hide")


def _listed(change: NameChange) -> dict[str, object]:
    return change.model_dump(include={"number", "date", "description", "is_undone"})
