"""Who is the same person as whom, by the film alone."""

import numpy as np
import pytest

from pipeline.identity.clustering import cluster_tracks
from pipeline.identity.constraints import Constraints
from pipeline.identity.faces import shared_frame_log_ratio
from pipeline.identity.likeness import FilmLikeness
from pipeline.identity.membership import link
from pipeline.records.parameters import Parameters
from tests.synthetic import (
    ANN,
    CALIBRATION,
    actors,
    close_ups,
    like,
    modelled,
    person,
    persons,
    resolved,
    scan,
    tracklet,
    two_shots,
    views_of,
)

COMMON = person(9)


def clusters(film):
    model = modelled(film)
    return cluster_tracks(model.faces, Constraints.none(len(model.faces.spans_s)), model.parameters).tolist()


def test_the_mixture_is_as_written():
    def ratio(likeness):  # the synthetic curve, for a cosine of 0.3 at quality 0.5
        return np.exp(65 * 0.5 * likeness * 0.3 - 32.5 * (0.5 * likeness) ** 2)

    found = FilmLikeness(CALIBRATION.same_person, Parameters()).log_ratio(np.array(0.3), np.array(0.5), np.array(0.5))
    assert found == pytest.approx(np.log((0.7 * ratio(1) + 0.3 * ratio(0.7)) / (0.97 + 0.03 * ratio(0.4))))


def test_poor_faces_in_one_pose_are_no_more_alike_than_one_person():
    likeness = FilmLikeness(CALIBRATION.same_person, Parameters())
    as_one_person, identical = likeness.log_ratio(np.array([0.15, 1]), np.array(0.1), np.array(0.3))
    assert identical == pytest.approx(as_one_person)


def test_a_view_unlike_the_photo_is_named_through_the_film():
    frontal = like(person(0), 0.7, person(1))
    film = scan(*close_ups([frontal, frontal, like(person(1), 0.8, person(2))]))
    assert actors(resolved(film, [ANN])) == ["Ann", "Ann", "Ann"]
    assert actors(resolved(film, [ANN], film_weight=0)) == ["Ann", "Ann", None]


def test_a_track_does_not_vote_for_itself():
    model = modelled(scan(*close_ups([person(0), like(person(0), 0.3, person(1))])))
    of_tracks, _ = link(model.faces, np.array([0, 0]), np.full(1, np.nan), model.parameters)
    between = model.faces.paired(model.faces.tracks[[0]], model.faces.tracks[[1]])
    assert of_tracks.views[:, 0] == pytest.approx(1.5 * model.registry.strengths() * between)


def test_look_alike_leads_stay_two_people():
    leads = views_of(person(1), 4, 10), views_of(like(person(1), 0.37, person(2)), 7, 20)
    assert persons(resolved(scan(*close_ups(leads[0] + leads[1])))) == [2] * 4 + [1] * 7


def test_someones_profiles_are_joined_to_them_after_clustering():
    profiles = views_of(like(person(0), 0.3, person(3)), 3, 20, cosine=0.9)
    shots = close_ups(views_of(person(0), 5, 10)) + close_ups(profiles, quality=0.5)
    film = scan(*shots, *close_ups(views_of(person(1), 4, 30)))
    assert len(set(clusters(film))) == 3
    assert persons(resolved(film)) == [1] * 8 + [2] * 4


def test_a_cluster_torn_between_people_is_not_shattered():
    faces = [like(like(COMMON, 0.61, person(shot % 4)), 0.8, person(10 + shot)) for shot in range(16)]
    assert persons(resolved(scan(*close_ups(faces)), next_track_pairs=0)) == [1, 2, 3, 4] * 4


def test_faces_in_one_frame_are_not_clustered():
    pair, others = (person(0), like(person(0), 0.42, person(1))), two_shots(map(person, range(30, 36)))
    assert len(set(clusters(scan(*close_ups(pair), *others))[:2])) == 1
    assert len(set(clusters(scan(*two_shots(pair), *others))[:2])) == 2


def test_a_cluster_pays_once_for_always_sharing_a_frame():
    def log_odds(shots):
        model = modelled(scan(*shots([person(0), like(person(0), 0.42, person(1))] * 3)), adaptation_prior_pairs=1e9)
        return link(model.faces, np.array([0, 1] * 3), np.full(2, np.nan), model.parameters)[1].views[1].max()

    assert log_odds(two_shots) - log_odds(close_ups) == pytest.approx(Parameters().shared_frame_log_ratio)


def test_one_stray_meeting_costs_a_large_cluster_little():
    assert shared_frame_log_ratio(np.array(1), np.array(100), Parameters()) == pytest.approx(-0.35)


def test_what_the_common_look_leaves_behind_is_no_evidence():
    plain, adapted = (FilmLikeness(CALIBRATION.same_person, Parameters(), excess=excess) for excess in (0, 0.1))
    quality = np.array(0.5)
    assert adapted.log_ratio(np.array(0.3), quality, quality) == pytest.approx(
        plain.log_ratio(np.array(0.2), quality, quality)
    )


def test_the_other_face_in_the_frame_settles_a_vague_one():
    leads = close_ups(views_of(person(0), 4, 10) + views_of(person(1), 4, 20))
    vague = like(like(person(0), 0.75, person(1)), 0.5, person(2))
    film = scan(*leads, [tracklet(person(0)), tracklet(vague, left=600, quality=0.5)])
    jointly, alone = resolved(film, [ANN]).tracks[-1], resolved(film, [ANN], joint_naming=False).tracks[-1]
    assert (jointly.actor, jointly.person, jointly.changed_by_joint_naming) == (None, 2, True)
    assert (alone.actor, alone.evidence.other_faces) == ("Ann", 0)
    assert jointly.evidence.other_faces < -2


@pytest.mark.parametrize(("shots", "without"), [(two_shots, {"next_track_pairs": 0}), (close_ups, {})])
def test_the_films_common_look_is_taken_out(shots, without):
    faces = [like(like(COMMON, 0.7, person(index % 4)), 0.8, person(10 + index)) for index in range(16)]
    assert persons(resolved(scan(*shots(faces)), **without)) == [1, 2, 3, 4] * 4


def test_everyones_profiles_are_not_one_person():
    clear = [like(person(index % 4), 0.8, person(10 + index)) for index in range(12)]
    poor = [like(COMMON, 0.61, like(person(index % 4), 0.55, person(40 + index))) for index in range(16)]
    assert persons(resolved(scan(*close_ups(clear), *close_ups(poor, quality=0.4)))) == [1, 2, 3, 4] * 7


def test_clustering_in_batches_finds_the_same_people(monkeypatch):
    film = scan(*close_ups([like(person(index % 5), 0.8, person(10 + index)) for index in range(40)]))
    monkeypatch.setattr("pipeline.identity.clustering._BATCH", 7)
    monkeypatch.setattr("pipeline.identity.membership._BLOCK", 6)
    found = persons(resolved(film))
    assert found == found[:5] * 8
    assert len(set(found)) == 5
