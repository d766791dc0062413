import shutil

import pytest

from pipeline import api
from tests.support import ffmpeg


@pytest.fixture(scope="session")
def _demo_library(film, clip, cast, tmp_path_factory):
    top = tmp_path_factory.mktemp("app")
    (top / "films").mkdir()
    shutil.copy(film, top / "films/whole.mp4")
    (top / "films/whole.nfo").write_text("<movie><title>L'Été &lt;b&gt;</title></movie>")
    ffmpeg("-f lavfi -i sine=d=14 -i", film, "-ss 4 -preset ultrafast -c:a ac3", top / "films/end.mkv")
    api.batch(top / "films", top / "out", cast=cast)
    return top / "out"


@pytest.fixture
def demo_library(_demo_library, tmp_path):
    return shutil.copytree(_demo_library, tmp_path / "library")
