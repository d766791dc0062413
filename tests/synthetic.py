"""Hand-made people, faces and shots, for testing decisions without a picture or a model."""

from dataclasses import replace

import numpy as np

from calibration.curves import Curve
from calibration.model import Calibration, EmbedderIdentity, Preprocessing
from calibration.signatures import FEATURE_COUNT, TRAIT_COUNT, SignatureModel, unit
from pipeline.identity.model import IdentityModel
from pipeline.identity.resolve import Resolver, sighting_of
from pipeline.records.cast import Actor
from pipeline.records.colours import BODY_BIN_COUNT
from pipeline.records.parameters import Parameters
from pipeline.records.scan import HISTOGRAM_BINS, BodyTracklet, Face, Film, Observation, Scan, Segment, Tracklet, Traits
from pipeline.tracking.timeline import build_timeline

DIMENSIONS, QUALITY, SHOT_S = 128, 0.7, 4.0
TIMES_S = np.arange(0, SHOT_S, 0.25)
BODY_TIMES_S = TIMES_S[1::3]
CALIBRATION = Calibration(
    embedder=EmbedderIdentity(name="synthetic", sha256="0" * 64, preprocessing=Preprocessing(mean=0, std=1)),
    kind="photos",
    people=0,
    faces=0,
    signature=SignatureModel(
        trait_means=[0] * TRAIT_COUNT,
        trait_deviations=[1] * TRAIT_COUNT,
        drift=np.zeros((FEATURE_COUNT, DIMENSIONS)).tolist(),
        quality=[QUALITY, 0, -1] + [0] * (FEATURE_COUNT - 3),  # less the turn, so that `face` can set it
    ),
    same_person=Curve(slope=(0, 65), offset=(0, 0, -32.5), quality_range=(0.03, 0.7)),
    same_view=Curve(slope=(25, 0), offset=(-18, 0, 0), quality_range=(0, 1)),
    held_out=None,
)


def person(number):
    """People are orthogonal, so that a test sets every likeness itself."""
    return np.eye(DIMENSIONS)[number]


def like(direction, cosine, otherwise):
    return cosine * direction + np.sqrt(1 - cosine**2) * otherwise


def face(direction, quality=QUALITY):
    return Face(unit(direction).astype(np.float32), Traits(100, QUALITY - quality, 0.1, 30, 10))


def actor(name, *directions):
    return Actor(name, tuple(map(face, directions)))


ANN, BOB = actor("Ann", person(0)), actor("Bob", person(1))


def views_of(direction, count, first_spare, cosine=0.8):
    """Each differs from the others in a direction of its own, from `first_spare` up."""
    return [like(direction, cosine, person(first_spare + index)) for index in range(count)]


def costume(number):
    return None if number is None else np.eye(HISTOGRAM_BINS)[number]


def tracklet(direction, left=100, samples=slice(None), confidence=1.0, quality=QUALITY, clothes=None):
    """`direction`, `left` and `quality` may each have a row for every sample. `clothes` is a costume's number."""
    rows = np.arange(len(TIMES_S))[samples]
    boxes = np.tile([0.0, 100, 80, 100], (len(TIMES_S), 1))
    boxes[:, 0] = left
    directions, qualities = np.broadcast_to(direction, (len(TIMES_S), DIMENSIONS)), np.resize(quality, len(TIMES_S))
    seen = tuple(
        Observation(TIMES_S[row], face(directions[row], qualities[row]), confidence, costume(clothes))
        for row in rows[::2]
    )
    return Tracklet(TIMES_S[rows], boxes[rows], np.full(len(rows), confidence), seen)


def body(outfit, left=20, samples=slice(None), confidence=0.9, width=260):
    """By default it is the body of a `tracklet` at 100. Outfits with different numbers share no colour."""
    times_s, colours = BODY_TIMES_S[samples], np.eye(BODY_BIN_COUNT)[[17 * outfit + 5] * 2]
    return BodyTracklet(
        times_s, np.tile([left, 70, width, 650.0], (len(times_s), 1)), np.full(len(times_s), confidence), colours
    )


def close_ups(directions, **options):
    return [[tracklet(direction, **options)] for direction in directions]


def two_shots(directions, in_frame=2):
    tracklets = [tracklet(direction, 100 + 300 * (index % in_frame)) for index, direction in enumerate(directions)]
    return [tracklets[first : first + in_frame] for first in range(0, len(tracklets), in_frame)]


def view(place, set_up):
    """A place has its own tint, and each set-up there its own pattern of light."""
    tint = np.exp(0.35 * np.cos(2.4 * place + np.array([0, 2.1, 4.2])))
    light = np.random.default_rng([place, set_up]).permutation(np.linspace(40, 160, 48)).reshape(6, 8)
    return (np.kron(light, np.ones((3, 4)))[..., None] * tint).astype(np.uint8)


def scan(*shots, places=None, set_ups=None, gradual=(), pan_px_per_s=0):
    segments = []
    for index, tracklets in enumerate(shots):
        start_s = index * SHOT_S
        moved = tuple(
            replace(
                each,
                times_s=each.times_s + start_s,
                observations=tuple(replace(seen, time_s=seen.time_s + start_s) for seen in each.observations),
            )
            for each in tracklets
            if isinstance(each, Tracklet)
        )
        bodies = [replace(t, times_s=t.times_s + start_s) for t in tracklets if isinstance(t, BodyTracklet)]
        bodies.sort(key=lambda each: each.times_s[0])
        searched = {"body_times_s": BODY_TIMES_S + start_s, "bodies": tuple(bodies)} if bodies else {}
        miniature = view(places[index] if places else 0, set_ups[index] if set_ups else 0)
        camera_px = np.append(TIMES_S, SHOT_S)[:, None] * [pan_px_per_s, 0.0]
        span = start_s, start_s + SHOT_S, True, TIMES_S + start_s
        segments.append(Segment(*span, camera_px, moved, index in gradual, miniature=miniature, **searched))
    return Scan(Film(len(shots) * SHOT_S, 1280, 720, "24"), tuple(segments))


def resolved(film, cast=(), corrections=(), shown_before=(), **parameters):
    chosen = Parameters(**parameters)
    return Resolver(build_timeline(film, CALIBRATION, chosen), cast, CALIBRATION, chosen).resolve(
        corrections, shown_before
    )


def modelled(film, **parameters):
    chosen = Parameters(**parameters)
    return IdentityModel(
        list(map(sighting_of, build_timeline(film, CALIBRATION, chosen).tracks)), (), CALIBRATION, chosen
    )


def actors(resolution):
    return [track.actor for track in resolution.tracks]


def persons(resolution):
    return [track.person for track in resolution.tracks]
