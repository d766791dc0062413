import csv
import shutil
from pathlib import Path

import pytest

from pipeline import api
from pipeline.film.folder import OutFolder
from tests.app.client import App
from tests.support import AWKWARD_NAME, DEMO_NAMES


def scored(out):
    return api.evaluate(out, out / "shot-labels.csv", scenes=out / "scene-labels.csv")


def labels(out):
    return App(out).ask("films/film/labels")["shots"]


def test_only_reviewed_shots_are_scored(out):
    tab = App(out).tab()
    tab.label(1, ["Actor A", "Actor C"], ["Actor B"])
    tab.label(4, [], starts_scene=False)
    tab.label(2, ["Actor A"])
    tab.label(2, None)
    score = scored(out)
    assert [(shot.label.start_s, shot.label.end_s) for shot in score.shots] == [(0, 2), (6, 8)]
    assert (score.total.hit, score.total.false, score.total.missed) == (1, 1, 1)
    assert (score.scene_total.hit, score.scene_total.false, score.scene_total.missed) == (0, 1, 0)
    assert list(labels(out)) == ["1", "4"]


def test_the_sweep_reads_them(out):
    tab = App(out).tab()
    for shot, names in enumerate(DEMO_NAMES, 1):
        tab.label(shot, names)
    assert api.sweep(out, out / "shot-labels.csv", rho_max=[0.5]).rows[1].counts.f1 == 1


def test_names_stay_text_and_whole(awkward_out):
    api.name(awkward_out, "Actor A", "Ann; Jr., the elder")
    tab, names = App(awkward_out).tab(), [AWKWARD_NAME, "Ann; Jr., the elder", "Zoë"]
    tab.label(5, names)
    assert labels(awkward_out)["5"]["actors"] == names
    assert (scored(awkward_out).total.hit, scored(awkward_out).total.missed) == (1, 2)
    api.name(awkward_out, "Ann; Jr., the elder", "Ann")
    assert labels(awkward_out)["5"]["actors"] == [AWKWARD_NAME, "Ann", "Zoë"]
    tab.label(6, ["=1+1"])
    assert ",'=1+1," in (awkward_out / "shot-labels.csv").read_text()
    assert "would be read back" in tab.label(6, ["None"]).json["error"]


def test_a_file_that_a_spreadsheet_saved_keeps_its_own_rows_and_columns(out):
    path = out / "shot-labels.csv"
    path.write_text("My labels\r\nStart;End;Names;Note\r\n0:00;0:04,0;actor a;mine\r\n;;;\r\n", "utf-16", newline="")
    assert {shot: label["actors"] for shot, label in labels(out).items()} == {"1": ["Actor A"], "2": ["Actor A"]}
    App(out).tab().label(4, ["Actor E"], starts_scene=True)
    assert "My labels\r\nStart;End;Names;Note;" in path.read_bytes().decode()
    assert ("0:00;0:04,0;actor a;mine" in path.read_text(), scored(out).total.hit) == (True, 2)


def test_history_survives_a_spreadsheet_that_quotes_every_cell(out):
    tab, path = App(out).tab(), out / "shot-labels.csv"
    tab.label(1, ["Actor A"])
    tab.label(1, ["Actor B"])
    rows = list(csv.reader(path.read_text().splitlines()))
    with path.open("w", newline="") as file:
        csv.writer(file, quoting=csv.QUOTE_ALL).writerows(rows)
    api.name(out, undo=True)
    assert labels(out)["1"]["actors"] == ["Actor A"]


def test_relabelling_one_shot_of_a_longer_row_leaves_the_others_as_they_were(out):
    (out / "shot-labels.csv").write_text("start,end,actors\n0,6,Actor A\n")
    tab = App(out).tab()
    tab.label(2, ["Actor C"])
    tab.label(3, None)
    assert {shot: label["actors"] for shot, label in labels(out).items()} == {"1": ["Actor A"], "2": ["Actor C"]}


def test_edited_scene_labels_are_not_overwritten(out):
    (out / "scene-labels.csv").write_text("earliest\n6\n")
    assert "was edited, so it is left alone" in App(out).tab().label(1).json["warnings"][0]
    assert (out / "scene-labels.csv").read_text() == "earliest\n6\n"


def test_labels_leave_and_return_with_their_film(film, clip, cast, out):
    App(out).tab().label(1, ["Actor A"])
    saved = (out / "shot-labels.csv").read_bytes()
    api.process(clip, cast, out, overwrite=True)
    assert labels(out) == {}
    (out / "shot-labels.csv").write_bytes(saved)
    assert "labels another film" in App(out).request("films/film/labels").json["error"]
    (out / "shot-labels.csv").unlink()
    api.process(film, cast, out, overwrite=True)
    assert (out / "shot-labels.csv").read_bytes() == saved


@pytest.mark.parametrize("version", ["1", "99"])
def test_the_released_formats_open_and_a_newer_one_is_refused(version, out):
    samples = Path(__file__).parent.parent / "fixtures/0.2.3"
    shutil.copy(samples / "cast-photos.json", out)
    text = (samples / "shot-labels.csv").read_text().replace("film-0123456789abcdef,1", f",{version}")
    OutFolder(out).shot_labels_file.write_text(text)
    reply = App(out).request("films/film/labels").json
    if version == "1":
        assert reply["shots"] == {"4": {"actors": ["Actor E"], "optional": ["Actor A"], "starts_scene": True}}
    else:
        assert "Upgrade scene-actors" in reply["error"]
    assert App(out).request("films/film/photo?name=Grey").data.startswith(b"\xff\xd8")
