import json

import pytest

from pipeline import api
from pipeline.measure.metrics import score_boundaries
from pipeline.measure.scene_labels import read_scene_labels
from pipeline.records.annotations import Boundary
from pipeline.records.results import FilmInfo
from tests.support import cli

FILM = FilmInfo(path="f", sha256="", duration=600, start=0, width=2, height=2, fps=25, rate="25", timecode=None)


def read(text, tmp_path):
    (tmp_path / "scenes.csv").write_text(text)
    return read_scene_labels(tmp_path / "scenes.csv", FILM)


def test_each_range_takes_one_boundary_and_optional_ones_count_neither_way():
    labels = [Boundary(10, 20), Boundary(11, 12), Boundary(30, 30, False), Boundary(40, 40, False), Boundary(50, 50)]
    score = score_boundaries("f", [9.4, 11, 15, 16, 30.4, 50.6], labels, 0.5)
    assert (score.hit, score.false_s, score.missed) == (labels[1::-1], [9.4, 16, 50.6], labels[4:])


@pytest.mark.parametrize(
    "text",
    [
        "earliest,latest,required,what\n9.6,9.6,yes,a hall\n65,,,\n",
        "My scenes\n\nEarliest;Latest;Required\n9,6;9,6;TRUE\n\n1:05;1:05;Y\n",
        "time\n9.6\n0:01:05\n",
        "Time\tmy note\n00:00:09:15\tone, two\n00:01:05:00\t\n",
        "scene,start,end\n1,0,9.6\n2,9.6,65\n3,65,600\n",
    ],
)
def test_scene_labels_as_people_type_them(text, tmp_path):
    assert read(text, tmp_path) == ([Boundary(9.6, 9.6), Boundary(65, 65)], [])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("earliest,latest\n9,8\n", "line 2: latest .8. is before earliest"),
        ("earliest,required\n9,maybe\n", 'line 2: required is "maybe"'),
        ("earliest\nsoon\n", 'line 2: earliest is "soon"'),
        ("start,end,actors\n0,2,Ann\n", "lists actors"),
        ("9.6\n65\n", "no header row with earliest"),
    ],
)
def test_bad_scene_labels_are_named(text, message, tmp_path):
    with pytest.raises(api.SceneActorsError, match=f"scenes.csv.*{message}"):
        read(text, tmp_path)


def test_times_past_the_end_are_doubted(tmp_path):
    assert "line 3: the film ends at 0:10:00, before 1 of" in read("time\n9\n9600\n", tmp_path)[1][0]


def test_the_command_scores_scenes_alone_or_with_names(out, tmp_path):
    starts_s = [scene.start for scene in api.name(out).scenes[1:]]
    scenes, labels = tmp_path / "scenes.csv", tmp_path / "labels.csv"
    scenes.write_text("earliest,latest\n" + "".join(f"{at_s},{at_s}\n" for at_s in [*starts_s, 1]))
    labels.write_text("start,end,actors\n0,2,Actor A; Actor B\n")
    for flag in ("--scenes", "--labels"):
        printed = json.loads(cli("evaluate", out, "--labels", labels, flag, scenes, "--json").stdout)
        assert (printed["hit"], printed["scenes"]["hit"], printed["scenes"]["false"]) == (2, len(starts_s), 0)
        assert printed["scenes"]["faults"][0]["missed"] == [[1, 1]]
    alone = cli("evaluate", out, "--scenes", scenes).stdout
    assert "0:00:01.0" in alone
    assert "Actor" not in alone
    assert "--labels, --scenes or both" in cli("evaluate", out).stderr
