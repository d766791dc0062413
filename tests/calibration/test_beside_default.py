import numpy as np
import pytest
from sklearn.metrics import roc_curve

from calibration.fit import fit_calibration, measure_held_out
from calibration.trade_off import equal_error_rate, false_rejects
from pipeline import api
from pipeline.cli import tuning
from pipeline.faces import models as model_files
from pipeline.files.config import load_options
from pipeline.measure.calibrate import _default_beside
from pipeline.measure.embedders import report_on
from pipeline.measure.plots import trade_off_png
from tests.calibration.test_fit import collection
from tests.compatibility.test_documented import photos  # noqa: F401
from tests.synthetic import CALIBRATION


def test_the_curve_is_scikit_learns_on_the_pairs_of_the_stored_report():
    faces = collection(60)
    report, pairs = measure_held_out(faces)
    assert report == fit_calibration(faces, CALIBRATION.embedder, "photos").held_out
    false, true, _ = roc_curve(pairs.is_same, pairs.log_ratio, drop_intermediate=False)
    rates = np.array([0.001, 0.01, 0.1])
    assert 1 - false_rejects(pairs, rates)[0] == pytest.approx([true[false <= r].max() for r in rates], abs=0.002)
    assert equal_error_rate(pairs) == pytest.approx(np.maximum(false, 1 - true).min(), abs=0.002)


def test_a_weak_embedder_is_told_from_a_strong_one_on_the_same_pairs():
    weak, strong = ("_weak $x^$", collection(60, signal=0.5)), ("strong", collection(60))
    assert (measure_held_out(weak[1])[1].people == measure_held_out(strong[1])[1].people).all()
    worse, same = report_on(weak, strong, []), report_on(strong, strong, [])
    assert (worse.verdict, report_on(strong, weak, []).verdict, same.verdict) == ("worse", "better", "cannot tell")
    assert same.difference.interval[0] < 0 < same.difference.interval[1]
    assert "is worse than the default" in tuning.calibration_report(worse)
    assert trade_off_png(worse).startswith(b"\x89PNG")


def test_five_held_out_people_are_too_few():
    assert report_on(("a", collection(20, signal=0.5)), ("b", collection(20)), []).verdict == "too few labels"


def test_the_default_is_not_compared_with_itself(engine):
    default, notes = _default_beside(engine, load_options(), api.Progress())
    assert (default, "This is the default embedder" in notes[0]) == (None, True)


@pytest.mark.slow
def test_the_default_is_run_beside_it_or_a_note_says_why_not(photos, models, tmp_path, monkeypatch):  # noqa: F811
    def calibrated(out, embedder, **options):
        reports = []
        api.calibrate(photos, embedder, tmp_path / f"{out}.json", on_report=reports.append, **options)
        assert (tmp_path / f"{out}-trade-off.png").exists()
        return reports[0]

    def offline(*_):
        raise model_files._DownloadError("no network")

    # Wrongly scaled input stands in for another embedder.
    monkeypatch.setattr("pipeline.measure.calibrate._USUAL_PREPROCESSINGS", [])
    other = {"embedder": models / model_files.SFACE.file_name, "mean": 127.5, "std": 2}
    beside = calibrated("beside", **other)
    assert beside.default.held_out.same_pairs == beside.new.held_out.same_pairs
    assert beside.default.equal_error_rate < beside.new.equal_error_rate
    monkeypatch.setattr(model_files, "_download", offline)
    alone = calibrated("offline", **other, models=tmp_path / "none", detector=models / model_files.YUNET.file_name)
    assert alone.default is None
    assert "Not compared with the default" in tuning.calibration_report(alone)
    assert (tmp_path / "offline.json").read_bytes() == (tmp_path / "beside.json").read_bytes()
