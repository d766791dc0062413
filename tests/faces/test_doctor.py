import json
import os
import subprocess
import sys

import numpy as np
import pytest

from pipeline import api
from pipeline.faces.models import SFACE
from tests.faces.fake_cuda import NO_CUDNN
from tests.support import cli, cli_in_new_process


def problems(checkup):
    return {check.name: check.status for check in checkup.checks if check.status != "ok"}


def message(checkup, name):
    return next(check.message for check in checkup.checks if check.name == name)


def test_a_sound_install_is_ready():
    run = cli("doctor", "--device", "cpu", "--json")
    report = json.loads(run.stdout)
    assert (run.returncode, report["ok"], report["device"]) == (0, True, "cpu")
    assert {check["status"] for check in report["checks"]} == {"ok"}
    assert report["detector_ms"] > 0 and report["embedder_ms"] > 0 and "av" in report["versions"]


@pytest.mark.parametrize(
    ("broken", "check"),
    [
        ("pipeline.video.container.frame_rate", "decoding"),
        ("pipeline.film.claims._mount_of", "scan"),
        ("pipeline.scanning.film.SegmentScanner", "scan"),
        ("pipeline.film.publishing.report_html", "scan"),
    ],
)
def test_whatever_would_stop_process_is_found(broken, check, monkeypatch):
    monkeypatch.setattr(broken, None)
    checkup = api.doctor(device="cpu")
    assert (checkup.ok, problems(checkup)[check]) == (False, "failed")
    assert "TypeError" in message(checkup, check)


def test_the_made_film_is_not_blamed_for_being_too_short_to_calibrate_on():
    assert problems(api.doctor(calibration="film", device="cpu")) == {}


def test_a_machine_with_no_gpu_is_not_at_fault(clip, tmp_path):
    assert cli("process", clip, "--out", tmp_path).stderr.startswith("Device: cpu.\n")
    assert not [line for line in cli("doctor").stdout.splitlines() if "not" in line.split() and "body" not in line]


def test_every_problem_is_found_in_one_go(tmp_path, monkeypatch):
    (junk := tmp_path / "junk.onnx").write_text("not a model")
    monkeypatch.setenv("SCENE_ACTORS_CACHE", str(junk / "cache"))
    checkup = api.doctor(detector=junk, calibration=tmp_path / "missing.json", device="gpu")
    failed = dict.fromkeys(("device", "detector", "calibration"), "failed")
    assert problems(checkup) == {"cache": "warning", **failed, "scan": "skipped"}
    assert not checkup.ok and checkup.embedder_ms and checkup.detector_ms is None
    assert "SCENE_ACTORS_CACHE" in message(checkup, "cache")


def test_a_failed_download_is_explained_and_the_other_model_still_run(models, tmp_path, monkeypatch):
    monkeypatch.setenv("HF_ENDPOINT", "mirror")
    checkup = api.doctor(models=tmp_path, embedder=models / SFACE.file_name, device="cpu")
    assert problems(checkup) == {"detector": "failed", "scan": "skipped"}
    assert "HF_ENDPOINT" in message(checkup, "detector")


def test_a_calibration_for_other_input_does_not_fit():
    checkup = api.doctor(settings={"embedder_mean": 127.5}, device="cpu")
    assert problems(checkup) == {"calibration": "failed", "scan": "skipped"}
    assert "scene-actors calibrate" in message(checkup, "calibration")


def test_a_bad_config_skips_only_what_needs_it():
    checkup = api.doctor(config="fsat", device="cpu")
    assert problems(checkup) == {"settings": "failed"} | dict.fromkeys(
        ("detector", "embedder", "calibration", "scan"), "skipped"
    )


def test_a_library_that_will_not_load_is_a_finding(tmp_path):
    (tmp_path / "cv2.py").write_text("raise ImportError('libGL.so.1: cannot open shared object file')")
    run = cli_in_new_process("doctor", env=os.environ | {"PYTHONPATH": str(tmp_path)})
    assert (run.returncode, run.stderr) == (1, "")
    assert "apt install libgl1" in run.stdout and run.stdout.endswith("will work: libraries.\n")


def test_a_gpu_with_no_cudnn_is_a_warning_unless_it_was_asked_for(cuda):
    cuda.conv_error = NO_CUDNN
    auto, asked = api.doctor(), api.doctor(device="cuda")
    assert (problems(auto), auto.ok, auto.device) == ({"device": "warning"}, True, "cpu")
    assert (problems(asked), asked.ok) == ({"device": "failed", "scan": "skipped"}, False)
    assert all("[cuda,cudnn]" in message(checkup, "device") for checkup in (auto, asked))


@pytest.mark.slow
@pytest.mark.parametrize("opens", [False, True])
def test_a_gpu_is_held_to_the_cpus_answers(cuda, monkeypatch, opens):
    monkeypatch.setattr("pipeline.commands.doctor._decodes_in_hardware", lambda _: opens)
    if opens:  # one run each for a sound decoder and for sound models
        cuda.distort = lambda output: np.roll(output, 1, -1)
    checkup = api.doctor()
    assert (checkup.device, checkup.hardware_decoding) == ("cuda", opens)
    distorted = {"detector": "failed", "embedder": "failed", "scan": "skipped"}
    assert problems(checkup) == (distorted if opens else {"decoding": "warning"})


def test_help_loads_no_heavy_library():
    program = "import sys, pipeline.cli; print(*{'av', 'cv2', 'numpy', 'onnxruntime', 'requests'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True).stdout == "\n"
