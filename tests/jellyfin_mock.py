"""A Jellyfin server on loopback, written from the source of version 12.

It follows AuthorizationContext, BaseUrlRedirectionMiddleware, ItemsController.GetItems, ImageController.GetItemImage,
VideosController.GetAdditionalPart, DtoService, SessionManager and SessionInfo. To add an endpoint, add to `routes`.
"""

import hashlib
import json
import re
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote_plus, urlsplit

KEY = "5f0c1e7a9b3d4c62a8e4d7b1c9f3a605"
TICKS_PER_S = 10_000_000
_ONLY_IF_ASKED_FOR = {"Path", "People", "MediaSources"}
_NEVER = "0001-01-01T00:00:00.0000000Z"


@dataclass(frozen=True)
class Request:
    method: str
    target: str  # as it was sent
    path: str  # within the base URL
    query: dict[str, str]  # names in lower case, since the server takes any
    headers: dict[str, str]


@dataclass(frozen=True)
class Answer:
    status: int = 200
    body: bytes = b""
    headers: dict[str, str] = field(default_factory=dict)
    delay_s: float = 0
    cut_after: int | None = None  # bytes of the body, after which the connection drops

    @staticmethod
    def of(content, **more):
        return Answer(200, json.dumps(content).encode(), {"Content-Type": "application/json; charset=utf-8"}, **more)

    @staticmethod
    def page(items, total, start=0):
        return Answer.of({"Items": items, "TotalRecordCount": total, "StartIndex": start})


def guid(text):
    return hashlib.md5(text.encode(), usedforsecurity=False).hexdigest()


class Player:
    """A client's session. After each report, the server moves the position on by a whole second, once a second."""

    def __init__(self, clock, device, client, user):
        self._clock, self._report = clock, None
        self._about = {"Id": guid(client + device), "Client": client, "DeviceName": device, "UserName": user}

    def report(self, item, position_s, *, paused=False, source=None, method="DirectPlay"):
        """Of playing, pausing or seeking. `source` is the id of the version."""
        self._report = item, position_s, paused, source or item["Id"], method, self._clock()

    def stop(self):
        self._report = None

    def session(self):
        """A SessionInfoDto. Its item has the main version's Path, whichever is playing."""
        state = {"CanSeek": False, "IsPaused": False, "IsMuted": False, "RepeatMode": "RepeatNone"}
        dates = {"LastActivityDate": _date(self._clock()), "LastPlaybackCheckIn": _NEVER}
        if not (report := self._report):
            return self._about | dates | {"PlayState": state}
        item, position_s, paused, source, method, at_s = report
        steps = 0 if paused else int(self._clock() - at_s)
        state |= {"CanSeek": True, "IsPaused": paused, "MediaSourceId": source, "PlayMethod": method}
        if position_s is not None:
            state["PositionTicks"] = round((position_s + steps) * TICKS_PER_S)
        shown = {"MediaType": "Audio" if item["Type"] == "Audio" else "Video"}
        shown |= {key: item[key] for key in item.keys() - {"People", "MediaSources"}}
        dates = {"LastActivityDate": _date(at_s + steps), "LastPlaybackCheckIn": _date(at_s)}
        return self._about | dates | {"PlayState": state, "NowPlayingItem": shown}


def _date(seconds):
    return datetime.fromtimestamp(seconds, UTC).strftime("%Y-%m-%dT%H:%M:%S.%f0Z")


