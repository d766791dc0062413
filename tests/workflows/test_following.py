"""In a library each OUT follows its film, and a damaged one is repaired."""

import json
import shutil
from pathlib import Path

import pytest

from pipeline import api
from pipeline.batch import mover as moving
from pipeline.batch.following import follow_films
from pipeline.film.folder import OutFolder, listed_outs
from tests.support import ffmpeg, needs_linux
from tests.workflows.following import as_released, behind_sound, contents, corrected, remuxed, unsign


def outs_under(folder):
    return [OutFolder(path) for path, _ in listed_outs(folder)]


def three_films(film, root):
    """In each, someone has been named after the film."""
    (library := root / "library").mkdir()
    for start_s, name in zip((0, 4, 8), "abc", strict=True):
        ffmpeg(f"-ss {start_s} -i", film, "-t 1.5 -threads 1", library / f"{name}.mkv")
        api.process(library / f"{name}.mkv", out=root / "out" / f"{name}.mkv-actors")
        api.name(root / "out" / f"{name}.mkv-actors", "track:1", name.upper())
        unsign(root / "out" / f"{name}.mkv-actors")
    return root


@pytest.fixture(scope="module")
def processed(film, making_scans, tmp_path_factory):
    with making_scans():
        return three_films(film, tmp_path_factory.mktemp("processed"))


@pytest.fixture
def library(processed, tmp_path, made_scans):
    shutil.copytree(processed, tmp_path, dirs_exist_ok=True)
    assert not api.batch(tmp_path / "library", tmp_path / "out").failed
    return tmp_path / "library"


def top(library):
    return library.with_name("out")


def run(library, progress=api.Progress()):  # noqa: B008
    outcome = api.batch(library, top(library), progress=progress)
    assert not outcome.failed
    return outcome


def follow(library, progress=api.Progress(), *, prune=False, dry_run=False):  # noqa: B008
    films = [path for path in sorted(library.rglob("*.m??")) if "trailer" not in path.name]
    outs = {film: OutFolder(top(library) / f"{film.relative_to(library)}-actors") for film in films}
    return follow_films(top(library), library, outs, progress, prune=prune, dry_run=dry_run)


def names(library):
    """The corrected names in every result, by the path that it gives for its film."""
    results = [out for out in outs_under(top(library)) if out.result_file.exists()]
    found = {Path(out.summary().film.path): "".join(name for *_, name in corrected(out.path)) for out in results}
    assert len(found) == len(results)
    return {path.relative_to(library).as_posix(): name for path, name in found.items()}


def rename(library, steps):
    for old, new in (step.split(">") for step in steps.split()):
        (library / new).parent.mkdir(exist_ok=True)
        (library / old).rename(library / new)


@pytest.mark.parametrize("is_released", [False, True])
@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        pytest.param("a.mkv>x/a.mkv b.mkv>B.mkv", {"x/a.mkv": "A", "B.mkv": "B", "c.mkv": "C"}, marks=needs_linux),
        ("a.mkv>t b.mkv>a.mkv t>b.mkv", {"a.mkv": "B", "b.mkv": "A", "c.mkv": "C"}),
        ("c.mkv>d.mkv b.mkv>c.mkv a.mkv>b.mkv", {"b.mkv": "A", "c.mkv": "B", "d.mkv": "C"}),
    ],
)
def test_outs_follow_renames_swaps_and_chains(steps, expected, is_released, library, no_decoding):
    for out in outs_under(top(library)) if is_released else []:
        as_released(out.path)
    rename(library, steps)
    before = contents(top(library))
    assert follow(library, dry_run=True).moved
    assert contents(top(library)) == before
    run(library)
    assert names(library) == expected
    assert {out.path for out in outs_under(top(library))} == {top(library) / f"{name}-actors" for name in expected}
    assert run(library).processed == []


@pytest.mark.slow
@pytest.mark.parametrize("is_released", [False, True])
def test_a_film_is_followed_through_a_remux_and_a_rename_at_once(is_released, film, tmp_path, request):
    """With real scans, since an OUT with no hash of its pictures knows its film by comparing them with the scan."""
    run(library := three_films(film, tmp_path) / "library")
    request.getfixturevalue("no_decoding")
    for out in outs_under(top(library)) if is_released else []:
        as_released(out.path)
    behind_sound(library / "a.mkv", library / "late.mkv", 2)
    (library / "a.mkv").unlink()
    remuxed(library / "b.mkv", library / "t.mkv").replace(library / "b.mkv")
    run(library)
    assert names(library) == {"late.mkv": "A", "b.mkv": "B", "c.mkv": "C"}


