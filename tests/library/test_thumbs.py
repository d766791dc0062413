"""The photos that NFOs point to."""

import os

import pytest

from pipeline import api
from pipeline.sources import thumbs
from pipeline.sources.casts import CastFinder
from tests.jellyfin_mock import Answer, Jellyfin
from tests.support import cli


def listing(film, **by_name):
    actors = (f"<actor><name>{name}</name><thumb>{thumb}</thumb></actor>" for name, thumb in by_name.items())
    film.with_suffix(".nfo").write_text(f"<movie>{''.join(actors)}</movie>")


@pytest.fixture
def library(clip, tmp_path, made_scans):
    (tmp_path / "films").mkdir()
    (tmp_path / "films/a.mp4").write_bytes(clip.read_bytes())
    return tmp_path / "films"


@pytest.fixture
def host(cast, monkeypatch):
    monkeypatch.setattr(thumbs, "_PAUSE_S", 0)
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    with Jellyfin() as server:
        server.fail("^/ann", Answer(200, next(cast.glob("*A.*")).read_bytes()))
        server.name = server.origin.removeprefix("http://")
        yield server


def named(out):
    return [person.name for person in api.people(out) if person.name]


@pytest.mark.parametrize(
    ("thumb", "is_read"),
    [
        ("{top}/films/faces/a  b.jpg", True),
        ("faces/a  b.jpg", True),
        ("{top}/cast/other/x.jpg", True),
        ("{top}/private.jpg", False),
        ("{top}/films/../private.jpg", False),
        ("../private.jpg", False),
        ("link.jpg", False),
        ("faces", False),
        ("file://{top}/private.jpg", False),
        ("x" * 5000, False),
    ],
    ids=lambda each: str(each)[:30],
)
def test_a_file_is_read_only_inside_the_folders_that_were_given(thumb, is_read, library, tmp_path):
    for path in (library / "faces/a  b.jpg", tmp_path / "cast/other/x.jpg", tmp_path / "private.jpg"):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
    (library / "link.jpg").symlink_to(tmp_path / "private.jpg")
    listing(library / "a.mp4", Ann=thumb.format(top=tmp_path))
    finder = CastFinder(tmp_path / "cast", library)
    [ann] = finder.cast_of(library / "a.mp4")
    assert (len(ann.photos), len(finder.warnings())) == (is_read, not is_read)


def test_nothing_is_fetched_until_the_host_is_named_and_then_only_once(library, host, tmp_path):
    listing(library / "a.mp4", Ann=f"{host.origin}/ann", Bo=f"{host.origin}/gone", Cy="https://other.invalid/cy")
    said = cli("batch", library, "--out", out := tmp_path / "out").stdout
    assert f"2 photos at {host.name}" in said and f"--fetch-photos {host.name}" in said
    assert "fetch from" in cli("batch", "--out", out, "--fetch-photos", host.name, "--dry-run").stdout
    assert not host.requests and not named(out)

    outcome = api.batch(None, out, fetch_photos=f" {host.origin.upper()}/ ")
    assert (named(out), outcome.photos_at) == (["Ann"], {"other.invalid": 1})
    assert any("(404): Bo" in note for note in outcome.notes)
    assert api.batch(None, out).skipped == ["a.mp4"] and len(host.requests) == 2

    for marker in out.glob(".portraits/*.missing"):
        os.utime(marker, (0, 0))
    api.batch(None, out, forget="fetch-photos", dry_run=True)
    api.batch(None, out)
    assert [request.target for request in host.requests[2:]] == ["/gone"]


@pytest.mark.parametrize("fault", ["another host", "past the limit", "not a picture", "next run"])
def test_only_a_photo_from_that_host_is_kept(fault, library, host, tmp_path, monkeypatch):
    monkeypatch.setattr(thumbs, "_MAX_BYTES", 100_000)
    with Jellyfin() as other:
        answers = {
            "another host": Answer(302, headers={"Location": f"{other.origin}/x"}),
            "past the limit": Answer(200, bytes(100_001)),
            "not a picture": Answer(200, b"<html>"),
            "next run": Answer(200, bytes(99), cut_after=9),
        }
        host.fail("^/bo", answers[fault])
        host.fail("^/moved", Answer(301, headers={"Location": "/ann"}))
        listing(library / "a.mp4", Ann=f"{host.origin}/moved", Bo=f"{host.origin}/bo")
        outcome = api.batch(library, tmp_path / "out", fetch_photos=[host.name])
    assert not other.requests and not outcome.failed and any(fault in note for note in outcome.notes)
    assert named(tmp_path / "out") == ["Ann"] and len(list(tmp_path.glob("out/.portraits/*.jpg"))) == 1


def test_a_host_that_asks_for_a_rest_gets_one(library, host, tmp_path):
    host.fail("^/busy", Answer(429))
    listing(library / "a.mp4", Ann=f"{host.origin}/busy1", Bo=f"{host.origin}/busy2")
    assert any("photos wait" in note for note in api.batch(library, tmp_path / "o", fetch_photos=host.name).notes)
    api.batch(library, tmp_path / "o")
    assert len(host.requests) == 1


@pytest.mark.parametrize(
    ("url", "expected"),
    [
        ("HTTPS://Images.Example.org:443/a.jpg", "images.example.org"),
        ("http://images.example.org:8080/a.jpg", "images.example.org:8080"),
        ("https://images.example.org@other.example/a.jpg", None),
        ("ftp://images.example.org/a.jpg", None),
        ("https://$(x)/a.jpg", None),
        ("C:\\photos\\a.jpg", None),
    ],
)
def test_which_host_an_address_is_at(url, expected):
    assert thumbs.host_of(url) == expected


@pytest.mark.parametrize("typed", ["*", "a.example, b.example", " "])
def test_what_is_not_one_host_is_refused(typed, library, tmp_path):
    with pytest.raises(api.SceneActorsError, match="is not a host"):
        api.batch(library, tmp_path / "out", fetch_photos=typed)
