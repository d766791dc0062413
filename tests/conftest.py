import os
import pickle
import shutil
import signal
from unittest.mock import patch

import pytest
from hypothesis import settings

from pipeline import api
from pipeline.base.progress import SILENT
from pipeline.faces.engine import Engine
from pipeline.records.options import RunOptions
from pipeline.records.settings import Settings
from tests.support import AWKWARD_NAME, ffmpeg
from tests.weights import models_folder

pytest_plugins = ["tests.browsers", "tests.made_scans"]

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_configure():
    # A background job starts with Ctrl-C ignored. The programs that the tests stop with it would inherit that.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    os.environ["SCENE_ACTORS_LAUNCHER"] = "scene-actors"  # so that hints read alike whatever is on the PATH
    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # for pytest's workers, which already fill the cores


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if {"inside", "cluster"} & set(item.fixturenames):
            item.add_marker("namespace")
            item.add_marker("slow")


@pytest.fixture(scope="session", autouse=True)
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


@pytest.fixture(autouse=True)
def batch_in_this_process(request, monkeypatch):
    """A worker takes seconds to start, and no patch reaches it. Each job is still packed as it would be for one."""

    def run_here(jobs, _):
        return ((job, pickle.loads(pickle.dumps(job)).run()) for job in jobs)

    if not request.node.get_closest_marker("real_workers"):
        monkeypatch.setattr("pipeline.batch.command.run_here", run_here)


@pytest.fixture
def no_decoding():
    with patch("pipeline.film.processor.scan_film", side_effect=AssertionError("the film was decoded")):
        yield
