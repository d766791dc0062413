"""`batch --jellyfin`, against the mock. Most of these need only the list of films, for which empty files will do."""

import os
import pickle
import shutil
import traceback
from dataclasses import replace
from pathlib import Path

import pytest

from pipeline import api
from pipeline.base.progress import SILENT
from pipeline.files.batch_options import BatchOptions
from pipeline.film.folder import OutFolder
from pipeline.sources.catalogue import Catalogue
from pipeline.sources.jellyfin.client import server_address
from pipeline.sources.jellyfin.paths import PathMaps, parse_path_maps, server_path
from pipeline.text.shell import shell_word
from tests.jellyfin_mock import KEY, Answer, Jellyfin
from tests.support import cli, needs_linux

pytestmark = pytest.mark.usefixtures("made_scans")


@pytest.fixture(autouse=True)
def pauses(monkeypatch):
    taken = []
    monkeypatch.setenv("JELLYFIN_API_KEY", KEY)
    monkeypatch.delenv("JELLYFIN_TOKEN", raising=False)
    monkeypatch.setattr("pipeline.sources.jellyfin.client.sleep", taken.append)
    return taken


@pytest.fixture
def server():
    with Jellyfin("/jellyfin") as running:
        yield running
    assert all(request.method == "GET" and KEY not in request.target for request in running.requests)


@pytest.fixture
def media(tmp_path):
    (tmp_path / "media").mkdir()
    return tmp_path / "media"


@pytest.fixture
def add(server, media):
    """An item whose files are under /media on the server, and empty here."""

    def add(name, people=(), kind="Movie", versions=(), parts=(), **fields):
        for each in (name, *versions, *parts):
            (media / each).parent.mkdir(parents=True, exist_ok=True)
            (media / each).touch()
        more = {"versions": [f"/media/{each}" for each in versions], "parts": [f"/media/{each}" for each in parts]}
        return server.add(kind, f"/media/{name}", people, **more, **fields)

    return add


@pytest.fixture
def listed(server, media, tmp_path):
    def listed(**changes):
        options = BatchOptions(**{"jellyfin": server.url, "path_maps": {"/media": str(media)}} | changes)
        return Catalogue.of(options, tmp_path / "out", SILENT)

    return listed


@pytest.fixture
def run(server, media, tmp_path, models):
    return lambda **more: api.batch(None, tmp_path / "out", jellyfin=server.url, path_maps={"/media": media}, **more)


@pytest.fixture
def one_film(server, add, media, clip, cast):
    item = add("a.mp4", [server.person("Ann", "Cook", portrait=(cast / "Actor A.jpg").read_bytes())])
    shutil.copy(clip, media / "a.mp4")
    return item


def places(catalogue):
    return [place.as_posix() for place in catalogue.places.values()]


def names(tmp_path):
    people = OutFolder(tmp_path / "out/media/a.mp4-actors").result().people
    return {person.label_with_role for person in people if person.name}


def error_of(call):
    """All that a log would hold of it."""
    with pytest.raises(api.SceneActorsError) as caught:
        call()
    assert KEY not in "".join(traceback.format_exception(caught.value))
    return str(caught.value)


def test_a_library_with_nothing_on_disk_is_named(server, one_film, media, cast, tmp_path):
    one_film["People"] += [
        server.person("Dee", kind="Director", portrait=(cast / "Actor B.jpg").read_bytes()),
        server.person("Zed") | {"PrimaryImageTag": "lost"},
    ]
    out = tmp_path / "out"
    first = cli("batch", "--jellyfin", server.url, "--map-path", f"/media={media}", "--out", out)
    assert "1 processed, 0 skipped as finished, 0 failed" in first.stdout, first.stderr
    assert "No photo in media/a.mp4: Zed" in first.stdout
    assert names(tmp_path) == {"Ann (Cook)"}
    assert list(media.iterdir()) == [media / "a.mp4"]

    second = cli("batch", "--out", out)
    assert "0 processed, 1 skipped as finished" in second.stdout
    assert f"--jellyfin {server.url} --map-path /media={media}" in second.stderr
    assert len(server.asked(f"{one_film['People'][0]['Id']}/Images")) == 1
    assert KEY not in first.stdout + first.stderr + second.stdout + second.stderr
    assert not [path for path in out.rglob("*") if path.is_file() and KEY.encode() in path.read_bytes()]


def test_workers_never_see_the_key(run, one_film, monkeypatch):
    def run_here(jobs, _):
        assert KEY not in os.environ.values() and KEY.encode() not in pickle.dumps(jobs)
        return [(job, "not run") for job in jobs]

    monkeypatch.setattr("pipeline.batch.command.run_here", run_here)
    assert run().failed == {"media/a.mp4": "not run"}
    assert os.environ["JELLYFIN_API_KEY"] == KEY


