"""The now-playing page in Chromium at a phone's size, following the mock."""

import shutil
import socket
import subprocess
import sys

import pytest
from playwright.sync_api import expect

from pipeline import api
from pipeline.film.folder import OutFolder
from tests.jellyfin_mock import KEY, Answer, Jellyfin

SMALL_PHONE = {"width": 360, "height": 720}
AWKWARD = "</script><img src=x onerror=fail()>" + "W" * 40
SEND_A_LISTENER = (
    "import socket; own = socket.create_server(('127.0.0.1', 0)); "
    "socket.send_fds(socket.socket(fileno=0), [b'.'], [own.fileno()])"
)


@pytest.fixture
def server(inside, monkeypatch):
    """It runs here, and listens in the browser's namespace."""
    monkeypatch.setenv("JELLYFIN_API_KEY", KEY)
    ours, theirs = socket.socketpair()
    with ours, theirs:
        subprocess.run([*inside, sys.executable, "-c", SEND_A_LISTENER], stdin=theirs, check=True)
        _, (descriptor,), *_ = socket.recv_fds(ours, 1, 1)
    with Jellyfin(listener=socket.socket(fileno=descriptor)) as running:
        yield running


@pytest.fixture
def library(server, clip, cast, tmp_path):
    """As `batch --jellyfin` leaves it."""
    (tmp_path / "films").mkdir()
    with Jellyfin() as listing:
        for name in ("first.mp4", "next.mp4"):
            shutil.copy(clip, tmp_path / "films" / name)
            listing.add("Movie", f"/media/{name}", [listing.person("Actor A", "The Cook")])
        api.batch(None, tmp_path / "out", cast=cast, jellyfin=listing.url, path_maps={"/media": tmp_path / "films"})
    options = tmp_path / "out/batch.json"
    options.write_text(options.read_text().replace(listing.url, server.url))
    return tmp_path / "out"


def fits(page):
    return page.evaluate("() => document.documentElement.scrollWidth") == SMALL_PHONE["width"]


def test_it_follows_a_film_a_correction_and_the_next_film(page, serving, server, library):
    first, television = server.add_film("/media/first.mp4", Name=AWKWARD), server.player()
    page.set_viewport_size(SMALL_PHONE)
    with serving(library) as address:
        page.goto(address)
        page.get_by_role("link", name="Now playing").click()
        expect(page.locator("#message")).to_contain_text("Nothing is playing")
        television.report(first, 1, paused=True)
        expect(page.locator("#time")).to_contain_text("Paused at 0:00:01")
        expect(page.locator("#shot li", has_text="Actor A")).to_contain_text("as The Cook")
        assert page.locator("#shot img").first.evaluate("(image) => image.decode().then(() => image.naturalWidth)") > 50
        api.name(library, "Actor A", AWKWARD)
        expect(page.locator("#shot")).to_contain_text(AWKWARD)
        assert fits(page)
        television.report(first, 1)
        expect(page.locator("#time")).to_contain_text("Playing")
        expect(page.locator("#shot")).not_to_contain_text(AWKWARD)
        television.report(server.add_film("/media/next.mp4", Name="The next"), 3, paused=True)
        expect(page.locator("h1")).to_have_text("The next")
        expect(page.locator("#time")).to_have_text("Paused at 0:00:03 of 0:00:04")
        expect(page.locator("#shot .name")).to_have_text(["Unidentified"] * 2)  # the server lists only Actor A
        assert KEY not in page.content()
        television.report(server.add_film("/media/new.mp4"), 3)
        expect(page.locator("#message code")).to_have_text(f"scene-actors batch --out {library}")
        expect(page.locator("#people")).to_be_hidden()
        assert fits(page)
    expect(page.locator("#message")).to_contain_text("The app is not answering")
    assert not any(KEY.encode() in path.read_bytes() for path in library.rglob("*") if path.is_file())


def test_a_chosen_player_is_remembered_through_a_reload_and_an_outage(page, serving, server, out):
    item, television, tablet = (
        server.add_film(OutFolder(out).summary().film.path),
        server.player(),
        server.player("Bed"),
    )
    server.player("Kitchen").report(server.add("Audio", "/music/a.flac"), 1)
    television.report(item, 1, paused=True)
    page.set_viewport_size(SMALL_PHONE)
    with serving(out, "--jellyfin", server.url) as address:
        page.goto(address + "now-playing")
        expect(page.locator("#time")).to_contain_text("0:00:01")
        page.get_by_role("button", name="Kitchen").click()
        expect(page.locator("#message")).to_contain_text("sound only")
        tablet.report(item, 7, paused=True)
        page.get_by_role("button", name="Bed").click()
        page.reload()
        expect(page.locator("#time")).to_contain_text("0:00:07")
        assert fits(page)
        server.fail("/Sessions", Answer(503))
        expect(page.locator("#message")).to_contain_text("Jellyfin is not answering")
        expect(page.locator("#people")).to_be_hidden()
        tablet.stop()
        server.recover()
        expect(page.locator("#message")).to_contain_text("Nothing is playing on Bed")
        page.get_by_role("button", name="Follow any player").click()
        expect(page.locator("#time")).to_contain_text("0:00:01")

        page.evaluate("() => Object.defineProperty(document, 'hidden', { value: true })")
        expect(page.locator("#message")).to_contain_text("Asking Jellyfin")
        asked = len(server.requests)
        page.wait_for_timeout(1500)
        assert len(server.requests) == asked


def test_it_says_who_is_doubtful_unidentified_out_of_view_or_due(page, serving, server, out):
    def face(person, name, *spans, is_doubtful=False):
        who = {"person": person, "name": name, "role": None, "is_doubtful": is_doubtful, "picture": 1}
        return who | {"spans": spans, "faceless": []}

    faces = [
        [face(1, "Ann", (0, 4)), face(None, None, (5, 10)), face(2, "Bob", (5, 10), is_doubtful=True)],
        [],
        [face(3, None, (20.0001, 30)), face(1, "Ann", (25, 30))],
    ]
    starts = [0, 10, 20.0001, 30]
    shots = [{"scene": 1, "start": starts[n], "end": starts[n + 1], "faces": faces[n]} for n in range(3)]
    page.route("**/api/now-playing/film", lambda route: route.fulfill(json={"duration": 30, "shots": shots}))
    item, television = server.add_film(OutFolder(out).summary().film.path), server.player()
    expected = {
        6: ["Unidentified", "Probably BobNot seen after this shot", "AnnNext at 0:00:25, in 19 s"],
        20: ["UnidentifiedNot seen after this shot", "AnnNext at 0:00:25, in 5 s"],
        1: [
            "AnnAgain at 0:00:25, in 24 s",
            "UnidentifiedNext at 0:00:05, in 4 s",
            "Probably BobNext at 0:00:05, in 4 s",
        ],
        12: [],
    }
    with serving(out, "--jellyfin", server.url) as address:
        page.goto(address + "now-playing")
        for position_s, rows in expected.items():
            television.report(item, position_s, paused=True)
            expect(page.locator("#shot li")).to_have_text(rows)
            expect(page.locator("#no-face")).to_be_visible(visible=not rows)
        expect(page.locator("#no-face")).to_have_text("No face is in view.")
        expect(page.locator("#scene .name")).to_have_text(["Ann", "Probably Bob", "Unidentified"])
        expect(page.locator("#scene .doubtful .name")).to_have_css("font-style", "italic")
