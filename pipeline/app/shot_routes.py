"""The app's search for shots, and its export. Both ask the query that `find` and `export` do."""

import json
import os
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

from flask import Blueprint, Response, abort
from pydantic import BaseModel, Field

from pipeline.app.films import ServedFilm, ServedFilms
from pipeline.app.replies import Name, body, json_reply
from pipeline.app.worker import Notice, Worker, collecting_rarely
from pipeline.base.errors import SceneActorsError
from pipeline.commands.find import appearances_in
from pipeline.exports.command import export
from pipeline.people.gathering import GatheredFilm, gather, read_each
from pipeline.records.query import Query

_PAGE = 60  # a reply ends with the film that brings it to this many
_EXPORTS = {
    "timeline.fcpxml": "supercut",
    "timeline.xml": "supercut",
    "timeline.otio": "supercut",
    "bins.xml": "premiere",
    "log.ale": "ale",
    "tables": "table",
    "supercut.mp4": "supercut",
}


class _Narrowing(BaseModel):
    together: bool = False
    only_them: bool = False
    in_frame: bool = False
    scale: list[str] = []
    min_length: float | None = None
    min_probability: float | None = None


class _Asked(_Narrowing):
    people: Annotated[list[Name], Field(min_length=1, max_length=20)]
    films: list[str] = []  # none is all
    skip: Annotated[int, Field(ge=0)] = 0  # films that earlier replies have covered
    file: str = ""  # to export

    def narrowing(self) -> dict[str, Any]:
        return self.model_dump(include=set(_Narrowing.model_fields)) | {
            "together": self.together and self.people[1:] != []
        }


def shot_routes(served: ServedFilms, worker: Worker) -> Blueprint:
    routes = Blueprint("shots", __name__, url_prefix="/api/shots")

    def source_of(asked: _Asked) -> Path:
        """The folder that holds the films that were asked for."""
        worker.finish()  # so that the published results show the latest change
        films = [served.all().get(each) or abort(404, "This film is no longer here.") for each in asked.films]
        return Path(os.path.commonpath([film.out.path for film in films])) if films else served.folder

    @routes.post("")
    @collecting_rarely()
    def shots() -> Response:
        asked, notice, found = body(_Asked), Notice(None), list[dict[str, object]]()
        query, by_out = Query.of(**asked.narrowing()), {film.out.path: film for film in served.all().values()}
        films = [
            film
            for film in gather(source_of(asked), asked.people, notice)
            if film.may_answer(query) and film.out.path in by_out
            if not asked.films or by_out[film.out.path].id in asked.films
        ]
        for film, result in read_each(films[asked.skip :], GatheredFilm.result, notice):
            own: ServedFilm = by_out[film.out.path]
            about = {"film": own.id, "title": served.title(own), "report": None}
            found += [vars(each) | about for each in appearances_in(film, result, query)]
            if len(found) >= _PAGE and film is not films[-1]:
                return json_reply({"items": found, "skip": 1 + films.index(film)})
        return json_reply({"items": found, "skip": None})

    @routes.post("/export")
    def download() -> Response:
        asked, notice = body(_Asked), Notice(None)
        if asked.file not in _EXPORTS:
            abort(400, "There is no such export.")
        source, scratch = source_of(asked), tempfile.TemporaryDirectory()
        if asked.films[1:] and {f.id for f in served.all().values() if f.out.path.is_relative_to(source)} - {
            *asked.films
        }:
            raise SceneActorsError("An export is of one film, one folder or all. Search with a fuller title, or none.")
        (folder := Path(scratch.name, "shots")).mkdir()
        export(
            source, _EXPORTS[asked.file], folder / asked.file, person=asked.people, **asked.narrowing(), progress=notice
        )
        written, *more = folder.iterdir()
        if more or written.is_dir():
            written = Path(shutil.make_archive(f"{folder}", "zip", folder))

        def content() -> Iterator[bytes]:
            with scratch, written.open("rb") as file:
                yield from iter(lambda: file.read(2**20), b"")

        headers = {"X-File": written.name, "X-Warnings": json.dumps(notice.warnings[:3])}
        return Response(content(), mimetype="application/octet-stream", headers=headers)

    return routes
