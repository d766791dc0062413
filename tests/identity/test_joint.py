from itertools import combinations, product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.sparse import csr_array

from pipeline.identity import joint
from pipeline.identity.joint import alone, jointly

NOBODY = -1


def marginals(scores, spans, *shared_frame_log_ratio):
    return jointly(csr_array(np.exp(scores)), np.array(spans), *shared_frame_log_ratio).toarray()


def brute_force(scores, spans):
    pairs = [(a, b) for a, b in combinations(range(len(spans)), 2) if spans[b][0] <= spans[a][1]]
    totals = np.zeros((len(scores), scores.shape[1] + 1))
    for answer in product(range(NOBODY, scores.shape[1]), repeat=len(scores)):
        if all(answer[a] == NOBODY or answer[a] != answer[b] for a, b in pairs):
            weight = np.exp(sum(scores[track, name] for track, name in enumerate(answer) if name != NOBODY))
            totals[np.arange(len(scores)), answer] += weight
    return totals[:, :-1] / totals.sum(axis=1, keepdims=True)


def random_frames(seed, tracks, people):
    rng = np.random.default_rng(seed)
    return rng.normal(1, 4, (tracks, people)), sorted(np.sort(rng.integers(0, 10, (tracks, 2))).tolist())


def test_two_short_tracks_outweigh_one_long_one():
    assert marginals([[20.0], [12], [12]], [[0, 4], [0, 1], [3, 4]])[:, 0] == pytest.approx(
        [0.018, 0.982, 0.982], abs=0.0005
    )


def test_a_confident_track_settles_a_vague_neighbour():
    scores = np.array([[9.0, 1], [5, 4], [3, -2]])
    assert alone(csr_array(np.exp(scores))).argmax(axis=1).tolist() == [0, 0, 0]
    assert marginals(scores, [[0, 1], [0.5, 3], [2, 4]]).argmax(axis=1).tolist() == [0, 1, 0]


@settings(max_examples=300)
@given(st.integers(0, 10**6), st.integers(1, 6), st.integers(1, 3))
def test_marginals_equal_brute_force(seed, tracks, people):
    scores, spans = random_frames(seed, tracks, people)
    assert marginals(scores, spans) == pytest.approx(brute_force(scores, spans), abs=1e-4)


def test_two_equal_claims_to_one_name_are_even_odds():
    assert marginals([[9.0], [9.0]], [[0, 1], [0, 1]])[:, 0] == pytest.approx([0.5, 0.5], abs=0.001)


@given(st.floats(-6, 12), st.floats(-6, 12), st.floats(-8, 0))
def test_a_pair_in_one_frame_pays_just_the_stated_ratio(first, second, log_ratio):
    a, b, both = np.exp([first, second, first + second + log_ratio])
    expected = np.array([a + both, b + both]) / (1 + a + b + both)
    assert marginals([[first], [second]], [[0, 1], [0, 1]], log_ratio)[:, 0] == pytest.approx(expected, abs=1e-4)


def test_the_stand_in_for_crowds_is_exact_without_loops(monkeypatch):
    monkeypatch.setattr(joint, "_MAX_STATES", 0)
    scores, spans = np.array([[3.0], [2], [1], [4]]), [[0, 1]] * 4
    assert marginals(scores, spans) == pytest.approx(brute_force(scores, spans))


@pytest.mark.parametrize("stagger", [0, 8])
def test_a_crowd_of_50_with_a_cast_of_200(stagger):
    rng = np.random.default_rng(0)
    scores = rng.normal(-3, 2, (50, 200))
    scores[np.arange(50), np.arange(50)] = 20
    scores[:, 199] = 21 + np.arange(50) / 100  # everyone's first choice
    starts = np.sort(rng.uniform(0, stagger, 50))
    found = marginals(scores, np.column_stack([starts, starts + 10]))
    favourite = np.exp(scores[:, 199] - 20)
    assert found[:, 199] == pytest.approx(favourite / (1 + favourite.sum()), abs=0.001)
    assert np.diagonal(found) == pytest.approx(1 - found[:, 199], abs=0.001)