def test_an_episode_has_its_guests_and_its_shows_cast(server, add, listed, media):
    series = server.add("Series", "/media/Show", [server.person("Ann", "Cook"), server.person("Cy", kind="Creator")])
    season = server.add("Season", None, [server.person("Bo", "Pilot")])
    guests = [
        server.person("Gus", "Thief", "GuestStar"),
        server.person("ann", "Her Twin / Cook", "GuestStar"),
        server.person("Gus", "Writer", "Writer"),
        server.person("Nat", "Narrator", "Narrator"),
        server.person(" "),
    ]
    add("Show/e1.mkv", guests, "Episode", SeriesId=series["Id"], SeasonId=season["Id"])
    expected = [("Gus", "Thief"), ("ann", "Her Twin / Cook"), ("Bo", "Pilot")]
    assert [(entry.name, entry.role) for entry in listed().cast_of(media / "Show/e1.mkv")] == expected

    server.fail("includeItemTypes=Series", Answer.page([], 2))
    assert [(entry.name, entry.role) for entry in listed().cast_of(media / "Show/e1.mkv")] == expected
    server.fail("ids=", Answer.page([], 0))
    assert "left out a series" in error_of(listed)


def test_photos_on_disk_still_count(server, add, listed, media, tmp_path):
    add("Film/a.mkv", [server.person("Ann"), server.person("Bo")])
    add("Other/b.mkv")
    (media / "Film/movie.nfo").write_text("<movie><actor><name>Cy</name></actor></movie>")
    photos = [media / "Film/.actors/Ann.jpg", tmp_path / "cast/Bo.jpg", tmp_path / "cast/Cy.jpg"]
    for photo in photos:
        photo.parent.mkdir(exist_ok=True)
        photo.touch()
    catalogue = listed(cast=str(tmp_path / "cast"))
    assert [entry.photos for entry in catalogue.cast_of(media / "Film/a.mkv")] == [[photos[0]], [photos[1]]]
    assert [entry.name for entry in catalogue.cast_of(media / "Other/b.mkv")] == ["Bo", "Cy"]  # the server lists nobody


def test_every_item_is_a_film_or_is_counted(server, add, listed, media):
    add("A/a - 1080p.mkv", versions=["A/a - 720p.mkv"])
    add("A/a - 720p.mkv")
    add("B/b-cd1.avi", parts=["B/b-cd2.avi"])
    add("home.mov", kind="Video")
    add("A/making of.mkv", kind="Video", ExtraType="BehindTheScenes")
    add("c.iso", VideoType="Iso")
    stream = {"Id": "1", "Path": "https://me:secret@host.invalid/d", "Protocol": "Http"}
    add("d.strm", MediaSources=[stream])
    add("e.disc", IsPlaceHolder=True)
    server.add("Episode", None, SeriesName="Show", Name="Lost")
    server.add("Movie", stream["Path"], LocationType="Remote", Name="Live")
    server.add("Movie", "/media/unmounted.mkv")
    server.add("Movie", "/media/../media/home.mov")
    catalogue = listed()
    films = ["A/a - 1080p.mkv", "A/a - 720p.mkv", "B/b-cd1.avi", "B/b-cd2.avi", "home.mov"]
    assert places(catalogue) == [f"media/{film}" for film in films]
    assert catalogue.left_out == {
        "an extra on the server": ["/media/A/making of.mkv"],
        "disc image": ["/media/c.iso"],
        "link to a stream": ["/media/d.strm", "Live"],
        "on the server with no file": ["/media/e.disc", "Show: Lost"],
        "on the server, but not found here": ["/media/unmounted.mkv"],
        "not a plain, full path": ["/media/../media/home.mov"],
    }
    assert "--map-path" in catalogue.notes[0]
    assert media / "A/making of.mkv" in listed(extras=True).places


def test_a_discs_folder_is_its_main_title(server, listed, media):
    (disc := media / "Film/VIDEO_TS").mkdir(parents=True)
    sizes = {"VIDEO_TS.IFO": 1, "VTS_01_0.IFO": 1, "VTS_01_0.VOB": 9, "VTS_01_1.VOB": 900, "VTS_01_2.VOB": 900}
    for name, size in sizes.items():
        (disc / name).write_bytes(bytes(size))
    server.add("Movie", "/media/Film", [server.person("Ann")], VideoType="Dvd")
    for catalogue in (listed(), listed(library=str(media))):
        assert list(catalogue.places) == [disc / "VTS_01_0.IFO"]
        assert [entry.name for entry in catalogue.cast_of(disc / "VTS_01_0.IFO")] == ["Ann"]
        assert catalogue.left_out == {"disc menu": ["/media/Film/VIDEO_TS/VTS_01_0.VOB"]}


