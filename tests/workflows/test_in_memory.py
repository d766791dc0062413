import re
import shutil
from dataclasses import replace

import cv2
import numpy as np
import pytest

from pipeline import api
from pipeline.commands import demo
from pipeline.faces.photos import find_faces
from tests.compatibility.test_documented import photos  # noqa: F401
from tests.support import DEMO_NAMES
from tests.synthetic import ANN, BOB, CALIBRATION, close_ups, face, like, person, resolved, scan
from tests.weights import ROOT


def tracked(direction, first_s=0, last_s=1):
    return api.TrackedFace(first_s, last_s, [face(direction)])


@pytest.fixture(scope="module")
def my_own(engine, cast):
    """What the manual's examples leave to the reader."""

    def detect(picture):
        return sorted(((f.box, f.landmarks) for f in find_faces(engine.detector, picture)), key=lambda f: f[0][0])

    my_tracks = {}
    for index, picture in enumerate(demo.frames(demo.portraits(engine.detector))):
        if index % demo.RATE == 0:
            time_s = index / demo.RATE
            for place, found in enumerate(detect(picture)):
                my_tracks.setdefault((time_s // demo.SHOT_S, place), []).append((time_s, picture, *found))
    portraits = {path.stem: cv2.imread(str(path)) for path in cast.iterdir()}
    return {"detect": detect, "photos": portraits, "my_tracks": list(my_tracks.values())}


def run_example(page, heading, names):
    section = (ROOT / "docs" / page).read_text().split(heading)[1]
    exec("".join(re.findall(r"```python\n(.*?)```", section, re.DOTALL)), names)
    return names


def test_the_manuals_example_runs(my_own):
    names = run_example("api.md", "## Behind your own detector", {**my_own})
    found = [[] for _ in DEMO_NAMES]
    for seen, identity in zip(my_own["my_tracks"], names["identities"], strict=True):
        found[int(seen[0][0] // demo.SHOT_S)] += [identity.actor] if identity.actor else []
    assert list(map(sorted, found)) == DEMO_NAMES
    assert names["registry"].tracks["a held pose"].n_eff == pytest.approx(30 / 15.5)


@pytest.mark.slow
def test_an_embedder_with_no_onnx_file_goes_from_photos_to_an_out(my_own, photos, engine, film, tmp_path, monkeypatch):  # noqa: F811
    def embed(picture, landmarks):
        face = embedder.face(picture, (0, 0, 99, 99), landmarks)
        return np.roll(face.embedding, 7) * face.traits.norm

    embedder = api.FaceEmbedder()
    monkeypatch.chdir(tmp_path)
    shutil.copy(film, "film.mp4")
    named = [(path.stem.split("_")[0], cv2.imread(str(path))) for path in sorted(photos.iterdir())]
    own = {**my_own, "embed": embed, "photos": named, "cast_photos": my_own["photos"]}
    run_example("engineers.md", "## With no ONNX file", own)
    result = api.name("given")
    assert len(result.tracks) == len(my_own["my_tracks"]) and len(result.shots) == len(DEMO_NAMES)
    assert all(set(shot.actors) <= set(names) for shot, names in zip(result.shots, DEMO_NAMES, strict=True))
    with pytest.raises(api.SceneActorsError, match="another embedder than"):
        api.resolve_tracks(own["tracks"], [], embedder.calibration)


def test_saved_tracks_keep_their_answers_and_serve_every_command(tmp_path):
    tracks = [tracked(person(0), 0, 4), tracked(person(1), 1, 3), tracked(person(0), 5, 8), tracked(person(2), 9, 12)]
    result = api.save_tracks(out := tmp_path / "out", tracks, [ANN, BOB], CALIBRATION)
    assert [(t.actor, t.probability) for t in result.tracks] == [
        (each.actor, each.probability) for each in api.resolve_tracks(tracks, [ANN, BOB], CALIBRATION)
    ]
    (labels := tmp_path / "labels.csv").write_text("start,end,actors\n0,5,Ann;Bob\n5,9,Ann\n9,12,\n")
    assert api.evaluate(out, labels).total.f1 == api.sweep(out, labels).rows[0].counts.f1 == 1
    assert [(shot.scale, shot.head_count) for shot in result.shots] == [(None, 2), (None, 1), (None, 1)]
    assert "Bob" in api.export(out, "edl", tmp_path / "a.edl").read_text()
    assert [track.actor for track in api.name(out, "track:2", "Cy").tracks] == ["Ann", "Cy", "Ann", None]
    with pytest.raises(api.SceneActorsError, match="holds a result already"):
        api.save_tracks(out, tracks, [], CALIBRATION)
    with pytest.raises(api.SceneActorsError, match="runs across the cut at 2 s"):
        api.save_tracks(tmp_path / "other", tracks, [], CALIBRATION, cuts_s=[2])


@pytest.mark.parametrize("changes", [{"embedder": "another"}, {"traits": api.Traits(100, 0, 0.1, 30, 1e4)}])
def test_another_embedders_faces_are_refused(changes):
    with pytest.raises(api.SceneActorsError, match="another embedder than synthetic"):
        api.resolve_tracks([api.TrackedFace(0, 1, [replace(face(person(0)), **changes)])], [ANN], CALIBRATION)


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"vectors": np.eye(3)}, 'no readable "embeddings"'),
        ({"embeddings": np.eye(3), "people": np.array([{}, {}, {}])}, 'no readable "embeddings"'),
        ({"embeddings": np.eye(3), "people": [1, 2]}, "a person for each face"),
        ({"embeddings": np.eye(3), "people": [1, 2, 3], "traits": np.eye(3)}, '"traits" needs 5'),
        ({"embeddings": np.eye(3), "people": [1, 2, 3]}, "people"),
    ],
)
def test_a_mistake_in_given_embeddings_is_named(arrays, message, tmp_path):
    np.savez(tmp_path / "mine.npz", **arrays)
    with pytest.raises(api.SceneActorsError, match=f"mine.npz.*{message}"):
        api.calibrate(tmp_path / "mine.npz", "mine", tmp_path / "mine.json")


def test_a_calibration_never_replaces_its_own_input(tmp_path):
    with pytest.raises(api.SceneActorsError, match="would be lost"):
        api.calibrate(tmp_path / "mine.npz", "mine", tmp_path / "mine.npz")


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
