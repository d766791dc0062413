"""What a page may ask of one film: its result and pictures, the film itself, corrections and labels."""

import io
import math
from typing import Annotated, Literal

from flask import Blueprint, Response, abort, request, send_file
from pydantic import BaseModel, Field

from pipeline.app.converting import CODECS
from pipeline.app.films import ServedFilm, ServedFilms
from pipeline.app.open_film import OpenFilm
from pipeline.app.playing import Conversions, checked_film, poster, ways_to_play
from pipeline.app.replies import Name, body, jpeg, json_reply
from pipeline.app.worker import Notice, Worker, collecting_rarely
from pipeline.base.errors import SceneActorsError
from pipeline.changes import in_film
from pipeline.changes.undoing import undo_in_film
from pipeline.film.cast_photos import read_cast_photos
from pipeline.film.checksums import scan_in_use
from pipeline.film.corrections import Entry
from pipeline.film.history import FilmChange, film_changes
from pipeline.film.labels import ShotLabel, ShotLabels
from pipeline.identity.questions import questions
from pipeline.outputs.report import film_data
from pipeline.records.annotations import Action
from pipeline.scanning.scan_file import open_scan
from pipeline.text.names import name_key
from pipeline.text.shell import command

MAX_REPLY_BYTES = 4 * 2**20  # of the film itself
_MAX_STILL_REACH_S = 15.0


class _Answer(BaseModel):
    edition: str
    seen_change: int
    tracks: Annotated[list[int], Field(min_length=1)]
    is_whole_person: bool
    action: Action | Literal["split"]
    name: Name = ""


class _SceneMove(BaseModel):
    edition: str
    old: int | None  # shots
    new: int | None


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
    replaces: _Label | None


class _Start(BaseModel):
    from_s: Annotated[float, Field(ge=0, allow_inf_nan=False)]
    codecs: str
    replaces: str | None = None


def film_stamps(worker: Worker, film: ServedFilm) -> dict[str, str]:
    """Each changes when a page must read that part again."""
    files = {"corrections": film.out.corrections_file, "labels": film.out.shot_labels_file}
    stamps = {name: str(path.exists() and path.stat().st_mtime_ns) for name, path in files.items()}
    return {"result": worker.result_stamp(film), **stamps}


def film_routes(served: ServedFilms, worker: Worker) -> Blueprint:
    routes = Blueprint("film", __name__, url_prefix="/api/films/<film>")

    @routes.url_value_preprocessor
    def find_film(_: str | None, values: dict[str, object] | None) -> None:
        assert values
        values["film"] = served.all().get(str(values["film"])) or abort(404, "This film is no longer here.")

    _add_reading(routes, served, worker)
    _add_playing(routes, worker)
    _add_correcting(routes, worker)
    _add_labelling(routes, worker)
    return routes


def _add_reading(routes: Blueprint, served: ServedFilms, worker: Worker) -> None:
    @routes.get("")
    @collecting_rarely()
    def result(film: ServedFilm) -> Response:
        opened = worker.open(film)
        shown = opened.shown()
        about = {
            "title": served.title(film),
            "stamp": shown.stamp,
            "edition": opened.edition(),
            "applied_change": shown.applied_change,
            "photos": list(read_cast_photos(film.out.cast_photos_file)),
            "library_ids": dict(opened.library_links("number, person")) if served.library else {},
            "questions": questions(shown.result),
        }
        reply = json_reply(film_data(shown.result) | about)
        worker.resume(film)
        worker.warm(film)
        return reply

    @routes.get("/appearances")
    @collecting_rarely()
    def appearances(film: ServedFilm) -> Response:
        shown, numbers = OpenFilm(film.out).shown().result, request.args.getlist("person", int)
        firsts = {(track.person, track.start): track for track in shown.tracks}
        theirs = [(person.id, each) for person in shown.people if person.id in numbers for each in person.appearances]
        found = ((firsts[person, each.start], each.end) for person, each in theirs)
        return json_reply(sorted((track.boxes[0][0], end, track.portrait or track.views[0]) for track, end in found))

    @routes.get("/pictures/<int(max=1000000000):number>")
    def picture(film: ServedFilm, number: int) -> Response:
        with open_scan(film.out.scan_file(scan_in_use(film.out).key)) as stored:
            return jpeg(stored.pictures([number]).get(number))

    @routes.get("/still")
    def still(film: ServedFilm) -> Response:
        reach_s = min(_MAX_STILL_REACH_S, max(0.0, request.args.get("reach", 0.0, float)))
        with open_scan(film.out.scan_file(scan_in_use(film.out).key)) as stored:
            return jpeg(stored.keyframe_near(request.args.get("t", 0.0, float), reach_s))

    @routes.get("/photo")
    def photo(film: ServedFilm) -> Response:
        return jpeg(read_cast_photos(film.out.cast_photos_file).get(request.args["name"]))


