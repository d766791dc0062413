import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pipeline.identity.discounter import EvidenceDiscounter
from tests.support import needs_shared
from tests.weights import SHARED

angles = st.lists(st.integers(0, 359), min_size=1, max_size=30)


def p_same_view(embedding, views):
    return 1 / (1 + np.exp(8 - 12 * views @ embedding))


def walk(angles_deg, **settings):
    discounter, views, weights, stored = EvidenceDiscounter(p_same_view, **settings), [], [], []
    for angle in np.radians(angles_deg):
        embedding = np.array([np.cos(angle), np.sin(angle)])
        verdict = discounter.weigh(embedding, views, len(weights))
        views += [embedding] * verdict.is_new_view
        weights.append(verdict.weight)
        stored.append(len(views))
    return weights, stored


@needs_shared
def test_reproduces_the_reference_cases():
    reference = json.loads((SHARED / "data" / "discounter_cases.json").read_text())
    assert len(reference["cases"]) == 7
    for case in reference["cases"]:
        weights, stored = walk(case["angles_deg"], **{k: case[k] for k in ("max_views", "admit_below", "rho_max")})
        assert weights == pytest.approx(case["weights"], abs=reference["tolerance"]), case["name"]
        assert stored == case["views_stored"], case["name"]


def test_a_repeat_adds_the_step_in_effective_sample_size():
    assert walk([0, 0, 0, 0])[0] == pytest.approx([1, 1 / 3, 1 / 6, 1 / 10])


@given(st.floats(0.01, 0.98), st.integers(1, 300))
def test_a_held_pose_stays_under_one_over_rho_max(rho_max, frames):
    assert sum(walk([40] * frames, rho_max=rho_max)[0]) < 1 / rho_max


@given(angles, st.floats(0, 1), st.integers(1, 8))
def test_weights_are_shares_of_one_and_views_are_bounded(angles_deg, rho_max, max_views):
    weights, stored = walk(angles_deg, rho_max=rho_max, max_views=max_views)
    assert all(0 <= weight <= 1 + 1e-9 for weight in weights)
    assert stored[-1] <= max_views
