"""What the now-playing page is told, against the mock and on a clock that the tests move."""

import math
import os
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from queue import Queue

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pipeline import api
from pipeline.app.films import ServedFilms
from pipeline.app.now_playing import NO_SERVER, link_to_jellyfin
from pipeline.base.progress import SILENT, TerminalProgress
from pipeline.files.batch_options import BatchOptions, write_batch_options
from pipeline.film.folder import OutFolder
from pipeline.film.record import FilmRecord
from pipeline.sources.jellyfin.paths import parse_path_maps, server_path
from pipeline.sources.jellyfin.watching import refined_position
from tests.app.client import ADDRESS, App
from tests.jellyfin_mock import KEY, TICKS_PER_S, Answer, Jellyfin, guid
from tests.library.made_library import add_film
from tests.support import cli, ffmpeg, needs_linux
from tests.synthetic import SHOT_S

LENGTH_S = 3 * SHOT_S
SIZES = {
    "Heat.mkv": 101,
    "Heat - Long.mkv": 102,
    "Amélie.mkv": 103,
    "Epic cd1.mkv": 104,
    "Epic cd2.mkv": 105,
    "One/Season 1/S01E01.mkv": 106,
    "One/Pilot.mkv": 107,
    "Two/Pilot.mkv": 108,
    "Disc/VIDEO_TS/VTS_01_0.IFO": 109,
    "Box/VIDEO_TS/VTS_01_0.IFO": 110,
    "Box/VIDEO_TS/VTS_02_0.IFO": 111,
}


class Clock:
    now_s = 1e9

    def __call__(self):
        return self.now_s


@pytest.fixture
def clock(monkeypatch):
    clock = Clock()
    for module in ("sources.jellyfin.watching", "app.now_playing"):
        monkeypatch.setattr(f"pipeline.{module}.monotonic", clock)
    return clock


@pytest.fixture
def server(clock, monkeypatch):
    monkeypatch.setenv("JELLYFIN_API_KEY", KEY)
    monkeypatch.delenv("JELLYFIN_TOKEN", raising=False)
    with Jellyfin("/jellyfin", clock=clock) as running:
        yield running
    assert all(request.method == "GET" and KEY not in request.target for request in running.requests)


@pytest.fixture(scope="module")
def top(tmp_path_factory):
    """A library whose films are not on this machine."""
    top = tmp_path_factory.mktemp("playing").resolve() / "out"
    for number, (title, size) in enumerate(SIZES.items()):
        out = OutFolder(add_film(top, title, [number]))
        film = out.summary().film
        out.film_file.write_text(
            FilmRecord(path=film.path, sha256=film.sha256, stamp=[size, 0, 0, 0]).model_dump_json()
        )
    return top


class Phone:
    def __init__(self, folder, server, clock, maps):
        self.app, self._clock = App(folder, jellyfin=server.url, path_maps=maps), clock

    def state(self, after_s=2):
        self._clock.now_s += after_s
        reply = self.app.request("now-playing")
        assert reply.status_code == 200, reply.text
        assert KEY not in reply.text
        return reply.json

    def player(self, after_s=2):
        (player,) = self.state(after_s)["players"]
        return player

    def shown(self):
        """The film's path within the library, or the kind of message."""
        if "message" in (player := self.player()):
            return player["message"]["kind"]
        return self.app.served.all()[player["film"]].path.replace("\\", "/").rpartition("/films/")[2]


@pytest.fixture
def phone(top, server, clock):
    return Phone(top, server, clock, {"/media": top.parent / "films", "D:\\Films": top.parent / "films"})


