"""Files in tests/fixtures stand for what users have stored. They are never edited, and must always open.

Each was written by the release that its folder is named for, from tests/synthetic.py, so none holds anyone's face.
"""

import json
import shutil
import sqlite3
import tomllib
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

from pipeline import api
from pipeline.api import history
from pipeline.batch.estimate import read_paces
from pipeline.files.batch_options import read_batch_options
from pipeline.files.config import load_options, load_settings, read_calibration
from pipeline.film.cast_photos import read_cast_photos
from pipeline.film.corrections import CorrectionsFile
from pipeline.film.folder import OutFolder
from pipeline.film.players import stored_guide
from pipeline.film.replacing import Replaced
from pipeline.measure.labels import read_labels
from pipeline.records.annotations import Correction
from pipeline.records.scan import Film
from pipeline.scanning.scan_file import open_scan
from tests.library.made_library import add_film, listed, names
from tests.outs import read_corrections

FIXTURES = Path(__file__).parent.parent / "fixtures"
RELEASES = sorted((path.name for path in FIXTURES.glob("*.*.*")), key=lambda name: list(map(int, name.split("."))))


def out_of(release, folder):
    """A release's folder holds only the formats that changed, so it is laid over the earlier ones."""
    for each in RELEASES[: RELEASES.index(release) + 1]:
        shutil.copytree(
            FIXTURES / each, folder, dirs_exist_ok=True, ignore=shutil.ignore_patterns("results", "*library")
        )
    return OutFolder(folder)


@pytest.fixture
def stored(tmp_path):
    return out_of("0.1.0", tmp_path / "out").path


def assert_holds(opened, saved):
    """Every saved value is there. Later releases may add fields."""
    if isinstance(saved, dict):
        for key in saved:
            assert_holds(opened[key], saved[key])
    elif isinstance(saved, list):
        for pair in zip(opened, saved, strict=True):
            assert_holds(*pair)
    else:
        assert opened == saved


def json_check(read):
    return lambda path: assert_holds(read(path).model_dump(mode="json"), without_version(path))


def check_config(path):
    assert_holds(
        load_settings(path).model_dump(),
        {key: value for key, value in tomllib.loads(path.read_text()).items() if key != "format_version"},
    )


def check_config_with_calibration(path):
    options = load_options(config=path)
    assert (options.settings.embedder, options.settings.rho_max) == ("my.onnx", 0.4)
    assert read_calibration(options.calibration) == read_calibration(path.with_name("calibration.json"))


def check_corrections(path):
    was = "Zed" if b"was_called" in path.read_bytes() else "unnamed"
    face, *others = read_corrections(path)
    assert face == Correction(0.5, 540, 150, "name", "Zoë", f"0:00:00, was {was}")
    of_body = Correction(5.75, 930, 395, "name", "Zoë", "0:00:06, was unnamed", is_body=True)
    of_scene = Correction(4, 0, 0, "scene")
    assert others == [of_body] * (b"no_face" in path.read_bytes()) + [of_scene] * (b",scene," in path.read_bytes())
    if b"change_number" in path.read_bytes():
        assert not CorrectionsFile.read(path).foreign(OutFolder(path.parent).film_ids())
        assert [
            (each.number, each.date, each.corrections[0].name, each.is_undone) for each in history(path.parent)[:3]
        ] == [
            (1, "2026-01-02T03:04:05+00:00", "Zed", False),
            (2, "2026-01-02T03:05:05+00:00", "Zoë", False),
            (3, "2026-01-02T03:06:05+00:00", "", True),
        ]


def check_owner(path):
    assert OutFolder(path.parent).stored_film_record().path.startswith("/films/synthetic")
    assert_holds(OutFolder(path.parent).stored_film_record().model_dump(mode="json"), without_version(path))


def without_version(path):
    return {key: value for key, value in json.loads(path.read_bytes()).items() if key != "format_version"}


