"""What a page may ask of one film: its result and pictures, the film itself, corrections and labels."""

import math
from typing import Annotated, Literal

from flask import Blueprint, Response, abort, request, send_file
from pydantic import BaseModel, Field

from pipeline.app.collecting import collecting_rarely
from pipeline.app.converting import CODECS
from pipeline.app.desk import Desk
from pipeline.app.playing import Conversions, checked_film, ways_to_play
from pipeline.app.replies import Name, body, jpeg, json_reply
from pipeline.app.shelf import Shelf, ShelvedFilm
from pipeline.base.errors import SceneActorsError
from pipeline.changes import correct, deferred
from pipeline.changes.report import answers_text
from pipeline.film.cast_photos import read_cast_photos
from pipeline.film.checksums import scan_in_use
from pipeline.film.labels import ShotLabel, ShotLabels
from pipeline.identity.questions import questions
from pipeline.outputs.report import film_data
from pipeline.records.annotations import Action, Change
from pipeline.scanning.scan_file import open_scan
from pipeline.text.names import name_key
from pipeline.text.shell import command

MAX_REPLY_BYTES = 4 * 2**20  # of the film itself
_MAX_STILL_REACH_S = 15.0
_WORDS = {"unknown": "Nobody in the cast", "reject": "Not a face"}


class _Answer(BaseModel):
    edition: str
    seen_change: int
    tracks: Annotated[list[int], Field(min_length=1)]
    is_whole_person: bool
    action: Action | Literal["split"]
    name: Name = ""


class _Undo(BaseModel):
    change: int | None
    is_redo: bool


class _Label(BaseModel):
    actors: list[Name]
    optional: list[Name]
    starts_scene: bool


class _Labelling(BaseModel):
    edition: str
    label: _Label | None


class _Start(BaseModel):
    from_s: Annotated[float, Field(ge=0, allow_inf_nan=False)]
    codecs: str
    replaces: str | None = None


def film_stamps(desk: Desk, film: ShelvedFilm) -> dict[str, str]:
    """Each changes when a page must read that part again."""
    files = {"corrections": film.out.corrections_file, "labels": film.out.shot_labels_file}
    stamps = {name: str(path.exists() and path.stat().st_mtime_ns) for name, path in files.items()}
    return {"result": desk.result_stamp(film), **stamps}


def film_routes(shelf: Shelf, desk: Desk) -> Blueprint:
    routes = Blueprint("film", __name__, url_prefix="/api/films/<film>")

    @routes.url_value_preprocessor
    def find_film(_: str | None, values: dict[str, object] | None) -> None:
        assert values
        values["film"] = shelf.films().get(str(values["film"])) or abort(404, "This film is no longer here.")

    _add_reading(routes, shelf, desk)
    _add_playing(routes, desk)
    _add_correcting(routes, desk)
    _add_labelling(routes, desk)
    return routes


def _add_reading(routes: Blueprint, shelf: Shelf, desk: Desk) -> None:
    @routes.get("")
    @collecting_rarely()
    def result(film: ShelvedFilm) -> Response:
        opened = desk.open(film)
        offer = opened.offer()
        ids = {}
        if shelf.home:
            with shelf.index() as index:
                ids = dict(index.rows("SELECT number, person FROM people WHERE film = ?", film.row))
        about = {
            "title": shelf.title(film),
            "stamp": offer.stamp,
            "edition": opened.edition(),
            "applied_change": offer.applied_change,
            "photos": list(read_cast_photos(film.out.cast_photos_file)),
            "library_ids": ids,
            "questions": questions(offer.result),
        }
        reply = json_reply(film_data(offer.result) | about)
        opened.note_taken()
        desk.resume(film)
        desk.warm(film)
        return reply

    @routes.get("/appearances")
    @collecting_rarely()
    def appearances(film: ShelvedFilm) -> Response:
        shown, numbers = film.out.result(), request.args.getlist("person", int)
        faces = {(track.person, track.start): track.portrait or track.views[0] for track in shown.tracks}
        theirs = [(person.id, each) for person in shown.people if person.id in numbers for each in person.appearances]
        return json_reply(sorted((each.start, each.end, faces[person, each.start]) for person, each in theirs))

    @routes.get("/pictures/<int(max=1000000000):number>")
    def picture(film: ShelvedFilm, number: int) -> Response:
        with open_scan(film.out.scan_file(scan_in_use(film.out).key)) as stored:
            return jpeg(stored.pictures([number]).get(number))

    @routes.get("/still")
    def still(film: ShelvedFilm) -> Response:
        reach_s = min(_MAX_STILL_REACH_S, max(0.0, request.args.get("reach", 0.0, float)))
        with open_scan(film.out.scan_file(scan_in_use(film.out).key)) as stored:
            return jpeg(stored.keyframe_near(request.args.get("t", 0.0, float), reach_s))

    @routes.get("/photo")
    def photo(film: ShelvedFilm) -> Response:
        return jpeg(read_cast_photos(film.out.cast_photos_file).get(request.args["name"]))


