"""Browsers and the app, together in a network namespace with only loopback, since a browser calls out as it starts."""

import io
import json
import shlex
import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager

import pytest
from PIL import Image
from playwright.sync_api import expect, sync_playwright

from tests.support import COMMAND, loopback_only
from tests.weights import ROOT

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
PHONE = {"width": 390, "height": 800}
expect.set_options(timeout=20_000)


@pytest.fixture(scope="session")
def inside():
    """The words that run the command after them in the namespace."""
    holder = [*loopback_only(), sys.executable, "-c", "import sys; print(flush=True); sys.stdin.read()"]
    with subprocess.Popen(holder, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        yield ["nsenter", "--target", str(process.pid), "--user", "--net", "--preserve-credentials"]


@pytest.fixture(scope="module")
def browser(inside, tmp_path_factory):
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("needs chromium")
    launcher = tmp_path_factory.mktemp("browser") / "chromium"
    launcher.write_text(f'#!/bin/sh\nexec {shlex.join([*inside, chromium])} "$@"\n')
    launcher.chmod(0o755)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=launcher, args=QUIET)


@pytest.fixture
def page(browser):
    context, faults = browser.new_context(), []
    own = ("file:", "data:", "blob:", "http://127.0.0.1:")
    context.on("weberror", lambda fault: faults.append(fault.error))
    context.on("request", lambda request: request.url.startswith(own) or faults.append(request.url))
    yield context.new_page()
    context.close()
    assert faults == []


@pytest.fixture
def serving(inside):
    @contextmanager
    def serving(folder, *flags, stop=signal.SIGINT):
        command = [*inside, *COMMAND, "serve", str(folder), "--no-browser", *flags]
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as server:
            try:
                yield server.stdout.readline().strip()
            finally:
                server.send_signal(stop)
            assert "Traceback" not in server.communicate(timeout=60)[1]

    return serving


@pytest.fixture
def in_firefox(inside, tmp_path):
    """Open an address, run each script in turn, and give each one's value with a picture of the player."""
    if not (firefox := shutil.which("firefox-esr") or shutil.which("firefox")):
        pytest.skip("needs firefox")

    pytest.importorskip("marionette_driver")

    def run(visits):
        job = json.dumps({"firefox": firefox, "visits": visits, "folder": str(tmp_path)})
        subprocess.run(
            [*inside, sys.executable, ROOT / "tests/in_firefox.py"], input=job, text=True, check=True, timeout=240
        )
        values = json.loads((tmp_path / "values.json").read_text())
        return [(value, Image.open(tmp_path / f"{number}.png").convert("RGB")) for number, value in enumerate(values)]

    return run


def in_chromium(page, visits):
    seen = []
    for address, scripts in visits:
        page.goto(address)
        for script in scripts:
            value = page.evaluate(script)
            seen.append((value, Image.open(io.BytesIO(page.locator("#player").screenshot())).convert("RGB")))
    return seen


def settled(page):
    page.wait_for_function("() => !server.unsaved && !server.isBusy && !currentFilm?.saidOfTracks.size")