def test_a_released_out_gains_its_pictures_and_stays_finished(library, no_decoding):
    as_released(out := top(library) / "a.mkv-actors")
    released = OutFolder(out).film_ids()
    assert run(library).processed == []
    assert OutFolder(out).film_record().pictures
    assert OutFolder(out).film_ids()[-1:] == released != OutFolder(out).film_ids()[:1]


def test_a_finished_library_is_checked_without_opening_films_or_results(library, monkeypatch):
    api.name(top(library) / "a.mkv-actors")
    for name in ("result", "inputs"):
        monkeypatch.setattr(OutFolder, name, None)
    for name in (
        "pipeline.scanning.scan_file.sqlite3",
        "pipeline.video.container.av",
        "pipeline.film.repair.content_hash",
    ):
        monkeypatch.setattr(name, None)
    assert len(run(library).skipped) == 3


def test_copies_are_not_scanned_and_then_keep_their_own_corrections(library, no_decoding):
    shutil.copy(library / "a.mkv", library / "twin.mkv")
    run(library)
    assert names(library) == {"a.mkv": "A", "twin.mkv": "A", "b.mkv": "B", "c.mkv": "C"}
    api.name(top(library) / "twin.mkv-actors", "track:1", "T")
    rename(library, "a.mkv>z.mkv twin.mkv>y.mkv")
    run(library)
    assert names(library) == {"z.mkv": "A", "y.mkv": "T", "b.mkv": "B", "c.mkv": "C"}


def test_a_displaced_films_work_comes_back_in_another_out(library, notes, tmp_path):
    (top(library) / "b.mkv-actors" / "mine.txt").write_text("mine")
    rename(library, "b.mkv>../b.mkv a.mkv>b.mkv")
    run(library, notes)
    assert (names(library), "set aside as" in notes) == ({"b.mkv": "A", "c.mkv": "C"}, True)
    assert (top(library) / "b.mkv-actors" / "mine.txt").read_text() == "mine"
    behind_sound(tmp_path / "b.mkv", library / "back.mkv", 2)
    run(library, notes)
    assert (names(library), "in use again" in notes) == ({"b.mkv": "A", "c.mkv": "C", "back.mkv": "B"}, True)
    assert run(library).processed == []


def test_a_job_says_when_it_sets_corrections_aside(library, film, notes):
    ffmpeg("-ss 12 -i", film, "-t 1", library / "a.mkv")
    run(library, notes)
    assert "set aside as" in notes and list(top(library).glob("a.mkv-actors/corrections-*.csv"))


def test_a_released_set_comes_back_in_another_out(library, tmp_path):
    out = OutFolder(top(library) / "a.mkv-actors")
    out.corrections_file.rename(top(library) / "b.mkv-actors" / f"corrections-{out.inputs().film_sha256[:8]}.csv")
    shutil.rmtree(out.path)
    run(library)
    assert names(library) == {"a.mkv": "A", "b.mkv": "B", "c.mkv": "C"}


@pytest.mark.parametrize("steps_done", range(8))
def test_a_kill_at_any_move_loses_nothing(steps_done, library, monkeypatch, no_decoding):
    rename(library, "a.mkv>t b.mkv>a.mkv c.mkv>b.mkv t>c.mkv")
    shutil.copy(library / "c.mkv", library / "d.mkv")
    left = iter(range(steps_done))

    def or_killed(act):
        def step(*arguments):
            done = act(*arguments)
            if next(left, None) is None:
                raise KeyboardInterrupt
            return done

        return step

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        for owner, name in ((Path, "rename"), (moving.shutil, "move"), (moving.shutil, "copyfile")):
            patch.setattr(owner, name, or_killed(getattr(owner, name)))
        run(library)
    run(library)
    assert names(library) == {"a.mkv": "B", "b.mkv": "C", "c.mkv": "A", "d.mkv": "A"}


def test_films_wait_while_an_out_that_they_need_is_in_use(library, no_decoding):
    rename(library, "a.mkv>t b.mkv>a.mkv t>b.mkv")
    with OutFolder(top(library) / "a.mkv-actors").locked():
        assert set(api.batch(library, top(library)).failed) == {"a.mkv", "b.mkv"}
    run(library)
    assert names(library) == {"a.mkv": "B", "b.mkv": "A", "c.mkv": "C"}


def test_a_film_that_cannot_be_read_waits(library, share, no_decoding):
    rename(library, "a.mkv>d.mkv")
    share.from_share, share.failures = 0, 1
    assert "cannot be read" in api.batch(library, top(library)).failed["d.mkv"]
    run(library)
    assert names(library) == {"d.mkv": "A", "b.mkv": "B", "c.mkv": "C"}


