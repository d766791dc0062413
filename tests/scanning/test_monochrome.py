import cv2
import numpy as np
import pytest

from pipeline.faces.monochrome import suited_to


def toned(picture, tone, noise=0):
    grey = cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY)[..., None]
    return (grey * np.array(tone) + np.random.default_rng(0).normal(0, noise, picture.shape)).clip(0, 255).astype("u1")


@pytest.fixture(scope="module")
def group(draw):
    return draw(*((person, (70 + 100 * person, 180), 28, 0) for person in range(6)))


def test_colour_is_shown_as_it_is(group, engine):
    assert suited_to(engine.detector, [group]) is engine.detector


@pytest.mark.parametrize(("tone", "noise"), [((1, 1, 1), 0), ((1, 1, 1), 4), ((0.7, 0.9, 1), 0), ((1, 0.8, 0.6), 0)])
def test_any_one_tone_is_shown_in_the_colour_of_skin(tone, noise, group, engine):
    picture = toned(group, tone, noise)
    assert suited_to(engine.detector, [picture]) is not engine.detector


def test_small_grey_faces_are_found_more_surely(group, scan, engine):
    grey = toned(group, (1, 1, 1))
    found = [tracklet.confidences[0] for tracklet in scan([grey]).segment.tracklets]
    assert sum(found) > sum(face.confidence for face in engine.detector.detect(grey)) + 0.2


def test_black_has_no_faces(scan):
    assert scan([np.zeros((360, 640, 3), np.uint8)]).segment.tracklets == ()
