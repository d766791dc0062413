"""People with no visible face, in every output and under every kind of change."""

import csv
import json

import pytest

from pipeline import api
from pipeline.film.folder import OutFolder
from pipeline.film.resolving import LoadedFilm
from pipeline.players.kodi.listing import entrance, rows_at
from tests.outs import synthetic_out
from tests.support import cli
from tests.synthetic import ANN, BOB, body, person, scan, tracklet

TO_ANN = [tracklet(person(0), 300), body(0, 220), body(4, 880, width=400)]
TO_BOB = [tracklet(person(1), 900), body(4, 820), body(0, 0, width=400)]
TALK = scan(TO_ANN, TO_BOB, TO_ANN, TO_BOB, [body(8, 500)], set_ups=[0, 1, 0, 1, 2])


@pytest.fixture
def talk(tmp_path):
    """Ann and Bob never show their faces together."""
    return synthetic_out(tmp_path / "talk", TALK, cast=(ANN, BOB))


@pytest.fixture
def library(tmp_path):
    (top := tmp_path / "library").mkdir()
    synthetic_out(top / "talk-actors", TALK)
    return top


def bodies(out):
    return [each.actor for each in OutFolder(out).result().body_tracks]


def body_track(out, place):
    return f"track:{OutFolder(out).result().body_tracks[place].id}"


def test_two_people_who_talk_share_their_moments(talk):
    found = api.find_appearances(talk, ["Ann", "Bob"])
    assert [(each.shot, each.without_face) for each in found] == [
        (1, ["Bob"]),
        (2, ["Ann"]),
        (3, ["Bob"]),
        (4, ["Ann"]),
    ]
    assert "Ann, Bob (no face)" in cli("find", talk, "Ann", "Bob", "--appearances").stdout
    assert "No moment has" in cli("find", talk, "Ann", "Bob", "--appearances", "--faces-only").stdout


@pytest.mark.parametrize("format", ["fcpxml", "premiere", "ale", "otio", "edl"])
def test_an_editor_s_export_has_them_only_when_asked(format, talk, tmp_path):
    assert "no face" not in api.export(talk, format, tmp_path / "faces").read_text()
    assert "Bob (no face)" in api.export(talk, format, tmp_path / "all", in_frame=True).read_text()


def test_subtitles_stay_with_faces(talk, tmp_path):
    assert api.export(talk, "vtt", tmp_path / "a.vtt").read_text().count("Bob") == 2
    with pytest.raises(api.SceneActorsError, match="--in-frame is for"):
        api.export(talk, "vtt", tmp_path / "b.vtt", in_frame=True)


@pytest.mark.parametrize("in_frame", [False, True])
def test_the_tables_add_up(in_frame, talk, tmp_path):
    api.export(talk, "table", tmp_path / "t", in_frame=in_frame)
    people, seen = (
        list(csv.DictReader((tmp_path / "t" / f"{n}.csv").read_text().splitlines())) for n in ("people", "appearances")
    )
    assert [(float(row["screen_time_s"]), float(row["time_in_frame_s"])) for row in people] == [(8, 16)] * 2
    assert [row["is_face_visible"] for row in seen if row["name"] == "Ann"] == ["TRUE", "FALSE"][: 1 + in_frame] * 2
    assert {(row["shot_scale"], row["head_count"]) for row in seen} == {("wide", "2")}


def test_a_player_marks_them_and_jumps_to_faces(talk):
    guide = json.loads((talk / "player.json").read_text())
    assert [(row.name, row.detail, row.is_in_shot) for row in rows_at(guide, 1)] == [
        ("Ann", "", True),
        ("Bob", "no face visible", True),
    ]
    assert entrance(guide, 1, 1, 1) == 8


def test_evaluate_scores_the_hidden_column(talk, tmp_path):
    (labels := tmp_path / "l.csv").write_text("start,end,actors,Hidden\n0,4,Ann,bob\n4,8,Bob,\n16,20,,Ann\n")
    scored = api.evaluate(talk, labels)
    assert scored.total == api.Counts(2, 0, 0)
    assert scored.as_dict()["in_frame"] == {
        "hidden": {"recall": 0.5, "hit": 1, "missed": 1},
        "added": {"precision": 0.5, "hit": 1, "false": 1},
    }
    assert "1 of 2 hidden people are named" in cli("evaluate", talk, "--labels", labels).stdout


