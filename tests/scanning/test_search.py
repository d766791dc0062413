"""What the search saves, and what it must still find."""

import numpy as np
import pytest

from pipeline.faces.detect import YuNet
from pipeline.scanning.patches import SIDE_PX

LEAD = (3, (200, 180), 130, 0)


@pytest.fixture
def searched(monkeypatch):
    """The (height, width) of every picture that the detector is given."""
    shapes, candidates = [], YuNet.candidates
    monkeypatch.setattr(YuNet, "candidates", lambda *a: shapes.append(a[1].shape[:2]) or candidates(*a))
    return shapes


def samples_seen(scanned):
    """For each tracklet, from left to right."""
    tracklets = sorted(scanned.segment.tracklets, key=lambda tracklet: tracklet.boxes[0, 0])
    return [np.rint(4 * tracklet.times_s).astype(int).tolist() for tracklet in tracklets]


def test_a_held_close_up_is_followed_in_patches(draw, scan, searched):
    assert samples_seen(scan([draw(LEAD)] * 16)) == [list(range(16))]
    assert searched.count((SIDE_PX, SIDE_PX)) == 12  # all but four probes


@pytest.mark.parametrize(("views", "close_searches"), [(1, 1), (2, 2)])
def test_an_empty_view_is_searched_closely_once(views, close_searches, scan, searched):
    scan([np.full((360, 640, 3), 60 + 100 * (index * views // 16), np.uint8) for index in range(16)], max_zoom=2)
    assert sum(width == 1280 for _, width in searched) == close_searches


@pytest.mark.parametrize("step_px", [4, 25])
@pytest.mark.parametrize("height_px", [45, 130])
def test_a_moving_face_is_boxed_where_it_is_in_every_sample(step_px, height_px, draw, scan):
    across_px = 130 + step_px * np.arange(16)
    [tracklet] = scan([draw((3, (x, 180), height_px, 0)) for x in across_px]).segment.tracklets
    assert tracklet.boxes[:, 0] + tracklet.boxes[:, 2] / 2 == pytest.approx(across_px, abs=0.15 * height_px)


@pytest.mark.parametrize("first", range(0, 13, 2))
def test_someone_who_shows_for_three_samples_is_found_in_each(first, draw, scan):
    shown = range(first, first + 3)
    scanned = scan([draw(LEAD, *[(4, (500, 180), 50, 0)] * (index in shown)) for index in range(16)])
    assert samples_seen(scanned) == [list(range(16)), list(shown)]


def test_a_passer_by_in_one_sample_is_found(draw, scan):
    scanned = scan([draw(LEAD, *[(4, (500, 180), 130, 0)] * (index == 1)) for index in range(16)])
    assert samples_seen(scanned) == [list(range(16)), [1]]


def test_two_faces_side_by_side_stay_two(draw, scan):
    scanned = scan([draw((3, (260, 180), 70, 0), (4, (360, 180), 70, 0))] * 10)
    assert samples_seen(scanned) == [list(range(10))] * 2
