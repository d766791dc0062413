"""Which of the film's people the cast's photos show."""

from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array

from pipeline.identity import matching
from pipeline.identity.faces import Galleries
from pipeline.identity.matching import match_cast
from pipeline.identity.portraits import Portraits
from pipeline.records.parameters import Parameters
from tests.synthetic import (
    ANN,
    BOB,
    CALIBRATION,
    actor,
    actors,
    close_ups,
    like,
    person,
    persons,
    resolved,
    scan,
    two_shots,
    views_of,
)

CAST = [actor(name, person(number)) for number, name in enumerate(["Ann", "Bob", "Cy", "Di"])]


def cast_at(*cosines):
    """One shot for each of the cast, at these cosines to their photos."""
    return scan(*close_ups([like(person(n), cosine, person(10 + n)) for n, cosine in enumerate(cosines)]))


@pytest.mark.parametrize("shots", [7, 60])
def test_a_lead_with_no_photo_does_not_take_a_look_alikes_name(shots):
    ann = like(person(0), 0.85, person(1))
    film = scan(*close_ups(views_of(ann, 4, 10) + views_of(like(person(0), 0.42, person(2)), shots, 20)))
    resolution = resolved(film, [ANN])
    assert actors(resolution) == ["Ann"] * 4 + [None] * shots
    assert persons(resolution) == [2] * 4 + [1] * shots
    assert set(actors(resolved(film, [ANN], film_weight=0))) == {"Ann"}  # each track alone would pass


def test_two_people_who_match_equally_get_middling_odds_and_no_name():
    tracks = resolved(scan(*close_ups([like(person(0), 0.5, person(n)) for n in (1, 2)] * 3)), [ANN]).tracks
    assert {track.actor for track in tracks} == {None}
    assert all(0.25 < track.runner_up.probability < 0.6 for track in tracks)


def test_of_two_who_match_equally_screen_time_does_not_win_the_name():
    lead, extra = (like(person(0), 0.365, person(number)) for number in (1, 2))
    assert actors(resolved(scan(*close_ups([lead] * 30 + [extra])), [ANN])) == [None] * 31


@given(st.floats(0.5, 0.7), st.floats(0, 0.1), st.integers(1, 4))
def test_of_two_photos_the_closer_is_likelier_and_a_near_tie_is_never_sure(closer, gap, rounds):
    both = closer * person(0) + (closer - gap) * person(1) + np.sqrt(1 - closer**2 - (closer - gap) ** 2) * person(5)
    with patch.object(matching, "_ROUNDS", rounds):
        track = resolved(scan(*close_ups([both] * 3 + [person(7), person(8)])), [ANN, BOB]).tracks[0]
    stated = {each.name: each.probability for each in track.candidates}
    assert stated.get("Ann", 0) >= stated.get("Bob", 0) - 0.01
    assert gap > 0.01 or stated.get("Ann", 0) < 0.9


def test_the_matching_is_exact_without_loops():
    offers, _ = matching._propagate(np.array([[8.0, 4], [0, 2]]))
    total = 1 + 8 + 4 + 2 + 8 * 2  # every way to match two people and two actors
    assert offers / (1 + offers.sum(axis=1, keepdims=True)) == pytest.approx(np.array([[24, 4], [0, 18]]) / total)


def test_one_person_does_not_use_up_two_actors():
    ann, bob = 0.8 * person(0) + 0.45 * person(1) + 0.4 * person(5), like(person(1), 0.36, person(6))
    film = scan(*close_ups([ann] * 3 + [bob] * 3 + [person(n) for n in range(7, 13)]))
    assert actors(resolved(film, [ANN, BOB]))[:6] == ["Ann"] * 3 + ["Bob"] * 3


def test_a_track_that_matches_the_photos_leaves_a_strangers_cluster():
    stranger = views_of(person(2), 5, 10)
    film = scan(*close_ups([*stranger, like(person(2), 0.6, person(0)), person(7), person(8)]))
    assert actors(resolved(film, [ANN]))[:6] == [None] * 5 + ["Ann"]


def test_a_photo_that_resembles_everyone_names_no_one():
    film = scan(*close_ups([like(person(0), 0.5, person(2 + index % 4)) for index in range(8)]))
    resolution = resolved(film, [ANN, BOB])
    assert set(actors(resolution)) == {None}
    assert all(track.probability > 0.8 for track in resolution.tracks)


def test_a_face_that_resembles_every_photo_is_not_named():
    cast = [actor(each.name, like(person(9), 0.34 if n else 0.42, person(n))) for n, each in enumerate(CAST)]
    assert set(actors(resolved(scan(*close_ups([person(9)] * 3)), cast))) == {None}


def test_a_lone_photo_proves_as_much_as_the_strangers_beside_it_show():
    def p_ann(strangers, at_cosine=0):
        others = [like(person(0), at_cosine, person(20 + number)) for number in range(strangers)]
        track = resolved(scan(*close_ups([like(person(0), 0.43, person(1))] * 2 + others)), [ANN]).tracks[0]
        return next(each.probability for each in track.candidates if each.name)

    assert p_ann(2, at_cosine=0.25) < 0.6 < p_ann(0) < 0.9 < p_ann(2) < 0.99 < p_ann(12)


def test_a_weak_match_is_doubted_when_nobody_else_is_found():
    assert [actors(resolved(cast_at(0.3, *[others] * 3), CAST))[0] for others in (0.35, 0)] == ["Ann", None]


def test_a_match_in_profile_counts_for_its_person_unless_their_own_face_denies_it():
    def odds(own_cosine):
        faces = np.array([like(person(0), own_cosine, person(1)), like(person(0), 0.6, person(2)), person(3)])
        tracks, portraits = Galleries.of_tracks(0.7 * faces, np.ones(3)), Portraits([ANN], CALIBRATION, [1])
        people = csr_array([[1, 0, 0], [0.99, 0.01, 0], [0, 0, 1]])  # the second cluster is part of the first
        return match_cast(portraits, tracks, np.arange(3), people, np.ones((3, 1), bool), Parameters()).of_clusters[
            0, 0
        ]

    assert odds(0.3) > 3
    assert odds(-0.2) < 0.01


def test_more_photos_of_others_do_not_favour_an_actor():
    one, many = ([actor("Ann", person(0), *map(person, range(20, 20 + extra)))] for extra in (0, 8))
    assert resolved(cast_at(0.35), many).tracks[0].log_odds < resolved(cast_at(0.35), one).tracks[0].log_odds


COPIES = {
    "mirror": [person(0), like(person(0), 0.6, person(1))],
    "split screen": views_of(person(0), 4, 10),
}


@pytest.mark.parametrize("shots", [1, 5])
@pytest.mark.parametrize("kind", COPIES)
def test_every_copy_is_the_actor_flagged_and_timed_once(kind, shots):
    copies = COPIES[kind]
    resolution = resolved(scan(*two_shots(copies * shots, len(copies)), *close_ups([copies[0]])), [ANN])
    flagged = [("Ann", True)] * len(copies) * shots
    assert [(track.actor, track.duplicate) for track in resolution.tracks] == [*flagged, ("Ann", False)]
    assert [(each.name, each.screen_time) for each in resolution.people] == [("Ann", 4 * shots + 4)]


def test_a_look_alike_in_the_same_frame_is_no_copy():
    resolution = resolved(scan(*two_shots([person(0), like(person(0), 0.33, person(1))])), [ANN])
    assert [(track.actor, track.duplicate) for track in resolution.tracks] == [("Ann", False), (None, False)]
