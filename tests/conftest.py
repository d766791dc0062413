import os
import shutil

import pytest
from hypothesis import settings

from pipeline import api
from pipeline.base.progress import SILENT
from pipeline.faces.engine import Engine
from pipeline.records.options import RunOptions
from pipeline.records.settings import Settings
from tests.support import AWKWARD_NAME, ffmpeg
from tests.weights import models_folder

pytest_plugins = ["tests.browsers"]

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def models(tmp_path_factory):
    """Also the default for every run in the session, which keeps out of the user's own cache."""
    folder = models_folder()
    os.environ.update(SCENE_ACTORS_MODELS=str(folder), SCENE_ACTORS_CACHE=str(tmp_path_factory.mktemp("cache")))
    return folder


@pytest.fixture(scope="session")
def engine(models):
    return Engine.start(RunOptions(Settings(), models, device="cpu"), SILENT)


@pytest.fixture(scope="session")
def demo_folder(models, tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    api.demo(folder)
    return folder


@pytest.fixture(scope="session")
def film(demo_folder):
    return demo_folder / "demo-film.mp4"


@pytest.fixture(scope="session")
def cast(demo_folder):
    return demo_folder / "demo-cast"


@pytest.fixture(scope="session")
def clip(film, tmp_path_factory):
    """The demo's first two shots."""
    return ffmpeg("-i", film, "-t 4 -g 12 -movflags +faststart", tmp_path_factory.mktemp("clip") / "clip.mp4")


@pytest.fixture
def out(demo_folder, tmp_path):
    """A finished OUT that the test may change."""
    return shutil.copytree(demo_folder, tmp_path / "out", ignore=shutil.ignore_patterns("demo-*"))


@pytest.fixture
def awkward_out(out):
    api.name(out, 6, AWKWARD_NAME)
    return out


@pytest.fixture
def no_decoding(monkeypatch):
    def refuse(*_):
        raise AssertionError("the film was decoded")

    monkeypatch.setattr("pipeline.scanning.film.Decoder", refuse)