def test_pruning_keeps_the_users_work_for_the_films_return(library, tmp_path):
    (top(library) / "a.mkv-actors" / "mine.txt").write_text("mine")
    (top(library) / "b.mkv-actors" / "corrections.csv").unlink()
    rename(library, "a.mkv>../a.mkv b.mkv>../b.mkv")
    gone, before = [str(library / "a.mkv"), str(library / "b.mkv")], contents(top(library))
    assert (follow(library, prune=True, dry_run=True).gone, contents(top(library))) == (gone, before)
    assert follow(library, prune=True).pruned == gone
    assert (names(library), follow(library).gone) == ({"c.mkv": "C"}, [])
    assert not (top(library) / "b.mkv-actors").exists()
    rename(library, "../a.mkv>again.mkv")
    run(library)
    assert names(library) == {"again.mkv": "A", "c.mkv": "C"}
    assert [path.name for path in (top(library) / "a.mkv-actors").glob("[a-z]*")] == ["mine.txt"]


def test_a_film_that_is_skipped_unmounted_or_another_librarys_is_not_gone(library, notes, tmp_path):
    (library / "nas").mkdir()
    rename(library, "a.mkv>nas/A/a.mkv b.mkv>x/b.mkv")
    run(library)
    (library / "nas" / "A").rename(tmp_path / "unmounted")
    assert follow(library, notes, prune=True).pruned == []
    assert "nas is empty" in notes
    outs = {library / "x" / "b.mkv": OutFolder(top(library) / "x" / "b.mkv-actors")}
    for root in (library, library / "x"):  # c.mkv is skipped, and then outside
        assert follow_films(top(library), root, outs, notes, prune=True, dry_run=False).pruned == []
    assert len(names(library)) == 3


def garbled(content):
    middle = len(content) // 2
    return content[:middle] + bytes([content[middle] ^ 1]) + content[middle + 1 :]


FILES = ["actors.json", "summary.json", "inputs.json", "film.json", "report.html", "appearances.csv", "scan-*.sqlite"]
HARMS = {"truncated": lambda content: content[: len(content) // 2], "emptied": lambda _: b"", "missing": None}


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize("is_released", [False, True])
def test_a_damaged_file_is_repaired_and_named(name, is_released, library, notes, request):
    if not name.startswith("scan"):
        request.getfixturevalue("no_decoding")
    out = OutFolder(top(library) / "a.mkv-actors")
    path, whole = next(out.path.glob(name)), out.result().tracks
    for harm in [*HARMS.values(), *([] if is_released else [garbled])]:
        if is_released:
            as_released(out.path)
        path.write_bytes(harm(path.read_bytes())) if harm else path.unlink()
        notes.said.clear()
        assert run(library, notes).processed == ["a.mkv"]
        assert sum(f"{path.name} is {'damaged' if harm else 'missing'}" in said for said in notes.said) == 1
        assert (out.result().tracks, run(library).processed) == (whole, [])


def test_an_out_with_nothing_left_but_corrections_is_repaired(library):
    for name in FILES:
        next((top(library) / "a.mkv-actors").glob(name)).write_bytes(b"\xff" * 5000)
    run(library)
    assert names(library)["a.mkv"] == "A"


@pytest.mark.parametrize("name", FILES[:4])
def test_a_newer_releases_file_is_left_alone(name, library):
    path = top(library) / "a.mkv-actors" / name
    path.write_text(json.dumps({"format_version": 99}))
    before = contents(path.parent)
    assert "Upgrade scene-actors" in api.batch(library, top(library)).failed["a.mkv"]
    assert contents(path.parent) == before


def test_naming_is_no_damage(library, notes, no_decoding):
    api.name(top(library) / "a.mkv-actors", "track:1", "New")
    run(library, notes)
    assert "repaired" not in notes


def test_a_copy_does_not_overrule_what_was_said_of_its_source_since(library, no_decoding):
    shutil.copy(library / "a.mkv", library / "copy.mkv")
    run(library)
    api.name(top(library) / "a.mkv-actors", "track:1", "Later")
    (library / "a.mkv").unlink()
    api.batch(library, top(library), prune=True)
    run(library)
    assert names(library)["copy.mkv"] == "Later"
    assert len(api.history(top(library) / "copy.mkv-actors")) == 2


def test_subtitles_follow_their_films_unless_they_were_edited(library, no_decoding):
    def subtitles():
        return {path.name[0]: path.read_text().split()[-1] for path in library.glob("*.vtt")}

    api.batch(library, top(library), subtitles=True)
    before = subtitles()
    rename(library, "b.mkv>d.mkv a.mkv>b.mkv")
    run(library)
    assert subtitles() == {"b": before["a"], "d": before["b"], "c": before["c"]}
    (library / "c.Actors.und.vtt").write_text((library / "c.Actors.und.vtt").read_text() + "Mine")
    rename(library, "c.mkv>../c.mkv d.mkv>../d.mkv")
    api.batch(library, top(library), prune=True)
    assert subtitles() == {"b": before["a"], "c": "Mine"}
