"""A face that never moves is a picture, until the user says otherwise."""

from dataclasses import replace

import pytest

from pipeline import api
from pipeline.film.folder import OutFolder
from tests.outs import synthetic_out
from tests.support import cli
from tests.synthetic import ANN, BOB, person, resolved, scan, tracklet

POSTER = replace(tracklet(person(1), left=600), is_still=True)


def test_a_picture_is_in_no_time_and_no_list():
    resolution = resolved(scan([tracklet(person(0)), POSTER]), [ANN, BOB])
    assert [(track.id, track.actor) for track in resolution.tracks] == [(1, "Ann")]
    assert [(track.id, track.actor, track.start, track.end) for track in resolution.picture_tracks] == [(2, None, 0, 4)]
    assert [(member.name, member.screen_time) for member in resolution.cast] == [("Ann", 4), ("Bob", 0)]


def test_a_film_of_only_a_picture_has_nobody():
    assert resolved(scan([POSTER]), [BOB]).people == []


@pytest.mark.parametrize(
    ("still", "rest"), [(slice(5), slice(0)), (slice(8), slice(8, None))], ids=["brief", "in part"]
)
def test_someone_who_holds_still_for_a_while_is_a_person(still, rest):
    pieces = [replace(tracklet(person(1), samples=still), is_still=True), tracklet(person(1), samples=rest)]
    [track] = resolved(scan([piece for piece in pieces if len(piece.times_s)]), [BOB]).tracks
    assert track.actor == "Bob"


def test_the_user_is_told_of_a_picture_and_can_count_it(tmp_path):
    out = synthetic_out(tmp_path / "out", scan([tracklet(person(0)), POSTER]), cast=[ANN, BOB])
    [warning] = OutFolder(out).result().warnings
    assert "not counted: track:2 (0:00:02, middle)" in warning
    counted = api.name(out, "track:2", "Bob")
    assert ([(each.name, each.screen_time) for each in counted.people], counted.picture_tracks) == (
        [("Ann", 4), ("Bob", 4)],
        [],
    )
    assert "Bob became a picture" in cli("name", out, "--undo").stdout
    assert [track.id for track in OutFolder(out).result().picture_tracks] == [2]