@pytest.mark.parametrize(
    ("path", "length_s", "size", "shown"),
    [
        ("/media/Heat.mkv", None, None, "Heat.mkv"),
        ("d:\\films\\Two\\Pilot.mkv", LENGTH_S, 108, "Two/Pilot.mkv"),
        ("/media/Ame\u0301lie.mkv", LENGTH_S, None, "Amélie.mkv"),
        ("/media/Heat.mkv", LENGTH_S, 999, "Heat.mkv"),  # retagged
        ("/media/Heat.mkv", LENGTH_S + 60, 999, "changed"),
        ("/media/Other.mkv", LENGTH_S, 999, "unprocessed"),
        ("/media/Disc", LENGTH_S, None, "Disc/VIDEO_TS/VTS_01_0.IFO"),
        ("/media/Box", LENGTH_S, None, "ambiguous"),
        ("/else/heat.MKV", LENGTH_S, 101, "Heat.mkv"),
        ("/else/Heat.mkv", LENGTH_S, None, "Heat.mkv"),
        ("/else/Heat.mkv", None, None, "ambiguous"),
        ("/else/Heat.mkv", LENGTH_S, 999, "ambiguous"),
        ("/else/Heat.mkv", LENGTH_S + 60, None, "unprocessed"),
        ("/else/Renamed.mkv", LENGTH_S, 101, "ambiguous"),
        ("/else/Pilot.mkv", LENGTH_S, 108, "Two/Pilot.mkv"),
        ("/else/One/Pilot.mkv", LENGTH_S, None, "One/Pilot.mkv"),
        ("/else/Three/Pilot.mkv", LENGTH_S, None, "ambiguous"),
        ("/else/One/Season 1/S01E01.mkv", LENGTH_S, None, "One/Season 1/S01E01.mkv"),
        ("/else/Two/Season 1/S01E01.mkv", LENGTH_S, None, "unprocessed"),
        ("/media/../Heat.mkv", LENGTH_S, 101, "unprocessed"),
        (f"http://127.0.0.1/Heat.mkv?api_key={KEY}", LENGTH_S, 101, "no file"),
    ],
)
def test_a_file_is_matched_only_where_it_is_sure(path, length_s, size, shown, server, phone):
    server.player().report(server.add_film(path, length_s, size), 1, paused=True)
    assert phone.shown() == shown


@pytest.mark.parametrize(("path", "size"), [("/else/Heat.mkv", 999), ("\\\\nas\\tv\\Renamed.mkv", 101)])
def test_the_map_that_is_offered_settles_a_doubt(path, size, server, phone, top, clock):
    server.player().report(server.add_film(path, LENGTH_S, size), 1)
    offered = phone.player()["message"]["command"].removeprefix("--map-path ").strip("'\"")
    assert Phone(top, server, clock, parse_path_maps([offered])).shown() == "Heat.mkv"


def test_the_version_that_is_playing_is_found_and_never_stood_in_for(server, phone):
    item, player = server.add_film("/media/Heat.mkv", versions=["/media/Heat - Long.mkv"]), server.player()
    player.report(item, 1, source=guid("/media/Heat - Long.mkv"))
    server.fail("/Items", Answer(500), times=1)
    assert [phone.shown(), phone.shown()] == ["unknown file", "Heat - Long.mkv"]
    player.report(item, 1, source=guid("unlisted"))
    assert phone.shown() == "unknown file"


def test_a_later_part_is_found_as_an_item_or_by_counting_on(server, phone):
    item, player = server.add_film("/media/Epic cd1.mkv", LENGTH_S, parts=["/media/Epic cd2.mkv"]), server.player()
    (part,) = server.parts[item["Id"]]
    part["RunTimeTicks"] = round(LENGTH_S * TICKS_PER_S)
    for playing, position_s, shown in [(item, 1, "cd1"), (item, LENGTH_S + 1, "cd2"), (part, 1, "cd2")]:
        player.report(playing, position_s, paused=True)
        assert (phone.shown(), phone.player()["time"]) == (f"Epic {shown}.mkv", 1)


def test_the_position_follows_play_pause_and_seek_and_a_silent_player_is_marked(server, phone):
    episode = {"SeriesName": "One", "ParentIndexNumber": 1, "IndexNumber": 2, "Name": "Home"}
    item, player = server.add_film("/media/Heat.mkv", kind="Episode", **episode), server.player()
    player.report(item, 100)
    times_s = [phone.player(1.2)["time"] for _ in range(6)]
    assert times_s[-1] == pytest.approx(107.2, abs=0.21)
    assert phone.player(0.3)["time"] == pytest.approx(times_s[-1] + 0.3)
    player.report(item, 20.25, paused=True)
    assert {"time": 20.25, "is_silent": False, "title": "One · S01E02 Home"}.items() <= phone.player(100).items()
    player.report(item, 5)
    assert phone.player()["time"] == pytest.approx(7, abs=0.5)
    assert phone.player(100)["is_silent"]
    player.stop()
    assert phone.state() == {"message": None, "players": []}


