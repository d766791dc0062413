"""Hand-made people, faces and shots, for testing decisions without a picture or a model."""

import numpy as np

from calibration.curves import Curve
from calibration.profile import EmbedderIdentity, Preprocessing, Profile
from calibration.signatures import FEATURE_COUNT, TRAIT_COUNT, SignatureModel, unit
from pipeline.identity.resolve import resolve
from pipeline.identity.timeline import build_timeline
from pipeline.records import HISTOGRAM_BINS, Actor, Face, Film, Observation, Scan, Segment, Trail, Traits
from pipeline.settings import Settings

DIMENSIONS, QUALITY, SHOT_S = 128, 0.7, 4.0
TIMES_S = np.arange(0, SHOT_S, 0.25)
PROFILE = Profile(
    embedder=EmbedderIdentity(name="synthetic", sha256="0" * 64, preprocessing=Preprocessing(mean=0, std=1)),
    kind="photos",
    people=0,
    faces=0,
    signature=SignatureModel(
        trait_means=[0] * TRAIT_COUNT,
        trait_deviations=[1] * TRAIT_COUNT,
        drift=np.zeros((FEATURE_COUNT, DIMENSIONS)).tolist(),
        quality=[QUALITY] + [0] * (FEATURE_COUNT - 1),
    ),
    same_person=Curve(slope=(0, 65), offset=(0, 0, -32.5), quality_range=(0.03, 0.7)),
    same_view=Curve(slope=(25, 0), offset=(-18, 0, 0), quality_range=(0, 1)),
    held_out=None,
)


def person(number):
    """People are orthogonal, so that a test sets every likeness itself."""
    return np.eye(DIMENSIONS)[number]


def face(direction):
    return Face(unit(direction).astype(np.float32), Traits(100, 0, 0.1, 30, 10))


def actor(name, *directions):
    return Actor(name, tuple(map(face, directions)))


def trail(direction, left=100, samples=slice(None), confidence=1.0):
    """`direction` and `left` may each have a row for every sample."""
    rows = np.arange(len(TIMES_S))[samples]
    boxes = np.tile([0.0, 100, 80, 100], (len(TIMES_S), 1))
    boxes[:, 0] = left
    directions = np.broadcast_to(direction, (len(TIMES_S), DIMENSIONS))
    seen = tuple(Observation(TIMES_S[row], face(directions[row]), confidence) for row in rows[::2])
    return Trail(TIMES_S[rows], boxes[rows], np.full(len(rows), confidence), seen)


def scan(*shots, looks=None):
    segments = []
    for index, trails in enumerate(shots):
        start_s = index * SHOT_S
        moved = tuple(
            Trail(
                each.times_s + start_s,
                each.boxes,
                each.confidences,
                tuple(Observation(o.time_s + start_s, o.face, o.confidence) for o in each.observations),
            )
            for each in trails
        )
        look = np.eye(HISTOGRAM_BINS)[looks[index] if looks else 0]
        still = np.zeros((len(TIMES_S) + 1, 2))
        segments.append(Segment(start_s, start_s + SHOT_S, True, TIMES_S + start_s, still, look, moved))
    return Scan(Film(len(shots) * SHOT_S, 1280, 720, "24"), tuple(segments))


def resolved(film, cast=(), corrections=(), **settings):
    chosen = Settings(**settings)
    return resolve(build_timeline(film, PROFILE, chosen), cast, PROFILE, chosen, corrections)
