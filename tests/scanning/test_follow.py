import cv2
import numpy as np
import pytest

from pipeline.scanning.follow import camera_motion


def test_a_pan_is_found_behind_a_followed_actor():
    scenery = cv2.GaussianBlur(np.random.default_rng(0).integers(0, 255, (72, 200, 3), np.uint8), (3, 3), 0)
    pictures = [scenery[:, left : left + 128].copy() for left in (0, 16)]
    for picture in pictures:
        picture[:, 44:84] = scenery[:, 160:]
    assert camera_motion(pictures)[1] == pytest.approx([-16 / 128, 0])