def _add_playing(routes: Blueprint, worker: Worker) -> None:
    conversions = Conversions()

    @routes.get("/ways")
    def ways(film: ServedFilm) -> Response:
        film.out.note_watching()
        return json_reply(ways_to_play(*checked_film(film.out, worker.open(film).shown().result.film)))

    @routes.get("/poster")
    def sharp_still(film: ServedFilm) -> Response:
        shown = worker.open(film).shown().result.film
        time_s = min(shown.duration, max(0.0, request.args.get("t", 0.0, float)))
        return jpeg(poster(*checked_film(film.out, shown), shown, time_s))

    @routes.get("/file")
    def file(film: ServedFilm) -> Response:
        path, _ = checked_film(film.out, worker.open(film).shown().result.film)
        if request.range:  # a reply that a paused player leaves unread would hold one of the server's threads
            first, past = request.range.ranges[0]
            if first >= 0:
                request.environ["HTTP_RANGE"] = f"bytes={first}-{min(past or math.inf, first + MAX_REPLY_BYTES) - 1}"
        return send_file(path.absolute(), "video/mp4", download_name="film.mp4", etag=False)

    @routes.post("/conversions")
    def start(film: ServedFilm) -> Response:
        asked, shown = body(_Start), worker.open(film).shown().result.film
        if asked.codecs not in CODECS:
            abort(400, "There are no such codecs.")
        conversions.stop(asked.replaces or "")
        return json_reply(
            conversions.start(*checked_film(film.out, shown), shown, min(asked.from_s, shown.duration), asked.codecs)
        )

    @routes.post("/conversions/<key>")
    def piece(film: ServedFilm, key: str) -> Response:
        content = conversions.next_piece(key)
        return Response(content, 410 if content is None else 200, mimetype="video/mp4")


