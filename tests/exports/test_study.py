"""The tables of shots, scenes, pairs and groups, and the figures."""

from xml.etree import ElementTree

import pandas as pd
import pytest

from pipeline import api
from tests.exports.made_outs import Notes, four_shots
from tests.outs import synthetic_out
from tests.synthetic import ANN, BOB
from tests.workflows.test_bodies import TALK


@pytest.fixture
def out(tmp_path, monkeypatch):
    monkeypatch.setenv("SCENE_ACTORS_CACHE", str(tmp_path / "cache"))
    return four_shots(tmp_path / "film")


def table(out, name, **options):
    return pd.read_csv(api.export(out, "table", out.parent / "study", **options) / f"{name}.csv")


def test_every_shot_is_there_with_or_without_people(out):
    shots = table(out, "shots")
    assert shots.people.fillna("").tolist() == ["Ann; Bob", "Ann", "", "Person 3"]
    assert (shots.faces.tolist(), shots.duration_s.sum()) == ([2, 1, 0, 1], 16)
    assert table(out, "scenes").shots.sum() == 4


def test_a_scene_can_be_parted_and_every_table_follows(out):
    with (out / "corrections.csv").open("w") as file:
        file.write("time_ms,x,y,action,name\n4000,,,no_scene,\n7900,,,Scene,\n12000,,,no_scene,\n")
    assert table(out, "shots").scene.tolist() == [1, 1, 2, 2]
    assert table(out, "scenes").people.tolist() == ["Ann; Bob", "Person 3"]
    columns = ["name_a", "name_b", "together_faces_s", "same_scene_s", "scenes"]
    assert table(out, "pairs")[columns].values.tolist() == [["Ann", "Bob", 4, 8, 1]]
    assert [(scene.start, scene.end) for scene in api.find(out, ["Bob"])] == [(0, 8)]


@pytest.mark.parametrize(
    "text",
    ["name,team\nAnn,home\nBob,away\nCy,away\n", "Our cast\n\nActor;team\r\nann ;home\r\nBOB;away\r\n;\r\nCy;Away"],
)
def test_each_group_has_a_share_within_its_interval(text, out, tmp_path):
    (tmp_path / "groups.csv").write_text(text)
    groups = table(out, "groups", attributes=tmp_path / "groups.csv")
    assert dict(zip(groups.group, groups.share, strict=True)) == {"home": 0.5, "away": 0.25, "(not given)": 0.25}
    assert groups.share.between(groups.share_low, groups.share_high).all()


def test_attributes_that_fit_nobody_or_disagree_are_pointed_out(out, tmp_path):
    (path := tmp_path / "groups.csv").write_text("name,team\nAnne,home\n")
    table(out, "groups", attributes=path, progress=(notes := Notes()))
    assert "nobody in these films is called Anne" in notes.said[-1]
    path.write_text("name,team\nAnn,home\nann,away\n")
    with pytest.raises(api.SceneActorsError, match=r'line 3.*a second "team"'):
        table(out, "groups", attributes=path)


def test_the_figures_hold_names_as_text_and_come_out_the_same_again(out):
    api.name(out, 3, name := r"$\frac{ <b>& 甲")
    study = api.export(out, "table", out.parent / "study")
    first = {path: path.read_bytes() for path in study.iterdir()}
    for figure in ("timeline", "shares", "network"):
        assert {"Ann", "Bob", name} <= set(ElementTree.fromstring(first[study / f"{figure}.svg"]).itertext())
        assert first[study / f"{figure}.png"].startswith(b"\x89PNG")
    api.export(out, "table", study)
    assert {path: path.read_bytes() for path in study.iterdir()} == first


def test_a_query_leaves_the_figures_whole(out):
    whole = (api.export(out, "table", out.parent / "all") / "timeline.svg").read_bytes()
    assert (api.export(out, "table", out.parent / "some", min_length=99) / "timeline.svg").read_bytes() == whole


def test_a_change_of_scene_changes_no_bodys_name_and_hides_no_shot_from_find(tmp_path):
    out = synthetic_out(tmp_path / "talk", TALK, cast=(ANN, BOB))
    before, shared = api.name(out), [each.shot for each in api.find_appearances(out, ["Ann", "Bob"])]
    rows = "".join(f"{1000 * shot.start:.0f},,,scene,\n" for shot in before.shots)
    (tmp_path / "scenes.csv").write_text(f"time_ms,x,y,action,name\n{rows}")
    after = api.name(out, corrections=tmp_path / "scenes.csv")
    assert (len(after.scenes), after.body_tracks) == (len(after.shots), before.body_tracks)
    assert [each.shot for each in api.find_appearances(out, ["Ann", "Bob"])] == shared != []
