import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from calibration.signatures import unit
from pipeline.identity import discounter
from pipeline.identity.faces import Galleries
from pipeline.identity.registry import TrackRegistry
from pipeline.records.parameters import Parameters
from tests.synthetic import ANN, CALIBRATION, QUALITY, TIMES_S, like, person, resolved, scan, tracklet

angles = st.lists(st.integers(0, 359), min_size=1, max_size=30)


def signature(angle_deg, quality=QUALITY):
    return quality * (np.cos(np.radians(angle_deg)) * person(0) + np.sin(np.radians(angle_deg)) * person(1))


def observed(*tracks, **parameters):
    registry = TrackRegistry(CALIBRATION, [ANN], Parameters(**parameters))
    for track, signatures in enumerate(tracks):
        for each in signatures:
            registry.observe_signature(track, each)
    return registry


@given(angles, angles, st.randoms(use_true_random=False))
def test_interleaving_two_tracks_changes_neither(first, second, random):
    apart, mixed = observed(map(signature, first), map(signature, second)), observed()
    order, queues = [0] * len(first) + [1] * len(second), [list(first), list(second)]
    random.shuffle(order)
    for track in order:
        mixed.observe_signature(track, signature(queues[track].pop(0)))
    for track in (0, 1):
        assert mixed.tracks[track].weights == apart.tracks[track].weights
        assert np.array_equal(mixed.growth(track, 0), apart.growth(track, 0))


def test_a_new_pose_after_the_views_are_full_is_still_bounded():
    registry = observed([signature(0)] + [signature(90)] * 1000, max_views=1)
    assert registry.tracks[0].n_eff < 1 / Parameters().min_p_same_view


def test_thirty_frames_of_one_pose_are_not_thirty_witnesses():
    once, held = observed([signature(50)], [signature(50)] * 30).log_odds()[:, 0]
    assert held / once == pytest.approx(30 / 15.5, rel=1e-3)


@pytest.mark.parametrize("copies", [1, 10, 100])
def test_a_held_pose_cannot_pull_the_direction(copies):
    registry = observed([signature(0)] + [signature(90, quality=0.4)] * copies)
    # The poor view is new, so it has the floor's rho of 0.25 and weighs 2 / 1.25 - 1. Its copies add no direction.
    assert unit(registry.signatures()[0]) == pytest.approx(unit(QUALITY * person(0) + 0.6 * 0.4 * person(1)))
    assert registry.log_odds()[0, 0] >= observed([signature(0), signature(90, quality=0.4)]).log_odds()[0, 0] > 0


def test_repeats_steady_the_view_that_they_repeat():
    [pooled] = observed([signature(10), signature(-10)]).signatures()
    assert unit(pooled) == pytest.approx(unit(signature(10) + signature(-10) / 3))


def test_a_gallery_is_made_of_the_discounters_views():
    held, glimpsed = [signature(0)] * 100 + [signature(80)], [signature(40)]
    registry = observed(held, glimpsed)
    assert [len(state.views) for state in registry.tracks.values()] == [2, 1]
    gallery = Galleries.of_tracks(registry.signatures(), registry.strengths()).summed(np.zeros(2, int))
    n_eff = [state.n_eff for state in registry.tracks.values()]
    assert n_eff == pytest.approx([100 / 50.5 + 101 / 26 - 100 / 25.75, 1])
    assert unit(gallery.signatures[0]) == pytest.approx(unit(n_eff @ registry.signatures()))
    assert gallery.strengths == pytest.approx([0.45 * np.mean(n_eff)])


def test_the_discounter_holds_the_only_effective_sample_size(monkeypatch):
    """Were there a second, the number of repeats would still show once the discounter gives them nothing."""
    monkeypatch.setattr(discounter, "effective_sample_size", lambda n, rho: 1)
    views = like(person(0), 0.4, person(1)), like(person(1), 0.35, person(2))

    def probabilities(samples):
        film = scan(*[[tracklet(view, samples=samples)] for view in views])
        return [track.candidates for track in resolved(film, [ANN]).tracks]

    assert probabilities(slice(1)) == probabilities(slice(None))
    assert len(probabilities(slice(1))[1]) == 2


def test_the_clearest_face_carries_the_most_weight():
    is_clear = TIMES_S == 2
    turned = like(person(0), 0.3, person(1))
    film = scan([tracklet(np.where(is_clear[:, None], person(0), turned), quality=np.where(is_clear, QUALITY, 0.3))])
    [track] = resolved(film, [ANN]).tracks
    assert track.belief[0] == pytest.approx(observed([signature(0)]).log_odds()[0, 0], abs=0.01)
