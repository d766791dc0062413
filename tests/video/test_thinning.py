"""Frames that are passed over, and the cheap looks that come before optical flow."""

import numpy as np
import pytest

from pipeline.video import glance, thinning
from pipeline.video.render import Renderer
from tests.video.test_transitions import RATE, dealt, openings, shot


def counted(monkeypatch, owner, name):
    calls, function = [], getattr(owner, name)
    monkeypatch.setattr(owner, name, lambda *arguments: calls.append(1) or function(*arguments))
    return calls


@pytest.mark.parametrize(("interval_s", "looks_a_second"), [(0.25, 8), (0.1, RATE), (0, RATE)])
def test_a_quiet_shot_is_looked_at_no_more_often_than_sampling_needs(interval_s, looks_a_second, monkeypatch):
    looks = counted(monkeypatch, Renderer, "thumbnail")
    segments = dealt(shot(1, 5), interval_s=interval_s)
    assert len(looks) == pytest.approx(5 * looks_a_second, abs=4)
    assert sum(len(segment.samples) for segment, _ in segments) == round(5 / (interval_s or 1 / RATE))


@pytest.mark.parametrize("frames", range(48, 54))
def test_a_cut_is_on_its_frame_wherever_it_falls_on_the_grid(frames):
    assert openings(shot(1)[:frames] + shot(2)) == [(frames / RATE, False)]


def test_an_insert_of_four_frames_is_found_wherever_it_falls():
    for first in range(48, 51):
        pictures = shot(1)[:first] + shot(2)[:4] + shot(3)
        assert openings(pictures) == [(first / RATE, False), ((first + 4) / RATE, False)]


def test_a_fast_pan_needs_little_optical_flow(monkeypatch):
    matches = counted(monkeypatch, glance, "_match")
    assert openings(shot(1, 4, lambda time_s: (300 * time_s, 0))) == []
    assert len(matches) < 4 * RATE / 2


@pytest.mark.parametrize(("rate", "fewest", "most"), [(240, 2000, 2000), (100_000, 32, 64)])
def test_a_clock_that_hardly_moves_does_not_fill_the_memory(rate, fewest, most):
    rng = np.random.default_rng(0)

    def unlike_any_other(time_s, _):
        return glance.Glance(time_s, rng.integers(0, 255, (72, 128, 3), np.uint8))

    frames = ((index / rate, None) for index in range(2000))
    assert fewest <= len(list(thinning.thinned(frames, unlike_any_other))) <= most
