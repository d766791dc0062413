from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pipeline.identity.clustering import cluster_tracks
from pipeline.identity.constraints import Constraints, Shown
from pipeline.identity.membership import link
from pipeline.identity.pins import pin
from pipeline.identity.resolve import Resolver
from pipeline.records.annotations import Correction
from pipeline.records.parameters import Parameters
from pipeline.tracking.timeline import build_timeline
from tests.synthetic import (
    ANN,
    BOB,
    CALIBRATION,
    DIMENSIONS,
    SHOT_S,
    TIMES_S,
    actors,
    close_ups,
    like,
    modelled,
    person,
    persons,
    resolved,
    scan,
    tracklet,
    views_of,
)

SEVEN_FIVE_THREE = scan(
    *close_ups(views_of(person(0), 7, 10) + views_of(person(1), 5, 20) + views_of(person(2), 3, 30))
)


def corrections(shots, action, name=""):
    return [Correction(SHOT_S * shot + 1, 140, 150, action, name) for shot in shots]


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.floats(0, 0.001), st.integers(0, 60))
def test_a_tracks_anchor_finds_that_track_wherever_the_cut_falls(delay_s, shift_px):
    film = scan([tracklet(person(0))], [tracklet(person(1), 100 + shift_px, samples=slice(1))], [tracklet(person(2))])
    timeline = build_timeline(film, CALIBRATION, Parameters())
    delayed = [
        replace(
            t,
            start_s=t.start_s + delay_s,
            end_s=t.end_s + delay_s,
            tracklet=replace(t.tracklet, times_s=t.tracklet.times_s + delay_s),
        )
        for t in timeline.tracks
    ]
    tracks = Resolver(replace(timeline, tracks=delayed), [], CALIBRATION, Parameters()).resolve().tracks
    assert [list(pin(delayed, [Correction(*track.anchor, "reject", "")])[0]) for track in tracks] == [[1], [2], [3]]


def test_a_correction_is_evidence_for_other_tracks():
    resolution = resolved(scan(*close_ups(map(person, (1, 2, 1, 2)))), corrections=corrections([0], "name", "Bob"))
    assert actors(resolution) == ["Bob", None, "Bob", None]
    assert [track.corrected for track in resolution.tracks] == [True, False, False, False]


@pytest.mark.parametrize(("action", "name"), [("name", "Bob"), ("unknown", "")])
def test_one_correction_does_not_overturn_what_the_photos_settled(action, name):
    film = scan(*close_ups([like(person(0), 0.6, person(1))] * 6))
    resolution = resolved(film, [ANN], corrections([0], action, name))
    assert actors(resolution) == [name or None, *["Ann"] * 5]
    assert persons(resolution) == [2, *[1] * 5]


def test_a_person_marked_unknown_stays_one_person_with_their_number():
    resolution = resolved(SEVEN_FIVE_THREE, [ANN, BOB], corrections(range(7), "unknown"))
    assert actors(resolution) == [None] * 7 + ["Bob"] * 5 + [None] * 3
    assert persons(resolution) == [1] * 7 + [2] * 5 + [3] * 3


def test_a_person_marked_unknown_holds_together_when_the_views_alone_would_not():
    film = scan(*close_ups([like(person(0), 0.7, sign * person(5)) for sign in (1, -1)] * 2))
    assert set(persons(resolved(film))) == {1, 2}
    assert set(persons(resolved(film, [ANN]))) == {1}
    assert set(persons(resolved(film, [ANN], corrections(range(4), "unknown")))) == {1}


def test_a_person_given_two_names_is_divided_between_them():
    one, other = (like(person(0), 0.9, sign * person(5)) for sign in (1, -1))
    film = scan(*close_ups([one, other] * 3))
    assert set(persons(resolved(film))) == {1}
    typed = corrections([0], "name", "Cy") + corrections([1], "name", "Di")
    assert actors(resolved(film, corrections=typed))[:2] == ["Cy", "Di"]
    shown = [Shown(0, "a", 2)] * 6
    model = modelled(film)
    cluster_of = cluster_tracks(model.faces, Constraints.from_answers({0: 0, 1: 1}, shown, 2, {}), model.parameters)
    assert cluster_of[0] != cluster_of[1]
    assert cluster_of.tolist() == cluster_of[:2].tolist() * 3
    assert not link(model.faces, cluster_of, np.array([0, 1]), model.parameters)[1].odds(2).sum()


def test_corrections_merge_no_clusters():
    model = modelled(scan(*close_ups([person(0)] * 4)))
    shown = [Shown(0, "a", 1), Shown(0, "a", 1), Shown(1, "b", 1), Shown(1, "b", 1)]
    cluster_of = cluster_tracks(model.faces, Constraints.from_answers({0: 0}, shown, 1, {}), model.parameters)
    assert cluster_of[0] == cluster_of[1] != cluster_of[2] == cluster_of[3]


@pytest.mark.parametrize(("people", "takes_along"), [("aaab", True), ("aabb", False), ("abbb", False), ("abcd", True)])
def test_a_name_goes_to_a_whole_cluster_only_if_it_was_mostly_that_person(people, takes_along):
    seeds = Constraints.from_answers({0: 0}, [Shown(0, each, 1) for each in people], 1, {}).seeds
    assert seeds.tolist() == ([0, 0, 0, 0] if takes_along else [0, 1, 1, 1])


