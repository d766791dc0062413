import numpy as np
import pytest
from scipy.special import expit

from calibration.signatures import unit
from pipeline.identity.context import Context
from pipeline.identity.membership import link
from pipeline.records.parameters import Parameters
from tests.synthetic import ANN, BOB, actors, close_ups, like, modelled, person, resolved, scan, tracklet, views_of

LEADS = close_ups(views_of(person(0), 6, 10), clothes=0) + close_ups(views_of(person(1), 3, 20), clothes=1)
A_LONG_WHILE = [[]] * 60


def glimpse(clothes):
    return [tracklet(like(person(0), 0.2, person(5)), quality=0.4, clothes=clothes)]


def test_clothes_settle_a_poor_face():
    assert [actors(resolved(scan(*LEADS, glimpse(clothes)), [ANN]))[-1] for clothes in (0, 1)] == ["Ann", None]


def test_costumes_change_between_scenes():
    def stated(*between):
        return [resolved(scan(*LEADS, *between, glimpse(each)), [ANN]).tracks[-1].candidates for each in (1, None)]

    in_other_clothes, undressed = stated(*A_LONG_WHILE)
    assert in_other_clothes == undressed
    in_other_clothes, undressed = stated()
    assert in_other_clothes != undressed


def test_an_extra_in_the_leads_suit_is_never_a_sure_name():
    extra = [tracklet(person(5), quality=0.05, clothes=0)]
    stated = resolved(scan(*LEADS, extra), [ANN]).tracks[-1].candidates
    assert next(each for each in stated if each.name).probability < expit(Parameters().max_context_log_odds)


def test_context_is_capped_for_tracks_and_for_clusters():
    model = modelled(scan(*LEADS[:6], glimpse(0)), max_context_log_odds=1)
    for links in link(model.faces, np.array([0] * 6 + [1]), np.full(2, np.nan), model.parameters):
        assert links.context[-1].max() == 1


def test_other_clothes_do_not_overrule_a_clear_face():
    assert actors(resolved(scan(*LEADS, [tracklet(like(person(10), 0.5, person(0)), clothes=2)]), [ANN]))[-1] == "Ann"
    faces, clusters = modelled(scan(*LEADS[:1], glimpse(2))).faces, np.array([0, 1])
    assert Context(faces, clusters, Parameters()).log_odds(np.array([1]), np.array([0])) == pytest.approx(
        np.log(1 / 2 / Parameters().newcomer_odds(2)) - 3
    )


def test_whoever_is_in_this_scene_is_likelier():
    either = [tracklet(like(unit(person(0) + person(1)), 0.5, person(5)), quality=0.4)]
    ann, bob = (close_ups(views_of(person(number), 3, 10 * number + 10)) for number in (0, 1))
    films = scan(*ann, *A_LONG_WHILE, *bob, either), scan(*bob, *A_LONG_WHILE, *ann, either)
    assert [actors(resolved(film, [ANN, BOB]))[-1] for film in films] == ["Bob", "Ann"]


@pytest.mark.parametrize(("others_clothes", "log_ratio"), [(0, 0), (1, 12 * (1 - 0.9))])
def test_a_uniform_says_nothing(others_clothes, log_ratio):
    film = scan(*[[tracklet(person(0), clothes=0), tracklet(person(1), 600, clothes=others_clothes)]] * 4)
    faces, clusters = modelled(film).faces, np.array([0, 1] * 4)
    with_clothes, without = (
        Context(faces, clusters, Parameters(clothes_weight=weight)).log_odds(np.array([0]), np.array([0]))
        for weight in (1, 0)
    )
    assert without == pytest.approx(np.log(3 / 8 / Parameters().newcomer_odds(8)))  # three of the eight tracks
    assert with_clothes - without == pytest.approx(log_ratio)


def test_a_fair_match_is_someone_new_in_a_clip_and_a_lead_in_a_long_film():
    def is_the_lead(shots):
        leads = [like(person(shot % 3), 0.9, person(10 + shot % 100)) for shot in range(shots)]
        film = scan(*close_ups([*leads, like(person(0), 0.27, person(5))]))
        tracks = resolved(film).tracks
        return tracks[-1].person == tracks[0].person

    assert [is_the_lead(shots) for shots in (4, 150)] == [False, True]
