import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pipeline.identity.enrol import Photo, enrol, shared_faces
from pipeline.records import Actor, Correction
from tests.synthetic import DIMENSIONS, PROFILE, actor, face, person, resolved, scan, trail

ANN = actor("Ann", person(0))


def like(direction, cosine, otherwise):
    return cosine * direction + np.sqrt(1 - cosine**2) * otherwise


def actors(resolution):
    return [track.actor for track in resolution.tracks]


def test_a_view_unlike_the_photo_is_named_through_the_film():
    frontal = like(person(0), 0.7, person(1))
    film = scan([trail(frontal)], [trail(frontal)], [trail(like(person(1), 0.8, person(2)))])
    assert actors(resolved(film, [ANN])) == ["Ann", "Ann", "Ann"]
    assert actors(resolved(film, [ANN], film_weight=0)) == ["Ann", "Ann", None]


def test_a_track_does_not_vote_for_itself():
    film = scan([trail(like(person(0), 0.3, person(1)))])
    with_film, photos_only = (resolved(film, [ANN], film_weight=weight).tracks[0] for weight in (1.3, 0))
    assert 0.6 < with_film.probability < 0.99
    assert with_film.probability == pytest.approx(photos_only.probability)


def test_a_recurring_look_alike_becomes_a_person_of_their_own():
    ann, double = like(person(0), 0.6, person(1)), like(person(0), 0.27, person(2))
    assert actors(resolved(scan([trail(double)]), [ANN], min_probability=0.5)) == ["Ann"]  # alone, it would pass
    resolution = resolved(scan([trail(ann)], *[[trail(double)]] * 5, [trail(ann)]), [ANN])
    assert actors(resolution) == ["Ann", *[None] * 5, "Ann"]
    assert [(each.name, each.shots) for each in resolution.people] == [(None, 5), ("Ann", 2)]


def test_more_photos_of_others_do_not_favour_an_actor():
    film = scan([trail(like(person(0), 0.35, person(1)))])
    one, many = ([actor("Ann", person(0), *map(person, range(5, 5 + extra)))] for extra in (0, 8))
    assert resolved(film, many).tracks[0].log_odds < resolved(film, one).tracks[0].log_odds


def test_a_mirror_gets_the_name_once_and_is_flagged():
    film = scan([trail(person(0)), trail(like(person(0), 0.6, person(1)), left=600)])
    tracks = resolved(film, [ANN]).tracks
    assert [(track.actor, track.changed_by_joint_naming) for track in tracks] == [("Ann", False), (None, True)]


@settings(max_examples=25)
@given(st.lists(st.lists(st.integers(0, 3), max_size=4), min_size=1, max_size=8), st.integers(0, 100))
def test_no_person_is_in_a_frame_twice_and_the_times_nest(shots, seed):
    noise = np.random.default_rng(seed)
    film = scan(
        *[[trail(person(n) + noise.normal(0, 0.1, DIMENSIONS), 300 * i) for i, n in enumerate(s)] for s in shots]
    )
    resolution = resolved(film, [ANN, actor("Bob", person(1))])
    placed = [(track.shot, track.person) for track in resolution.tracks if track.person]
    assert len(placed) == len(set(placed))
    assert all(each.screen_time <= each.time_in_shot <= each.time_in_scene for each in resolution.people)
    assert all(sum(c.probability for c in track.candidates) <= 1.001 for track in resolution.tracks)


def test_shot_and_reverse_shot_are_one_scene():
    film = scan(*[[trail(person(n))] for n in (0, 1, 0, 1, 2, 2)], looks=[0, 1, 0, 1, 2, 2])
    resolution = resolved(film, [ANN])
    assert [scene.shots for scene in resolution.scenes] == [[1, 2, 3, 4], [5, 6]]
    ann = next(each for each in resolution.people if each.name)
    assert (ann.screen_time, ann.time_in_shot, ann.time_in_scene) == (8, 8, 16)


def test_no_photo_is_not_measured_rather_than_zero():
    cast = resolved(scan([trail(person(0))]), [ANN, actor("Bob", person(1)), Actor("Cy")]).cast
    assert [(each.status, each.screen_time) for each in cast] == [("seen", 4), ("not seen", 0), ("not measured", None)]


def test_a_correction_is_evidence_for_other_tracks():
    film = scan(*[[trail(person(n))] for n in (1, 2, 1, 2)])
    resolution = resolved(film, corrections=[Correction(1, 140, 150, "name", "Bob")])
    assert actors(resolution) == ["Bob", None, "Bob", None]
    assert [track.corrected for track in resolution.tracks] == [True, False, False, False]


@pytest.mark.parametrize(("action", "name"), [("name", "Bob"), ("unknown", "")])
def test_one_correction_does_not_overturn_what_the_photos_settled(action, name):
    film = scan(*[[trail(like(person(0), 0.6, person(1)))]] * 6)
    assert actors(resolved(film, [ANN], [Correction(1, 140, 150, action, name)])) == [name or None, *["Ann"] * 5]


def test_a_correction_with_no_face_is_reported():
    resolution = resolved(scan([trail(person(0))]), corrections=[Correction(1, 900, 150, "reject")])
    assert len(resolution.tracks) == 1
    assert "0:00:01.0" in resolution.warnings[0]


def test_a_group_photo_gives_the_face_that_agrees_or_is_skipped():
    group = Photo("group.jpg", [face(person(1)), face(like(person(0), 0.7, person(2)))])
    enrolled, warnings = enrol("Ann", None, [Photo("1.jpg", [face(person(0))]), group], PROFILE)
    assert (enrolled.faces[1], warnings) == (group.faces[1], [])
    enrolled, warnings = enrol("Ann", None, [group], PROFILE)
    assert enrolled.faces == ()
    assert warnings[0].startswith("group.jpg: shows 2 faces")


def test_one_face_under_two_names_is_reported():
    cast = [ANN, actor("Bob", person(1)), actor("Cy", person(2), like(person(0), 0.8, person(3)))]
    [warning] = shared_faces(cast, PROFILE)
    assert "Ann and Cy" in warning