def check_scan(path):
    with open_scan(path) as stored:
        scan, pictures = stored.load(), stored.pictures(range(99))
    assert scan.film == Film(12, 1280, 720, "24")
    assert [(segment.start_s, segment.picture_id) for segment in scan.segments] == [(0, 1), (4, 6), (8, 9)]
    tracklets = [tracklet for segment in scan.segments for tracklet in segment.tracklets]
    assert [len(tracklet.times_s) for tracklet in tracklets] == [4, 4, 4, 6]
    assert [[seen.picture_id for seen in t.observations] for t in tracklets] == [[2, 3], [4, 5], [7, 8], [10, 11, 12]]
    assert [tracklet.boxes[-1].tolist() for tracklet in tracklets] == [[x, 100, 80, 100] for x in (100, 500, 100, 100)]
    for tracklet, person in zip(tracklets, (0, 1, 0, 2), strict=True):
        for seen in tracklet.observations:
            assert seen.face.embedding.tolist() == np.eye(128)[person].tolist()
            assert (seen.face.traits, seen.confidence, seen.clothes) == ((100, 0, 0.1, 30, 10), 1, None)
    for segment in scan.segments:
        assert (segment.sample_times_s - segment.start_s).tolist() == [n / 4 for n in range(16)]
        assert segment.camera_motion_px.tolist() == [[0, 0]] * 17
    with closing(sqlite3.connect(path)) as database:
        [(version,)] = database.execute("PRAGMA user_version")
    assert sorted(pictures) == list(range(1, 13 + (version >= 6)))
    bodies = [
        (b.times_s[0], b.boxes[-1].tolist(), b.colours.argmax(axis=1).tolist(), b.picture_id)
        for s in scan.segments
        for b in s.bodies
    ]
    assert bodies == [
        (4.25, [20, 70, 260, 650], [5, 5], 0),
        (4.25, [800, 70, 260, 650], [73, 73], 0),
        (8.25, [600, 70, 260, 650], [141, 141], 13),
    ] * (version >= 6)
    assert scan.tracks_are_given == (version >= 7)
    is_version_3 = version >= 3
    assert [tracklet.is_still for tracklet in tracklets] == [False, False, False, version >= 5]
    assert [segment.is_gradual for segment in scan.segments] == [False, False, is_version_3]
    for segment in scan.segments:
        assert segment.gists == pytest.approx(np.eye(144)[[0] * 16]) if is_version_3 else segment.gists is None


def check_batch_options(path):
    opened = [each.model_dump() for each in read_batch_options(path.parent)]
    assert_holds(opened, json.loads(path.read_bytes())["libraries"])


def check_paces(path):
    opened = {key: pace.model_dump() for key, pace in read_paces(path.parent).items()}
    assert_holds(opened, json.loads(path.read_bytes())["paces"])


def check_cast_photos(path):
    assert [(name, jpeg[:2]) for name, jpeg in read_cast_photos(path).items()] == [("Grey", b"\xff\xd8")]


def check_shot_labels(path):
    labels, _ = read_labels(path, OutFolder(path.parent).result().film, ["Actor A", "Actor E"])
    has_history = b"change_number" in path.read_bytes()
    assert labels == [api.Label(4 if has_history else 6, 8, frozenset({"Actor E"}), frozenset({"Actor A"}))]
    assert [each.description for each in history(path.parent)[3:]] == [
        f"Label for shot 2: {name}" for name in ("Ann", "Actor E") if has_history
    ]


def check_reviewed_export(path):
    labels, [warning] = read_labels(path, OutFolder(path.parent).result().film, ["Ann", "Zoë"])
    assert labels == [api.Label(0, 4, frozenset({"Ann", "Zoë"})), api.Label(8, 12, frozenset())]
    assert "1 of 3 shots is unreviewed" in warning and "Edited" not in warning


FILES = sorted(path for path in FIXTURES.glob("*.*.*/*") if path.is_file())
CHECKS = {
    "batch.json": check_batch_options,
    "cast-photos.json": check_cast_photos,
    "shot-labels.csv": check_shot_labels,
    "label-sheet.csv": check_reviewed_export,
    "labels.eaf": check_reviewed_export,
    "player.json": json_check(lambda path: stored_guide(OutFolder(path.parent))),
    "pace.json": check_paces,
    ".replaced.json": json_check(lambda path: Replaced.model_validate_json(path.read_bytes())),
    "actors.json": json_check(lambda path: OutFolder(path.parent).result()),
    "summary.json": json_check(lambda path: OutFolder(path.parent).summary()),
    "inputs.json": json_check(lambda path: OutFolder(path.parent).inputs()),
    "calibration.json": json_check(api.load_calibration),
    "config.toml": check_config,
    "sweep.toml": check_config_with_calibration,
    "corrections.csv": check_corrections,
    "film.json": check_owner,
    "scan-fixture.sqlite": check_scan,
}


