import pytest


@pytest.mark.parametrize(
    ("crowded_samples", "skipped_s"),
    [([], ()), ([2], ((0.5, 0.75),)), ([0, 1, 12], ((0, 0.5), (3, 3.25))), (range(4, 13), ((1, 3.25),))],
)
def test_a_crowd_is_skipped_and_the_rest_is_kept(crowded_samples, skipped_s, draw, scan, monkeypatch):
    monkeypatch.setattr("pipeline.scanning.segment.MAX_FACES_IN_FRAME", 2)
    alone = draw((3, (110, 180), 100, 0))
    crowd = draw((3, (110, 180), 100, 0), (4, (320, 180), 100, 0), (2, (530, 180), 100, 0))
    scanned = scan([crowd if index in crowded_samples else alone for index in range(13)])
    assert scanned.crowded == skipped_s
    seen_s = sorted(time_s for tracklet in scanned.segment.tracklets for time_s in tracklet.times_s)
    assert seen_s == [index / 4 for index in range(13) if index not in crowded_samples]
