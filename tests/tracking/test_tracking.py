from dataclasses import replace

import numpy as np
import pytest

from tests.synthetic import TIMES_S, like, person, resolved, scan, tracklet


def spans(film, **settings):
    return [(track.start, track.end) for track in resolved(film, **settings).tracks]


def test_a_track_never_crosses_a_cut():
    assert spans(scan([tracklet(person(0))], [tracklet(person(0))])) == [(0, 4), (4, 8)]


def test_a_track_survives_a_brief_occlusion_but_not_a_long_one():
    def hidden_for(samples):
        return scan([tracklet(person(0), samples=slice(3)), tracklet(person(0), samples=slice(3 + samples, None))])

    assert spans(hidden_for(4)) == [(0, 4)]
    assert spans(hidden_for(10)) == [(0, 0.625), (3.125, 4)]


@pytest.mark.parametrize(("pan_px_per_s", "tracks"), [(400, 1), (0, 2), (-400, 2)])
def test_a_hidden_face_is_expected_where_the_camera_took_it(pan_px_per_s, tracks):
    left = 100 + 400 * TIMES_S
    pieces = [tracklet(person(0), left, samples) for samples in (slice(4), slice(8, None))]
    assert len(spans(scan(pieces, pan_px_per_s=pan_px_per_s))) == tracks


def test_someone_else_in_the_same_place_is_another_track():
    takeover = np.where(TIMES_S[:, None] < 2, person(0), person(1))
    assert spans(scan([tracklet(takeover, left=np.where(TIMES_S < 2, 100, 110))])) == [(0, 1.875), (1.875, 4)]


@pytest.mark.parametrize("in_pieces", [False, True])
def test_a_new_face_ends_a_track_though_it_would_pass_for_a_photo_of_the_old(in_pieces):
    """As in a video call's tile, where the rest of the picture stays."""
    faces = np.where(TIMES_S[:, None] < 2, person(0), like(person(0), 0.3, person(1)))
    parts = [slice(8), slice(8, None)] if in_pieces else [slice(None)]
    left = np.where(TIMES_S < 2, 100, 105)
    assert spans(scan([tracklet(faces, left, samples) for samples in parts])) == [(0, 1.875), (1.875, 4)]


def test_a_face_that_is_found_twice_as_one_tracklet_hands_over_to_another_is_one_track():
    [track] = resolved(scan([tracklet(person(0), 100, slice(9)), tracklet(person(0), 130, slice(8, None))])).tracks
    assert [box[0] for box in track.boxes] == TIMES_S.tolist()


def test_an_older_scan_keeps_the_tracks_that_its_stored_result_refers_to():
    film = scan([tracklet(person(0), 100, slice(9)), tracklet(person(0), 130, slice(8, None))])
    assert spans(replace(film, is_before_format_5=True)) == [(0, 2.125), (1.875, 4)]


def test_glimpses_with_no_face_do_not_carry_a_track_on():
    glimpses = [replace(tracklet(person(0), 150, slice(at, at + 1)), observations=()) for at in (7, 11, 15)]
    assert spans(scan([tracklet(person(0), samples=slice(4)), *glimpses])) == [(0, 0.875)]


def test_a_doubtful_detection_is_no_track():
    assert spans(scan([tracklet(person(0), confidence=0.6)])) == []


def test_a_second_box_on_one_face_is_dropped():
    assert spans(scan([tracklet(person(0)), tracklet(person(0), left=130, samples=slice(5, 6))])) == [(0, 4)]


@pytest.mark.parametrize(("test_exchanges", "ends_on_the_right"), [(False, False), (True, True)])
def test_exchanged_faces_are_swapped_back_only_when_asked(test_exchanges, ends_on_the_right):
    # Alike enough that neither tracklet is cut. They meet at 2 s, where each tracklet takes the other's face.
    a, b = (person(9) + 1.05 * person(number) for number in (0, 1))
    first_half, gap = TIMES_S[:, None] < 2, 60 * np.abs(TIMES_S - 2)
    film = scan([tracklet(np.where(first_half, a, b), 300 - gap), tracklet(np.where(first_half, b, a), 340 + gap)])
    first = resolved(film, test_exchanges=test_exchanges).tracks[0]
    assert first.boxes[0][1] == 180
    assert (first.boxes[-1][1] > 340) == ends_on_the_right


def with_picture(film, replaced):
    """`replaced` runs from 0 to 1 over the samples as one picture gives way to another."""
    gists = np.column_stack([np.cos(replaced * np.pi / 2), np.sin(replaced * np.pi / 2)])
    return replace(film, segments=(replace(film.segments[0], gists=gists),))


@pytest.mark.parametrize("replaced", [TIMES_S >= 2, (TIMES_S - 1.1).clip(0, 1.6) / 1.6], ids=["cut", "dissolve"])
def test_a_look_alike_across_a_missed_transition_is_another_track(replaced):
    share = replaced[:, None]
    takeover = scan([tracklet((1 - share) * person(0) + share * like(person(0), 0.5, person(1)))])
    assert spans(with_picture(takeover, replaced)) == [(0, 1.875), (1.875, 4)]
    assert spans(with_picture(takeover, 0 * TIMES_S)) == [(0, 4)]  # it would pass for a turn of the head
    assert spans(with_picture(scan([tracklet(person(0))]), replaced)) == [(0, 4)]  # the camera follows one face


def test_a_track_does_not_run_on_into_another_picture_with_no_face_to_show():
    whole = tracklet(person(0))
    for seen, span in ((whole.observations[:3], (0, 1.875)), (whole.observations[5:], (1.875, 4))):
        assert spans(with_picture(scan([replace(whole, observations=seen)]), TIMES_S >= 2)) == [span]


def test_a_track_does_not_run_into_a_lost_stretch():
    film = scan([tracklet(person(0))])
    holed = replace(film, segments=(replace(film.segments[0], end_s=9),))
    assert spans(holed) == [(0, 9)]  # a held frame
    assert spans(replace(holed, damage_s=((3.8, 9),))) == [(0, 4)]