class Jellyfin:
    """Use it in a `with` block. `listener` is a listening socket to use in place of its own."""

    def __init__(self, base_url="", *, clock=time.time, listener=None):
        self.base_url, self._clock = base_url, clock
        self.players: list[Player] = []
        self.items: list[dict] = []
        self.parts: dict[str, list[dict]] = {}
        self.portraits: dict[str, bytes] = {}
        self.page_limit = None  # gives no more than this, whatever is asked for
        self.requests: list[Request] = []
        # A path's pattern, whether it needs the key, and what answers it, given the request and the pattern's groups.
        self.routes: list[tuple[str, bool, Callable[..., Answer]]] = [
            (r"/Items", True, self._items),
            (r"/Items/(\w+)/Images/Primary", False, self._image),
            (r"/Videos/(\w+)/AdditionalParts", True, self._additional_parts),
            (r"/Sessions", True, lambda _: Answer.of([player.session() for player in self.players])),
        ]
        self._faults: list[list] = []
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        if listener:
            self._server.socket.close()
            self._server.socket = listener
        self._server.jellyfin = self
        self.origin = f"http://127.0.0.1:{self._server.socket.getsockname()[1]}"
        self.url = self.origin + base_url

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def add(self, kind, path=None, people=(), *, versions=(), parts=(), **fields):
        """An item, as a BaseItemDto. Nulls are left out, as the server leaves them out."""
        item = {"Id": guid(f"{len(self.items)}{path}"), "Type": kind, "Name": f"{kind} {len(self.items)}"}
        item |= {"LocationType": "FileSystem" if path else "Virtual", "People": list(people)}
        if path:
            item["Path"] = str(path)
        if path and kind not in ("Series", "Season"):
            own = {"Id": item["Id"], "Path": str(path), "Protocol": "File"}
            item["MediaSources"] = [own, *({**own, "Id": guid(str(each)), "Path": str(each)} for each in versions)]
        if parts:
            item["PartCount"] = len(parts) + 1
            self.parts[item["Id"]] = [{"Id": guid(str(each)), "Type": "Video", "Path": str(each)} for each in parts]
        self.items.append(item | fields)
        return self.items[-1]

    def add_film(self, path, duration_s=None, size=None, kind="Movie", **more):
        """An item that the server has probed."""
        ticks = {"RunTimeTicks": round(duration_s * TICKS_PER_S)} if duration_s else {}
        item = self.add(kind, path, **ticks, **more)
        item["MediaSources"][0] |= ticks | ({"Size": size} if size else {})
        return item

    def player(self, device="Living room", client="Android TV", user="viewer"):
        self.players.append(Player(self._clock, device, client, user))
        return self.players[-1]

    def person(self, name, role=None, kind="Actor", portrait=None):
        """A BaseItemPerson. `portrait` is the picture's bytes."""
        person = {"Name": name, "Id": guid(name), "Type": kind} | ({"Role": role} if role else {})
        if portrait is not None:
            self.portraits[person["Id"]] = portrait
            person["PrimaryImageTag"] = guid(portrait.hex())
        return person

    def fail(self, pattern, answer, times=float("inf")):
        """Give `answer` to the next requests whose target holds `pattern`. It may be a function of the request."""
        self._faults.append([pattern, answer, times])

    def recover(self):
        self._faults.clear()

    def asked(self, pattern):
        return [request for request in self.requests if re.search(pattern, request.target)]

    def answer(self, request):
        self.requests.append(request)
        for fault in self._faults:
            pattern, answer, times = fault
            if times and re.search(pattern, request.target):
                fault[2] -= 1
                return answer(request) if callable(answer) else answer
        return self.usual_answer(request)

    def usual_answer(self, request):
        if not request.target.lower().startswith(self.base_url.lower()):
            return Answer(302, headers={"Location": f"{self.base_url.lstrip('/')}/web/"})
        for pattern, needs_key, respond in self.routes:
            if match := re.fullmatch(pattern, request.path, re.IGNORECASE):
                if request.method != "GET":
                    return Answer(405)
                return Answer(401) if needs_key and _token(request) != KEY else respond(request, *match.groups())
        return Answer(404)

    def _items(self, request):
        query = request.query
        ids, kinds, fields = (set(filter(None, query.get(key, "").split(","))) for key in _LISTS)
        if not ids and query.get("recursive") != "true":
            return Answer.page([{"Id": guid("films"), "Type": "CollectionFolder", "Name": "Films"}], 1)
        found = [item for item in self.items if (not ids or item["Id"] in ids) and (not kinds or item["Type"] in kinds)]
        start = int(query.get("startindex", 0))
        page = found[start:][: int(query.get("limit", len(found)))][: self.page_limit]
        shown = [{key: item[key] for key in item.keys() - (_ONLY_IF_ASKED_FOR - fields)} for item in page]
        return Answer.page(shown, len(found), start)

    def _image(self, _, item_id):
        if item_id not in self.portraits:
            return Answer(404)
        return Answer(200, self.portraits[item_id], {"Content-Type": "image/jpeg"})

    def _additional_parts(self, _, item_id):
        known = {source["Id"] for item in self.items for source in item.get("MediaSources", ())}
        parts = self.parts.get(item_id, [])
        return Answer.page(parts, len(parts)) if item_id in known else Answer(404)


_LISTS = ("ids", "includeitemtypes", "fields")


def _token(request):
    """The older X-Emby-Token and api_key are off by default."""
    scheme, _, parts = request.headers.get("Authorization", "").partition(" ")
    values = dict(re.findall(r'(\w+)="([^"]*)"', parts)) if scheme.lower() == "mediabrowser" else {}
    return unquote_plus(values.get("Token", "")) or request.query.get("apikey")


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def respond(self):
        jellyfin, url = self.server.jellyfin, urlsplit(self.path)
        query = {name.lower(): value for name, value in parse_qsl(url.query)}
        path = url.path[len(jellyfin.base_url) :]
        answer = jellyfin.answer(Request(self.command, self.path, path, query, dict(self.headers)))
        threading.Event().wait(answer.delay_s)  # tests replace time.sleep
        self.send_response(answer.status)
        for name, value in {**answer.headers, "Content-Length": str(len(answer.body))}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(answer.body[: answer.cut_after])
        self.close_connection = answer.cut_after is not None

    def handle(self):
        with suppress(ConnectionError):  # the client has given up
            super().handle()

    do_GET = do_POST = do_PUT = do_DELETE = do_HEAD = respond

    def log_message(self, *_):
        pass
