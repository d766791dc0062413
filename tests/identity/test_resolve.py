import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import logit

from pipeline.records.cast import Actor
from tests.synthetic import ANN, BOB, DIMENSIONS, close_ups, like, person, persons, resolved, scan, tracklet, views_of


@settings(max_examples=40)
@given(st.lists(st.lists(st.integers(0, 3), max_size=4), min_size=1, max_size=8), st.integers(0, 100))
def test_any_answer_is_consistent(shots, seed):
    rng = np.random.default_rng(seed)

    def seen(number, place):
        direction = person(number) + rng.normal(0, rng.uniform(0.05, 0.3), DIMENSIONS)
        return tracklet(direction, 300 * place, quality=rng.uniform(0.3, 0.7), clothes=number)

    resolution = resolved(scan(*[[seen(n, place) for place, n in enumerate(shot)] for shot in shots]), [ANN, BOB])
    placed = [(track.shot, track.person) for track in resolution.tracks if track.person]
    assert all(each.screen_time <= each.time_in_shot <= each.time_in_scene for each in resolution.people)
    for track in resolution.tracks:
        assert track.duplicate == (placed.count((track.shot, track.person)) > 1)
        assert sum(each.probability for each in track.candidates) <= 1.001
        assert track.actor is None or track.probability >= 0.6
        terms = track.evidence.model_dump(exclude={"name"}).values()
        for each in track.candidates:
            if each.name == track.evidence.name and 0.01 < each.probability < 0.99:
                assert sum(terms) == pytest.approx(logit(each.probability), abs=0.02)


def test_the_evidence_says_where_a_name_came_from():
    frontal = like(person(0), 0.7, person(1))
    by_photo, *_, by_film = resolved(scan(*close_ups([frontal, frontal, person(1)])), [ANN]).tracks
    assert (by_photo.evidence.name, by_photo.evidence.prior, by_photo.evidence.other_faces) == ("Ann", 0, 0)
    assert by_photo.evidence.photos == min(by_photo.belief[-1], round(logit(0.9999), 2)) > 0
    assert by_film.actor == "Ann"
    assert by_film.evidence.photos < 0 < by_film.evidence.photos + by_film.evidence.views


def test_shot_and_reverse_shot_are_one_scene():
    film = scan(*[[tracklet(person(n))] for n in (0, 1, 0, 1, 2, 2)], places=[0, 1, 0, 1, 2, 2])
    resolution = resolved(film, [ANN])
    assert [scene.shots for scene in resolution.scenes] == [[1, 2, 3, 4], [5, 6]]
    ann = next(each for each in resolution.people if each.name)
    assert (ann.screen_time, ann.time_in_shot, ann.time_in_scene) == (8, 8, 16)


def test_no_photo_is_not_measured_rather_than_zero():
    cast = resolved(scan([tracklet(person(0))]), [ANN, BOB, Actor("Cy")]).cast
    assert [(each.status, each.screen_time) for each in cast] == [("seen", 4), ("not seen", 0), ("not measured", None)]


@pytest.mark.parametrize(
    ("shots", "options", "is_listed"),
    [
        (1, {}, True),
        (1, {"samples": slice(3)}, False),  # a glimpse
        (1, {"quality": 0.55}, False),
        (2, {"quality": 0.55}, True),
        (5, {"quality": 0.45}, False),  # a lamp recurs too
        (5, {"confidence": 0.8}, False),
    ],
)
def test_only_a_convincing_stranger_is_listed(shots, options, is_listed):
    resolution = resolved(scan(*close_ups([person(1)] * shots, **options)))
    assert len(resolution.tracks) == shots
    assert len(resolution.people) == is_listed


def test_an_actors_doubtful_tracks_are_not_another_person():
    doubtful = close_ups([like(person(0), 0.26, person(number)) for number in (5, 6)], quality=0.58)
    resolution = resolved(scan(*close_ups(views_of(person(0), 6, 10)), *doubtful), [ANN], min_probability=0.99)
    assert persons(resolution) == [1] * 6 + [None] * 2
