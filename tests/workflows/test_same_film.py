"""One OUT keeps its scan and corrections for the same pictures, and sets corrections aside for any others."""

import hashlib
import shutil
from pathlib import Path

import numpy as np
import pytest

from pipeline import api
from pipeline.film.folder import OutFolder
from pipeline.records.annotations import Correction
from tests.outs import corrections_text
from tests.support import ffmpeg
from tests.workflows.following import as_released, behind_sound, contents, corrected, remuxed, unsign


@pytest.fixture(scope="module")
def first_run(clip, tmp_path_factory):
    out = tmp_path_factory.mktemp("first") / "out"
    result = api.process(clip, out=out)
    api.name(out, f"track:{result.tracks[-1].id}", "Kept")
    return out


@pytest.fixture
def named(first_run, tmp_path):
    return shutil.copytree(first_run, tmp_path / "out")


@pytest.fixture(scope="module")
def other(film, tmp_path_factory):
    return ffmpeg("-ss 4 -i", film, "-t 1", tmp_path_factory.mktemp("other") / "other.mp4")


def test_a_remux_keeps_the_scan_and_the_corrections(clip, named, tmp_path, no_decoding):
    before, ids = corrected(named), OutFolder(named).film_ids()
    for suffix in ("mkv", "ts", "mp4"):
        copy = remuxed(clip, tmp_path / f"copy.{suffix}")
        film = api.process(copy, out=named).film
        assert (film.path, film.sha256) == (str(copy), hashlib.sha256(copy.read_bytes()).hexdigest())
        assert corrected(named) == before != []
    assert OutFolder(named).film_ids()[0] == ids[0]
    assert {*ids, film.sha256} <= set(OutFolder(named).film_ids())


@pytest.mark.parametrize("is_released", [False, True])
def test_corrections_stay_on_their_faces_when_the_clock_moves(is_released, clip, named, tmp_path, notes, no_decoding):
    if is_released:
        unsign(named)
        as_released(named)
    before, kept, typed = OutFolder(named).result(), corrected(named), (named / "corrections.csv").read_bytes()
    late = api.process(behind_sound(clip, tmp_path / "late.mkv", 1.75), out=named, progress=notes)
    assert [shot.start for shot in late.shots] == pytest.approx([1.75, 3.75], abs=0.002)
    assert (corrected(named), late.warnings, "+1.75 s" in notes) == (kept, [], True)
    assert (named / "corrections.csv").read_bytes() == typed

    api.name(named, "track:1", "Later")
    both = corrected(named)
    assert [(shot, name) for shot, _, name in both] == [(1, "Later"), (2, "Kept")]
    back = api.process(clip, out=named)
    assert [track.boxes for track in back.tracks] == [track.boxes for track in before.tracks]
    assert (corrected(named), back.warnings) == (both, [])


def test_a_new_scan_on_the_moved_clock_keeps_them_too(clip, named, tmp_path):
    late = behind_sound(clip, tmp_path / "late.mkv", 1.75)
    api.process(late, out=named, config="fast")
    assert [(shot, name) for shot, _, name in corrected(named)] == [(2, "Kept")]
    result = api.process(clip, out=named, config="fast")
    assert ([(shot, name) for shot, _, name in corrected(named)], result.film.start) == ([(2, "Kept")], 0)


def test_pictures_that_an_edit_list_hid_are_scanned_when_a_remux_shows_them(clip, tmp_path):
    cut, out = ffmpeg("-ss 0.4 -i", clip, "-c copy", tmp_path / "cut.mp4"), tmp_path / "out"
    api.name(out, f"track:{api.process(cut, out=out).tracks[-1].id}", "Kept")
    result = api.process(remuxed(cut, tmp_path / "whole.mkv"), out=out)
    assert [shot.start for shot in result.shots] == pytest.approx([0, 2], abs=0.002)
    assert ([(shot, name) for shot, _, name in corrected(out)], result.warnings) == ([(2, "Kept")], [])


@pytest.mark.parametrize("is_released", [False, True])
@pytest.mark.parametrize(
    "options", ["-c copy -t 3.5", "-vf drawbox=w=iw/2:t=fill:enable=between(t\\,2.4\\,2.9)", "-vf hflip"]
)
def test_a_changed_film_is_refused(options, is_released, clip, named, tmp_path):
    if is_released:
        as_released(named)
    before = contents(named)
    with pytest.raises(api.SceneActorsError, match="--overwrite"):
        api.process(ffmpeg("-i", clip, options, tmp_path / "changed.mp4"), out=named)
    assert contents(named) == before


def test_a_fault_while_hashing_changes_nothing(clip, named, share, tmp_path, monkeypatch):
    before, copy = contents(named), remuxed(clip, tmp_path / "copy.mkv")
    monkeypatch.setattr("pipeline.video.identify._spaced_ms", None)  # not reached
    monkeypatch.setattr(
        "pipeline.video.identify.picture_cutter", lambda *_: setattr(share, "failures", 1) or (lambda _: [])
    )
    share.error = None
    with pytest.raises(api.SceneActorsError, match="cannot be read"):
        api.process(copy, out=named, overwrite=True)
    assert contents(named) == before


