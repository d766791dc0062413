"""Each guide leads with its user's whole job. These run those commands as they are printed."""

import re
import shlex
import shutil

import pandas as pd
import pytest

from pipeline.commands import demo
from pipeline.faces.models import SFACE
from tests.compatibility.test_documented import photos  # noqa: F401
from tests.support import DEMO_NAMES, cli, ffmpeg
from tests.weights import ROOT

pytestmark = pytest.mark.slow


def follow(guide, folder):
    """What the commands of its first block print."""
    block = re.search(r"(^    scene-actors .*\n)+", (ROOT / "docs" / guide).read_text("utf-8"), re.MULTILINE)[0]
    runs = [cli(*shlex.split(line)[1:], cwd=folder) for line in block.splitlines()]
    assert [run.stderr for run in runs if run.returncode] == []
    return [run.stdout for run in runs]


def test_an_editor(film, tmp_path):
    (tmp_path / "rushes").mkdir()
    ffmpeg("-i", film, "-t 8 -timecode 10:00:00:00", tmp_path / "rushes" / "A001.mov")
    assert "10:00:0" in follow("editors.md", tmp_path)[3]
    assert 'value="Ann"' in (tmp_path / "rushes.fcpxml").read_text() and (tmp_path / "ann.mp4").stat().st_size


def test_a_researcher(film, cast, tmp_path):
    (tmp_path / "films").mkdir()
    shutil.copy(film, tmp_path / "films")
    shutil.copytree(cast, tmp_path / "cast")
    (tmp_path / "groups.csv").write_text(f"name,team\n{demo.CAST[0]},home\n")
    follow("researchers.md", tmp_path)
    groups = pd.read_csv(tmp_path / "study" / "groups.csv")
    assert set(groups.group) == {"home", "(not given)"} and groups.share.sum() == pytest.approx(1)
    assert len(pd.read_csv(tmp_path / "study" / "shots.csv")) == len(DEMO_NAMES)


def test_an_engineer(film, cast, photos, models, tmp_path):  # noqa: F811
    shutil.copy(film, tmp_path / "film.mp4")
    shutil.copytree(cast, tmp_path / "cast")
    (tmp_path / "my.onnx").write_bytes((models / SFACE.file_name).read_bytes() + b"\x32\x04mine")  # a doc string
    rows = [f"{n * demo.SHOT_S},{(n + 1) * demo.SHOT_S},{';'.join(names)}" for n, names in enumerate(DEMO_NAMES)]
    (tmp_path / "labels.csv").write_text("\n".join(["start,end,actors", *rows]))
    assert "F1" in follow("engineers.md", tmp_path)[3]
    assert (tmp_path / "mine" / "sweep.toml").exists()
