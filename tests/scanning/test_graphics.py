"""What is added to a picture, or changes in only part of it."""

import weakref

import av
import cv2
import numpy as np
import pytest

from pipeline.scanning.graphics import Graphics
from pipeline.scanning.pictures import Pictures
from pipeline.video.render import Renderer
from pipeline.video.shots import Sample
from tests.scanning.conftest import FILM


def scenery(seed=0, size=(1200, 800)):
    """Blotches of every size, as a room has."""
    generator = np.random.default_rng(seed)
    layers = [cv2.resize(generator.uniform(30, 150, (side, side, 3)), size) for side in (8, 30, 120, 800)]
    return np.mean(layers, axis=0).astype(np.uint8)


@pytest.fixture(scope="module")
def in_room(draw):
    def picture(*people, seed=0):
        drawn = draw(*people)
        return np.where((drawn == draw()).all(axis=2, keepdims=True), scenery(seed)[:360, :640], drawn)

    return picture


def faces_in(scanned):
    return [tracklet for tracklet in scanned.segment.tracklets if tracklet.observations]


def with_credits(picture, sample):
    letters, lettered = np.zeros(picture.shape[:2], np.uint8), picture.copy()
    for line in range(20):
        cv2.putText(letters, f"Second Unit Grip {line}   Some Name", (100, 34 * line - 13 * sample), 0, 0.7, 255, 1)
    lettered[cv2.dilate(letters, np.ones((3, 3))) > 127] = 0
    lettered[letters > 127] = 255
    return lettered


@pytest.mark.parametrize("is_at_the_sides", [True, False])
def test_the_face_in_a_blurred_fill_is_not_found(is_at_the_sides, in_room, scan):
    large = in_room((0, (530, 180), 150, 0) if is_at_the_sides else (0, (200, 55), 100, 0), seed=1)
    picture, clip = cv2.GaussianBlur(large, (0, 0), 4), np.s_[:, 219:421] if is_at_the_sides else np.s_[120:240, :]
    assert len(faces_in(scan([picture] * 2))) == 1
    picture[clip] = in_room((0, (320, 180), 60, 0))[clip]
    [tracklet] = faces_in(scan([picture] * 2))
    assert tracklet.boxes[0, :2] + tracklet.boxes[0, 2:] / 2 == pytest.approx([320, 180], abs=10)


def test_bars_a_doorway_and_a_caption_are_left_alone(in_room):
    barred, doorway, captioned = (in_room((0, (320, 180), 60, 0)) for _ in range(3))
    barred[:, :80] = barred[:, -80:] = 0
    doorway[:, 200:440] //= 2
    doorway[100:260, 40:120:4] = 0  # a railing, in focus
    captioned = with_credits(captioned, 0)
    assert not any(Graphics.found_in(picture, picture) for picture in (barred, doorway, captioned))


def test_a_face_under_rolling_credits_is_embedded_as_without_them(in_room, scan):
    picture = in_room((1, (300, 180), 80, 0))
    [clean], [lettered] = (
        faces_in(scan(each)) for each in ([picture] * 8, [with_credits(picture, n) for n in range(8)])
    )
    assert len(lettered.times_s) == 8
    assert clean.observations[0].face.embedding @ lettered.observations[0].face.embedding > 0.8


def test_a_cut_in_one_tile_parts_its_tracklet_and_no_other(in_room, scan):
    before, after = (in_room((0, (160, 180), 70, 0), (1, (480, 180), 70, 0)) for _ in range(2))
    after[:, 320:] = 2 * (in_room((4, (455, 205), 90, 0), seed=2)[:, 320:] // 3)
    spans_s = sorted(tracklet.times_s[[0, -1]].tolist() for tracklet in faces_in(scan([before] * 5 + [after] * 7)))
    assert spans_s == [[0, 1], [0, 2.75], [1.25, 2.75]]


def filmed(picture, sample, camera):
    """With grain, by a camera that is fixed or carried."""
    pose = cv2.getRotationMatrix2D((320, 180), 0.6 * np.sin(sample) * camera, 1.05)
    pose[:, 2] += camera * 6 * np.sin(np.array([0.7, 0.4]) * sample)
    grain = np.random.default_rng(sample).normal(0, 2, picture.shape)
    return (cv2.warpAffine(picture, pose, (640, 360)) + grain).clip(0, 255).astype(np.uint8)


@pytest.mark.parametrize("camera", [0, 1], ids=["fixed", "carried"])
def test_a_poster_is_still_and_someone_who_sways_by_a_pixel_or_two_is_not(camera, in_room, scan):
    pictures = [in_room((0, (150, 150), 60, 0), (1, (470 + 0.15 * sample, 180), 80, 0)) for sample in range(12)]
    found = faces_in(scan([filmed(picture, sample, camera) for sample, picture in enumerate(pictures)]))
    assert [tracklet.is_still for tracklet in sorted(found, key=lambda each: each.boxes[0, 0])] == [True, False]


def test_a_frozen_frame_is_no_poster(in_room, scan):
    [tracklet] = faces_in(scan([filmed(in_room((0, (320, 180), 80, 0)), sample, 0) for sample in range(12)]))
    assert not tracklet.is_still


@pytest.mark.parametrize("shape", [(16, 16), (17, 361), (1, 640), (64, 64)])
def test_a_tiny_picture_has_no_graphics(shape):
    noise = np.random.default_rng(0).integers(0, 256, (*shape, 3), np.uint8)
    assert not Graphics.found_in(noise, noise)


@pytest.mark.parametrize("has_credits", [False, True])
def test_a_segments_pictures_are_freed_at_once_and_its_keyframe_is_as_the_film_shows_it(has_credits, in_room):
    shown = [with_credits(in_room(), sample) if has_credits else in_room() for sample in range(3)]
    renderer, frames = Renderer(FILM), [av.VideoFrame.from_ndarray(each, "bgr24") for each in shown]
    pictures = Pictures(
        [Sample(n / 4, each, 0, renderer.thumbnail(each)) for n, each in enumerate(frames)], renderer, 640
    )
    assert (pictures.middle == shown[1]).all()
    assert (pictures.clearest(1) != shown[1]).any() == has_credits
    kept = weakref.ref(pictures)
    del pictures
    assert kept() is None
