"""The app as a service: its lasting address, other names for it, and a library that it looks after."""

import shutil
import signal
import stat
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

import pytest
from playwright.sync_api import expect
from werkzeug import Response
from werkzeug.test import Client

from pipeline.app.guard import Guard
from pipeline.app.secret import lasting_secret, page_that_opens, secret_file
from pipeline.base.progress import SILENT
from tests.support import cli, needs_linux


@needs_linux
def test_the_secret_lasts_until_it_is_replaced_or_exposed(tmp_path):
    first = lasting_secret(tmp_path, False, SILENT)
    assert lasting_secret(tmp_path, False, SILENT) == first != lasting_secret(tmp_path / "other", False, SILENT)
    second = lasting_secret(tmp_path, True, SILENT)
    secret_file(tmp_path).chmod(0o644)
    third = lasting_secret(tmp_path, False, SILENT)
    assert len({first, second, third}) == 3

    opened = page_that_opens(tmp_path, f"http://127.0.0.1/{third}/")
    page = Path(url2pathname(urlsplit(opened).path))
    assert third in page.read_text() and third not in opened
    assert {stat.S_IMODE(path.stat().st_mode) for path in (page, secret_file(tmp_path))} == {0o600}


@pytest.mark.parametrize(
    ("path", "headers", "status"),
    [
        ("/secret/", {"Host": "NAS.local:8437"}, 200),
        ("/secret/", {"Host": "nas.local", "Origin": "https://nas.local"}, 200),
        ("/secret/", {"Host": "127.0.0.1:8437", "Origin": "https://nas.local"}, 200),
        ("/secret/", {"Host": "nas.local", "Origin": "https://nas.local.example"}, 403),
        ("/secret/", {"Host": "other.local"}, 403),
        ("/", {"Host": "nas.local"}, 403),
        ("/health", {}, 200),
        ("/health/api/state", {}, 403),
    ],
)
def test_a_name_is_admitted_only_if_it_was_allowed(path, headers, status):
    guard = Guard(Response("in"), "secret", "127.0.0.1", ["nas.local"])
    assert Client(guard).post(path, headers=headers).status_code == status


def test_what_cannot_be_watched_is_refused(out, clip, tmp_path):
    (tmp_path / "films").mkdir()
    shutil.copy(clip, tmp_path / "films")
    for words, message in (
        ([out, "--watch"], "not a library's DIR"),
        ([tmp_path / "films", "--watch"], "holds films"),
        ([tmp_path / "new", "--watch", "0"], "above 0"),
        ([out, "8437"], "after --port"),
        ([out, "--allow-host", "*"], "one host"),
    ):
        assert message in cli("serve", *words, "--no-browser").stderr
    assert not (tmp_path / "new").exists()


def test_a_newcomer_chooses_a_folder_and_it_is_looked_after(page, serving, clip, tmp_path):
    (films := tmp_path / "films").mkdir(), (out := tmp_path / "out").mkdir()
    shutil.copy(clip, films / "good.mp4")
    (films / "<b>bad.mp4").write_text("junk")
    with serving(out, "--watch", "1", stop=signal.SIGTERM) as address:
        page.goto(address)
        page.locator("#folder").fill(str(tmp_path))
        page.get_by_role("button", name="Start").click()
        expect(page.locator(".toast")).to_contain_text("inside the library")
        page.locator("#folder").press("Enter")
        page.get_by_role("button", name="films").click()
        expect(page.locator(".folders")).to_contain_text("2 videos")
        page.get_by_role("button", name="Start").click()
        expect(page.locator("#failed b")).to_have_text(["<b>bad.mp4"], timeout=120_000)
        expect(page.locator(".activity header")).to_contain_text("1 film done", timeout=120_000)
        assert page.evaluate("async () => (await fetch('api/activity/folders')).status") == 409
        page.get_by_role("button", name="Pause").click()
        expect(page.locator("#headline")).to_have_text("Paused")

    shutil.copy(clip, films / "<b>bad.mp4")
    with serving(out, "--watch", "1", stop=signal.SIGTERM) as again:
        assert urlsplit(again).path == urlsplit(address).path
        page.goto(f"{again}#/activity")
        page.reload()
        page.get_by_role("button", name="Resume").click()
        expect(page.locator(".activity header")).to_contain_text("2 films done", timeout=120_000)
        page.get_by_role("link", name="Films").click()
        expect(page.locator("a.scene")).to_have_count(2)
