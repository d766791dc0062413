import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pipeline.exports.screen_time import ScreenTimes, covered_s
from pipeline.records.results import Candidate, Person, Track


def track(start, end, chance, *, belongs=None, person=None, lent=None):
    """It is Ann with probability `chance`, and otherwise nobody in the cast."""
    is_ann = chance >= 0.6
    return Track.model_construct(
        start=start,
        end=end,
        actor="Ann" if is_ann else None,
        person=1 if is_ann else person,
        probability=chance if is_ann else 1 - chance,
        candidates=[Candidate(name="Ann", probability=chance), Candidate(name=None, probability=1 - chance)],
        person_probability=chance if is_ann else belongs,
        library_probability=lent,
    )


def interval(*tracks, person=1):
    seen_s = covered_s([each for each in tracks if each.person == person])
    who = Person.model_construct(id=person, name="Ann" if person == 1 else None, screen_time=seen_s)
    return ScreenTimes(tracks).of_person(who)


def test_what_the_user_named_is_certain():
    assert interval(track(0, 4, 1), track(4, 9, 0)) == (4, 4)


def test_own_doubt_lowers_it_and_doubt_about_others_raises_it():
    assert interval(track(0, 10, 1), track(10, 14, 0.7), track(20, 23, 0.3)) == (10, 17)


def test_many_tracks_are_no_surer_than_one():
    pieces = [track(second, second + 1, 0.99) for second in range(200)]
    assert interval(*pieces) == interval(track(0, 200, 0.99)) == (120, 200)


def test_overlaps_count_once():
    assert interval(track(0, 6, 1), track(2, 8, 1), track(5, 10, 0.5)) == (8, 10)


def test_someone_not_seen_may_still_be_in_a_doubtful_track():
    assert ScreenTimes([track(0, 5, 0.4)]).of_unseen("Ann") == (0, 5)
    assert ScreenTimes([]).of_unseen("Ann") == (0, 0)


def test_an_unnamed_person_may_be_any_face_that_is_not_firmly_another():
    own = track(0, 4, 0, person=2, belongs=1), track(4, 6, 0, person=2, belongs=0.8)
    others = track(6, 9, 0, person=3, belongs=1), track(9, 10, 0), track(10, 20, 1)
    assert interval(*own, *others, person=2) == (4, 7)
    assert interval(track(0, 4, 0, person=2), person=2) is None  # a result from before that was stated


def test_so_may_someone_whom_only_the_library_names():
    assert interval(track(0, 4, 0.9, lent=0.9), track(4, 5, 0)) == (0, 5)
    assert interval(track(0, 4, 0.9), track(4, 5, 0)) == (0, 4)


CHANCES = st.sampled_from([0, 0.002, 0.01, 0.02, 0.3, 0.7, 0.98, 0.99, 0.998, 1])


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.lists(st.tuples(st.integers(0, 40), st.integers(1, 9), CHANCES), min_size=1, max_size=30))
@pytest.mark.parametrize("dependence", ["none", "together", "in turn"])
def test_it_holds_the_truth_however_the_errors_hang_together(dependence, spans):
    starts, lengths, chances = np.array(spans).T
    draws = np.arange(0.5, 2000)[:, None] / 2000
    if dependence == "none":
        draws = np.random.default_rng(0).random((2000, len(spans)))
    elif dependence == "in turn":
        draws = (draws + np.arange(len(spans)) / 50) % 1
    shows = (starts[:, None] <= np.arange(50)) & (np.arange(50) < (starts + lengths)[:, None])
    true_s = ((draws < chances) @ shows).sum(axis=1)
    low_s, high_s = interval(*(track(start, start + length, chance) for start, length, chance in spans))
    assert max(np.mean(true_s < low_s), np.mean(true_s > high_s)) <= 0.03