@needs_linux
def test_a_library_limits_the_films(add, listed, media, tmp_path):
    add("Films/a.mkv")
    add("Films 2/b.mkv")
    (media / "Films/new.mkv").touch()
    (tmp_path / "link").symlink_to(media)
    catalogue = listed(library=str(media / "Films"), path_maps={"/media": str(tmp_path / "link")})
    assert catalogue.places == {media / "Films/a.mkv": Path("a.mkv")}
    assert catalogue.left_out == {
        "on the server, but outside LIBRARY": ["/media/Films 2/b.mkv"],
        "in LIBRARY, but not on the server": ["new.mkv"],
    }


def test_paths_that_are_not_here_get_the_flag_that_would_find_them(server, listed, media):
    (media / "A").mkdir()
    (media / "A/a.mkv").touch()
    server.add("Movie", r"\\nas\video\Films\A\a.mkv")
    wanted = shell_word(rf"\\nas\video\Films={media}")
    assert error_of(lambda: listed(library=str(media))).endswith(f"--map-path {wanted}")
    assert r"none of its films is on this machine, such as \\nas\video\Films\A\a.mkv" in error_of(listed)
    assert places(listed(path_maps={r"\\nas\video\Films": str(media)})) == ["nas/video/Films/A/a.mkv"]


def test_a_trailer_is_an_extra(add, listed):
    add("a.mkv")
    add("a-trailer.mkv", kind="Trailer", ExtraType="Trailer")
    assert listed().left_out == {"an extra on the server": ["/media/a-trailer.mkv"]}
    assert places(listed(extras=True)) == ["media/a-trailer.mkv", "media/a.mkv"]


def test_accents_may_be_written_otherwise_here(add, listed, media):
    add(here := "Ame\u0301lie/Zo\u00eb.mkv", Path="/media/Am\u00e9lie/Zoe\u0308.mkv", MediaSources=[])
    catalogue = listed(library=str(media))
    assert (list(catalogue.places), catalogue.left_out) == ([media / here], {})


def test_results_never_go_beside_a_film(add, run, media, server):
    add("a.mkv")
    with pytest.raises(api.SceneActorsError, match="inside the library"):
        api.batch(None, media / "out", jellyfin=server.url, path_maps={"/media": media})


@needs_linux
@pytest.mark.parametrize(
    ("on_server", "here"),
    [
        ("/media/a.mkv", "/one/a.mkv"),
        ("/media/tv/a.mkv", "/two/a.mkv"),
        ("/media/tv2/a.mkv", "/one/tv2/a.mkv"),
        ("/media2/a.mkv", "/media2/a.mkv"),
        ("/Media/a.mkv", "/Media/a.mkv"),
        (r"/media/a\b.mkv", r"/one/a\b.mkv"),
        (r"d:\FILMS\Sub\A.mkv", "/three/Sub/A.mkv"),
        ("D:/Films/a.mkv", "/three/a.mkv"),
        (r"E:\x\a.mkv", "/five/x/a.mkv"),
        (r"\\NAS\share\x\a.mkv", "/four/x/a.mkv"),
        (r"\\nas\share2\a.mkv", None),
        (r"F:\a.mkv", None),
    ],
)
def test_the_longest_prefix_of_whole_names_maps_a_path(on_server, here):
    typed = ["/media=/one", "/media/tv/ = /two", "D:\\Films\\=/three", r"\\nas\share=/four", "E:=/five"]
    assert PathMaps(parse_path_maps(typed)).local(server_path(on_server)) == (here and Path(here))


@pytest.mark.parametrize("path", ["a.mkv", "/media/../a.mkv", r"D:\x\..\..\a.mkv", r"\\..\..\a.mkv", "/a\0.mkv", "D:a"])
def test_a_path_that_could_lead_out_of_a_folder_is_no_path(path):
    assert server_path(path) is None


@pytest.mark.parametrize("typed", ["/media", "=/here", "/media=", "media=/here", "D:Films=/here"])
def test_a_bad_map_is_named(typed):
    assert error_of(lambda: PathMaps(parse_path_maps([typed]))).startswith(f"--map-path {typed}: ")


