from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import expit

from pipeline.identity.registry import TrackRegistry
from pipeline.records.annotations import Correction
from pipeline.records.colours import outfits
from tests.synthetic import ANN, BOB, CALIBRATION, body, like, person, resolved, scan, tracklet

CAST = (ANN, BOB)
RED, BLUE, GREEN = 0, 4, 8


def shown(who, outfit, left=100, **options):
    return [tracklet(person(who), left, **options), body(outfit, left - 80)]


def named(resolution):
    return [(each.shot, each.actor) for each in resolution.body_tracks]


def about(track, action, name=""):
    return Correction(*track.anchor, action, name, is_body=True)


def talk(*third, anns=RED, bobs=BLUE):
    """Ann and Bob in turn, each from a camera of their own, with one other shot in the middle."""
    ann, bob = shown(0, anns), shown(1, bobs, 900)
    return scan(ann, bob, list(third), ann, bob, set_ups=[0, 1, 2, 0, 1])


def test_a_person_is_carried_back_to_before_their_face_and_on_after_it():
    found = resolved(scan(shown(0, RED, samples=slice(6, 10))), CAST)
    [face], [ann] = found.tracks, found.people
    assert [(b.start, b.end, b.actor, b.carried_from) for b in found.body_tracks] == [
        (0, face.start, "Ann", 1),
        (face.end, 4, "Ann", 1),
    ]
    assert (ann.screen_time, ann.time_in_frame, ann.shots) == (1, 4, 1)
    assert all(each.probability < face.probability for each in found.body_tracks)


def test_someone_who_leaves_is_not_carried_to_the_end_of_the_shot():
    found = resolved(scan([tracklet(person(0), samples=slice(4)), body(RED, samples=slice(3))]), CAST)
    assert [(each.start, each.end) for each in found.body_tracks] == [(0.875, 2.125)]


def test_nobody_is_carried_between_the_faces_of_two_people():
    swap = [tracklet(person(0), samples=slice(3)), tracklet(person(1), samples=slice(13, 16)), body(RED)]
    assert named(resolved(scan(swap), CAST)) == [(1, None)]


def test_somebody_else_who_steps_into_the_same_place_is_not_carried_on():
    shot = [tracklet(person(0), samples=slice(4)), body(RED, samples=slice(2)), body(GREEN, samples=slice(2, None))]
    assert [each.end for each in resolved(scan(shot), CAST).body_tracks if each.actor] == [1.375]


@pytest.mark.parametrize(("outfit", "name"), [(RED, "Ann"), (BLUE, "Bob"), (GREEN, None)])
def test_a_body_in_another_shot_is_named_by_its_clothes(outfit, name):
    found = resolved(talk(body(outfit, 500)), CAST)
    assert named(found) == [(3, name)]
    assert found.shots[2].actors == [] and found.shots[2].head_count == 1


def test_the_evidence_adds_up_to_the_probability():
    [found] = resolved(talk(body(RED, 500, confidence=0.3), body(RED, 500, slice(1), 0.5)), CAST).body_tracks[:1]
    terms = found.evidence.model_dump(exclude={"person"})
    assert expit(sum(terms.values())) == pytest.approx(found.probability, abs=0.01)


def test_people_with_no_name_get_their_bodies_too():
    found = resolved(talk(body(BLUE, 500)))
    assert [(each.person, each.actor) for each in found.body_tracks] == [(found.tracks[1].person, None)]


def test_people_in_one_frame_are_different_people():
    assert named(resolved(talk(*shown(0, RED), body(RED, 600)), CAST)) == [(3, None)]
    assert [name for _, name in named(resolved(talk(body(RED, 300), body(RED, 700)), CAST))].count("Ann") <= 1


def test_a_body_is_not_given_to_someone_from_another_scene():
    there = [shown(0, RED)] * 8 + [shown(1, BLUE)] * 4 + [[body(RED, 500)]] + [shown(1, BLUE)] * 4
    found = resolved(scan(*there, places=[0] * 8 + [1] * 9), CAST)
    assert len(found.scenes) == 2 and named(found) == [(13, None)]


