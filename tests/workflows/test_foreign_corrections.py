"""One film's corrections never rename the people of another."""

import csv
import shutil
from dataclasses import replace

import pytest

from pipeline import api
from pipeline.film.folder import OutFolder
from pipeline.records.scan import Film
from tests.outs import synthetic_out
from tests.synthetic import actors, close_ups, person, scan

NUMBER_LIKE = "12e45" + "6" * 59
V1_HEADER = "time_ms,x,y,action,name,note,format_version\n"


def film(left=100):
    return scan(*close_ups(map(person, [1, 1, 2, 2]), left=left))


@pytest.fixture
def theirs(tmp_path):
    out = synthetic_out(tmp_path / "theirs", film(), NUMBER_LIKE)
    api.name(out, 1, "Bo")
    return out


@pytest.fixture
def ours(tmp_path):
    return synthetic_out(tmp_path / "ours", film(), "b" * 64)


def released(path, x_px, times_ms=(2000, 6000), note="0:00:02, was Person 1"):
    path.write_text(V1_HEADER + "".join(f'{time_ms},{x_px},150,name,Bo,"{note}",1\n' for time_ms in times_ms))
    return path


def assert_refused(out, message, **options):
    with pytest.raises(api.SceneActorsError, match=f"{message}.*--same-film"):
        api.name(out, **options)
    assert actors(OutFolder(out).result()) == [None] * 4


def test_rows_name_their_film_as_text(theirs):
    rows = csv.DictReader((theirs / "corrections.csv").read_text().splitlines())
    assert {(row["for_film"], row["format_version"]) for row in rows} == {("film-12e4566666666666", "5")}


def test_they_are_refused_however_they_come(theirs, ours, tmp_path):
    assert_refused(ours, r"corrections.csv.*another film \(/films/theirs.mp4", corrections=theirs / "corrections.csv")
    assert_refused(ours, "x.csv.*another film", corrections=shutil.copy(theirs / "corrections.csv", tmp_path / "x.csv"))
    assert not (ours / "corrections.csv").exists()
    shutil.copy(theirs / "corrections.csv", ours)
    assert_refused(ours, "corrections.csv, line 2: made for another film")


def test_any_hash_of_the_film_will_do(theirs, ours, monkeypatch):
    monkeypatch.setattr(OutFolder, "film_ids", lambda _: ["b" * 64, NUMBER_LIKE])
    assert actors(api.name(ours, corrections=theirs / "corrections.csv")) == ["Bo", "Bo", None, None]
    assert "film-bbbb" in (ours / "corrections.csv").read_text()


@pytest.mark.parametrize(
    ("size_px", "scale", "shift_px"),
    [((1280, 720), 1, (0, 0)), ((640, 360), 0.5, (0, 0)), ((2560, 1080), 2, (0, -180)), ((1120, 720), 1, (-80, 0))],
    ids=["same", "smaller", "bars cropped", "sides cropped"],
)
def test_they_can_be_taken_to_another_encode(size_px, scale, shift_px, theirs, tmp_path):
    segments = [
        replace(each, tracklets=tuple(replace(t, boxes=t.boxes * scale + (*shift_px, 0, 0)) for t in each.tracklets))
        for each in film().segments
    ]
    encode = synthetic_out(tmp_path / "encode", replace(film(), film=Film(16, *size_px, "24"), segments=segments))
    result = api.name(encode, corrections=theirs / "corrections.csv", same_film=True)
    assert actors(result) == ["Bo", "Bo", None, None]
    assert [each.spot[1:] for each in OutFolder(encode).corrections()] == [result.tracks[0].anchor[1:]] * 2
    assert api.name(encode) == result


def test_a_released_file_is_known_by_its_folder_or_its_name(theirs, ours):
    assert_refused(ours, "lies among the results of another film", corrections=released(theirs / "old.csv", 140))
    assert_refused(ours, "set aside for another film", corrections=released(ours / "corrections-12e45666.csv", 140))
    assert actors(api.name(ours, corrections=released(theirs / "corrections-bbbbbbbb.csv", 140)))[0] == "Bo"


def test_a_released_file_is_known_by_its_points(ours, tmp_path):
    assert_refused(ours, "2 of 2 points miss", corrections=released(tmp_path / "near.csv", 170))
    assert_refused(ours, "3 of 3 points miss", corrections=released(tmp_path / "far.csv", 900, (1, 2000, 6000), ""))
    released(ours / "corrections.csv", 170)
    assert_refused(ours, "corrections.csv: seems made for another film")
    (ours / "corrections.csv").unlink()
    assert actors(api.name(ours, corrections=tmp_path / "near.csv", same_film=True))[0] == "Bo"


@pytest.mark.parametrize("file", ["corrections.csv", "../saved.csv"])
@pytest.mark.parametrize(("x_px", "note"), [(143, "0:02, was Person 1"), (170, "typed")])
def test_released_and_typed_rows_of_this_film_apply(x_px, note, file, ours):
    path = released(ours / file, x_px, (2000, 6000, 99000), note)
    result = api.name(ours, corrections=path if file.startswith("..") else None)
    assert actors(result) == ["Bo", "Bo", None, None]
    assert "No face was found for the corrections at 0:01:39.0" in result.warnings[0]
