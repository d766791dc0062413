import shutil

import pytest

from pipeline import api
from pipeline.files.writing import cache_folder
from tests.players import screens
from tests.support import ffmpeg


@pytest.fixture(scope="session")
def watched(film, cast, tmp_path_factory):
    """The demo in 8 s shots, and 4 s of black. It is renamed, so that only its content can find its OUT."""
    folder = tmp_path_factory.mktemp("watched")
    first = ffmpeg("-i", film, "-vf setpts=4*PTS,fps=6,tpad=stop_duration=4 -g 6", folder / "first.mp4")
    (folder / "first.nfo").write_text("<movie><actor><name>Actor A</name><role>Cook</role></actor></movie>")
    out = tmp_path_factory.mktemp("far") / 'the "out" é'
    api.process(first, cast, out)
    return first.rename(folder / "A film, renamed.mp4"), out


@pytest.fixture(autouse=True)
def own_cache(models, tmp_path, monkeypatch):
    """A copy, so that a test's own results do not become another's."""
    shared = cache_folder() / ".players"
    monkeypatch.setenv("SCENE_ACTORS_CACHE", str(tmp_path / "cache"))
    if shared.exists():
        shutil.copytree(shared, cache_folder() / ".players")


@pytest.fixture
def stranger(watched, tmp_path):
    """Another film of the same name and size."""
    path = shutil.copyfile(watched[0], tmp_path / watched[0].name)
    with path.open("r+b") as file:
        file.seek(path.stat().st_size // 2)
        file.write(b"other")
    return path


@pytest.fixture
def screen(inside, tmp_path):
    with screens.screen(inside, tmp_path / "home") as opened:
        yield opened
