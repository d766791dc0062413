"""Time the app as a user meets it, in headless Chromium.

python scripts/loopback_only.py python scripts/app_timings.py FOLDER [FOLDER ...]

Each FOLDER is an OUT or a library's DIR, such as `synthetic_feature.py` and `synthetic_library.py` write. An OUT is
corrected, and the corrections are then undone, so give a copy. Its film, if it has one, is played.
"""

import argparse
import shutil
import signal
import statistics
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import psutil
from playwright.sync_api import Page, sync_playwright

REPEATS, LOOKING_S, CONVERTED_S = 5, 15, 20
CONVERT_THE_END = """async (seconds) => {
  const base = "films/film/conversions", from_s = Math.max(0, currentFilm.info.duration - seconds);
  const key = await ask(base, { from_s, codecs: "h264" });
  while ((await (await request(`${base}/${key}`, {})).arrayBuffer()).byteLength);
}"""
times_s: dict[str, list[float]] = defaultdict(list)


@contextmanager
def timed(what: str) -> Iterator[None]:
    began_s = time.perf_counter()
    yield
    times_s[what].append(time.perf_counter() - began_s)


def until(page: Page, condition: str) -> None:
    page.wait_for_function(f"() => {condition}", polling=100)


def visit(page: Page, what: str, address: str, shown: str) -> None:
    with timed(what):
        page.evaluate(
            "(address) => { document.querySelector('main').replaceChildren(); location.hash = address }", address
        )
        page.wait_for_selector(shown)


def change(page: Page, what: str, script: str) -> None:
    stamp = page.evaluate("() => currentFilm.data.stamp")
    with timed(f"{what}: the new result is shown"):
        with timed(f"{what}: it is saved"):
            page.evaluate(f"async () => {{ await {script} }}")
        wait = "async (stamp) => { while (currentFilm.data.stamp === stamp) await nextEvent(currentFilm, 'change') }"
        page.evaluate(wait, stamp)
    until(page, "!server.isBusy")


def time_film(page: Page) -> None:
    for tab, shown in (("review", "#question"), ("label", "#shot"), ("person/1", ".tile"), ("", ".person")):
        visit(page, f"Go to /{tab}", f"#/film/film/{tab}", shown)
    page.wait_for_timeout(1000 * LOOKING_S)
    for turn in range(REPEATS):
        track = f"{{ tracks: [currentFilm.data.tracks[{7 + turn}]] }}"
        change(page, "Name a track", f"answer(currentFilm, {track}, 'name', 'Somebody {turn}')")
        change(page, "Undo", "undo('film')")
        change(page, "Reject a track", f"answer(currentFilm, {track}, 'reject')")
        change(page, "Undo", "undo('film')")
        lead = "wholePerson(currentFilm, currentFilm.data.people[0])"
        change(page, "Name the lead", f"answer(currentFilm, {lead}, 'name', 'Lead {turn}')")
        change(page, "Undo", "undo('film')")


def time_playing(page: Page) -> None:
    visit(page, "Go to /", "#/film/film?t=0", ".person")
    until(page, "player.readyState >= 2 || !byId('no-player').hidden")
    if page.evaluate("() => player.readyState"):
        for share in (0.8, 0.2, 0.6, 0.4, 0.9):
            with timed("Seek"):
                page.evaluate(
                    f"() => {{ player.currentTime = {share} * player.duration; return nextEvent(player, 'seeked') }}"
                )
        visit(page, "Go to /person/1", "#/film/film/person/1", ".tile")
        for _ in range(REPEATS):
            with timed(f"Convert the last {CONVERTED_S} s"):
                page.evaluate(CONVERT_THE_END, CONVERTED_S)


def time_library(page: Page) -> None:
    for turn in range(REPEATS):
        visit(page, "Films", "#/films", ".scene")
        visit(page, "Search", f"#/search?q=actor+{turn + 1}", ".tile")
        visit(page, "Search for two", f"#/search?q=actor+{turn + 1},+actor+{turn + 2}", "#together")
        visit(page, "A person", "#/person/L1", ".moments .tile")
        visit(page, "Review", "#/review", "#question")
        visit(page, "People", "#/", ".tile")


def main(folder: Path) -> None:
    command = [sys.executable, "-m", "pipeline", "serve", str(folder), "--no-browser", "--port", "0"]
    with sync_playwright() as playwright, subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            with timed("Start"):
                address = server.stdout.readline().strip() if server.stdout else ""
            page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
            page.set_default_timeout(120_000)
            with timed("First page"):
                page.goto(address)
                page.wait_for_selector("h1")
            for measure in [time_film, time_playing] if (folder / "actors.json").exists() else [time_library]:
                measure(page)
            print(f"{folder}: the server holds {psutil.Process(server.pid).memory_info().rss / 1e6:.0f} MB")
        finally:
            server.send_signal(signal.SIGINT)
    for what, each in times_s.items():
        print(f"  {what}: median {statistics.median(each):.2f} s, worst {max(each):.2f} s of {len(each)}")
    times_s.clear()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="+")
    for given in parser.parse_args().folders:
        main(given)
