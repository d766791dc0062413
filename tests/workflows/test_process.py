import json
import os
import shutil
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, suppress

import pytest

from pipeline import api
from pipeline.faces.models import SFACE
from pipeline.files.config import shipped_calibration
from pipeline.film.folder import OutFolder
from pipeline.scanning.scan_file import ScanFile
from tests.support import COMMAND, DEMO_NAMES, cli, cli_in_new_process, ffmpeg, names_by_shot, needs_linux


def stored_segments(out):
    with suppress(StopIteration, sqlite3.Error), closing(sqlite3.connect(next(out.glob("scan-*.sqlite")))) as database:
        return database.execute("SELECT count(*) FROM segments").fetchone()[0]
    return 0


def test_the_demo_names_everyone_with_a_photo(demo_folder):
    result = OutFolder(demo_folder).result()
    assert names_by_shot(result) == DEMO_NAMES
    assert [shot.start for shot in result.shots] == list(range(0, 14, 2))
    assert [(person.screen_time, person.shots) for person in result.people] == [(4, 2)] * 6
    assert result.warnings == []


def test_the_command_matches_the_api_on_any_number_of_threads(film, cast, demo_folder, tmp_path):
    run = cli("process", film, "--cast", cast, "--set", "threads=5", cwd=tmp_path)
    assert "Actor A" in run.stdout
    assert "Scanning" in run.stderr
    assert OutFolder(tmp_path / "demo-film-actors").result().tracks == OutFolder(demo_folder).result().tracks


def test_people_keep_their_numbers_through_an_upgrade(film, cast, out, monkeypatch):
    api.name(out, "track:3", "Later in the film")
    before = api.name(out, "track:1", "Earlier").labels()
    assert (before[7], before[8]) == ("Later in the film", "Earlier")  # numbering afresh would swap them
    monkeypatch.setattr("pipeline.film.processor.version", lambda _: "99.0.0")
    upgraded = api.process(film, cast, out)
    assert (upgraded.labels(), upgraded.provenance["versions"]["scene-actors"]) == (before, "99.0.0")


def test_another_cast_or_rho_max_decodes_nothing(film, cast, out, tmp_path, no_decoding):
    (tmp_path / "one").mkdir()
    shutil.copy(cast / "Actor C.jpg", tmp_path / "one" / "New_Name.jpg")
    result = api.process(film, tmp_path / "one", out, settings={"rho_max": 0.3})
    assert [track.shot for track in result.tracks if track.actor == "New Name"] == [2, 6]
    assert [person.name for person in api.process(film, None, out, no_cast=True).people] == [None] * 6


def test_another_film_is_refused_unless_overwriting(film, cast, out, tmp_path, made_scans):
    api.name(out, 6, "Kept")
    changed = tmp_path / "changed.mp4"
    changed.write_bytes(film.read_bytes().replace(b"x264", b"y264"))  # the same size, and all but a byte or two
    before = (out / "actors.json").read_bytes()
    with pytest.raises(api.SceneActorsError, match="--overwrite"):
        api.process(changed, cast, out)
    assert (out / "actors.json").read_bytes() == before
    assert "Kept" in api.process(changed, cast, out, overwrite=True).labels().values()  # it shows the same faces
    assert "Kept" in next(out.glob("corrections-*.csv")).read_text()


def test_a_changed_model_is_scanned_again(film, cast, out, engine, tmp_path, made_scans):
    (tmp_path / "other.onnx").write_bytes(engine.detector_model.path.read_bytes() + b"\x32\x01x")  # adds a doc string
    api.process(film, cast, out, detector=tmp_path / "other.onnx")
    assert len(list(out.glob("scan-*.sqlite"))) == 2


def test_an_embedder_needs_its_own_calibration(film, cast, out, engine, tmp_path):
    other, calibration = tmp_path / "other.onnx", tmp_path / "c.json"
    other.write_bytes(engine.embedder_model.path.read_bytes() + b"\x32\x01x")
    calibration.write_text(shipped_calibration(SFACE.sha256).model_dump_json())
    for options in (
        {"embedder": other},
        {"embedder": other, "calibration": calibration},
        {"settings": {"embedder_std": 128}},
    ):
        with pytest.raises(api.SceneActorsError, match="scene-actors calibrate PHOTOS --embedder"):
            api.process(film, cast, out, **options)