def _add_correcting(routes: Blueprint, worker: Worker) -> None:
    @routes.post("/answers")
    def answer(film: ServedFilm) -> Response:
        asked = body(_Answer)
        if asked.action == "name" and not name_key(asked.name):
            raise SceneActorsError("The name is empty.")
        _check_edition(worker, film, asked.edition)
        if not set(asked.tracks) <= {track.id for track in worker.open(film).shown().result.all_tracks()}:
            worker.finish()  # their rejection may just have been undone
        name = asked.name if asked.action == "name" else ""
        said = in_film.Answer(asked.tracks, asked.action, name, asked.is_whole_person, asked.seen_change)
        opened, notice = worker.open(film), Notice(film.id)
        change, tracks = in_film.correct(opened.loaded(), opened.shown().result, said, notice)
        return _saved(worker, film, change, notice, tracks=tracks, spared=len({*asked.tracks} - {*tracks}))

    @routes.post("/scenes")
    def move_scene(film: ServedFilm) -> Response:
        asked, opened, notice = body(_SceneMove), worker.open(film), Notice(film.id)
        _check_edition(worker, film, asked.edition)
        shots = {shot.id: shot for shot in opened.shown().result.shots[1:]}
        if {asked.old, asked.new} - {None, *shots}:
            abort(404, "No cut is there.")
        old, new = shots.get(asked.old or 0), shots.get(asked.new or 0)
        change = in_film.move_scene(opened.loaded(), opened.shown().result, old, new, notice)
        return _saved(worker, film, change, notice)

    @routes.post("/undo")
    def undo(film: ServedFilm) -> Response:
        asked, opened, notice = body(_Undo), worker.open(film), Notice(film.id)
        change = undo_in_film(opened.loaded(), opened.shown().result, asked.change, asked.is_redo, notice)
        return _saved(worker, film, change, notice)

    @routes.get("/history")
    def history(film: ServedFilm) -> Response:
        opened = worker.open(film)
        changes, loaded = film_changes(film.out, opened.shown().result), opened.loaded()
        firsts = [change.entries[0] for change in changes if change.entries]
        landed = dict(zip(map(id, firsts), loaded.landings(firsts) if firsts else (), strict=True))
        tracks = {track.id: track for track in loaded.timeline.tracks} if firsts else {}

        def where(entry: Entry) -> dict[str, object]:
            """From the scan, since a face that was rejected is in no result."""
            track = tracks.get(at.track) if (at := landed[id(entry)]) else None
            seen = track and track.tracklet.observations[track.tracklet.best_first[0]]
            time_s = loaded.inputs.on_player_clock(entry.correction.spot)[0] / 1000
            return {"time": time_s, "face": seen and f"api/films/{film.id}/pictures/{seen.picture_id}"}

        return json_reply(
            [_listed(change) | (where(change.entries[0]) if change.entries else {}) for change in changes]
        )


def _add_labelling(routes: Blueprint, worker: Worker) -> None:
    @routes.get("/labels")
    def labels(film: ServedFilm) -> Response:
        out = film.out
        by_shot = ShotLabels(out, worker.open(film).shown().result).by_shot()
        given = out.path, "--labels", out.shot_labels_file
        commands = [command("evaluate", *given, "--scenes", out.scene_labels_file), command("sweep", *given)]
        return json_reply({"shots": by_shot, "commands": commands})

    @routes.get("/labels/<any(shot, scene):kind>-labels.csv")
    def download(film: ServedFilm, kind: str) -> Response:
        path = film.out.shot_labels_file if kind == "shot" else film.out.scene_labels_file
        if not path.exists():
            abort(404)
        labels = ShotLabels(film.out, worker.open(film).shown().result)
        content = labels.without_history() if kind == "shot" else path.read_bytes()
        return send_file(io.BytesIO(content), "text/csv", as_attachment=True, download_name=path.name)

    @routes.post("/labels/<int(min=1):shot>")
    def label(film: ServedFilm, shot: int) -> Response:
        asked, shown = body(_Labelling), worker.open(film).shown().result
        _check_edition(worker, film, asked.edition)
        if shot > len(shown.shots):
            abort(404, "There is no such shot.")
        new, old = (ShotLabel(**dict(each)) if each else None for each in (asked.label, asked.replaces))
        notice = Notice(film.id)
        change = in_film.label(worker.open(film).loaded(), shown, shown.shots[shot - 1], new, old, notice)
        return _saved(worker, film, change, notice)


def _check_edition(worker: Worker, film: ServedFilm, edition: str) -> None:
    if edition != worker.open(film).edition():
        abort(409, "The film was processed again after this page was opened, so nothing was changed. Answer again.")


def _saved(worker: Worker, film: ServedFilm, change: FilmChange | None, notice: Notice, **more: object) -> Response:
    if change:
        worker.after_film_change(film)
    return json_reply({"change": change and _listed(change), "warnings": notice.lines, **more})


def _listed(change: FilmChange) -> dict[str, object]:
    about = {"number": change.number, "date": change.date, "description": change.description}
    return about | {"is_undone": change.undone > 0}
