"""Every change is kept, is reported, and can be taken back."""

import random
from datetime import datetime

import pytest

from pipeline import api
from pipeline.api import history
from pipeline.changes.report import Move, what_changed
from pipeline.film.folder import OutFolder
from tests.outs import synthetic_out
from tests.support import cli
from tests.synthetic import actors, close_ups, person, scan


@pytest.fixture
def out(tmp_path):
    """Ann in tracks 1 to 3, Person 2 in 4 to 6 and Person 3 in 7 and 8."""
    return synthetic_out(tmp_path / "out", scan(*close_ups(map(person, [0, 0, 0, 1, 1, 1, 2, 2]))))


def listed(out):
    return [(change.number, change.corrections[0].name, change.is_undone) for change in history(out)]


def test_deleting_a_later_row_brings_the_earlier_name_back(out):
    api.name(out, "track:7", "Cy")
    earlier = (out / "corrections.csv").read_bytes()
    assert api.name(out, "track:7", "Di").tracks[6].actor == "Di"
    assert [each.name for each in OutFolder(out).corrections()] == ["Di"]
    (out / "corrections.csv").write_bytes(b"".join((out / "corrections.csv").read_bytes().splitlines(True)[:-1]))
    assert (out / "corrections.csv").read_bytes() == earlier
    assert api.name(out).tracks[6].actor == "Cy"


def test_undo_and_redo_walk_the_history(out):
    for name in ("Bo", "Cy", "Di"):
        api.name(out, 2, name)
    assert [len(change.corrections) for change in history(out)] == [3, 3, 3]
    assert datetime.fromisoformat(history(out)[0].date).tzinfo
    assert [api.name(out, undo=True).labels()[2] for _ in range(3)] == ["Cy", "Bo", "Person 2"]
    with pytest.raises(api.SceneActorsError, match="no change to undo"):
        api.name(out, undo=True)
    assert [api.name(out, redo=True).labels()[2] for _ in range(2)] == ["Bo", "Cy"]
    api.name(out, 3, "Ed")
    api.name(out, undo=True)
    assert api.name(out, redo=True).labels() == {1: "Ann", 2: "Cy", 3: "Ed"}
    assert listed(out) == [(1, "Bo", False), (2, "Cy", False), (3, "Di", True), (4, "Ed", False)]
    assert api.name(out, redo=True, change=3).labels() == {1: "Ann", 2: "Di", 3: "Ed"}
    api.name(out, undo=True, change=1)
    assert [number for number, _, is_undone in listed(out) if is_undone] == [1]


def test_rows_with_no_number_are_undone_one_answer_at_a_time(out):
    rows = "14000,140,150,name,Bo,1\n18000,140,150,name,Bo,1\n26000,140,150,name,Cy,1\n"
    (out / "corrections.csv").write_text(f"time_ms,x,y,action,name,format_version\n{rows}")
    assert api.name(out, undo=True).labels() == {1: "Ann", 2: "Bo", 3: "Person 3"}
    assert listed(out) == [(None, "Bo", False), (None, "Cy", True)]
    assert (out / "corrections.csv").read_text().endswith("Cy,5,1\n")  # a release that ignores the mark must refuse it


def test_a_number_that_a_merge_freed_comes_back(out):
    api.name(out, "track:1", "Gus")
    before = api.name(out, "track:4", "Hal")
    api.name(out, "Gus", "Ann")
    api.name(out, 2, reject=True)
    api.name(out, undo=True)
    assert api.name(out, undo=True) == before == OutFolder(out).result()


@pytest.mark.parametrize("seed", range(4))
def test_undoing_any_run_of_changes_restores_each_result(seed, out):
    chance, results = random.Random(seed), [OutFolder(out).result()]
    while len(results) < 7:
        now = results[-1]
        who = chance.choice([*(f"track:{track.id}" for track in now.tracks), *now.labels()])
        answer = chance.choice([{"unknown": True}, *({"new_name": name} for name in ("Ann", "Bo", "Cy", "Di"))])
        result = api.name(out, who, **answer)
        results += [result] * (len(history(out)) == len(results))
    for earlier in reversed(results[:-1]):
        assert api.name(out, undo=True) == earlier
    assert [api.name(out, redo=True) for _ in results[1:]] == results[1:]


