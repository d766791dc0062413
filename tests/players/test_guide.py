"""What the players are given, and how it gets to them."""

import ast
import json
import os
import shutil
import zipfile
from xml.etree import ElementTree

import pytest

from pipeline import api
from pipeline.files.writing import cache_folder
from pipeline.players.kodi import listing
from tests.outs import synthetic_out
from tests.support import cli
from tests.synthetic import ANN, BOB, person, scan, tracklet


def guide_in(out):
    return json.loads((out / "player.json").read_text())


def shown(guide, time_s):
    return [(row.name, row.detail, row.is_in_shot) for row in listing.rows_at(guide, time_s)]


def test_those_in_view_come_first_and_the_panel_keeps_clear_of_them(tmp_path):
    first, second = tracklet(person(0), 100, slice(0, 8)), tracklet(person(1), 600, slice(9, None))
    film = scan([first, second], [tracklet(person(0), 1100)], [tracklet(person(1), 600)], [tracklet(person(0))])
    guide = guide_in(synthetic_out(tmp_path / "out", film, cast=(ANN, BOB)))
    assert shown(guide, 1) == [("Ann", "", True), ("Bob", "later", True)]
    assert shown(guide, 3.5) == [("Bob", "", True), ("Ann", "earlier", True)]
    assert shown(guide, 4) == [("Ann", "", True), ("Bob", "", False)]
    assert [shot["clear_side"] for shot in guide["shots"]] == ["right", "left", "left", "right"]


@pytest.mark.parametrize(
    ("time_s", "step", "wanted_s"), [(0, 1, 30), (35, 1, 50), (55, 1, 60), (65, 1, None), (65, -1, 30), (15, -1, 0)]
)
def test_a_jump_is_to_the_start_of_another_scene_or_failing_that_to_another_shot(time_s, step, wanted_s):
    scenes, theirs = [1, 1, 2, 3, 3, 4, 4], [True, True, False, True, True, True, True]
    shots = [
        {"start": 10 * n, "scene": scene, "faces": [{"person": 1, "spans": [[10 * n, 10 * n + 9]]}] if seen else []}
        for n, (scene, seen) in enumerate(zip(scenes, theirs, strict=True))
    ]
    assert listing.entrance({"shots": shots}, 1, time_s, step) == wanted_s


def test_an_earlier_result_is_made_ready_in_a_folder_that_can_move(out, tmp_path):
    shelf = tmp_path / "shelf"
    wanted = guide_in(moved := shutil.copytree(out, shelf / "Films" / "a-actors"))
    (moved / "player.json").unlink()
    api.player("kodi", tmp_path, results=[shelf, "smb://nas/actors"])
    assert guide_in(moved) == wanted
    assert (shelf / ".players" / wanted["key"]).read_text() == "Films/a-actors"
    with zipfile.ZipFile(tmp_path / "script.scene-actors.zip") as addon:
        assert json.loads(addon.read("script.scene-actors/resources/folders.json"))[:2] == [
            "smb://nas/actors",
            str(shelf),
        ]
        assert ElementTree.fromstring(addon.read("script.scene-actors/addon.xml")).get("version")[0].isdigit()
        for name in (name for name in addon.namelist() if name.endswith(".py")):
            ast.parse(addon.read(name), feature_version=(3, 8))


def test_a_replaced_film_is_not_given_the_old_names(clip, cast, film, tmp_path, made_scans):
    own = shutil.copyfile(clip, tmp_path / "a.mp4")
    api.process(own, cast, tmp_path / "out")
    key = guide_in(tmp_path / "out")["key"]
    shutil.copyfile(film, own)
    api.name(tmp_path / "out", "Actor A", "Ann")
    assert guide_in(tmp_path / "out")["key"] == key
    (tmp_path / "out/player.json").unlink()
    api.name(tmp_path / "out", "Ann", "Anne")
    assert guide_in(tmp_path / "out")["key"] is None
    assert "a.mp4: has moved or changed" in cli("player", "mpv", "--to", tmp_path, "--results", tmp_path / "out").stderr


def test_batch_makes_finished_films_ready(clip, tmp_path, made_scans):
    (tmp_path / "films").mkdir()
    shutil.copyfile(clip, tmp_path / "films/a.mp4")
    api.batch(tmp_path / "films", top := tmp_path / "top")
    wanted = guide_in(top / "a.mp4-actors")
    (top / "a.mp4-actors/player.json").unlink()
    shutil.rmtree(top / ".players")
    assert api.batch(tmp_path / "films", top).skipped == ["a.mp4"]
    assert guide_in(top / "a.mp4-actors") == wanted
    assert (top / ".players" / wanted["key"]).read_text() == "a.mp4-actors"

    path, sign = top / "a.mp4-actors/player.json", cache_folder() / ".players" / wanted["key"]
    whole = path.read_text()
    for unfit in (whole[:300], whole.replace(f'"{wanted["key"]}"', "null"), whole.replace("Person", "Stale")):
        path.write_text(unfit)
        if "Stale" in unfit:  # as after a correction by an earlier release
            os.utime(path, (0, 0))
        api.batch(tmp_path / "films", top)
        assert path.read_text() == whole

    # A later result keeps the sign for as long as it is there. Then the library's is found, wherever it has moved.
    api.process(tmp_path / "films/a.mp4", out=tmp_path / "trial")
    api.batch(tmp_path / "films", top := top.rename(tmp_path / "moved"))
    assert sign.read_text() == str(tmp_path / "trial")
    shutil.rmtree(tmp_path / "trial")
    api.batch(tmp_path / "films", top)
    assert sign.read_text() == str(top / "a.mp4-actors")


def test_the_script_goes_where_mpv_looks(tmp_path, monkeypatch):
    monkeypatch.setenv("MPV_HOME", str(tmp_path / "own"))
    assert api.player("MPV") == tmp_path / "own/scripts/scene-actors.lua"
    assert api.player("mpv", tmp_path / "own") == tmp_path / "own/scripts/scene-actors.lua"
    assert api.player("mpv", tmp_path / "other") == tmp_path / "other/scene-actors.lua"
    assert api.player("mpv", tmp_path / "who.lua") == tmp_path / "who.lua"


@pytest.mark.parametrize(("program", "name"), [("mpv", "a.lua"), ("kodi", "a.zip")])
def test_only_our_own_file_is_replaced(program, name, tmp_path):
    path = api.player(program, tmp_path / name)
    api.player(program, path)
    path.write_bytes(mine := path.read_bytes()[:-1] + b"-- mine")
    with pytest.raises(api.SceneActorsError, match=f"{name}: is not as we wrote it.*--overwrite"):
        api.player(program, path)
    assert path.read_bytes() == mine
    assert api.player(program, path, overwrite=True).read_bytes() != mine


@pytest.mark.parametrize(
    ("program", "results", "message"),
    [
        ("vlc", (), "Give mpv or kodi"),
        ("mpv", "smb://nas/x", "Mount the share"),
        ("kodi", "nowhere", "holds no results"),
    ],
)
def test_mistakes_are_named(program, results, message, tmp_path):
    with pytest.raises(api.SceneActorsError, match=message):
        api.player(program, tmp_path / "to", results=results)
    assert not list(tmp_path.glob("to/*"))
