import json
import os
import shutil
import signal
import subprocess
import sys
import time
from importlib.util import find_spec
from pathlib import Path
from urllib.parse import unquote

import psutil
import pytest
from bs4 import BeautifulSoup

from pipeline import api
from tests.support import COMMAND, DEMO_NAMES, cli, ffmpeg, loopback_only, names_by_shot

NFO = """<movie>
  <actor><name>Actor A</name><role>Cook</role></actor>
  <actor><name>Actor B</name></actor>
  <actor><name>Actor Z</name></actor>
</movie>"""


@pytest.fixture
def library(film, cast, tmp_path):
    root = tmp_path / "library"
    for folder, name in (("Film #1 <b>", "film.mp4"), ("Show", "Season 1/e1.mp4")):
        shutil.copytree(cast, root / folder / ".actors")
        (root / folder / name).parent.mkdir(exist_ok=True)
        shutil.copy(film, root / folder / name)
    (root / "Film #1 <b>" / "movie.nfo").write_text(NFO)
    return root


def listing(folder):
    return {path: path.stat().st_mtime_ns for path in folder.rglob("*")}


def test_a_library_from_start_to_search(library, tmp_path):
    (library / "broken.mkv").write_text("not a film")
    out, untouched = tmp_path / "out", listing(library)
    run = cli("batch", library, "--out", out)
    assert run.returncode == 1
    assert "2 processed, 0 skipped as finished, 1 failed" in run.stdout
    assert "Failed: broken.mkv" in run.stdout
    assert "No photo in Film #1 <b>/film.mp4: Actor Z" in run.stdout
    assert listing(library) == untouched
    assert len(list((out / ".photos").glob("*.json"))) == 5  # both films' copies of a photo are one entry

    index = BeautifulSoup((out / "index.html").read_text(), "html.parser")
    assert [link.text for link in index.select("a")] == ["Film #1 <b>/film.mp4", "Show/Season 1/e1.mp4"]
    assert all((out / unquote(link["href"])).is_file() for link in index.select("a"))
    assert "Actor A (Cook)" in index.text

    together = json.loads(cli("find", out, "actor a", "Actor C", "--json").stdout)
    assert [(Path(scene["film"]).name, scene["start"], scene["end"]) for scene in together] == [("e1.mp4", 0, 6)]
    assert [Path(scene.film).name for scene in api.find(out, ["Cook"])] == ["film.mp4"]
    assert 'Did you mean "Actor B"' in cli("find", out, "Actr B").stderr

    (library / "broken.mkv").unlink()
    (library / "Show" / ".actors" / "Actor E.jpg").unlink()
    again = api.batch(library, out, subtitles=True)
    assert (again.skipped, again.processed, again.failed) == (["Film #1 <b>/film.mp4"], ["Show/Season 1/e1.mp4"], {})
    assert "Actor A (Cook)" in (library / "Film #1 <b>" / "film.Actors.und.vtt").read_text()


def test_process_finds_the_cast_by_itself(library, out):
    result = api.process(library / "Film #1 <b>" / "film.mp4", out=out)
    assert {person.label_with_role for person in result.people if person.name} == {"Actor A (Cook)", "Actor B"}


def test_results_never_go_inside_the_library(library):
    with pytest.raises(api.SceneActorsError, match="inside the library"):
        api.batch(library, library / "results")


def worker_scanning(batch, out):
    """The process that has this OUT's scan open, once it is part of the way through."""
    while batch.poll() is None:
        if (out / ".progress").exists() and 0.1 < float((out / ".progress").read_text() or 0) < 0.9:
            for child in psutil.Process(batch.pid).children(recursive=True):
                try:
                    if any(
                        Path(file.path).parent == out and file.path.endswith(".sqlite") for file in child.open_files()
                    ):
                        return child
                except psutil.NoSuchProcess:
                    continue
        time.sleep(0.02)
    raise AssertionError("the batch ended before a worker was caught")


def test_isolation_leaves_only_loopback():
    listing = "import socket; print([name for _, name in socket.if_nameindex()])"
    assert subprocess.check_output([*loopback_only(), sys.executable, "-c", listing], text=True) == "['lo']\n"


@pytest.mark.parametrize("on_ray", [False, True])
def test_a_worker_killed_mid_film_changes_no_result(on_ray, library, film, tmp_path):
    command = [*COMMAND, "batch", library, "--out", tmp_path / "out"]
    if on_ray:
        if not find_spec("ray"):
            pytest.skip("needs the ray extra")
        command = [*loopback_only(), *command, "--ray", "local"]
    long_film = ffmpeg("-stream_loop 3 -i", film, "-c copy", library / "Show" / "long.mp4")
    assert names_by_shot(api.process(long_film, out=tmp_path / "unbroken")) == DEMO_NAMES * 4
    out = tmp_path / "out" / "Show" / "long.mp4-actors"
    batch = subprocess.Popen(command, stdout=subprocess.PIPE)
    worker = worker_scanning(batch, out)
    programs = {Path(word).name for child in psutil.Process(batch.pid).children() for word in child.cmdline()[:3]}
    os.kill(worker.pid, signal.SIGKILL)
    assert ("raylet" in programs) == on_ray
    assert "dashboard.py" not in programs  # it would contact cloud metadata addresses
    assert b"3 processed, 0 skipped as finished, 0 failed" in batch.communicate(timeout=300)[0]
    assert (out / "actors.json").read_bytes() == (tmp_path / "unbroken" / "actors.json").read_bytes()