@given(st.floats(0, 1e4), st.lists(st.floats(1, 3), min_size=1, max_size=20))
def test_no_reading_makes_the_position_worse(start_s, gaps_s):
    elapsed_s, position_s, error_s = 0, refined_position(start_s, None), 0.5
    for gap_s in gaps_s:
        elapsed_s += gap_s
        position_s = refined_position(start_s + math.floor(elapsed_s), position_s + gap_s)
        assert abs(position_s - start_s - elapsed_s) <= error_s + 1e-6
        error_s = abs(position_s - start_s - elapsed_s)


@pytest.mark.parametrize(
    ("kind", "position_s", "shown"),
    [("Audio", 1, "music"), ("TvChannel", 1, "no file"), ("Movie", None, "no position")],
)
def test_what_cannot_be_followed_says_why(kind, position_s, shown, server, phone):
    server.player().report(server.add(kind, "/media/Heat.mkv"), position_s)
    assert phone.shown() == shown


@pytest.mark.parametrize(
    ("answer", "kind"),
    [
        (Answer(401), "bad key"),
        (Answer(503), "gone"),
        (Answer.of([{}] * 9, cut_after=3), "gone"),
        (Answer(404), "fault"),
        (Answer(200, f"<html>{KEY}".encode()), "fault"),
    ],
)
def test_a_fault_is_named_and_the_page_recovers(answer, kind, server, phone):
    server.player().report(server.add_film("/media/Heat.mkv"), 1)
    assert phone.shown() == "Heat.mkv"
    server.fail("/Sessions", answer)
    assert bool(phone.state(1)["players"]) == (kind == "gone")  # one lost request does not blank the page
    state = phone.state(5)
    assert (state["message"]["kind"], state["players"]) == (kind, [])
    server.recover()
    assert phone.state(5)["players"][0]["film"]


def test_the_server_is_asked_only_for_a_page_and_once_for_many(server, phone):
    server.player().report(server.add_film("/media/Heat.mkv"), 1)
    phone.app.ask("state")
    assert phone.app.client.get("/wrong/api/now-playing", base_url=ADDRESS).status_code == 403
    assert phone.app.client.get("/wrong/now-playing", base_url=ADDRESS).status_code == 403
    assert server.requests == []
    with ThreadPoolExecutor(8) as phones:
        for _ in range(3):
            phone.state(1)
            list(phones.map(phone.state, [0] * 16))
    assert (len(server.asked("/Sessions")), len(server.asked("/Items"))) == (3, 1)


def test_a_server_that_hangs_holds_one_thread_only(server, phone):
    is_asked, may_answer = threading.Event(), threading.Event()
    server.fail("/Sessions", lambda _: (is_asked.set(), may_answer.wait(), Answer.of([]))[-1])
    with ThreadPoolExecutor(1) as other:
        first = other.submit(phone.state)
        is_asked.wait()
        assert phone.state()["message"]["kind"] == "connecting"
        may_answer.set()
        assert first.result()["message"] is None


def test_a_real_file_is_known_by_its_pictures_and_each_player_by_its_clock(server, clock, film, cast, tmp_path):
    late = ffmpeg("-i", film, "-t 4 -c copy -output_ts_offset 1.7", tmp_path / "late.mkv")
    duration_s = api.process(late, cast, tmp_path / "out").film.duration
    phone, player = Phone(tmp_path / "out", server, clock, {"/media": tmp_path}), server.player()
    shutil.copy(late, tmp_path / "Renamed (2020).mkv")
    item = server.add_film("/media/Renamed (2020).mkv", duration_s, late.stat().st_size)
    player.report(item, 3, paused=True)
    server.player("Chrome", "Jellyfin Web").report(item, 3, paused=True)
    server.player("Opera", "Jellyfin Web").report(item, 3, paused=True, method="Transcode")
    assert [each["time"] for each in phone.state()["players"]] == pytest.approx([3, 1.3, 3], abs=0.002)
    ffmpeg("-i", film, "-ss 4 -t 4 -preset ultrafast", late)
    player.report(server.add_film("/media/late.mkv", duration_s), 3)
    message = phone.state()["players"][0]["message"]
    assert (message["kind"], message["command"]) == ("changed", f"scene-actors process {late}")


