"""The in-memory API, used as it was released. Add to this; never change it to pass."""

import cv2
import numpy as np
import pytest

from pipeline import api

# The demo's portraits are 200 pixels wide, with the face in the middle.
BOX = (50, 40, 100, 120)
LANDMARKS = [(78, 85), (122, 85), (100, 108), (82, 132), (118, 132)]


def test_faces_to_identities(cast):
    embedder = api.FaceEmbedder(embedder=None, calibration=None, models=None, device="cpu")
    picture = cv2.resize(cv2.imread(str(cast / "Actor D.jpg")), (200, 200))
    seen = embedder.face(picture, BOX, LANDMARKS)
    face = api.Face(seen.embedding, api.Traits(*seen.traits))
    calibration = api.load_calibration()
    assert isinstance(calibration, api.Calibration)
    assert calibration == embedder.calibration

    actors = [api.Actor("Actor D", (face,), role="Cook")]
    track = api.TrackedFace(first_s=0, last_s=1, faces=[face], clothes=[embedder.clothes(picture, BOX)])
    [identity] = api.resolve_tracks([track], actors, calibration, api.Parameters(min_probability=0.8))
    assert isinstance(identity, api.Identity)
    assert isinstance(identity.evidence, api.Evidence)
    assert (identity.actor, identity.person, identity.evidence.name) == ("Actor D", 1, "Actor D")

    registry = api.TrackRegistry(calibration, actors, api.Parameters(rho_max=0.5))
    for _ in range(3):
        registry.observe("held", face)
    assert registry.tracks["held"].n_eff == pytest.approx(1.5)
    assert registry.log_odds()[0, 0] > 0


def test_the_discounter_alone():
    discounter = api.EvidenceDiscounter(lambda _, views: np.ones(len(views)), max_views=8, admit_below=0.6, rho_max=0.5)
    verdict = discounter.weigh(np.ones(2), [np.ones(2)], n_seen=1)
    assert (verdict.weight, verdict.is_new_view) == (pytest.approx(1 / 3), False)