def over_the_shoulder(anns, bobs, shoulder):
    to_ann = [*shown(0, anns, 300), body(shoulder, 880, width=400)]
    to_bob = [*shown(1, bobs, 900), body(shoulder, 0, width=400)]
    return scan(*[to_ann, to_bob] * 3, set_ups=[0, 1] * 3)


def test_a_shoulder_in_shadow_is_named_by_the_reverse_shot():
    film = over_the_shoulder(RED, BLUE, GREEN)
    dim = np.mean([body(outfit).colours for outfit in (RED, BLUE, GREEN)], axis=0)
    segments = [replace(s, bodies=(s.bodies[0], replace(s.bodies[1], colours=dim))) for s in film.segments]
    assert [name for _, name in named(resolved(replace(film, segments=tuple(segments)), CAST))] == ["Bob", "Ann"] * 3


@pytest.mark.parametrize(
    "film", [over_the_shoulder(RED, RED, RED), talk(body(RED), bobs=RED)], ids=["shoulder", "place"]
)
def test_where_everyone_is_dressed_alike_no_body_is_named(film):
    assert {name for _, name in named(resolved(film, CAST))} == {None}


def test_in_a_uniform_a_person_is_still_carried_within_their_shot():
    assert named(resolved(scan([*shown(0, RED, samples=slice(8)), *shown(1, RED, 900)]), CAST)) == [(1, "Ann")]


def test_a_held_view_cannot_win_by_length():
    registry, clear = TrackRegistry(CALIBRATION), body(RED, confidence=0.95)
    outfit, n_eff = registry.outfit([clear] * 500)
    assert n_eff < 2 and outfit == pytest.approx(outfits(clear.colours[None])[0], abs=1e-5)


@pytest.mark.parametrize(("direction", "name"), [(like(person(0), 0.3, person(9)), "Ann"), (person(9), None)])
def test_a_poor_profile_joins_its_body_and_a_clear_stranger_does_not(direction, name):
    stray = tracklet(direction, samples=slice(14, 16), quality=0.2 if name else 0.7)
    shot = [tracklet(person(0), samples=slice(4)), stray]
    assert resolved(scan(shot), CAST).tracks[1].person is None
    joined = resolved(scan([*shot, body(RED)]), CAST).tracks[1]
    assert (joined.actor, joined.joined_to) == (name, 1 if name else None)


def test_corrections_name_dismiss_and_reject_a_body_and_leave_the_faces_alone():
    film = talk(body(RED, 500))
    before = resolved(film, CAST)
    [track] = before.body_tracks
    for action, name, expected in (("name", "bob", ["Bob"]), ("unknown", "", [None]), ("reject", "", [])):
        after = resolved(film, CAST, [about(track, action, name)])
        assert [(b.id, b.actor, b.corrected, b.probability) for b in after.body_tracks] == [
            (track.id, each, True, 1) for each in expected
        ]
        assert after.tracks == before.tracks and not after.warnings


def test_a_named_body_teaches_the_other_shots():
    ann, back = shown(0, RED), [body(GREEN, 500)]
    film = scan(ann, back, shown(1, BLUE, 900), back, ann, set_ups=[0, 2, 1, 2, 0])
    first, _ = resolved(film, CAST).body_tracks
    assert named(resolved(film, CAST, [about(first, "name", "Bob")])) == [(2, "Bob"), (4, "Bob")]


def test_a_correction_of_a_body_never_lands_on_a_face():
    on_the_face = Correction(2, 140, 150, "reject", is_body=True)
    for shot in (shown(0, RED), [tracklet(person(0))]):
        found = resolved(scan(shot), CAST, [on_the_face])
        assert [track.actor for track in found.tracks] == ["Ann"] and "kept but not used" in found.warnings[0]


def test_a_corrected_body_outlasts_the_rejection_of_its_clear_face():
    film = talk(*shown(5, RED, 500, samples=slice(4)))
    before = resolved(film, CAST)
    said = [about(before.body_tracks[0], "name", "Bob"), Correction(*before.tracks[2].anchor, "reject")]
    assert named(found := resolved(film, CAST, said)) == [(3, "Bob")] and not found.warnings