@pytest.mark.parametrize("cache", ["", "[1", '{"a": "b"}'])
def test_undo_needs_only_the_corrections_file(cache, out):
    before = OutFolder(out).result()
    api.name(out, 2, "Ann")
    (out / ".numbers.json").write_text(cache)
    assert api.name(out, undo=True) == before


def test_saying_the_same_again_adds_no_row(out, tmp_path, notes):
    (saved := tmp_path / "saved.csv").write_text(
        "time_ms,x,y,action,name\n14000,140,150,name,Bo\n14000,140,150,name,Cy\n26000,140,150,reject,\n"
    )
    api.name(out, corrections=saved)
    api.name(out, "Ann", "Al")
    once = (out / "corrections.csv").read_bytes()
    api.name(out, "Al", "Al")
    api.name(out, corrections=out / "corrections.csv")
    api.name(out, corrections=saved, progress=notes)
    assert (out / "corrections.csv").read_bytes() == once
    assert "in force already" in notes
    api.name(out, "track:4", "Di")
    assert api.name(out, corrections=saved).tracks[3].actor == "Cy"
    assert [len(change.corrections) for change in history(out)] == [2, 3, 1, 1]


def test_sorted_rows_that_put_an_old_name_back_are_reported(out):
    api.name(out, "track:7", "Di")
    api.name(out, "track:7", "Cy")
    header, *rows = (out / "corrections.csv").read_text().splitlines(True)
    (out / "corrections.csv").write_text("".join([header, *sorted(rows)]))
    assert "line 2: change 2 is overruled by an older row" in cli("name", out).stderr


def test_what_changed_tells_corrected_tracks_from_those_that_followed(out, notes, capsys):
    before, named = OutFolder(out).result(), api.name(out, "track:4", "Bo", progress=notes)
    assert actors(named)[3:6] == ["Bo"] * 3
    assert what_changed(before, named) == [
        Move("Person 2", "Bo", (4,), 4, is_direct=True, is_corrected=True),
        Move("Person 2", "Bo", (5, 6), 8, is_direct=False, is_corrected=False),
    ]
    assert notes.said[0].splitlines() == [
        "Person 2 became Bo: 1 track, 4.0 s (track:4).",
        "Other tracks changed as a consequence:",
        "  Person 2 became Bo: 2 tracks, 8.0 s (track:5, track:6).",
        f"Saved as change 1. To undo it: scene-actors name {out} --undo",
    ]
    rejected = api.name(out, 3, reject=True)
    assert what_changed(named, rejected) == [Move("Person 3", "not a face", (7, 8), 8, True, True)]
    assert what_changed(rejected, named) == [Move("not a face", "Person 3", (7, 8), 8, True, False)]
    assert what_changed(named, named) == []
    assert capsys.readouterr() == ("", "")


def test_the_command_line(out):
    said = cli("name", out, 2, "Bo").stdout
    assert "Person 2 became Bo: 3 tracks, 12.0 s" in said and "No other track changed" in said
    assert "Undid change 1: Bo, 3 tracks (was Person 2)." in cli("name", out, "--undo").stdout
    assert cli("name", out, "--history").stdout.rstrip().endswith("Bo, 3 tracks (was Person 2)  undone")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"undo": True, "redo": True}, "by itself"),
        ({"undo": True, "who": 2, "new_name": "Bo"}, "by itself"),
        ({"change": 1}, "Add --undo or --redo"),
        ({"redo": True}, "no change to redo"),
        ({"undo": True, "change": 9}, "no change 9 to undo"),
        ({"same_film": True}, "Add --from"),
    ],
)
def test_mistakes_change_nothing(options, message, out):
    with pytest.raises(api.SceneActorsError, match=message):
        api.name(out, **options)
    assert not (out / "corrections.csv").exists()
