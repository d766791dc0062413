import numpy as np
import pytest

from pipeline.exports.screen_time import ScreenTimes, covered_s
from pipeline.records.results import Candidate, Person, Track


def track(start, end, chance, *, belongs=None, person=None, lent=None):
    """It is Ann with probability `chance`, and otherwise nobody in the cast."""
    is_ann = chance >= 0.6
    return Track.model_construct(
        id=1 + start,
        start=start,
        end=end,
        actor="Ann" if is_ann else None,
        person=1 if is_ann else person,
        probability=chance if is_ann else 1 - chance,
        candidates=[Candidate(name="Ann", probability=chance), Candidate(name=None, probability=1 - chance)],
        person_probability=chance if is_ann else belongs,
        library_probability=lent,
    )


def interval(*tracks, person=1, in_shot_s=0):
    seen_s = covered_s([each for each in tracks if each.person == person])
    name = "Ann" if person == 1 else None
    who = Person.model_construct(id=person, name=name, screen_time=seen_s, time_in_shot=in_shot_s or seen_s)
    return ScreenTimes(tracks).of_person(who)


def test_what_the_user_named_is_certain():
    assert interval(track(0, 4, 1), track(4, 9, 0)) == (4, 4)


def test_own_doubt_lowers_it_and_doubt_about_others_raises_it():
    assert interval(track(0, 10, 1), track(10, 14, 0.7), track(20, 23, 0.3)) == (10, 17)


def test_a_face_may_have_been_missed_in_the_rest_of_its_shots():
    assert interval(track(0, 4, 1), in_shot_s=24) == (4, 7)


def test_someone_with_no_sure_track_may_be_somebody_else_altogether():
    assert interval(*(track(second, second + 1, 0.9) for second in range(200))) == (0, 200)


def test_another_persons_tracks_are_right_or_wrong_together():
    pieces = [track(second, second + 1, 0.1, person=2) for second in range(10, 110)]
    assert interval(track(0, 4, 1), *pieces) == interval(track(0, 4, 1), track(10, 110, 0.1, person=2)) == (4, 72.8)


def test_someone_not_seen_may_still_be_in_a_doubtful_track():
    assert ScreenTimes([track(0, 5, 0.4)]).of_unseen("Ann") == (0, 5)
    assert ScreenTimes([]).of_unseen("Ann") == (0, 0)


def test_an_unnamed_person_may_be_any_face_that_is_not_firmly_another():
    own = track(0, 4, 0, person=2, belongs=1), track(4, 6, 0, person=2, belongs=0.8)
    others = track(6, 9, 0, person=3, belongs=1), track(9, 10, 0), track(10, 20, 1)
    assert interval(*own, *others, person=2) == pytest.approx((4, 7), abs=0.05)
    assert interval(track(0, 4, 0, person=2), person=2) is None  # a result from before that was stated


def test_so_may_someone_whom_only_the_library_names():
    assert interval(track(0, 4, 0.9, lent=0.9), track(4, 5, 0)) == (0, 5)
    assert interval(track(0, 4, 0.9), track(4, 5, 0)) == (0, 4)


def test_it_holds_the_truth_19_times_in_20_when_the_probabilities_are_right():
    rng, held = np.random.default_rng(0), []
    for count in rng.integers(1, 40, 100):
        lengths, chances = rng.integers(1, 9, count), [1, *rng.choice([0, 0.02, 0.3, 0.7, 0.98, 1], count - 1)]
        true_s = (rng.random((200, count)) < chances) @ lengths
        low_s, high_s = interval(*(track(10 * n, 10 * n + lengths[n], chances[n]) for n in range(count)))
        held.append((low_s <= true_s) & (true_s <= high_s))
    assert np.mean(held) >= 0.95
