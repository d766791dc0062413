"""`serve`: put the app's routes together behind its guard, and listen."""

import errno
import logging
import re
import secrets
import socket
import threading
import webbrowser
from collections.abc import Callable, Iterable, Mapping
from contextlib import nullcontext
from pathlib import Path

import ifaddr
from flask import Flask, Response, request
from pydantic import ValidationError
from waitress.server import create_server
from werkzeug.exceptions import HTTPException

from pipeline.app.film_routes import MAX_REPLY_BYTES, film_routes, film_stamps
from pipeline.app.films import ServedFilms
from pipeline.app.guard import HEADERS, Guard, is_loopback, name_in
from pipeline.app.library_routes import library_routes
from pipeline.app.now_playing import NO_SERVER, JellyfinLink, link_to_jellyfin, now_playing_routes
from pipeline.app.playing import FilmIsGone
from pipeline.app.replies import json_reply
from pipeline.app.secret import lasting_secret, page_that_opens
from pipeline.app.shot_routes import shot_routes
from pipeline.app.watch_routes import watch_routes
from pipeline.app.watching import Watcher, watcher_for
from pipeline.app.worker import Worker
from pipeline.base.errors import Overtaken, SceneActorsError, plain_errors
from pipeline.base.limits import MAX_NAME_LETTERS
from pipeline.base.progress import SILENT, Progress
from pipeline.outputs.pages import render
from pipeline.sources.jellyfin.client import key_withheld
from pipeline.text.names import printable

