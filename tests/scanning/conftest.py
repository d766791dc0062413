import av
import cv2
import numpy as np
import pytest

from pipeline.commands.demo import portraits
from pipeline.records.scan import Film
from pipeline.records.settings import ScanSettings
from pipeline.scanning.segment import SegmentScanner, faces_of
from pipeline.video.render import Renderer
from pipeline.video.shots import Sample, SampledSegment

FILM = Film(4, 640, 360, "4/1")


@pytest.fixture(scope="session")
def draw(engine):
    """A picture of the demo's people, each given as (person, centre, face height, clockwise roll)."""
    faces = portraits(engine.detector)

    def picture(*people):
        image = np.full((FILM.height_px, FILM.width_px, 3), (110, 80, 60), np.uint8)
        for person, centre, height_px, roll_deg in people:
            side_px = round(1.6 * height_px)
            face = cv2.resize(faces[person], (side_px, side_px), interpolation=cv2.INTER_AREA)
            pose = cv2.getRotationMatrix2D((side_px / 2, side_px / 2), -roll_deg, 1)
            pose[:, 2] += np.array(centre) - side_px / 2
            cv2.warpAffine(face, pose, image.shape[1::-1], image, borderMode=cv2.BORDER_TRANSPARENT)
        return image

    return picture


@pytest.fixture(scope="session")
def scan(engine):
    """Scans pictures as one segment, at four a second."""
    renderer = Renderer(FILM)

    def scanned(pictures, max_zoom=1):
        scanner = SegmentScanner(FILM, renderer, engine.detector, ScanSettings(max_zoom=max_zoom))
        frames = [av.VideoFrame.from_ndarray(picture, "bgr24") for picture in pictures]
        samples = [Sample(index / 4, frame, 0, renderer.thumbnail(frame)) for index, frame in enumerate(frames)]
        found = scanner(SampledSegment(0, True, end_s=len(samples) / 4, samples=samples))
        return found.with_faces(faces_of(found.cutouts, engine.embedder))

    return scanned