def test_taking_away_the_best_match_leaves_the_rest_as_they_were():
    rest = views_of(like(person(0), 0.25, person(1)), 3, 10, cosine=0.95)
    assert set(actors(resolved(scan(*close_ups([*rest, *map(person, range(30, 36))])), [ANN]))) == {None}
    film = scan(*close_ups([like(person(0), 0.7, person(1)), *rest, *map(person, range(30, 36))]))
    before, after = (resolved(film, [ANN], typed) for typed in ([], corrections([0], "name", "Cy")))
    assert actors(after)[:4] == ["Cy"] + ["Ann"] * 3
    assert [t.probability for t in after.tracks[1:4]] == [t.probability for t in before.tracks[1:4]]


def test_undoing_a_merge_gives_the_numbers_back():
    merged = resolved(SEVEN_FIVE_THREE, corrections=corrections(range(12), "name", "Cy"))
    assert persons(resolved(SEVEN_FIVE_THREE, [], [], merged.tracks)) == persons(resolved(SEVEN_FIVE_THREE))


def test_two_people_marked_unknown_stay_two():
    assert persons(resolved(SEVEN_FIVE_THREE, [ANN, BOB], corrections(range(12), "unknown")))[:12] == [1] * 7 + [2] * 5


def test_a_freed_name_does_not_go_to_the_next_best_face():
    film = scan(*close_ups([like(person(0), 0.8, person(1))] * 3 + [like(person(0), 0.3, person(2))] * 3))
    assert set(actors(resolved(film, [ANN]))) == {"Ann", None}
    assert set(actors(resolved(film, [ANN], corrections(range(3), "name", "Cy")))) == {"Cy", None}


def test_rejecting_a_person_renumbers_nobody():
    assert persons(resolved(SEVEN_FIVE_THREE, [ANN], corrections(range(7), "reject"))) == [2] * 5 + [3] * 3


def test_giving_two_people_one_name_makes_them_one():
    resolution = resolved(SEVEN_FIVE_THREE, [BOB], corrections(range(7), "name", "bob"))
    assert [(each.id, each.name, each.shots) for each in resolution.people] == [(2, "Bob", 12), (3, None, 3)]


def test_a_number_given_by_one_correction_survives_the_next():
    first = corrections([0], "name", "Cy")
    before = resolved(SEVEN_FIVE_THREE, [ANN, BOB], first)
    after = resolved(SEVEN_FIVE_THREE, [ANN, BOB], first + corrections([7, 8], "name", "Di"), before.tracks)
    assert {each.name: each.id for each in after.people} == {"Ann": 1, "Bob": 2, None: 3, "Cy": 4, "Di": 5}


@settings(max_examples=40)
@given(st.dictionaries(st.integers(0, 11), st.sampled_from(["Ann", "Bob", "Cy", ""])), st.integers(0, 100))
def test_the_users_word_always_stands_and_other_people_are_left_alone(given_names, seed):
    rng = np.random.default_rng(seed)
    film = scan(*close_ups([person(shot // 4) + rng.normal(0, 0.08, DIMENSIONS) for shot in range(16)]))
    typed = [corrections([shot], "name" if name else "unknown", name)[0] for shot, name in given_names.items()]
    tracks = resolved(film, [ANN, BOB], typed).tracks
    stated = {shot: (track.actor or "", track.probability) for shot, track in enumerate(tracks) if track.corrected}
    assert stated == {shot: (name, 1) for shot, name in given_names.items()}
    assert {(track.actor, track.person) for track in tracks[12:]} == {(None, 4)}


def test_a_correction_with_no_face_is_reported():
    resolution = resolved(scan([tracklet(person(0))]), corrections=[Correction(1, 900, 150, "reject")])
    assert len(resolution.tracks) == 1
    assert "0:00:01.0" in resolution.warnings[0]


def test_corrections_of_two_tracks_that_a_new_scan_joined_do_not_clash_in_silence():
    film = scan([tracklet(person(0))])
    made_before = [Correction(0.5, 140, 150, "name", "Zed"), Correction(3, 140, 150, "reject")]
    [warning] = resolved(film, [ANN], made_before).warnings
    assert "at 0:00:00.5 and 0:00:03.0 disagree" in warning
    settled = resolved(film, [ANN], [*made_before, Correction(*resolved(film).tracks[0].anchor, "name", "Zed")])
    assert (actors(settled), settled.warnings) == (["Zed"], [])


def test_a_correction_made_inside_a_dissolve_names_neither_side():
    film = scan([tracklet(person(0), samples=slice(12))], [tracklet(person(1))], gradual=[1])
    first = replace(film.segments[0], sample_times_s=TIMES_S[:12], camera_motion_px=np.zeros((13, 2)))
    film = replace(film, segments=(first, film.segments[1]))
    resolution = resolved(film, [ANN, BOB], [Correction(3.4, 140, 150, "name", "Zed")])
    assert (actors(resolution), resolution.tracks[0].end) == (["Ann", "Bob"], 4)
    assert "No face was found" in resolution.warnings[0]
