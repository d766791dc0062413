"""A film's corrections and names outlast its file."""

import shutil

import pytest

from pipeline import api
from pipeline.film.folder import OutFolder
from tests.support import ffmpeg

OLD = "F (2001) HDTV-720p.mp4"


@pytest.fixture(scope="module")
def corrected(film, tmp_path_factory):
    (library := (root := tmp_path_factory.mktemp("corrected")) / "films").mkdir()
    ffmpeg("-i", film, "-t 6 -crf 30", library / OLD)
    api.batch(library, root / "out")
    out = root / f"out/{OLD}-actors"
    api.name(out, 1, "Ann"), api.name(root / "out", "Ann", "Anna")
    api.name(out, "track:3", reject=True)
    api.name(out, "track:2", "Oops"), api.name(out, undo=True)
    api.name(root / "out", api.people(root / "out")[1].id, "Bo")
    return root


@pytest.fixture
def library(corrected, tmp_path):
    shutil.copytree(corrected, tmp_path, dirs_exist_ok=True)
    api.batch(tmp_path / "films", tmp_path / "out")
    return tmp_path / "films"


def replaced(library, film, name, options, notes):
    (library / OLD).unlink(missing_ok=True)
    ffmpeg("-i", film, options, library / name)
    assert not api.batch(library, library.with_name("out"), progress=notes).failed
    return OutFolder(library.with_name("out") / f"{name}-actors")


def faces(out):
    return [track.actor for track in sorted(out.result().tracks, key=lambda t: (round(t.start), t.anchor[1]))]


@pytest.mark.parametrize(
    ("name", "options"),
    [
        (OLD, "-t 6 -vf scale=960:540"),
        ("F (2001) Bluray-1080p.mkv", "-t 7.5 -vf pad=640:480:0:60,tpad=start_duration=1.5"),
    ],
    ids=["larger", "renamed, with bars and a logo"],
)
def test_they_carry_over_to_the_same_cut(name, options, library, film, notes):
    top = library.with_name("out")
    before, ids, history = faces(OutFolder(top / f"{OLD}-actors")), api.people(top), api.history(top)
    out = replaced(library, film, name, options, notes)
    assert faces(out) == before and set(before) == {"Anna", "Bo", None} and "keeps the names" in notes
    assert [(p.id, p.name) for p in api.people(top)] == [(p.id, p.name) for p in ids]
    assert [each.number for each in api.history(top)] == [each.number for each in history]
    assert not out.result().warnings and not out.replaced_file.exists() and len(list(top.glob("*-actors"))) == 1
    api.name(out.path, undo=True)
    assert len(faces(out)) == len(before) + 1


def test_not_to_other_faces_in_the_same_places_but_later_to_the_right_film(library, film, notes):
    out = replaced(library, film, OLD, "-t 6 -vf hflip", notes)
    assert not out.corrections_file.exists() and "not the same cut" in notes
    assert not any(track.corrected for track in out.result().tracks)
    assert len(faces(replaced(library, film, OLD, "-t 6", notes))) == 5


def test_two_answers_that_fall_on_one_track_are_both_left_out(library, film, notes):
    old = OutFolder(library.with_name("out") / f"{OLD}-actors")
    time_s, x, y = old.result().tracks[-1].anchor
    with old.corrections_file.open("a") as file:
        file.write(f"{1000 * time_s - 500:.0f},{x},{y},name,Cy\n{1000 * time_s + 500:.0f},{x},{y},name,Di\n")
    out = replaced(library, film, OLD, "-t 6", notes)
    assert not {"Cy", "Di"} & set(faces(out)) and "stay set aside" in notes


def test_a_name_does_not_pass_to_somebody_else_in_one_changed_shot(library, film, notes):
    out = replaced(library, film, OLD, "-t 6 -vf hflip=enable='between(t,2,3.99)'", notes)
    assert "keeps the names" in notes and [] in [link.anchors for link in out.links().links]
    assert not [track for track in out.result().tracks if track.shot == 2 and (track.actor or track.corrected)]


def test_a_later_fix_holds_when_the_first_file_comes_back(library, film, notes):
    first = (library / OLD).read_bytes()
    api.name(replaced(library, film, OLD, "-t 6", notes).path, "track:2", "Fixed")
    (library / OLD).write_bytes(first)
    api.batch(library, top := library.with_name("out"))
    out = OutFolder(top / f"{OLD}-actors")
    assert "Fixed" in faces(out) and [each.number for each in api.history(out.path)] == [1, 2, 3, 4]


def test_a_version_that_was_there_beside_it_gets_them_once_it_goes(library, film):
    ffmpeg("-i", film, "-t 6 -vf scale=960:540", library / "F.2001.REPACK.1080p.mkv")
    api.batch(library, top := library.with_name("out"))
    assert {path.rsplit("/")[-1] for person in api.people(top) for path in person.films} == {OLD}
    (library / OLD).unlink()
    api.batch(library, top)
    assert len(faces(OutFolder(top / "F.2001.REPACK.1080p.mkv-actors"))) == 5


def test_a_stalled_copy_does_not_use_up_the_record(library, film, notes, tmp_path):
    whole = ffmpeg("-i", film, "-t 6 -g 6", tmp_path / "whole.mkv").read_bytes()
    (library / OLD).write_bytes(whole[: len(whole) * 85 // 100])
    api.batch(library, top := library.with_name("out"))
    assert (out := OutFolder(top / f"{OLD}-actors")).replaced_file.exists()
    (library / OLD).write_bytes(whole)
    api.batch(library, top)
    assert len(faces(out)) == 5 and not out.replaced_file.exists()


def test_erasing_someone_leaves_no_face_of_the_earlier_file(library, film, notes):
    out = replaced(library, film, OLD, "-t 6 -vf hflip", notes)
    assert out.replaced_file.exists()
    api.erase(out.path.parent, api.people(out.path.parent)[0].id, yes=True)
    assert not out.replaced_file.exists()
