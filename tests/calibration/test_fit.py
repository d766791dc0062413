import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from calibration import diagnostics
from calibration.errors import CalibrationError
from calibration.fit import fit_calibration, fit_curve
from calibration.pairs import Faces, Pairs
from calibration.signatures import from_pool, lengths, to_pool, unit
from tests.synthetic import CALIBRATION, person


def collection(people, signal=1.0):
    """Four photos each and two frames of each photo. Likeness rises with height, as it does for real faces."""
    rng = np.random.default_rng(0)
    owner, photo = np.arange(8 * people) // 8, np.arange(8 * people) // 2
    clarity = rng.uniform(0.2, 0.9, 4 * people)[photo, None]
    noise = unit(rng.normal(size=(4 * people, 64))[photo] + 0.4 * rng.normal(size=(8 * people, 64)))
    embeddings = unit(signal * clarity * unit(rng.normal(size=(people, 64)))[owner] + np.sqrt(1 - clarity**2) * noise)
    traits = np.hstack([10 * np.exp(3 * clarity), np.ones((8 * people, 4))])
    return Faces(embeddings, traits, owner, photo, photo, np.zeros(8 * people, bool))


def test_a_curve_recovers_a_known_likelihood_ratio():
    rng = np.random.default_rng(0)
    is_same, quality = rng.random(100_000) < 0.2, rng.uniform(0.1, 0.4, 100_000)
    curve = fit_curve(Pairs(rng.normal(is_same * quality, 0.125), quality, is_same))
    # For two normals, (mean * cosine - mean**2 / 2) / variance, whatever the share of same pairs.
    assert curve.log_ratio(np.array([0.15, 0.25]), np.array(0.3)) == pytest.approx([0, 1.92], abs=0.15)


def test_a_fit_is_calibrated_on_held_out_people_and_learns_quality():
    faces = collection(200)
    calibration = fit_calibration(faces, CALIBRATION.embedder, "photos")
    assert calibration.held_out.people == 50
    assert calibration.held_out.calibration_error < 0.04
    assert not calibration.warnings
    quality = lengths(calibration.signature.signatures(faces.embeddings, faces.traits))
    assert quality == pytest.approx(np.log(faces.traits[:, 0] / 10) / 3, abs=0.08)
    assert calibration == fit_calibration(faces, CALIBRATION.embedder, "photos")


def test_too_little_data_is_refused():
    with pytest.raises(CalibrationError, match="only 5 people"):
        fit_calibration(collection(5), CALIBRATION.embedder, "photos")


def test_an_embedder_that_separates_nobody_is_doubted():
    assert "preprocessing" in fit_calibration(collection(100, signal=0.05), CALIBRATION.embedder, "photos").warnings[0]


@given(st.integers(1, 1000), st.floats(0.05, 0.9))
def test_copies_of_a_face_add_no_quality(copies, quality):
    assert lengths(from_pool(copies * to_pool(quality * person(0)))) == pytest.approx(quality)


def test_different_views_add_quality():
    assert lengths(from_pool(to_pool(0.4 * np.array([person(0), person(1)])).sum(axis=0))) == pytest.approx(
        0.4 * 2**0.5
    )


def test_log_loss_is_weighted_bounded_and_takes_one_class():
    stated, is_true = np.array([0.5, 0.25]), np.array([True, True])
    assert diagnostics.log_loss(stated, is_true, np.array([2, 1])) == pytest.approx(4 * np.log(2) / 3)
    assert diagnostics.log_loss(np.array([1.0]), np.array([False])) == pytest.approx(np.log(1e6))


def test_calibration_error_sees_probabilities_that_do_not_hold():
    rng = np.random.default_rng(0)
    stated = rng.uniform(0.01, 0.99, 20_000)
    is_true = rng.random(20_000) < stated
    assert diagnostics.calibration_error(diagnostics.reliability(stated, is_true)) < 0.02
    assert diagnostics.calibration_error(diagnostics.reliability(stated**2, is_true)) > 0.15
