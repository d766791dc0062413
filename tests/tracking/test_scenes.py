from dataclasses import replace
from itertools import combinations, pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pipeline.records.parameters import Parameters
from pipeline.tracking import scenes
from pipeline.tracking.timeline import build_timeline
from tests.synthetic import CALIBRATION, scan


def shots_of(places, set_ups=None, gradual=()):
    """Unless told otherwise, each place is shown from three set-ups in turn."""
    set_ups = set_ups or [index % 3 for index in range(len(places))]
    film = scan(*[[]] * len(places), places=places, set_ups=set_ups, gradual=gradual)
    return build_timeline(film, CALIBRATION, Parameters()).shots


def scenes_of(shots, people, p):
    return scenes.SceneFinder(shots, p).scenes(people)


def starts(places, people=None, p=None, **options):
    present = [{person} for person in people] if people else [set()] * len(places)
    return [scene.start for scene in scenes_of(shots_of(places, **options), present, p or Parameters())]


def test_each_place_is_a_scene_and_may_come_back():
    assert starts([0] * 9 + [1] * 5 + [0] * 80 + [2] * 6) == [0, 9, 14, 94]


def test_an_insert_stays_in_its_scene():
    assert starts([0] * 6 + [1] + [0] * 6) == [0]


def test_an_establishing_shot_is_no_scene_of_its_own():
    film = shots_of([0] * 8 + [1] + [2] * 8)
    slow = [replace(shot, start_s=10 * shot.start_s, end_s=10 * shot.end_s) for shot in film]
    for shots in (film, slow):
        assert [scene.start for scene in scenes_of(shots, [set()] * 17, Parameters())] in ([0, 8], [0, 9])


def test_a_new_angle_on_each_shot_is_still_one_scene():
    assert starts([0] * 30, set_ups=list(range(30))) == [0]


def test_two_places_in_one_palette_are_told_apart_by_their_people_and_set_ups():
    turns = [0, 1] * 10 + [2, 3] * 10
    assert starts([0] * 40, people=turns, set_ups=turns) == [0, 20]


def test_a_fade_tips_a_doubtful_change_unless_every_shot_has_one():
    doubtful = {"places": [0] * 24, "set_ups": list(range(24)), "p": Parameters(scene_cost=0.4)}
    assert starts(**doubtful) == [0]
    assert starts(**doubtful, gradual=[12]) == [0, 12]
    assert starts(**doubtful, gradual=range(24)) == [0]


def total_score(shots, people, before, after, firsts, p):
    """The module's formula, written out."""
    total, weights = 0.0, (1 + np.arange(1, p.scene_reach_shots + 1) / p.scene_memory_shots) ** -2.0
    for first, past in pairwise([*firsts, len(shots)]):
        for index in range(first, past):
            for ratios in (before[index, : index - first], after[index, : past - 1 - index]):
                mean = np.average(ratios, weights=weights[: len(ratios)]) if len(ratios) else 1
                total += np.log(p.insert_probability + (1 - p.insert_probability) * mean) / 2
        total -= p.scene_cost + p.brevity_cost * np.log(max(1, p.min_scene_share * len(shots) / (past - first)))
        total += np.log(p.insert_probability) * (past - first == 1 and not people[first])
    return total


@given(st.lists(st.tuples(st.integers(0, 2), st.sets(st.integers(0, 2))), min_size=1, max_size=8), st.integers(3, 9))
def test_no_partition_scores_higher(film, reach):
    p = Parameters(scene_reach_shots=reach, min_scene_share=0.3)
    shots, people = shots_of([place for place, _ in film]), [present for _, present in film]
    found = scenes_of(shots, people, p)
    assert [index for scene in found for index in scene] == list(range(len(shots)))
    ratios, cuts = scenes.SceneFinder(shots, p).likelihood_ratios(people), range(1, len(shots))
    best = max(
        total_score(shots, people, *ratios, [0, *each], p) for n in range(len(shots)) for each in combinations(cuts, n)
    )
    assert total_score(shots, people, *ratios, [scene.start for scene in found], p) == pytest.approx(best, abs=1e-4)


def test_shots_with_no_faces_say_nothing_of_who_is_there():
    people = [{0}] * 12 + [set()] * 12 + [{0}] * 12
    assert scenes_of(shots_of([0] * 36, list(range(36))), people, Parameters()) == [range(36)]
