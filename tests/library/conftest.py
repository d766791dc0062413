import shutil

import pytest

from pipeline import api
from tests.library.made_library import add_film


@pytest.fixture(scope="session")
def made(tmp_path_factory):
    """Films a, b and c share person 0; only a and b have person 1."""
    top = tmp_path_factory.mktemp("made") / "out"
    for title, people in {"a": [0, 1], "b": [0, 1, 2], "c": [0], "d": [3]}.items():
        add_film(top, title, people)
    api.people(top)
    return top


@pytest.fixture
def top(made, tmp_path):
    return shutil.copytree(made, tmp_path / "out")