@needs_linux
def test_a_film_that_was_processed_through_a_link_is_found(server, clock, tmp_path):
    (tmp_path / "disk").mkdir()
    (tmp_path / "disk/a.mkv").touch()
    (tmp_path / "films").symlink_to("disk")
    out = add_film(tmp_path / "out", "a.mkv", [0])
    server.player().report(server.add_film("/media/a.mkv"), 1)
    assert Phone(out, server, clock, {"/media": tmp_path / "disk"}).shown() == "a.mkv"


def test_a_name_that_is_given_in_the_app_reaches_the_page(server, clock, tmp_path):
    phone = Phone(add_film(tmp_path / "out", "a.mkv", [0]), server, clock, {"/media": tmp_path / "films"})
    server.player().report(server.add_film("/media/a.mkv"), 1)

    def seen():
        return phone.player()["stamp"], phone.app.ask("now-playing/film")["shots"][0]["faces"][0]["name"]

    before = seen()
    phone.app.tab().answer("name", "Zoë", person=1)
    phone.app.worker.finish()
    assert (before[1], seen()[1], seen()[0] != before[0]) == (None, "Zoë", True)


def test_the_address_is_printed_and_the_browser_is_started_without_the_key(remembering, server, monkeypatch, capsys):
    keys, addresses = Queue(), []
    monkeypatch.setattr("webbrowser.open", lambda _: keys.put(os.environ.get("JELLYFIN_API_KEY")))
    monkeypatch.setattr("waitress.server.TcpWSGIServer.run", lambda _: None)
    earlier = set(threading.enumerate())
    api.serve(remembering, port=0, on_ready=addresses.append, progress=TerminalProgress())
    assert keys.get(timeout=20) is None
    for thread in set(threading.enumerate()) - earlier:
        if "_open_browser" in thread.name:
            thread.join()  # it puts the key back
    printed = capsys.readouterr().err
    assert (f"{addresses[0]}now-playing" in printed, KEY in printed, server.requests) == (True, False, [])


@pytest.fixture
def remembering(server, tmp_path):
    add_film(tmp_path / "out", "a.mkv", [0])
    api.people(tmp_path / "out")
    runs = [
        BatchOptions(library="/a", jellyfin=server.url, path_maps={"/tv": "/a"}),
        BatchOptions(library="/b", jellyfin=server.url, path_maps={"/media": "/b"}),
        BatchOptions(library="/c"),
    ]
    write_batch_options(tmp_path / "out", runs)
    return tmp_path / "out"


@pytest.mark.parametrize("inside", ["", "a.mkv-actors"])
def test_what_batch_remembered_is_used_until_it_is_replaced(inside, remembering, server):
    def linked(address, maps):
        link = link_to_jellyfin(ServedFilms(remembering / inside, SILENT), address, maps)
        return link.client.address, *(str(link.maps.local(server_path(each))) for each in ("/tv/x", "/media/x"))

    assert linked(None, {}) == (server.url, "/a/x", "/b/x")
    assert linked(None, {"/media": "/d"}) == (server.url, "/tv/x", "/d/x")
    assert linked(server.origin + "/web/", {}) == (server.origin, "/tv/x", "/b/x")


def test_a_fault_stops_the_app_only_if_jellyfin_was_asked_for(remembering, server, monkeypatch):
    monkeypatch.delenv("JELLYFIN_API_KEY")
    assert "$JELLYFIN_API_KEY" in App(remembering).ask("now-playing")["message"]["text"]
    refused = cli("serve", remembering, "--no-browser", "--jellyfin", server.url)
    assert (refused.returncode > 0, "there is no key" in refused.stderr) == (True, True)
    (remembering / "batch.json").write_text("{")
    assert "batch.json" in App(remembering).ask("now-playing")["message"]["text"]
    (remembering / "batch.json").unlink()
    assert link_to_jellyfin(ServedFilms(remembering, SILENT), None, {}) is NO_SERVER
    assert App(remembering).ask("now-playing")["message"]["kind"] == "not set up"
    with pytest.raises(api.SceneActorsError, match="Add --jellyfin"):
        api.serve(remembering, path_maps={"/media": "/b"}, browser=False)