@pytest.mark.slow
@pytest.mark.parametrize("suffix", ["mp4", "ts", "avi"])
def test_stopping_after_any_segment_ends_the_same(suffix, film, cast, tmp_path, monkeypatch):
    slow = ffmpeg(
        "-i", film, "-vf setpts=3*PTS,fps=24,scale=320:180 -t 16 -c:v libx264 -g 20", tmp_path / f"slow.{suffix}"
    )
    unbroken, append, stops = api.process(slow, cast, tmp_path / "whole"), ScanFile.append, 0

    def append_then_stop(*arguments):
        append(*arguments)
        raise KeyboardInterrupt

    monkeypatch.setattr(ScanFile, "append", append_then_stop)
    while not (tmp_path / "broken" / "actors.json").exists():
        try:
            resumed = api.process(slow, cast, tmp_path / "broken")
        except KeyboardInterrupt:
            stops += 1
    assert stops == stored_segments(tmp_path / "whole") == 5
    assert resumed == unbroken


@pytest.mark.slow
@needs_linux
@pytest.mark.parametrize("name", ["SIGKILL", "SIGINT"])
def test_a_killed_run_resumes(name, film, cast, tmp_path):
    stop = getattr(signal, name)
    long_film, out = ffmpeg("-stream_loop 3 -i", film, "-c copy", tmp_path / "long.mp4"), tmp_path / "out"
    command = [*COMMAND, "process", long_film, "--cast", cast, "--out", out]
    child = subprocess.Popen(command, stderr=subprocess.PIPE)
    while child.poll() is None and stored_segments(out) < 3:
        time.sleep(0.02)
    child.send_signal(stop)
    assert b"Traceback" not in child.communicate()[1]
    assert child.returncode == (130 if stop == signal.SIGINT else -stop)
    assert "Resuming the scan" in cli(*command[len(COMMAND) :]).stderr
    assert names_by_shot(OutFolder(out).result()) == DEMO_NAMES * 4


def test_two_runs_cannot_share_an_out(film, out):
    with OutFolder(out).locked():
        run = cli_in_new_process("process", film, "--out", out)
    assert (run.returncode, "another run is using it" in run.stderr) == (1, True)


@pytest.mark.slow
@pytest.mark.parametrize("config", ["default", "fast"], ids=["writing results", "scanning"])
def test_a_full_disk_leaves_earlier_results_whole(config, film, out):
    resource = pytest.importorskip("resource")
    before = {path: path.read_bytes() for path in out.glob("[a-z]*")}
    run = cli_in_new_process(
        "process",
        film,
        "--out",
        out,
        "--config",
        config,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (40_000,) * 2),
    )
    assert run.returncode == 1
    assert "cannot be written" in run.stderr
    assert "Traceback" not in run.stderr
    assert all(path.read_bytes() == content for path, content in before.items() if path.name != "film.json")
    assert not list(out.glob(".*.part*"))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--out", f"{os.devnull}/out"], "cannot be written"),
        (["--cast", "missing"], "missing: no such folder"),
        (["--config", "fats"], 'Did you mean "fast"'),
        (["--detector", "yunnet"], 'Did you mean "yunet"'),
        (["--detector", __file__], "test_process.py: cannot be run"),
        (["--detector", SFACE.file_name], "not a face detector"),
        (["--calibration", "film"], "too few faces"),
    ],
)
def test_mistakes_get_a_short_message(arguments, message, clip, tmp_path):
    run = cli("process", clip, *arguments, cwd=tmp_path)
    assert (run.returncode, run.stdout) == (1, "")
    assert message in run.stderr
    assert "Traceback" not in run.stderr


@pytest.mark.parametrize(
    ("module", "unwanted"),
    [
        ("pipeline.cli", {"numpy", "pydantic"}),
        ("pipeline.measure.sweep", {"onnxruntime", "insightface", "av", "cv2"}),
    ],
)
def test_light_commands_import_nothing_heavy(module, unwanted):
    code = f"import json, sys, {module}; print(json.dumps(list(sys.modules)))"
    assert not unwanted & set(json.loads(subprocess.check_output([sys.executable, "-c", code])))