def test_a_body_is_corrected_and_that_is_undone_like_any_track(talk):
    faces, last = OutFolder(talk).result().tracks, body_track(talk, -1)
    assert f"unnamed became Bob: 1 track, 4.0 s ({last})" in cli("name", talk, last, "Bob").stdout
    assert bodies(talk)[-1] == "Bob" and OutFolder(talk).result().tracks == faces
    assert "was rejected" in cli("name", talk, body_track(talk, 0), "--reject").stdout
    assert bodies(talk) == ["Ann", "Bob", "Ann", "Bob"]
    assert [each.description for each in api.history(talk)] == [
        "Bob, 1 track (was unnamed)",
        "Not a person, 1 track (was Bob)",
    ]
    api.name(talk, undo=True), api.name(talk, undo=True)
    assert bodies(talk) == ["Bob", "Ann", "Bob", "Ann", None]


def test_a_body_that_the_user_named_follows_its_person_s_new_name(talk):
    api.name(talk, body_track(talk, -1), "Bob")
    result = api.name(talk, "Bob", "Cy")
    assert bodies(talk) == ["Cy", "Ann", "Cy", "Ann", "Cy"] and not result.warnings
    assert [each.corrected for each in result.body_tracks] == [False] * 4 + [True]


def test_a_name_that_no_face_has_is_refused(talk):
    with pytest.raises(api.SceneActorsError, match="Name one of their faces first"):
        api.name(talk, body_track(talk, -1), "Masked Rider")
    assert not api.history(talk)


def test_a_body_s_name_outlasts_taking_it_from_the_person_and_giving_it_back(talk):
    api.name(talk, body_track(talk, -1), "Bob")
    result = api.name(talk, "Bob", unknown=True)
    assert bodies(talk)[-1] is None and any("Bob (track:" in warning for warning in result.warnings)
    assert not api.name(talk, result.tracks[1].person, "Bob").warnings and bodies(talk)[-1] == "Bob"


def test_bodies_that_change_with_a_correction_are_told_of(talk):
    said = cli("name", talk, body_track(talk, -1), "Bob").stdout + cli("name", talk, "Bob", "Cy").stdout
    assert "consequence" not in said and "Bob became Cy: 4 tracks" in said
    said = cli("name", talk, "track:2", "--reject").stdout + cli("name", talk, "track:4", "--reject").stdout
    assert "Cy became unnamed" in said.partition("as a consequence")[2]


@pytest.mark.parametrize("change", ["rename", "hide", "erase"])
def test_a_body_that_was_given_a_library_s_name_stays_with_that_person(change, library):
    out = library / "talk-actors"
    api.name(library, *[each.id for each in api.people(library) if not each.name], "Bo")
    api.name(out, body_track(out, -1), "Bo")
    if change == "erase":
        api.erase(library, "Bo", yes=True)
    else:
        api.name(library, "Bo", "Cy" if change == "rename" else None, reject=change == "hide")
    api.name(library, "Ann", "Di" if change == "hide" else "Bo")
    assert [each.actor for each in OutFolder(out).result().body_tracks if each.shot == 5] == ["Cy"] * (
        change == "rename"
    )


def test_a_library_s_names_reach_the_bodies(library):
    out = library / "talk-actors"
    [unnamed] = [each.id for each in api.people(library) if not each.name]
    api.name(library, unnamed, "Bo")
    assert bodies(out) == ["Bo", "Ann", "Bo", "Ann", None]
    result = api.name(out, body_track(out, -1), "Bo")
    assert [(each.label, each.time_in_frame) for each in result.people] == [("Ann", 16), ("Bo", 20)]
    assert not result.warnings and [each.name for each in api.people(library)] == ["Ann", "Bo"]
    api.name(library, "Ann", reject=True)
    assert bodies(out) == ["Bo", "Bo", "Bo"]


def test_erasing_someone_takes_their_bodies_too(talk):
    api.name(talk, body_track(talk, 0), "Bob")
    api.name(talk, body_track(talk, -1), "Ann")
    api.erase(talk, "Bob", yes=True)
    assert bodies(talk)[2:] == ["Ann"]
    assert sum(len(segment.bodies) for segment in LoadedFilm(OutFolder(talk)).scan.segments) == 5
    assert "Bob" not in (talk / "corrections.csv").read_text()