def test_a_released_folder_with_only_its_inputs_knows_its_film(clip, named):
    as_released(named)
    for name in ("film.json", "summary.json", "actors.json"):
        (named / name).unlink()
    assert OutFolder(named).film_ids() == [hashlib.sha256(clip.read_bytes()).hexdigest()]


def test_work_is_set_aside_and_comes_back_with_a_remux(clip, other, named, notes, tmp_path):
    kept, work = corrected(named), {"library.json": "{}", "corrections-history.txt": "mine"}
    for name, text in {**work, "alone.json": "{}"}.items():
        (named / name).write_text(text)
    api.process(other, out=named, overwrite=True, progress=notes)
    assert (corrected(named), "set aside as" in notes) == ([], True)
    assert not any((named / name).exists() for name in (*work, "alone.json"))
    assert all(OutFolder(named).owns(path) for path in named.glob("[a-z]*"))

    api.name(named, "track:1", "Second")
    api.process(behind_sound(clip, tmp_path / "late.mkv", 1.75), out=named, overwrite=True, progress=notes)
    assert (corrected(named), "in use again" in notes) == (kept, True)
    assert {name: (named / name).read_text() for name in work} == work
    api.process(other, out=named, overwrite=True)
    assert {name for *_, name in corrected(named)} == {"Second"}


def test_a_released_set_is_not_overwritten_and_joins_the_newer_one(clip, other, named, notes):
    (named / "corrections.csv").rename(aside := named / f"corrections-{OutFolder(named).inputs().film_sha256[:8]}.csv")
    older = aside.read_bytes()
    api.name(named, "track:1", "Newer")
    api.process(other, out=named, overwrite=True)
    assert aside.read_bytes() == older
    api.process(clip, out=named, overwrite=True, progress=notes)
    assert ([name for *_, name in corrected(named)], "joined" in notes) == (["Newer", "Kept"], True)
    (named / "corrections.csv").unlink()
    api.process(clip, out=named)
    assert corrected(named) == []


def test_only_our_own_leftovers_are_deleted(named):
    ours = [".actors.123.part.json", ".corrections.7.part.csv", "..finished.7.part"]
    theirs = [".film.part.mkv", ".notes.2.part.txt", ".actors.old.part.json", ".corrections.old.1.part.csv"]
    for name in ours + theirs:
        (named / name).touch()
    api.name(named)
    assert sorted(path.name for path in named.glob(".*part*")) == sorted(theirs)


def test_a_stored_record_of_a_moved_clock_opens_whole():
    record = OutFolder(Path(__file__).parent.parent / "fixtures" / "0.2.2").stored_film_record()
    assert (record.scanned_as, record.ids[1:], record.pictures.width_px) == ("3" * 64, ["3" * 64, "0" * 64], 1280)
    assert [record.on_player_clock(point) for point in ((2000, 540, 150), (2000, 9, 9))] == [
        (500, 540, 150),
        (2000, 9, 9),
    ]


@pytest.mark.parametrize("is_first_run", [False, True])
def test_a_run_refuses_a_released_file_of_another_film(is_first_run, clip, named, tmp_path):
    tracks, out = OutFolder(named).result().tracks, tmp_path / "new" if is_first_run else named
    out.mkdir(exist_ok=True)

    def run(shift_px):
        rows = [Correction(t, x + shift_px, y, "name", "Bo", "0:01, was Al") for t, x, y in (t.anchor for t in tracks)]
        (out / "corrections.csv").write_text(corrections_text(rows))
        return api.process(clip, out=out)

    with pytest.raises(api.SceneActorsError, match=r"corrections.csv: seems made for another film"):
        run(shift_px=round(0.3 * tracks[0].boxes_at(np.array([tracks[0].anchor[0]]))[0, 3]))
    assert {track.actor for track in run(shift_px=0).tracks} == {"Bo"}


def test_process_repairs_a_damaged_scan(clip, named, notes):
    kept, [scan] = corrected(named), named.glob("scan-*.sqlite")
    scan.write_bytes(scan.read_bytes()[:9000])
    api.process(clip, out=named, progress=notes)
    assert (corrected(named), f"{scan.name} is damaged" in notes) == (kept, True)


def test_the_default_out_follows_a_renamed_or_copied_film(clip, named, tmp_path, monkeypatch, no_decoding):
    monkeypatch.chdir(tmp_path)
    api.process(shutil.copy(clip, "a.mp4"), out=shutil.copytree(named, "a-actors"))
    api.process(Path("a.mp4").rename("b.mp4"))
    api.process(remuxed(clip, Path("c.mkv")))
    assert {path.name: corrected(path) for path in tmp_path.glob("*-actors")} == {
        "b-actors": corrected(named),
        "c-actors": corrected(named),
    }