def _add_playing(routes: Blueprint, desk: Desk) -> None:
    conversions = Conversions()

    @routes.get("/ways")
    def ways(film: ShelvedFilm) -> Response:
        return json_reply(ways_to_play(*checked_film(film.out, desk.open(film).shown()[0].film)))

    @routes.get("/file")
    def file(film: ShelvedFilm) -> Response:
        path, _ = checked_film(film.out, desk.open(film).shown()[0].film)
        if request.range:  # a reply that a paused player leaves unread would hold one of the server's threads
            first, past = request.range.ranges[0]
            if first >= 0:
                request.environ["HTTP_RANGE"] = f"bytes={first}-{min(past or math.inf, first + MAX_REPLY_BYTES) - 1}"
        return send_file(path.absolute(), "video/mp4", download_name="film.mp4", etag=False)

    @routes.post("/conversions")
    def start(film: ShelvedFilm) -> Response:
        asked, shown = body(_Start), desk.open(film).shown()[0].film
        if asked.codecs not in CODECS:
            abort(400, "There are no such codecs.")
        conversions.stop(asked.replaces or "")
        return json_reply(
            conversions.start(*checked_film(film.out, shown), shown, min(asked.from_s, shown.duration), asked.codecs)
        )

    @routes.post("/conversions/<key>")
    def piece(film: ShelvedFilm, key: str) -> Response:
        content = conversions.next_piece(key)
        return Response(content, 410 if content is None else 200, mimetype="video/mp4")


def _add_correcting(routes: Blueprint, desk: Desk) -> None:
    def saved(stored: deferred.Stored, warnings: list[str]) -> Response:
        change = stored.change and _change(stored.change)
        return json_reply({"change": change, "tracks": stored.tracks, "spared": stored.spared, "warnings": warnings})

    @routes.post("/answers")
    def answer(film: ShelvedFilm) -> Response:
        asked = body(_Answer)
        if asked.action == "name" and not name_key(asked.name):
            raise SceneActorsError("The name is empty.")
        _check_edition(desk, film, asked.edition)
        if not set(asked.tracks) <= {track.id for track in desk.open(film).shown()[0].tracks}:
            desk.finish()  # their rejection may just have been undone
        name = asked.name if asked.action == "name" else ""
        said = deferred.Answer(asked.tracks, asked.action, name, asked.is_whole_person, asked.seen_change)
        return saved(*desk.change_film(film, lambda f, p: deferred.store_answer(f.loaded(), f.shown()[0], said, p)))

    @routes.post("/undo")
    def undo(film: ShelvedFilm) -> Response:
        asked = body(_Undo)
        which = asked.change, asked.is_redo
        return saved(*desk.change_film(film, lambda f, p: deferred.store_undo(f.loaded(), f.shown()[0], *which, p)))

    @routes.get("/history")
    def history(film: ShelvedFilm) -> Response:
        return json_reply(list(map(_change, correct.history(film.out.path))))


def _add_labelling(routes: Blueprint, desk: Desk) -> None:
    @routes.get("/labels")
    def labels(film: ShelvedFilm) -> Response:
        out = film.out
        by_shot = ShotLabels(out, desk.open(film).shown()[0]).by_shot()
        given = out.path, "--labels", out.shot_labels_file
        commands = [command("evaluate", *given, "--scenes", out.scene_labels_file), command("sweep", *given)]
        return json_reply({"shots": by_shot, "commands": commands})

    @routes.get("/labels/<any(shot, scene):kind>-labels.csv")
    def download(film: ShelvedFilm, kind: str) -> Response:
        path = film.out.shot_labels_file if kind == "shot" else film.out.scene_labels_file
        return send_file(path, "text/csv", as_attachment=True, etag=False) if path.exists() else abort(404)

    @routes.post("/labels/<int(min=1):shot>")
    def label(film: ShelvedFilm, shot: int) -> Response:
        asked, shown = body(_Labelling), desk.open(film).shown()[0]
        _check_edition(desk, film, asked.edition)
        if shot > len(shown.shots):
            abort(404, "There is no such shot.")
        with film.out.locked(deferred.WAIT_FOR_LOCK_S):
            given = ShotLabel(**dict(asked.label)) if asked.label else None
            return json_reply({"warnings": ShotLabels(film.out, shown).store(shown.shots[shot - 1], given)})


def _check_edition(desk: Desk, film: ShelvedFilm, edition: str) -> None:
    if edition != desk.open(film).edition():
        abort(409, "The film was processed again after this page was opened, so nothing was changed. Answer again.")


def _change(change: Change) -> dict[str, object]:
    was = dict.fromkeys(each.note.partition(", was ")[2] for each in change.corrections)
    before = f" (was {next(iter(was))})" if len(was) == 1 and "" not in was else ""
    description = answers_text(change, _WORDS) + before
    return {"number": change.number, "date": change.date, "description": description, "is_undone": change.is_undone}