@pytest.mark.parametrize("page_limit", [None, 7])
def test_every_page_is_read(page_limit, server, add, listed):
    for number in range(230):
        add(f"{number}.mkv")
    server.page_limit = page_limit
    assert len(listed().places) == 230
    assert len(server.requests) == (33 if page_limit else 3)


def test_an_item_that_slips_between_pages_is_found(server, add, listed, media):
    for number in range(5):
        add(f"{number}.mkv")
    server.page_limit = 2

    def after_a_removal(request):
        del server.items[0]
        return server.usual_answer(request)

    server.fail("startIndex=2", after_a_removal, times=1)
    assert media / "2.mkv" in listed().places


def test_an_empty_page_is_asked_for_again(server, add, listed):
    for number in range(250):
        add(f"{number}.mkv")
    server.fail("startIndex=100", Answer.page([], 250), times=1)
    assert len(listed().places) == 250


@pytest.mark.parametrize("repeats", [False, True])
def test_a_count_that_is_never_reached_ends_the_listing(repeats, server, add, listed):
    item = add("a.mkv")
    server.fail("startIndex=0", Answer.page([item], 10**9))
    server.fail("startIndex", Answer.page([item] if repeats else [], 10**9))
    catalogue = listed()
    assert (places(catalogue), len(server.requests)) == (["media/a.mkv"], 8)
    assert "more than it listed" in catalogue.notes[0]


def test_an_empty_server_is_named(listed):
    assert "no films were found on it" in error_of(listed)


@pytest.mark.parametrize(
    ("fault", "waited"),
    [
        (Answer(503), [1, 2]),
        (Answer(429, headers={"Retry-After": "7"}), [7, 7]),
        (Answer(429, headers={"Retry-After": "86400"}), [30, 30]),
        (replace(Answer.page([], 0), cut_after=5), [1, 2]),
    ],
)
def test_a_passing_fault_is_waited_out(fault, waited, server, add, listed, pauses):
    add("a.mkv")
    server.fail("/Items", fault, times=2)
    assert (places(listed()), pauses) == (["media/a.mkv"], waited)


@pytest.mark.parametrize(
    ("fault", "requests", "message"),
    [
        (Answer(500, KEY.encode()), 4, "answered 500"),
        (Answer(401, KEY.encode()), 1, "refused the key (401). Check $JELLYFIN_API_KEY"),
        (Answer(404), 1, "base URL"),
        (Answer(200, f"<html>{KEY}".encode()), 1, "not Jellyfin's list"),
        (Answer.of({"Items": [{"Name": KEY}]}), 1, "not Jellyfin's list"),
        (Answer(302, headers={"Location": "/jellyfin/Items"}), 11, "in a circle"),
    ],
)
def test_a_lasting_fault_is_one_short_error(fault, requests, message, server, listed):
    server.fail("/Items", fault)
    assert message in error_of(listed)
    assert len(server.requests) == requests


def test_a_slow_reply_times_out(server, add, listed, monkeypatch):
    add("a.mkv")
    server.fail("/Items", lambda request: replace(server.usual_answer(request), delay_s=0.3))
    assert places(listed()) == ["media/a.mkv"]
    server.recover()
    server.fail("/Items", Answer(delay_s=30))
    monkeypatch.setenv("JELLYFIN_TIMEOUT", "0.1")
    assert "timed out after 0.1 s" in error_of(listed)


def test_a_server_that_has_stopped_is_named(listed):
    with Jellyfin() as stopped:
        pass
    assert "cannot be reached" in error_of(lambda: listed(jellyfin=stopped.url))


def test_a_missing_base_url_is_supplied(server, listed):
    assert error_of(lambda: listed(jellyfin=server.origin)).endswith(f"Give --jellyfin {server.url}")


def test_the_key_goes_to_no_other_server(server, add, listed, monkeypatch):
    add("a.mkv")
    with Jellyfin() as other:
        for name in ("http_proxy", "HTTP_PROXY", "ALL_PROXY"):
            monkeypatch.setenv(name, other.url)
        monkeypatch.setenv("no_proxy", "")
        assert places(listed()) == ["media/a.mkv"]
        server.fail("/Items", Answer(307, headers={"Location": f"{other.url}/Items?ApiKey={KEY}"}))
        assert f"redirects to {other.url}, where the key is not sent" in error_of(listed)
    assert other.requests == []


def test_the_key_comes_from_either_variable(add, listed, monkeypatch):
    add("a.mkv")
    monkeypatch.setenv("JELLYFIN_API_KEY", f'{KEY}"\nX: \u20ac')
    assert "refused the key" in error_of(listed)
    monkeypatch.delenv("JELLYFIN_API_KEY")
    assert "put it in $JELLYFIN_API_KEY" in error_of(listed)
    monkeypatch.setenv("JELLYFIN_TOKEN", f"{KEY}\r\n")
    assert places(listed()) == ["media/a.mkv"]


