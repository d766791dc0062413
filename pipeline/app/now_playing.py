"""What the now-playing page may ask: what each Jellyfin client is playing, and who is in each shot of that film."""

import os
import threading
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from time import monotonic

import av
from flask import Blueprint, Response, abort
from pydantic_core import to_json

from pipeline.app import remedies
from pipeline.app.films import ServedFilm, ServedFilms
from pipeline.app.matching import Match, match
from pipeline.app.replies import json_reply
from pipeline.app.worker import Worker, collecting_rarely
from pipeline.base.errors import SceneActorsError
from pipeline.files.batch_options import BatchOptions, read_batch_options
from pipeline.outputs.on_screen import cues
from pipeline.people.library import Library
from pipeline.records.results import Result
from pipeline.sources.jellyfin.client import Client, server_address
from pipeline.sources.jellyfin.paths import PathMaps
from pipeline.sources.jellyfin.sessions import ServerFile, part_at
from pipeline.sources.jellyfin.watching import Playback, Watcher
from pipeline.text.names import as_path, printable, tidy
from pipeline.video.container import open_film

_SILENT_S = 60  # several times the gap between a client's reports
_MATCH_KEPT_S = 30  # a file can be replaced, or a share come back, with no change to the library
_FILES_KEPT, _FILMS_KEPT = 64, 4


@dataclass(frozen=True)
class JellyfinLink:
    client: Client | None = None
    maps: PathMaps = field(default_factory=lambda: PathMaps({}))
    fault: str | None = None  # why there is no client for the server that was remembered


NO_SERVER = JellyfinLink()


def link_to_jellyfin(served: ServedFilms, address: str | None, path_maps: Mapping[str, str | Path]) -> JellyfinLink:
    """What was given replaces what `batch` remembered. A fault in what was only remembered does not stop the app."""
    address = address and server_address(address)
    maps = {server: os.path.abspath(local) for server, local in path_maps.items()}  # noqa: PTH100 (it drops "..")
    try:
        runs = [] if address and maps else _runs_with_a_server(served)
        if not (address or runs):
            if maps:
                raise SceneActorsError("--map-path is for a server's paths. Add --jellyfin URL.")
            return NO_SERVER
        own = [run for run in runs if run.jellyfin == (address or runs[-1].jellyfin)] or runs[-1:]
        remembered = {server: local for run in own for server, local in run.path_maps.items()}
        return JellyfinLink(Client(address or str(runs[-1].jellyfin), is_polling=True), PathMaps(maps or remembered))
    except SceneActorsError as error:
        if address or maps:
            raise
        return JellyfinLink(fault=printable(error))


def _runs_with_a_server(served: ServedFilms) -> list[BatchOptions]:
    home = served.library or Library.around(served.folder)
    inside = [each for each in (served.folder, *served.folder.parents) if home and each.is_relative_to(home.path)]
    return [run for folder in reversed(inside) for run in read_batch_options(folder) if run.jellyfin]


def now_playing_routes(served: ServedFilms, worker: Worker, link: JellyfinLink) -> Blueprint:
    routes = Blueprint("now_playing", __name__, url_prefix="/api/now-playing")
    watcher, players = link.client and Watcher(link.client), _Players(served, worker, link.maps)
    reading_film = threading.Lock()

    @routes.get("")
    def state() -> Response:
        if not (link.client and watcher):
            message = remedies.of_fault(SceneActorsError(link.fault), "") if link.fault else remedies.NOT_SET_UP
        elif isinstance(playbacks := watcher.playbacks(), list):
            return json_reply({"message": None, "players": list(map(players.described, playbacks))})
        else:
            message = remedies.of_fault(playbacks, link.client.address) if playbacks else remedies.CONNECTING
        return json_reply({"message": message, "players": []})

    @lru_cache(_FILMS_KEPT)
    def shots_json(film: ServedFilm, _stamp: str) -> bytes:
        return to_json(_shots(worker.open(film).shown().result))

    @routes.get("/<film_id>")
    @collecting_rarely()
    def shots(film_id: str) -> Response:
        film = served.all().get(film_id) or abort(404, "This film is no longer here.")
        film.out.note_watching()
        with reading_film:  # every phone asks at the same moment
            return Response(shots_json(film, worker.result_stamp(film)), mimetype="application/json")

    return routes


class _Players:
    def __init__(self, served: ServedFilms, worker: Worker, maps: PathMaps) -> None:
        self._served, self._worker = served, worker
        self._match = lru_cache(_FILES_KEPT)(lambda file, *_stamps: match(file, maps, served))
        self._container_start_s = lru_cache(_FILES_KEPT)(lambda path, _period: _container_start_s(path))

    def described(self, playback: Playback) -> dict[str, object]:
        session, is_paused = playback.session, playback.session.play_state.is_paused
        about: dict[str, object] = {
            "id": session.id,
            "device": tidy(session.device_name or session.client),
            "user": tidy(session.user_name),
            "title": playback.item.title,
            "is_paused": is_paused,
            "is_silent": not is_paused and session.silent_s > _SILENT_S,
        }
        found = self._film(playback)
        return about | ({"message": found} if isinstance(found, remedies.Message) else found)

    def _film(self, playback: Playback) -> dict[str, object] | remedies.Message:
        if playback.item.is_music:
            return remedies.MUSIC
        if not playback.item.is_recorded_video or any(file.is_stream for file in playback.files):
            return remedies.NO_FILE  # and a stream's address, which may hold a password, goes no further
        if not playback.files:
            return remedies.UNKNOWN_FILE
        began_s = monotonic()
        if (position_s := playback.position_at(began_s)) is None:
            return remedies.NO_POSITION
        file, in_part_s = part_at(playback.files, position_s)
        period = began_s // _MATCH_KEPT_S
        found = self._matched(file, period)
        if found.verdict != "found":
            return remedies.of_match(found, file, self._served)
        film = found.films[0]
        if playback.session.counts_from_timestamp_zero:
            in_part_s -= self._container_start_s(found.here or as_path(film.path), period)
        stamp, passed_s = self._worker.result_stamp(film), (playback.position_at(monotonic()) or 0) - position_s
        return {"film": film.id, "stamp": stamp, "time": max(0, in_part_s + passed_s), "is_by_name": found.is_by_name}

    def _matched(self, file: ServerFile, period: float) -> Match:
        only = None if self._served.library else self._served.all()["film"]
        return self._match(file, period, self._worker.result_stamp(only) if only else self._served.stamp())


def _container_start_s(path: Path) -> float:
    with suppress(SceneActorsError, OSError), open_film(path)[0] as container:
        return max(0, container.start_time or 0) / av.time_base
    return 0


def _shots(result: Result) -> dict[str, object]:
    shots = [
        {
            "scene": cue.scene,
            "start": cue.start,
            "end": cue.end,
            "faces": [
                {
                    "person": face.person and face.person.id,
                    "name": face.name,
                    "role": face.role,
                    "is_doubtful": face.is_doubtful,
                    "picture": face.picture,
                    "spans": face.spans,
                    "faceless": face.faceless,
                }
                for face in cue.faces
            ],
        }
        for cue in cues(result)
    ]
    return {"duration": result.film.duration, "shots": shots}
