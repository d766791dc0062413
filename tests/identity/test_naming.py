from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pipeline.identity.naming import UNKNOWN, name_alone, name_jointly, overlapping


def total(scores, names):
    return sum(scores[track, name] for track, name in enumerate(names) if name != UNKNOWN)


def is_possible(names, rivals):
    return all(
        name == UNKNOWN or name != names[other] for name, own in zip(names, rivals, strict=True) for other in own
    )


def test_a_confident_track_settles_a_vague_neighbour():
    scores, spans = np.array([[6.0, 1], [5, 4], [3, -2]]), np.array([[0, 1], [0.5, 3], [2, 4]])
    naming = name_jointly(scores, spans)
    assert naming.names.tolist() == [0, 1, 0]
    assert naming.margins == pytest.approx([6, 4, 3])
    assert name_alone(scores).names.tolist() == [0, 0, 0]


@settings(max_examples=300)
@given(st.integers(0, 10**6), st.integers(1, 6), st.integers(1, 3))
def test_names_and_margins_equal_brute_force(seed, tracks, names):
    rng = np.random.default_rng(seed)
    scores, spans = rng.normal(1, 3, (tracks, names)), np.sort(rng.integers(0, 10, (tracks, 2)))
    rivals = [
        [b for b in range(tracks) if b != a and max(spans[[a, b], 0]) <= min(spans[[a, b], 1])] for a in range(tracks)
    ]
    answers = {n: total(scores, n) for n in product(range(UNKNOWN, names), repeat=tracks) if is_possible(n, rivals)}
    naming, best = name_jointly(scores, spans), max(answers.values())
    assert answers[tuple(naming.names)] == pytest.approx(best)
    for track in range(tracks):
        otherwise = max(value for answer, value in answers.items() if answer[track] != naming.names[track])
        assert naming.margins[track] == pytest.approx(best - otherwise, abs=1e-6)


def test_two_equal_claims_to_one_name_are_even_odds():
    naming = name_jointly(np.array([[9.0], [9.0]]), np.array([[0, 1], [0, 1]]))
    assert naming.probabilities[:, 0] == pytest.approx([0.5, 0.5], abs=0.001)


@pytest.mark.parametrize("stagger", [0, 12])
def test_a_crowd_of_50_with_a_cast_of_200(stagger):
    rng = np.random.default_rng(0)
    scores = rng.normal(-3, 2, (50, 200))
    scores[np.arange(50), np.arange(50)] = 20
    scores[:, 199] = 21 + np.arange(50) / 100  # everyone's first choice
    starts = rng.uniform(0, stagger, 50)
    spans = np.column_stack([starts, starts + 10])
    names = name_jointly(scores, spans).names
    assert is_possible(names, overlapping(spans))
    assert 199 in names
    assert all(name in (track, 199) for track, name in enumerate(names))
