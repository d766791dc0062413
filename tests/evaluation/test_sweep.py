"""What a sweep advises, and the config that it writes."""

import csv
import shutil
import tomllib

import onnx
import pytest

from pipeline import api
from pipeline.cli import tuning
from pipeline.faces.models import SFACE
from pipeline.files.config import config_text, load_options, load_settings, read_calibration
from pipeline.files.reading import content_hash
from pipeline.film.folder import OutFolder
from tests.synthetic import CALIBRATION


@pytest.fixture
def labels(tmp_path):
    (tmp_path / "labels.csv").write_text("start,end,actors\n0,2,Actor A; Actor B\n2,4,Actor C; Actor D\n")
    return tmp_path / "labels.csv"


def test_the_current_value_is_tried_and_kept_when_the_labels_are_few(out, labels):
    outcome = api.sweep(out, labels, rho_max=[0.2], max_views=[4])
    assert outcome.recommended == outcome.current == {"rho_max": 0.5, "max_views": 8}
    assert "Too few labels to decide" in tuning.sweep(outcome)
    assert "Recommended" not in tuning.sweep(outcome)
    rows = list(csv.DictReader((out / "sweep.csv").read_text().splitlines()))
    assert [(row["rho_max"], row["max_views"]) for row in rows if row["current"] == "1"] == [("0.5", "8")]
    assert all(float(row["f1_change_low"]) < float(row["f1_change_high"]) for row in rows if row["current"] == "0")
    assert "calibration" not in tomllib.loads((out / "sweep.toml").read_text())


def test_nothing_is_recommended_at_f1_0(out, labels, tmp_path):
    api.sweep(out, labels, rho_max=[0.5])
    earlier = (out / "sweep.toml").read_text()
    labels.write_text("start,end,actors\n" + "".join(f"{at},{at + 2},Somebody Else\n" for at in range(0, 14, 2)))
    outcome = api.sweep(out, labels, tmp_path / "new", rho_max=[0.3])
    assert (outcome.recommended, outcome.settings) == ({}, ["rho_max"])
    assert "Nothing is recommended" in tuning.sweep(outcome)
    assert sorted(path.name for path in (tmp_path / "new").iterdir()) == ["sweep.csv", "sweep.png"]
    assert "from an earlier sweep" in api.sweep(out, labels, rho_max=[0.3]).warnings[-1]
    assert (out / "sweep.toml").read_text() == earlier


@pytest.mark.slow
def test_the_config_of_a_custom_embedder_needs_nothing_else(models, clip, cast, labels, tmp_path, monkeypatch):
    for folder in ("work", "elsewhere", "library"):
        (tmp_path / folder).mkdir()
    monkeypatch.chdir(tmp_path / "work")
    model = onnx.load(models / SFACE.file_name)
    model.doc_string = "The same weights under another hash."
    onnx.save(model, embedder := tmp_path / "work" / "it's mine.onnx")
    shipped = api.load_calibration()
    identity = shipped.embedder.model_copy(update={"name": embedder.name, "sha256": content_hash(embedder)})
    (calibration := embedder.with_name("my.json")).write_text(
        shipped.model_copy(update={"embedder": identity}).model_dump_json()
    )
    first = api.process(clip, cast, tmp_path / "out", embedder=embedder.name, calibration="my.json")
    calibration.unlink()

    monkeypatch.chdir(tmp_path / "elsewhere")
    assert api.sweep(tmp_path / "out", labels, rho_max=[0.5]).warnings == []
    config = shutil.move(tmp_path / "out" / "sweep.toml", "tuned.toml")
    assert api.process(clip, cast, tmp_path / "out", config=config) == first

    shutil.copy(clip, tmp_path / "library")
    assert api.batch(tmp_path / "library", tmp_path / "results", cast=cast, config=config).processed == ["clip.mp4"]
    monkeypatch.chdir(tmp_path)
    assert api.batch(None, "results").skipped == ["clip.mp4"]

    embedder.unlink()
    assert "--embedder FILE" in api.sweep("out", labels, rho_max=[0.5]).warnings[0]


def test_people_keep_their_numbers_however_a_models_path_is_written(models, clip, tmp_path, monkeypatch):
    monkeypatch.chdir(models)
    out = OutFolder(tmp_path / "out")
    api.process(clip, None, out.path, settings={"embedder": SFACE.file_name})  # as earlier releases recorded it
    out.result_file.write_text(out.result_file.read_text().replace('"person":1,', '"person":9,'))
    again = api.process(clip, None, out.path, embedder=SFACE.file_name)
    assert out.inputs().settings.embedder == str(models.resolve() / SFACE.file_name)
    assert 9 in again.labels()


def test_a_file_does_not_take_the_place_of_the_model_with_its_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "sface").touch()
    assert load_options(embedder="sface").settings.embedder == "sface"


def test_a_configs_calibration_gives_way_to_flags(tmp_path):
    settings = load_settings(None, {"embedder": "my.onnx"})
    (config := tmp_path / "my.toml").write_text(config_text(settings, "", calibration=CALIBRATION))
    assert read_calibration(load_options(config=config, embedder="moved.onnx").calibration) == CALIBRATION
    assert load_options(config=config, calibration="other.json").calibration == "other.json"
    assert load_options(config=config, embedder="sface").calibration is None
    config.write_text(config_text(settings, "", calibration=CALIBRATION.model_copy(update={"kind": "film"})))
    assert load_options(config=config).calibration == "film"


def test_paths_in_a_config_are_read_from_its_folder(tmp_path):
    for name in ("my.onnx", "my.json"):
        (tmp_path / name).touch()
    (config := tmp_path / "my.toml").write_text('embedder = "my.onnx"\ncalibration = "my.json"')
    options = load_options(config=config)
    assert (options.settings.embedder, options.calibration) == (str(tmp_path / "my.onnx"), str(tmp_path / "my.json"))


@pytest.mark.parametrize(("value", "message"), [("3", "must be a file"), ("'{\"cut\": '", "damaged")])
def test_a_bad_calibration_in_a_config_is_named(value, message, tmp_path):
    (config := tmp_path / "my.toml").write_text(f"calibration = {value}")
    with pytest.raises(api.SceneActorsError, match=rf"my\.toml: .*{message}"):
        read_calibration(load_options(config=config).calibration)
