"""Files in tests/fixtures stand for what users have stored. They are never edited, and must always open.

Each was written by its version's code from tests/synthetic.py, so none holds anyone's face.
"""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from pipeline import api
from pipeline.store.config import load_settings, read_calibration
from pipeline.store.out import OutFolder

FIXTURES = Path(__file__).parent.parent / "fixtures" / "v1"


@pytest.fixture
def stored(tmp_path):
    return shutil.copytree(FIXTURES, tmp_path / "v1")


def test_version_1_opens_whole(stored):
    out = OutFolder(stored)
    assert json.loads(out.result_file.read_text()).keys() <= out.result().model_dump().keys()
    assert [track.actor for track in out.result().tracks] == ["Ann", "Zoë", "Ann", None]
    assert [person.label for person in out.summary().people] == ["Ann", "Person 2", "Zoë"]
    assert read_calibration(stored / "calibration.json").same_person.slope == (0, 65)
    assert load_settings(stored / "config.toml").rho_max == 0.4
    before, again = out.result(), api.name(stored)  # from the scan, the inputs and the corrections
    assert [(t.actor, t.start, t.end, t.boxes) for t in again.tracks] == [
        (t.actor, t.start, t.end, t.boxes) for t in before.tracks
    ]
    with pytest.raises(api.SceneActorsError, match="holds the results of /films/synthetic"):
        out.claim(stored / "config.toml", overwrite=False)


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ("PRAGMA user_version = 2", "format version 2, newer"),
        ("UPDATE segments SET embeddings = zeroblob(length(embeddings))", "scan is damaged"),
        ("DELETE FROM segments WHERE id = 2", "scan is damaged"),
        ("DROP TABLE facts", "scan is damaged"),
    ],
)
def test_a_newer_or_damaged_scan_is_named(statement, message, stored):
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