@pytest.mark.parametrize(
    "typed", ["http://me:secret@{}", "http://{}/?api_key=secret", "http://{}/" + KEY, "secret", "ftp://{}/secret"]
)
def test_an_address_with_a_secret_is_not_repeated(typed, server, tmp_path):
    address = typed.format(server.origin.removeprefix("http://"))
    assert "secret" not in error_of(lambda: api.batch(None, tmp_path / "out", jellyfin=address))
    assert not server.requests and not (tmp_path / "out").exists()


@pytest.mark.parametrize("tail", ["", "/", "/web/", "/web/#/home.html", "/web/index.html#!/home.html"])
def test_an_address_may_be_copied_from_a_browser(tail, server):
    assert server_address(f" {server.url}{tail}") == server.url


@pytest.mark.parametrize("fault", [Answer(503), Answer(200, b"<html>Log in"), Answer(200, b"x" * 99, cut_after=9)])
def test_no_film_is_finished_while_its_portrait_may_yet_come(fault, server, one_film, run, tmp_path):
    server.fail("/Images", fault)
    outcome = run()
    assert "The portrait of Ann could not be fetched" in outcome.failed["media/a.mp4"]
    assert not outcome.processed and not list((tmp_path / "out").glob(".portraits/*"))


def test_a_finished_film_keeps_its_names_through_faults(server, one_film, run, cast, tmp_path):
    assert run().processed == ["media/a.mp4"]
    one_film["People"][0]["PrimaryImageTag"] = "as when the server has made its own copy"
    for fault in (Answer(500), Answer(404)):
        server.fail("/Images", fault)
        outcome = run()
        assert outcome.skipped == ["media/a.mp4"] and "the earlier one is kept: Ann" in outcome.notes[0]
        server.recover()
    assert run().skipped == ["media/a.mp4"]

    one_film["People"].append(server.person("Bo", portrait=(cast / "Actor B.jpg").read_bytes()))
    server.fail("/Images", Answer(500))
    outcome = run()
    assert list(outcome.failed) == ["media/a.mp4"] and names(tmp_path) == {"Ann (Cook)"}
    assert "Ann (Cook)" in outcome.index.read_text()
    server.recover()
    assert run().processed == ["media/a.mp4"] and names(tmp_path) == {"Ann (Cook)", "Bo"}

    one_film["People"][1] = server.person("Bo", portrait=(replaced := (cast / "Actor C.jpg").read_bytes()))
    assert run().processed == ["media/a.mp4"]
    assert replaced in [path.read_bytes() for path in tmp_path.glob("out/.portraits/*")]


def test_a_portrait_that_will_never_do_is_no_photo(server, add, listed, media, cast, tmp_path, monkeypatch):
    monkeypatch.setattr("pipeline.sources.jellyfin.portraits._MAX_BYTES", 10**6)
    photo = (cast / "Actor A.jpg").read_bytes()
    people = [
        server.person("Huge", portrait=photo + bytes(10**6)),
        server.person("Broken", portrait=b"not a picture"),
        server.person("Lost") | {"PrimaryImageTag": "1"},
        server.person("Odd id", portrait=photo) | {"Id": "../../x"},
        server.person("../../x", portrait=photo) | {"PrimaryImageTag": "../../x"},
    ]
    add("a.mkv", people)
    catalogue = listed()
    catalogue.fetch_portraits(server.url, SILENT)
    photos = [photo for entry in catalogue.cast_of(media / "a.mkv") for photo in entry.photos]
    assert [photo.parent for photo in photos] == [tmp_path / "out/.portraits"]
    assert [note.rpartition(" ")[2] for note in catalogue.notes] == ["Broken.", "Lost.", "Huge."]


def test_a_server_with_no_portraits_to_give_is_not_asked_for_each(server, add, listed):
    add("a.mkv", [server.person(f"P{number}", portrait=b"x") for number in range(200)])
    server.fail("/Images", Answer(500))
    listed().fetch_portraits(server.url, SILENT)
    assert len({request.path for request in server.asked("/Images")}) < 20


def test_a_dry_run_fetches_no_portrait(server, one_film, run, tmp_path):
    outcome = run(dry_run=True)
    assert (list(outcome.expected_s), outcome.failed) == (["media/a.mp4"], {})
    assert not server.asked("/Images") and not (tmp_path / "out").exists()
