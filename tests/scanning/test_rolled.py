import cv2
import numpy as np
import pytest

from pipeline.faces import colours
from pipeline.faces.detect import Detection
from pipeline.records.parameters import Parameters

LEFT, RIGHT = (180, 180), (460, 180)
PERSON, OTHER = 3, 4


def tracklet_at(scanned, centre):
    [tracklet] = [
        each
        for each in scanned.segment.tracklets
        if each.observations and np.linalg.norm(each.boxes[0, :2] + each.boxes[0, 2:] / 2 - centre) < 30
    ]
    return tracklet


@pytest.fixture(scope="module")
def upright(draw, scan):
    return tracklet_at(scan([draw((PERSON, LEFT, 120, 0))]), LEFT).observations[0].face


@pytest.mark.parametrize("height_px", [50, 120])
@pytest.mark.parametrize("roll_deg", [27, 30, -30, 45, -45, 90, -90, 120, -150, 180])
def test_a_rolled_face_beside_an_upright_one_is_the_same_face(roll_deg, height_px, draw, scan, upright):
    scanned = scan([draw((PERSON, LEFT, height_px, roll_deg), (OTHER, RIGHT, 120, 0))] * 3)
    assert len(scanned.segment.tracklets) == 2
    tracklet = tracklet_at(scanned, LEFT)
    assert len(tracklet.times_s) == 3
    best = max(tracklet.observations, key=lambda seen: seen.confidence)
    assert best.confidence >= Parameters().clear_confidence
    assert best.face.embedding @ upright.embedding > 0.7
    assert best.face.traits.height_px == pytest.approx(height_px, rel=0.2)


def test_a_face_that_rolls_right_over_is_one_tracklet(draw, scan, upright):
    scanned = scan([draw((PERSON, (180 + 8 * i, 180), 120, 12 * i)) for i in range(16)])
    [tracklet] = scanned.segment.tracklets
    assert len(tracklet.times_s) == 16
    assert min(seen.face.embedding @ upright.embedding for seen in tracklet.observations) > 0.7


def test_a_lying_face_has_a_wide_box_and_an_upright_thumbnail(draw, scan, engine):
    scanned = scan([draw((PERSON, LEFT, 120, 90))])
    [(_, _, width_px, height_px)] = tracklet_at(scanned, LEFT).boxes
    assert width_px > height_px
    [thumbnail] = scanned.thumbnails.values()
    shown = cv2.imdecode(np.frombuffer(thumbnail, np.uint8), cv2.IMREAD_COLOR)
    assert engine.detector.detect(shown)[0].confidence > 0.9


def test_clothes_lie_beyond_the_chin():
    image = np.zeros((200, 200, 3), np.uint8)
    image[:, :80] = red = (0, 0, 200)
    face = Detection(np.array([85.0, 80, 30, 40]), np.zeros((5, 2)), 1).rolled(90, np.array([100, 100]))
    assert face.box == pytest.approx([80, 85, 40, 30])
    assert colours.clothes_of(image, face) == pytest.approx(colours.histogram(np.full((1, 1, 3), red, np.uint8)))
    assert colours.clothes_of(image, face.mapped(1, (-70, 0))) is None


@pytest.mark.parametrize("roll_deg", [45, -45, 135])
def test_a_tilted_cast_photo_is_read(roll_deg, draw, engine, upright, tmp_path):
    cv2.imwrite(str(tmp_path / "photo.png"), draw((PERSON, LEFT, 120, roll_deg))[:, :360])
    [(face, _)] = engine.faces_in(tmp_path / "photo.png")
    assert face.embedding @ upright.embedding > 0.8
