"""The app in this process, asked as a page asks."""

from werkzeug.test import Client

from pipeline.app.films import ServedFilms
from pipeline.app.guard import Guard
from pipeline.app.now_playing import link_to_jellyfin
from pipeline.app.server import make_app
from pipeline.app.worker import Worker
from pipeline.base.progress import SILENT

ADDRESS = "http://127.0.0.1:8437"


class App:
    def __init__(self, folder, host="127.0.0.1", jellyfin=None, path_maps=None):
        self.served = ServedFilms(folder, SILENT)
        self.worker = Worker(self.served)
        self.worker.finish()
        link = link_to_jellyfin(self.served, jellyfin, path_maps or {})
        self.client = Client(Guard(make_app(self.served, self.worker, link), "secret", host))

    def request(self, path, content=None, **options):
        method = "GET" if content is None else "POST"
        options |= {"base_url": ADDRESS, "method": method, "json": content, "buffered": True}
        return self.client.open(f"/secret/api/{path}", **options)

    def ask(self, path, content=None):
        reply = self.request(path, content)
        assert reply.status_code == 200, reply.text
        return reply.json

    def tab(self, title=None):
        films = self.served.all().values()
        return Tab(self, next(film.id for film in films if title in (None, film.out.path.name.removesuffix("-actors"))))

    def change(self, action, person="", **more):
        reply = self.ask("changes", {"action": action, "person": person, **more})
        self.worker.finish()
        return reply

    def said(self):
        self.worker.finish()
        return [line for notice in self.ask("state")["notices"] for line in notice["lines"]]


class Tab:
    """It knows the result as it was when it was opened."""

    def __init__(self, app, film):
        self.app, self.id, self.path = app, film, f"films/{film}"
        self.data = app.ask(self.path)
        self.labels = app.request(f"{self.path}/labels").json.get("shots", {})

    def answer_for(self, action="name", name="", *, person=None, tracks=()):
        tracks = list(tracks) or [track["id"] for track in self.data["tracks"] if track["person"] == person]
        seen = {"edition": self.data["edition"], "seen_change": self.data["applied_change"]}
        return {**seen, "tracks": tracks, "is_whole_person": person is not None, "action": action, "name": name}

    def answer(self, *what, **whom):
        return self.app.ask(f"{self.path}/answers", self.answer_for(*what, **whom))

    def undo(self, change, is_redo=False):
        return self.app.ask(f"{self.path}/undo", {"change": change, "is_redo": is_redo})

    def label(self, shot, actors=(), optional=(), starts_scene=False):
        label = None if actors is None else {"actors": actors, "optional": optional, "starts_scene": starts_scene}
        content = {"edition": self.data["edition"], "label": label, "replaces": self.labels.get(str(shot))}
        reply = self.app.request(f"{self.path}/labels/{shot}", content)
        self.labels |= {str(shot): label} if reply.status_code == 200 else {}
        return reply