@pytest.mark.parametrize("fixture", FILES, ids=lambda path: f"{path.parent.name}/{path.name}")
def test_every_fixture_opens_whole_and_is_left_as_it_was(fixture, tmp_path):
    copy = out_of(fixture.parent.name, tmp_path).path / fixture.name
    CHECKS[fixture.name](copy)
    assert copy.read_bytes() == fixture.read_bytes()


@pytest.mark.parametrize("version", RELEASES)
def test_every_version_resolves_again_with_its_corrections(version, tmp_path):
    out = out_of(version, tmp_path)
    before, again = out.result(), api.name(out.path)
    assert [track.actor for track in again.tracks] == ["Ann", "Zoë", "Ann", None]
    assert [(t.start, t.end, t.boxes, t.views, t.corrected) for t in again.tracks] == [
        (t.start, t.end, t.boxes, t.views, t.corrected) for t in before.tracks
    ]


@pytest.mark.parametrize("film", ["/films/a.mp4", "D:\\Films\\a.mp4"])
def test_a_result_from_another_system_can_be_corrected(film, stored):
    inputs = OutFolder(stored).inputs()
    OutFolder(stored).inputs_file.write_text(inputs.model_copy(update={"film_path": film}).model_dump_json())
    result = api.name(stored, "track:4", "Cy")
    assert (result.film.path, result.tracks[3].actor) == (film, "Cy")


@pytest.mark.parametrize("fixture", sorted(FIXTURES.glob("*/library")), ids=lambda path: path.parent.name)
def test_a_library_keeps_its_ids_names_and_history(fixture, tmp_path):
    top = shutil.copytree(fixture, tmp_path / "out")
    assert listed(top) == {"L1": ("Ann", "ab"), "L2": ("Bo", "ab")}
    assert [(change.action, change.is_undone) for change in api.history(top) if change.action != "correct"] == [
        ("name", False),
        ("hide", True),
        ("name", False),
    ]
    add_film(top, "c", [2, 1])  # only the database has the face of Cy, whose film has gone
    api.name(top, undo=True, change=1)
    assert names(top) == {"a": [None, "Bo"], "b": [None, "Bo"], "c": ["Cy", "Bo"]}


def test_a_tangled_history_ends_as_its_own_release_showed_it(tmp_path):
    """Merges, splits and corrections of two people, to which today's rules would give other names and ids."""
    top = shutil.copytree(FIXTURES / "0.3.0/tangled-library", tmp_path / "out")
    for _ in ("upgraded", "made again from the backups"):
        assert listed(top) == {"L2": ("Cy", "ab"), "L2-10586188-10586188": (None, "b")}
        assert names(top) == {"a": ["Cy"], "b": [None, "Cy"]}
        assert [change.action for change in api.history(top)] == ["name", "split", "hide", "name", "split"]
        (top / "library.sqlite").unlink()


@pytest.mark.parametrize("version", ["0.1.0", "0.2.0", "0.2.1", "0.2.5"])
@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ("PRAGMA user_version = 99", "format version 99, newer"),
        ("UPDATE segments SET embeddings = zeroblob(length(embeddings))", "scan is damaged"),
        ("DELETE FROM segments WHERE id = 2", "scan is damaged"),
        ("UPDATE segments SET sightings = substr(sightings, 2)", "scan is damaged"),
        ("DROP TABLE facts", "scan is damaged"),
    ],
)
def test_a_newer_or_damaged_scan_is_named(statement, message, version, tmp_path):
    stored = out_of(version, tmp_path).path
    with closing(sqlite3.connect(stored / "scan-fixture.sqlite")) as database, database:
        database.execute(statement)
    with pytest.raises(api.SceneActorsError, match=f"scan-fixture.sqlite.*{message}"):
        api.name(stored)


@pytest.mark.parametrize(
    ("content", "message"), [('{"format_version": 2}', "newer"), ('{"format_version": 1', "damaged"), ("[]", "damaged")]
)
def test_a_newer_or_damaged_calibration_is_named(content, message, tmp_path):
    (tmp_path / "c.json").write_text(content)
    with pytest.raises(api.SceneActorsError, match=f"c.json.*{message}"):
        read_calibration(tmp_path / "c.json")
