import json
import shutil
from pathlib import Path
from urllib.parse import unquote

import pytest
from bs4 import BeautifulSoup

from pipeline import api
from tests.support import cli, needs_linux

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


@needs_linux
@pytest.mark.slow
@pytest.mark.real_workers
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


@needs_linux
def test_process_finds_the_cast_by_itself(library, out):
    api.process(library / "Film #1 <b>" / "film.mp4", out=out, no_cast=True)
    result = api.process(library / "Film #1 <b>" / "film.mp4", out=out)
    assert {person.label_with_role for person in result.people if person.name} == {"Actor A (Cook)", "Actor B"}


@needs_linux
def test_results_never_go_inside_the_library(library):
    with pytest.raises(api.SceneActorsError, match="inside the library"):
        api.batch(library, library / "results")
