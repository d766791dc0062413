"""Made-up scans, for tests of storage and libraries, which need a scan but not the decoder or the detector."""

from dataclasses import asdict
from functools import partial
from unittest.mock import patch

import numpy as np
import pytest

from pipeline.commands import demo
from pipeline.faces.pictures import jpeg
from pipeline.records.scan import Observation, Segment, Tracklet


@pytest.fixture(scope="session")
def making_scans(engine, tmp_path_factory):
    """While this is entered, any film shows the demo's shots for as long as it lasts. So the demo's cast names them."""
    path, faces = tmp_path_factory.mktemp("faces") / "face.jpg", []
    for portrait in demo.portraits(engine.detector):
        path.write_bytes(jpeg(portrait, 200))
        faces.append(engine.faces_in(path)[0])
    return partial(patch, "pipeline.film.processor.scan_film", partial(_store_made_scan, faces))


@pytest.fixture
def made_scans(making_scans):
    with making_scans():
        yield


def _store_made_scan(faces, _, film, stored, *__):
    facts = {"complete": True, "film": asdict(film), "damage": [], "warnings": [], "device": "cpu"}
    starts_s = np.arange(film.start_s, film.duration_s - 0.5, demo.SHOT_S).tolist()
    for people, start_s, end_s in zip(demo.SHOTS, starts_s, [*starts_s[1:], film.duration_s], strict=False):
        times_s, tracklets, pictures = np.arange(start_s, end_s, 0.25), [], {}
        for place, (face, picture) in enumerate(faces[person] for person in people):
            seen = Observation(start_s, face, 0.95, None, True)
            box = [film.width_px * (0.15 + 0.5 * place), 0.3 * film.height_px, *[0.4 * film.height_px] * 2]
            tracklets.append(Tracklet(times_s, np.tile(box, (len(times_s), 1)), np.full(len(times_s), 0.95), (seen,)))
            pictures[seen] = picture
        still_camera = np.zeros((len(times_s) + 1, 2))
        stored.append(Segment(start_s, end_s, True, times_s, still_camera, tuple(tracklets)), picture, pictures, facts)
