import shutil
import signal
import subprocess
import sys

import pytest

from pipeline import api
from tests.app.client import ADDRESS, App
from tests.library.made_library import add_film
from tests.support import COMMAND, cli, ffmpeg


@pytest.mark.parametrize(
    ("path", "headers"),
    [
        ("/", {}),
        ("/api/films/film", {}),
        ("/secre/api/films/film", {}),
        ("/secrets/api/films/film", {}),
        ("/é/api/films/film", {}),
        ("/secret/api/films/film", {"Host": "rebound.example:8437"}),
        ("/secret/api/films/film", {"Host": "192.168.1.9:8437"}),
        ("/secret/api/films/film", {"Host": "[:8437"}),
        ("/secret/api/films/film", {"Origin": "http://other.example"}),
        ("/secret/api/films/film", {"Origin": "http://127.0.0.1:9999"}),
        ("/secret/api/films/film", {"Origin": "null"}),
        ("/secret/api/films/film/pictures/1", {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "image"}),
        ("/secret/", {"Sec-Fetch-Site": "same-site", "Sec-Fetch-Dest": "iframe"}),
    ],
)
def test_nobody_else_can_read_or_change(path, headers, out):
    app = App(out)
    for method in ("GET", "POST"):
        reply = app.client.open(path, base_url=ADDRESS, method=method, headers=headers)
        assert (reply.status_code, "secret" in reply.text or "Actor" in reply.text) == (403, False)


def test_the_user_can(out):
    app = App(out)
    link = {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"}
    for headers in ({}, link, {"Host": "localhost:9000", "Origin": "http://localhost:9000"}, {"Host": "[::1]:8437"}):
        reply = app.client.get("/secret/", base_url=ADDRESS, headers=headers)
        assert (reply.status_code, "frame-ancestors 'none'" in reply.headers["Content-Security-Policy"]) == (200, True)
    assert app.client.get("/secret", base_url=ADDRESS).location == f"{ADDRESS}/secret/"


def test_a_phone_needs_the_secret_too(out):
    get = App(out, "0.0.0.0").client.get
    asked = [("/secret/", "192.168.1.9"), ("/", "192.168.1.9"), ("/secret/", "rebound.example")]
    assert [get(path, base_url=f"http://{host}:8437").status_code for path, host in asked] == [200, 403, 403]


def test_a_form_or_a_malformed_request_changes_nothing(out):
    app = App(out)
    good = app.tab().answer_for(name="Ann", person=6)
    assert app.client.post("/secret/api/films/film/answers", base_url=ADDRESS, data=good).status_code == 415
    for bad in ({"tracks": []}, {"name": " "}, {"name": "x" * 201}, {"action": "drop"}, {"tracks": [999]}):
        reply = app.request("films/film/answers", good | bad)
        assert reply.status_code in (400, 422) and reply.json["error"]
    assert not (out / "corrections.csv").exists()


def test_only_the_films_that_were_given_are_served(tmp_path):
    add_film(tmp_path / "out/given", "a", [0])
    add_film(tmp_path / "out/private", "b", [1])
    api.people(tmp_path / "out")
    api.name(tmp_path / "out", "L2", "Private Person")
    private = App(tmp_path / "out").tab("b").path
    for app in (App(tmp_path / "out/given"), App(tmp_path / "out/given/a-actors")):
        paths = (
            private,
            f"{private}/pictures/1",
            "films/..%2Fprivate%2Fb-actors",
            "films/film/labels/..%2Factors.json",
        )
        assert {app.request(path).status_code for path in (*paths, "person/L2")} == {404}
    given = App(tmp_path / "out/given")
    assert [person["id"] for person in given.ask("people/all")["items"]] == ["L1"]
    assert (given.ask("names?q=private"), given.ask("search?q=private")["people"]) == ([], [])
    assert given.request("changes", {"action": "hide", "person": "L2"}).status_code == 404
    assert (given.ask("history"), given.ask("hidden")) == ([], [])


def test_a_file_that_has_taken_the_films_place_is_not_played(film, cast, tmp_path, made_scans):
    copy = shutil.copy(film, tmp_path / "film.mp4")
    api.process(copy, cast, tmp_path / "out")
    app = App(tmp_path / "out")
    ffmpeg("-i", film, "-c copy -metadata title=Retagged", copy)
    assert app.request("films/film/file", headers={"Range": "bytes=4-7"}).data == b"ftyp"
    ffmpeg("-i", film, "-vf reverse -preset ultrafast", copy)
    assert "has changed since it was processed" in app.request("films/film/file").json["error"]
    copy.unlink()
    assert "the film is not there" in app.request("films/film/ways").json["error"]


def test_it_prints_its_address_and_listens_on_loopback_only(out, serving, inside):
    fetch = "import sys, urllib.request as u; print(u.urlopen(sys.argv[1]).status, open('/proc/net/tcp').read())"
    with serving(out) as first, serving(out, "--host", "0.0.0.0", stop=signal.SIGTERM) as second:
        assert first.startswith("http://127.0.0.1:8437/") and ":8437/" not in second
        assert first.split("/")[3] == second.split("/")[3]  # the folder keeps its secret
        seen = subprocess.run([*inside, sys.executable, "-c", fetch, first], capture_output=True, text=True).stdout
        assert seen.startswith("200") and f"0100007F:{8437:X} 00000000:0000 0A" in seen
        taken = subprocess.run([*inside, *COMMAND, "serve", out, "--port", "8437"], capture_output=True, text=True)
        assert taken.stderr == "Error: Port 8437 is in use, or not allowed. Give another --port, or none.\n"


@pytest.mark.parametrize("folder", ["missing", "other"])
def test_a_folder_with_no_results_is_refused_and_left_alone(folder, tmp_path):
    (tmp_path / "other/letters").mkdir(parents=True)
    run = cli("serve", tmp_path / folder, "--no-browser")
    assert (run.returncode, f"Error: {tmp_path / folder}: " in run.stderr) == (1, True)
    assert [path.name for path in tmp_path.rglob("*")] == ["other", "letters"]


def test_the_film_is_sent_a_piece_at_a_time(out, monkeypatch):
    monkeypatch.setattr("pipeline.app.film_routes.MAX_REPLY_BYTES", 1000)
    reply = App(out).request("films/film/file", headers={"Range": "bytes=10-"})
    assert (reply.status_code, reply.content_range.start, len(reply.data)) == (206, 10, 1000)