_USUAL_PORT = 8437
_MAX_BODY_BYTES = 1_000_000
_CODES = {400: "bad_request", 404: "gone", 409: "overtaken", 500: "unexpected"}
_POLICY = (
    "default-src 'none'; img-src 'self' data:; media-src 'self' blob:; connect-src 'self'; style-src 'unsafe-inline'; "
    "script-src 'nonce-{}'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)


@plain_errors()
def serve(
    folder: str | Path,
    *,
    port: int | None = None,
    host: str = "127.0.0.1",
    browser: bool = True,
    jellyfin: str | None = None,
    path_maps: Mapping[str, str | Path] | None = None,
    watch: float | bool | None = None,
    allow_host: str | Iterable[str] = (),
    new_secret: bool = False,
    on_ready: Callable[[str], None] = lambda address: print(address, flush=True),
    progress: Progress = SILENT,
) -> None:
    """Serve the app for one film's OUT or a library's DIR, until Ctrl-C. `on_ready` is given its secret address.

    The page at that address plus `now-playing` follows the server `jellyfin`, or else the one that `batch` remembered.
    `watch` runs DIR's remembered `batch` every so many seconds, or if True, every five minutes. `allow_host` are
    other names by which it may be reached. The address stays the same, unless there is to be a `new_secret`.
    """
    allowed, watcher = _allowed_names(allow_host), watcher_for(Path(folder), watch, progress)
    served = ServedFilms(Path(folder), progress, may_be_empty=bool(watcher))
    link = link_to_jellyfin(served, jellyfin, path_maps or {})
    with _listening(host, port) as listener, watcher or nullcontext():
        worker, secret = Worker(served), lasting_secret(served.folder, new_secret, progress)
        logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # a page of faces always queues
        server = create_server(
            Guard(make_app(served, worker, link, watcher), secret, host, allowed),
            sockets=[listener],
            threads=12,
            outbuf_overflow=4 * MAX_REPLY_BYTES,  # or replies would go through temporary files
            max_request_body_size=_MAX_BODY_BYTES,
        )
        names = [*_names(host, listener), *allowed]
        first, *others = (f"http://{name}:{listener.getsockname()[1]}/{secret}/" for name in names)
        on_ready(first)
        for address in others:
            progress.note(f"Also at {address}")
        if link is not NO_SERVER:
            progress.note(f"Now playing on Jellyfin: {first}now-playing")
            if link.fault:
                progress.note(f"That page cannot follow Jellyfin. {link.fault}")
            elif is_loopback(host):
                progress.note("To open that on a phone, add --host 0.0.0.0.")
        if not is_loopback(host):
            progress.note("Anyone on this network who has the address can see and change this. It is not encrypted.")
        progress.note("Changes are saved as you make them. Press Ctrl-C to stop.")
        if browser:
            threading.Thread(target=_open_browser, args=[page_that_opens(served.folder, first)], daemon=True).start()
        try:
            server.run()
        finally:
            server.close()
            if worker.is_busy:
                progress.note("Bringing the results up to date. Your changes are saved already.")
            worker.finish()


def make_app(
    served: ServedFilms, worker: Worker, link: JellyfinLink = NO_SERVER, watcher: Watcher | None = None
) -> Flask:
    app = Flask(__name__, static_folder="modules")
    app.register_blueprint(film_routes(served, worker))
    app.register_blueprint(shot_routes(served, worker))
    app.register_blueprint(now_playing_routes(served, worker, link))
    if served.library:
        app.register_blueprint(library_routes(served, worker))
    if watcher:
        app.register_blueprint(watch_routes(watcher))

    @app.get("/")
    def page() -> Response:
        setup = {"name": served.name, "is_library": bool(served.library), "max_name": MAX_NAME_LETTERS}
        setup |= {"is_watched": bool(watcher), "has_films": bool(served.all())}
        return _page("app.html", title=served.name, setup=setup, has_jellyfin=link is not NO_SERVER)

    @app.get("/now-playing")
    def now_playing_page() -> Response:
        return _page("now-playing.html")

    @app.get("/api/state")
    def state() -> Response:
        """Every page asks this often, and so learns of changes from other tabs and from the command line."""
        if (last_notice := request.args.get("notice", type=int)) is not None:
            worker.wait_for_news(last_notice)
        is_busy, film = worker.is_busy, served.all().get(request.args.get("film", ""))
        stamps = {"library": served.stamp(), **(film_stamps(worker, film) if film else {})}
        return json_reply({"is_busy": is_busy, "stamps": stamps, "notices": list(worker.notices)})

    @app.after_request
    def with_headers(reply: Response) -> Response:
        reply.headers.update(HEADERS)
        if request.endpoint == "static":  # Windows may have another type registered for scripts
            reply.mimetype = "text/javascript"
        reply.headers.setdefault("Cache-Control", "no-store")
        return reply

    @app.errorhandler(Exception)
    def as_words(error: Exception) -> Response:
        """The page shows the words, and acts on the code."""
        if isinstance(error, HTTPException):
            status, words = error.code or 500, error.description
        elif isinstance(error, ValidationError):
            status, words = 400, f"{' '.join(map(str, error.errors()[0]['loc']))}: {error.errors()[0]['msg']}."
        elif isinstance(error, OSError):
            status, words = 422, f"{error.filename or 'A file'}: {error.strerror or error}."
        elif isinstance(error, SceneActorsError):
            status, words = 409 if isinstance(error, Overtaken) else 422, str(error)
        else:
            logging.exception("A request failed")
            status, words = 500, f"Unexpected {type(error).__name__}: {error}"
        fault = {"error": printable(words), "code": _CODES.get(status, "refused")}
        return json_reply(fault | (vars(error) if isinstance(error, FilmIsGone) else {}), status)

    return app


def _allowed_names(typed: str | Iterable[str]) -> list[str]:
    names = {text: name_in(text.strip()) for text in ([typed] if isinstance(typed, str) else typed)}
    for text, name in names.items():
        if not re.fullmatch(r"[\w.-]+", name):
            raise SceneActorsError(f'--allow-host: "{text}" is not the name of one host. Give one such as nas.local.')
    return list(names.values())


def _page(template: str, **values: object) -> Response:
    nonce = secrets.token_urlsafe()
    text = render(template, "pipeline.app", nonce=nonce, **values)
    return Response(text, headers={"Content-Security-Policy": _POLICY.format(nonce)})


def _open_browser(address: str) -> None:
    with key_withheld():
        webbrowser.open(address)


def _listening(host: str, port: int | None) -> socket.socket:
    """With no port given, the usual one or else any."""
    if not host.strip() or not 0 <= (port or 0) < 2**16:
        raise SceneActorsError("Give --host an address of this machine, and --port a number up to 65535.")
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, _USUAL_PORT if port is None else port), family=family)
    except (OSError, TypeError) as error:
        if getattr(error, "errno", None) not in (errno.EADDRINUSE, errno.EACCES):
            raise SceneActorsError(
                f"{host}: is not an address of this machine. For a phone, give --host 0.0.0.0."
            ) from error
        if port is None:
            return _listening(host, 0)
        raise SceneActorsError(f"Port {port} is in use, or not allowed. Give another --port, or none.") from error


def _names(host: str, listener: socket.socket) -> list[str]:
    """Where a browser can reach it, with those that a phone can use first."""
    if listener.getsockname()[0] not in ("0.0.0.0", "::"):
        return [f"[{host}]" if ":" in host else host]
    own = [each.ip for adapter in ifaddr.get_adapters() for each in adapter.ips]
    if listener.family == socket.AF_INET6:
        found = [each[0] for each in own if isinstance(each, tuple) and not each[0].startswith("fe80")]
        return [f"[{each}]" for each in sorted(found, key=is_loopback) or ["::1"]]
    return sorted((each for each in own if isinstance(each, str)), key=is_loopback) or ["127.0.0.1"]