def test_a_guess_at_a_poor_face_does_not_overrule_the_correction_of_its_body():
    film = talk(*shown(0, RED, 500, quality=0.2))
    assert resolved(film, CAST).tracks[2].actor == "Ann"
    assert named(resolved(film, CAST, [Correction(10, 540, 400, "name", "Bob", is_body=True)])) == [(3, "Bob")]


def test_corrections_of_one_body_that_disagree_or_put_someone_in_a_frame_twice_are_warned_of():
    film = talk(*shown(0, RED), body(BLUE, 600))
    [track] = resolved(film, CAST).body_tracks
    late = replace(about(track, "name", "Ann"), time_s=11.5)
    first, second = resolved(film, CAST, [about(track, "unknown"), late]).warnings
    assert "disagree" in first and "already in the frame: Ann" in second


def test_the_body_of_a_rejected_face_is_given_to_nobody():
    film = talk(*shown(5, RED, 500))
    assert not resolved(film, CAST, [Correction(*resolved(film, CAST).tracks[2].anchor, "reject")]).body_tracks


def test_the_back_of_a_head_that_is_rejected_as_a_face_leaves_its_body():
    film = talk(*shown(5, RED, 500, quality=0.2))
    found = resolved(film, CAST, [Correction(*resolved(film, CAST).tracks[2].anchor, "reject")])
    assert named(found) == [(3, "Ann")]


def sized(height_px, left=100):
    return replace(face := tracklet(person(0), left), boxes=face.boxes * [1, 1, height_px / 100, height_px / 100])


@pytest.mark.parametrize(
    ("shot", "scale", "count"),
    [
        ([], None, 0),
        ([sized(300)], "close-up", 1),
        ([sized(150)], "medium", 1),
        ([sized(50), sized(50, 600)], "wide", 2),
        ([sized(150), body(BLUE, 880, width=400)], "medium", 2),
        ([body(RED, width=700)], "close-up", 1),
        ([replace(body(RED), boxes=body(RED).boxes / 2)], "wide", 1),
        ([body(RED, confidence=0.4)], None, 0),
        (shown(0, RED, samples=slice(8)), "medium", 1),
    ],
)
def test_a_shot_has_its_scale_and_head_count(shot, scale, count):
    [found] = resolved(scan(shot), CAST).shots
    assert (found.scale, found.head_count) == (scale, count)


def test_bars_are_no_part_of_the_picture():
    film = scan([sized(180)])
    barred = film.segments[0].miniature.copy()
    barred[:3] = barred[-3:] = 0
    assert resolved(film).shots[0].scale == "medium"
    assert resolved(replace(film, segments=(replace(film.segments[0], miniature=barred),))).shots[0].scale == "close-up"


_SPAN = st.tuples(st.integers(0, 15), st.integers(0, 16))
_FIGURE = st.tuples(st.integers(0, 3), st.sampled_from([RED, BLUE, GREEN]), _SPAN)


@settings(max_examples=40)
@given(st.lists(st.lists(_FIGURE, max_size=3), min_size=1, max_size=6))
def test_bodies_add_time_and_change_no_face(shots):
    def figure(place, who, outfit, span):
        face = [tracklet(person(who), 100 + 400 * place, slice(*span))] if span[0] < span[1] else []
        return [*face, body(outfit, 20 + 400 * place)]

    film = scan(*([part for place, each in enumerate(shot) for part in figure(place, *each)] for shot in shots))
    found = resolved(film, CAST)
    alone = resolved(replace(film, segments=tuple(replace(s, bodies=()) for s in film.segments)), CAST)
    assert found.tracks == alone.tracks and found.scenes == alone.scenes
    ids = [each.id for each in (*found.tracks, *found.body_tracks)]
    assert len(set(ids)) == len(ids)
    for who, without in zip(found.people, alone.people, strict=True):
        spans = sorted((seen.start, seen.end) for seen, _ in who.in_frame(with_faceless=True))
        assert all(first[1] <= second[0] for first, second in pairwise(spans))
        assert who.time_in_frame == pytest.approx(sum(end - start for start, end in spans))
        assert who.screen_time == without.screen_time == without.time_in_frame <= who.time_in_frame <= who.time_in_scene
    for track in found.body_tracks[:2]:
        said = resolved(film, CAST, [about(track, "unknown")]).body_tracks
        assert [each.id for each in said if each.corrected] == [track.id]
