"""A format changes only together with its version, and a sample never changes.

To record new samples and versions: python -m tests.store.test_format_versions
"""

import dataclasses
import hashlib
import json
import sqlite3
import tempfile
import typing
from contextlib import closing, contextmanager
from pathlib import Path
from types import UnionType

import pytest
from pydantic import BaseModel

from calibration.model import Calibration
from pipeline.batch import estimate as pace
from pipeline.exports import codebook
from pipeline.files import batch_options, config
from pipeline.film import cast_photos
from pipeline.film import corrections as correction_rows
from pipeline.film import labels as shot_labels
from pipeline.film.inputs import Inputs
from pipeline.film.record import FilmRecord
from pipeline.film.replacing import Replaced
from pipeline.measure import label_sheet
from pipeline.outputs.guide import Guide
from pipeline.people.database import open_database
from pipeline.records.library import FilmLinks, History
from pipeline.records.results import Result, Summary
from pipeline.records.settings import Settings
from pipeline.scanning.scan_file import open_scan
from tests.support import git
from tests.weights import ROOT

TESTS = ROOT / "tests"
SUMS, SCHEMAS = TESTS / "samples.sha256", TESTS / "fixtures" / "schemas"
JSON_FILES = {
    "actors.json": Result,
    "summary.json": Summary,
    "inputs.json": Inputs,
    "film.json": FilmRecord,
    "library.json": FilmLinks,
    "library-names.json": History,
    "player.json": Guide,
    "cast-photos.json": cast_photos._File,
    "batch.json": batch_options._File,
    "pace.json": pace._File,
    "replaced.json": Replaced,
    "calibration": Calibration,
}


def shape(kind):
    """A type's fields, however deep, in words that depend on no version of Python or pydantic."""
    origin, arguments = typing.get_origin(kind), typing.get_args(kind)
    if origin is typing.Annotated:
        return shape(arguments[0])
    if origin:
        return {"one of" if origin in (typing.Union, UnionType) else shape(origin): list(map(shape, arguments))}
    if isinstance(kind, type) and issubclass(kind, BaseModel):
        return {name: shape(field.annotation) for name, field in kind.model_fields.items()}
    if dataclasses.is_dataclass(kind) or hasattr(kind, "_fields"):
        return [[name, shape(hint)] for name, hint in typing.get_type_hints(kind).items()]
    return getattr(kind, "__name__", str(kind))


def tables(opening):
    """The version and the statements of a new database."""
    with tempfile.TemporaryDirectory() as folder:
        with opening(path := Path(folder, "new.sqlite")):
            pass
        with closing(sqlite3.connect(path)) as database:
            rows = database.execute("SELECT sql FROM sqlite_master WHERE sql IS NOT NULL ORDER BY name")
            return database.execute("PRAGMA user_version").fetchone()[0], [" ".join(sql.split()) for (sql,) in rows]


@contextmanager
def new_database(path):
    with open_database(path) as database:
        database.create()
        yield


def formats():
    """Each one's version and schema, as today's code writes it."""
    return {
        name: (model.model_fields["format_version"].default, shape(model)) for name, model in JSON_FILES.items()
    } | {
        "scan.sqlite": tables(lambda path: open_scan(path, create=True)),
        "library.sqlite": tables(new_database),
        "config": (config.FORMAT_VERSION, shape(Settings)),
        "corrections.csv": (correction_rows.FORMAT_VERSION, list(correction_rows.COLUMNS)),
        "shot-labels.csv": (shot_labels.FORMAT_VERSION, list(shot_labels._COLUMNS)),
        "label-sheet": (label_sheet.FORMAT_VERSION, list(label_sheet.HEADER)),
        "tables": (codebook.FORMAT_VERSION, {table: list(columns) for table, columns in codebook.COLUMNS.items()}),
    }


def sample_sums():
    """As sha256sum prints them."""
    files = sorted(path for found in ("fixtures/**/*", "compatibility/0.*/**/*") for path in TESTS.glob(found))
    return [
        f"{hashlib.sha256(path.read_bytes()).hexdigest()}  {path.relative_to(TESTS).as_posix()}"
        for path in files
        if path.is_file() and path.name != ".DS_Store"
    ]


def recorded_sums():
    return SUMS.read_text("utf-8").splitlines()


@pytest.mark.parametrize("name", formats())
def test_a_schema_changes_only_with_its_version(name):
    version, schema = formats()[name]
    recorded = SCHEMAS / f"{name}-{version}.json"
    assert recorded.exists(), f"Add a sample of {name} version {version}. {__doc__}"
    assert schema == json.loads(recorded.read_bytes()), f"{name} has changed, so raise its version from {version}."


def test_no_sample_has_changed_and_each_is_recorded():
    assert set(recorded_sums()) - set(sample_sums()) == set(), "Put these back, and add new samples beside them."
    assert set(sample_sums()) - set(recorded_sums()) == set(), __doc__


def test_no_sum_was_rewritten_with_its_sample():
    log = git("log", "--patch", "--format=", "--", SUMS)
    ever = {line[1:] for line in log.splitlines() if line.startswith("+") and line[:3] != "+++"}
    assert ever - set(recorded_sums()) == set()


if __name__ == "__main__":  # it only ever adds
    for name, (version, schema) in formats().items():
        if not (path := SCHEMAS / f"{name}-{version}.json").exists():
            path.write_bytes(json.dumps(schema).encode() + b"\n")
    known = {line[66:] for line in recorded_sums()}
    SUMS.write_bytes("\n".join([*recorded_sums(), *(s for s in sample_sums() if s[66:] not in known), ""]).encode())
