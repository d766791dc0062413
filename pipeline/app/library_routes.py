"""What a page may ask of a library: its people and films, searches, and changes to every film."""

from functools import lru_cache
from typing import Literal

from flask import Blueprint, Response, abort, request
from pydantic import BaseModel

from pipeline.app.directory import Directory
from pipeline.app.films import ServedFilms
from pipeline.app.people import Card, People
from pipeline.app.replies import Name, body, json_reply
from pipeline.app.worker import Notice, Worker
from pipeline.base.errors import SceneActorsError
from pipeline.changes import in_library
from pipeline.changes.undoing import undo_in_library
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
    expects: tuple[str | None, bool] | None = None  # the name that the page showed, and whether they were hidden


def library_routes(served: ServedFilms, worker: Worker) -> Blueprint:
    routes, library = Blueprint("library", __name__, url_prefix="/api"), served.library
    assert library

    @lru_cache(1)
    def directory(_stamp: str) -> Directory:
        with served.database() as database:
            return Directory(served, database)

    def changes_here() -> list[NameChange]:
        with served.database() as database:
            people, changes = People(served, database), [change for change in database.changes() if change.number]
            here = changes if served.folder == library.path else filter(people.is_about_anyone_here, changes)
            return [in_library.with_title(database, change) for change in here]

    def skipped() -> int:
        return min(max(0, request.args.get("skip", 0, int)), 10**9)

    @routes.get("/people/<any(all, named, unnamed):which>")
    def people(which: str) -> Response:
        with served.database() as database:
            cards = People(served, database).longest(which, skipped(), _PAGE)
        return json_reply({"items": cards, "has_more": len(cards) == _PAGE})

    @routes.get("/hidden")
    def hidden() -> Response:
        with served.database() as database:
            people = People(served, database)
            here = (who for who in hidden_people(database) if people.is_here(who.id))
            return json_reply([{"id": who.id, "name": who.name, "face": people.face_of(who.id)} for who in here])

    @routes.get("/person/<person>")
    def person(person: str) -> Response:
        with served.database() as database:
            people = People(served, database)
            who = people.who(person) or abort(404, _NOBODY)
            card: Card = next(iter(people.cards([who.id])), {"id": who.id, "name": who.name, "suggestions": []})
            card |= {"face": card.get("face") or people.face_of(who.id), "alike": people.alike(who.id)}
            films: dict[str, dict] = {}
            for film, number, _, time_s, _ in people.seen(who.id):
                blank: Card = {"id": film.id, "title": served.title(film), "numbers": [], "screen_time": 0}
                blank["is_estimate"] = film.is_quick
                blank |= {"role": people.role(film, who.id), "scenes": people.scenes(film, who.id)}
                films.setdefault(film.id, blank)["numbers"].append(number)
                films[film.id]["screen_time"] += time_s
            choices = list(map(people.choice, card["suggestions"]))
        return json_reply(card | {"is_hidden": who.is_hidden, "seen_in": list(films.values()), "choices": choices})

    @routes.get("/films")
    def films() -> Response:
        by_title = sorted(
            served.all().values(),
            key=lambda film: [w.zfill(9) if w.isdigit() else w for w in folded(served.title(film))],
        )
        with served.database() as database:
            cards = served.cards(database, by_title[skipped() :][:_PAGE])
        return json_reply({"items": cards, "has_more": skipped() + _PAGE < len(by_title), "count": len(by_title)})

    @routes.get("/search")
    def search() -> Response:
        with served.database() as database:
            return json_reply(directory(served.stamp()).search(request.args["q"][:200], database))

    @routes.get("/names")
    def names() -> Response:
        return json_reply(directory(served.stamp()).names(request.args["q"][:200], _NAMES_OFFERED))

    @routes.get("/history")
    def history() -> Response:
        changes = changes_here()
        with served.database() as database:
            people = People(served, database)
            return json_reply([_listed(change) | {"face": people.face_in(change)} for change in changes])

    @routes.post("/changes")
    def change() -> Response:
        asked, notice = body(_Change), Notice(None)
        worker.before_library_change(notice)
        made: NameChange | None
        if asked.action in ("undo", "redo"):
            if asked.change not in [each.number for each in changes_here()]:
                abort(404, "There is no such change.")
            made = undo_in_library(library, served.folder, asked.change, asked.action == "redo", notice)
            with served.database() as database:
                if (film := database.film_with_key(made.film)) and (changed := served.by_row().get(film.id)):
                    worker.after_film_change(changed)
        else:
            made = in_library.change(library, served.folder, _request(asked, served), notice)
        worker.after_library_change()
        return json_reply({"change": made and _listed(made), "warnings": notice.lines})

    return routes


def _request(asked: _Change, served: ServedFilms) -> in_library.Request:
    assert asked.action != "undo" and asked.action != "redo"
    with served.database() as database:
        if People(served, database).who(asked.person) is None:
            abort(404, _NOBODY)
    if asked.action == "name" and not name_key(asked.name):
        raise SceneActorsError("The name is empty.")
    if asked.action == "split":
        film = served.all().get(asked.film) or abort(404, "This film is no longer here.")
        return in_library.Request("split", asked.person, str(film.out.path), asked.expects)
    return in_library.Request(asked.action, asked.person, asked.name, asked.expects)


def _listed(change: NameChange) -> dict[str, object]:
    return {field: getattr(change, field) for field in ("number", "date", "description", "is_undone")}
