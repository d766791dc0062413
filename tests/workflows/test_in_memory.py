import re

import cv2
import numpy as np
import pytest

from pipeline import api
from pipeline.commands import demo
from pipeline.faces.photos import find_faces
from tests.support import DEMO_NAMES
from tests.synthetic import ANN, BOB, CALIBRATION, close_ups, face, like, person, resolved, scan
from tests.weights import ROOT


def tracked(direction, first_s=0, last_s=1):
    return api.TrackedFace(first_s, last_s, [face(direction)])


def test_the_manuals_example_runs(engine, cast):
    def detect(picture):
        return sorted(((f.box, f.landmarks) for f in find_faces(engine.detector, picture)), key=lambda f: f[0][0])

    my_tracks = {}
    for index, picture in enumerate(demo.frames(demo.portraits(engine.detector))):
        if index % demo.RATE == 0:
            time_s = index / demo.RATE
            for place, found in enumerate(detect(picture)):
                my_tracks.setdefault((time_s // demo.SHOT_S, place), []).append((time_s, picture, *found))
    photos = {path.stem: cv2.imread(str(path)) for path in cast.iterdir()}
    names = {"detect": detect, "photos": photos, "my_tracks": list(my_tracks.values())}
    section = (ROOT / "docs" / "api.md").read_text().split("## Behind your own detector")[1]
    exec("".join(re.findall(r"```python\n(.*?)```", section, re.DOTALL)), names)

    found = [[] for _ in DEMO_NAMES]
    for (shot, _), identity in zip(my_tracks, names["identities"], strict=True):
        found[int(shot)] += [identity.actor] if identity.actor else []
    assert list(map(sorted, found)) == DEMO_NAMES
    assert names["registry"].tracks["a held pose"].n_eff == pytest.approx(30 / 15.5)


def test_it_answers_as_process_does_in_the_order_given():
    directions = [like(person(0), 0.4, person(2)), person(1), like(person(2), 0.4, person(3)), person(4)]
    tracks = [api.TrackedFace(4 * n, 4 * n + 3.75, [face(each)] * 8) for n, each in enumerate(directions)]
    found = api.resolve_tracks(tracks[::-1], [ANN, BOB], CALIBRATION)[::-1]
    for ours, track in zip(found, resolved(scan(*close_ups(directions)), [ANN, BOB]).tracks, strict=True):
        assert ours.model_dump() == track.model_dump(include=set(api.Identity.model_fields))


def test_no_tracks_and_no_cast():
    assert api.resolve_tracks([], [ANN], CALIBRATION) == []
    [alone] = api.resolve_tracks([tracked(person(0))], [], CALIBRATION)
    assert (alone.actor, alone.person, alone.evidence) == (None, 1, None)


@pytest.mark.parametrize(
    ("track", "cast", "message"),
    [
        (api.TrackedFace(0, 1, []), [], "has no face"),
        (tracked(person(0), 2, 1), [], "first_s no later"),
        (tracked(person(0), 0, np.nan), [], "times in seconds"),
        (tracked(np.ones(512)), [], "128 numbers"),
        (api.TrackedFace(0, 1, [person(0)]), [], "needs Face objects"),
        (tracked(person(0)), [api.Actor("Cy", face(person(0)))], "Cy: needs Face objects"),
        (api.TrackedFace(0, 1, [face(person(0))], [np.full(256, 500.0)]), [], "clothes must be"),
        (api.TrackedFace(0, 1, [face(person(0))], [np.full(256, np.nan)]), [], "clothes must be"),
        (tracked(person(0)), [ANN, ANN], "one name twice"),
    ],
)
def test_mistakes_are_named(track, cast, message):
    with pytest.raises(api.SceneActorsError, match=message):
        api.resolve_tracks([track], cast, CALIBRATION)


def test_the_registry_refuses_a_bare_embedding():
    with pytest.raises(api.SceneActorsError, match="track 7: needs Face objects"):
        api.TrackRegistry(CALIBRATION, [ANN]).observe(7, person(0))


def test_placeholder_landmarks_are_named(models):
    with pytest.raises(api.SceneActorsError, match="five distinct points"):
        api.FaceEmbedder(models=models).face(np.zeros((99, 99, 3), np.uint8), (0, 0, 50, 50), np.zeros((5, 2)))
