"""A scan that is older or has lost stretches stays in use until a rescan has replaced it."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from pipeline import api
from pipeline.film.folder import OutFolder
from pipeline.scanning.film import SCANNER_VERSION
from pipeline.scanning.scan_file import ScanFile
from tests.support import DEMO_NAMES, cli, ffmpeg, names_by_shot

FIXTURES = Path(__file__).parent.parent / "fixtures"


def scan_of(out):
    return OutFolder(out).scan_file(OutFolder(out).inputs().scan_key)


def files(out):
    return {path.name: path.read_bytes() for path in out.glob("[a-z]*")}


def execute(scan, statement):
    with closing(sqlite3.connect(scan)) as database:
        database.executescript(statement)


def make_older(out, engine):
    """As the first scanner would have left it."""
    folder, inputs = OutFolder(out), OutFolder(out).inputs()
    inputs.scan_key = engine.key(inputs.film_sha256, inputs.settings.scan_values())
    del inputs.provenance["scanner"]
    scan_of(out).rename(folder.scan_file(inputs.scan_key))
    folder.inputs_file.write_text(inputs.model_dump_json())
    api.name(out)


def lose_the_end(out):
    """As a read fault once left it."""
    lost = f"('damage', '[[8, 14]]'), ('warnings', '{json.dumps(['Damaged.'])}')"
    execute(scan_of(out), f"DELETE FROM segments WHERE start_s >= 8; REPLACE INTO facts VALUES {lost}")
    api.name(out)


def stop_after_a_segment(patch):
    append = ScanFile.append

    def append_then_stop(*arguments):
        append(*arguments)
        raise KeyboardInterrupt

    patch.setattr(ScanFile, "append", append_then_stop)


@pytest.fixture
def older(out, engine):
    make_older(out, engine)
    api.name(out, 6, "Kept")
    return out


@pytest.fixture
def truncated(clip, tmp_path):
    (tmp_path / "library").mkdir(exist_ok=True)
    path = ffmpeg("-i", clip, "-c copy", tmp_path / "library" / "0-cut.mkv")
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    return path


@pytest.mark.parametrize("overwrite", [False, True])
def test_an_older_scan_is_used_as_it_is_and_a_rescan_offered(overwrite, film, cast, older, notes, no_decoding):
    before = files(older)
    api.process(film, cast, older, overwrite=overwrite, progress=notes)
    assert "older scanner. Add --rescan" in notes
    assert files(older) == before


@pytest.mark.parametrize("version", ["0.1.0", "0.2.0"])
def test_every_format_of_the_first_scanner_resolves(version, film, older, no_decoding):
    shutil.copy(FIXTURES / version / "scan-fixture.sqlite", scan_of(older))
    assert len(api.process(film, None, older).tracks) == 4
    assert scan_of(older).read_bytes() == (FIXTURES / version / "scan-fixture.sqlite").read_bytes()


def test_a_rescan_keeps_the_corrections_and_is_done_once(film, cast, older, notes, request):
    before, old_scan = OutFolder(older).result(), scan_of(older)
    result = api.process(film, cast, older, rescan=True)
    assert result.provenance["scanner"] == SCANNER_VERSION
    assert [(t.actor, t.corrected) for t in result.tracks] == [(t.actor, t.corrected) for t in before.tracks]
    assert list(older.glob("scan-*")) == [scan_of(older)] != [old_scan]
    rescanned = files(older)
    request.getfixturevalue("no_decoding")
    api.process(film, cast, older, rescan=True, overwrite=True, progress=notes)
    assert (files(older), "--rescan" in notes) == (rescanned, False)


@pytest.mark.slow
@pytest.mark.parametrize("why", ["older", "damaged"])
def test_a_stopped_rescan_leaves_the_result_whole_and_resumes(why, film, cast, out, engine, notes, monkeypatch):
    make_older(out, engine) if why == "older" else lose_the_end(out)
    before = files(out)
    with monkeypatch.context() as patch:
        stop_after_a_segment(patch)
        with pytest.raises(KeyboardInterrupt):
            api.process(film, cast, out, rescan=True)
        api.process(film, cast, out)  # would stop if it scanned
    assert before.items() < files(out).items()
    result = api.process(film, cast, out, rescan=True, progress=notes)
    assert "Resuming the scan at 0:00:02" in notes
    assert (names_by_shot(result), result.warnings, list(out.glob("scan-*"))) == (DEMO_NAMES, [], [scan_of(out)])


@pytest.mark.parametrize("is_blank", [False, True])
def test_an_unfinished_older_scan_is_not_carried_on(is_blank, film, cast, older, notes):
    execute(scan_of(older), "DELETE FROM facts WHERE name = 'complete'")
    if is_blank:
        scan_of(older).write_bytes(b"")
    api.process(film, cast, older, progress=notes)
    assert "had an older scanner" in notes
    assert ("Resuming" in notes, len(list(older.glob("scan-*")))) == (False, 1)


@pytest.mark.parametrize("is_older", [False, True])
def test_overwrite_reads_lost_stretches_again(is_older, film, cast, out, engine, notes, made_scans):
    if is_older:
        make_older(out, engine)
    lose_the_end(out)
    assert api.process(film, cast, out, progress=notes).warnings == ["Damaged."]
    assert "add --rescan to read it again" in notes
    result = api.process(film, cast, out, overwrite=True)
    assert (names_by_shot(result), result.warnings) == (DEMO_NAMES, [])


def test_true_damage_read_again_changes_no_file(truncated, notes, tmp_path):
    assert "damaged or missing" in api.process(truncated, out=tmp_path / "out").warnings[0]
    before = files(tmp_path / "out")
    api.process(truncated, out=tmp_path / "out", rescan=True, progress=notes)
    assert "the film is read again" in notes
    assert files(tmp_path / "out") == before


@pytest.mark.slow
def test_a_library_is_rescanned_film_by_film(clip, truncated, engine, tmp_path, monkeypatch):
    library, out = truncated.parent, tmp_path / "out"
    for name in "abc":
        shutil.copy(clip, library / f"{name}.mp4")
    api.batch(library, out)
    for name in "ab":
        make_older(out / f"{name}.mp4-actors", engine)
    plain, index = api.batch(library, out), (out / "index.html").read_bytes()
    assert (plain.processed, plain.older_scans, plain.damaged_scans) == ([], ["a.mp4", "b.mp4"], ["0-cut.mkv"])
    assert cli("batch", library, "--out", out).stdout.count("The scan of a.mp4, b.mp4 is older") == 1

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        stop_after_a_segment(patch)
        api.batch(library, out, rescan=True)
    assert (out / "index.html").read_bytes() == index
    redone = api.batch(library, out, rescan=True)
    assert (redone.processed, redone.skipped, redone.older_scans) == (["a.mp4", "b.mp4", "0-cut.mkv"], ["c.mp4"], [])
    assert api.batch(library, out, rescan=True).processed == ["0-cut.mkv"]

    truncated.touch()  # due again, but not for decoding
    stop_after_a_segment(monkeypatch)
    assert api.batch(library, out).processed == ["0-cut.mkv"]
